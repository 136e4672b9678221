"""What to say before the plots: an example's guide, or that nothing is unusual."""

import json

from dash import html
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.examples import EXAMPLES, Example
from mdv_dash.web.parts import attributes, button
from mdv_dash.workspace.record import Record


def layout(record: Record, analysis: Analysis) -> Component | None:
    if (example := EXAMPLES.get(record.example or "")) and not record.settings.exclude:
        return _guide(example)
    if analysis.is_outlier.any():
        return None
    text = "That is a normal result. The rows that come closest are listed below."
    return html.Section(
        [html.H2(f"All {len(analysis.table):,} rows look ordinary"), html.P(text)],
        "all-clear",
        className="card intro",
    )


def _guide(example: Example) -> Component:
    sights = [
        button(sight.label, kind="chip", data_row=sight.row, data_axes=json.dumps(sight.axes))
        for sight in example.sights
    ]
    source = html.Details([html.Summary("Source"), html.P(example.credit)], className="source popup push")
    return html.Section(
        [html.P(example.notice), html.Div([*sights, source], className="bar")],
        "guide",
        className="card intro",
        **attributes(aria_label="What to notice"),
    )
