"""The selected row: its reason and its three plots, all from one request."""

from dataclasses import replace
from typing import Any

from dash import Input, Output, dcc, html
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.settings import ESTIMATORS
from mdv_dash.figures.catalog import DIAGNOSTICS, PLOTS
from mdv_dash.figures.theme import short
from mdv_dash.web.linked import zoom_of
from mdv_dash.web.page import Page, View, touch
from mdv_dash.web.panels import review
from mdv_dash.web.parts import CHOSEN, attributes, button, choice, field, graph_id, plot_section


def layout(analysis: Analysis) -> list[Component]:
    heading = [
        html.H2(id="row-title"),
        html.Span(id="row-score"),
        button("‹", kind="step push", data_step=-1, aria_label="Previous row", title="Previous row (←)"),
        button("›", kind="step", data_step=1, aria_label="Next row", title="Next row (→)"),
        dcc.Store("step"),
    ]
    sentence = html.P(id="row-reason", **attributes(aria_live="polite"))
    scales = len(analysis.space.mdv.scales_)
    tools: dict[str, list[Component]] = {
        "volume": [
            button(
                "Play", "play", "quiet push", data_play="", title="Grow this row's neighbourhood on the map"
            ),
            field("Scale", dcc.Input(0, "range", id="scale", min=0, max=scales - 1, step=1), quiet=True),
        ],
        "mahalanobis": [choice("estimator", "Estimate", ESTIMATORS, analysis.settings.estimator, quiet=True)],
        "versus": [],
    }
    plots = [
        plot_section(name, *tools[name], caption=html.P(id=f"{name}-caption", className="caption"))
        for name in DIAGNOSTICS
    ]
    return [
        html.Section(
            [html.Div(heading, className="bar"), sentence, review.layout()], "reason", className="card"
        ),
        html.Div(plots, "diagnostics", className="card"),
    ]


def register(page: Page) -> None:
    @page.callback(
        Output("row-title", "children"),
        Output("row-title", "data-kind"),
        Output("row-reason", "children"),
        *(Output(graph_id(name), "figure") for name in DIAGNOSTICS),
        *(Output(f"{name}-caption", "children") for name in DIAGNOSTICS),
        Output("shown", "data"),
        *(zoom_of(name) for name in DIAGNOSTICS[1:]),
        on="row judged",
    )
    def show_row(view: View, *zooms: Any) -> list[Any]:
        focus = replace(view.focus, score_by="overall")
        why, plots = focus.why, [PLOTS[name] for name in DIAGNOSTICS]
        figures = [plot.figure(focus, zoom) for plot, zoom in zip(plots, (None, *zooms), strict=True)]
        captions = [plot.caption(focus) for plot in plots]
        return [f"{why.name} · {why.kind}", why.kind, why.text, *figures, *captions, focus.row]

    @page.callback(Output("row-score", "children"), on="shown scored", initial=False)
    def show_score(view: View) -> str:
        key, row = view.ranked_by, view.focus.row
        key = "mdv" if (key, view.analysis.settings.cutoff) == ("overall", "paper") else key
        detection = view.analysis.detect(key)
        title, flagged = DETECTORS[key].title, detection.is_outlier[row]
        figures = f"{short(detection.scores[row])}, cutoff {short(detection.cutoff)}"
        if flagged == view.analysis.is_outlier[row]:
            return f"{title} score {figures}"
        return f"overall, but {'' if flagged else 'not '}flagged by {title} (score {figures})"

    @page.callback(Input("estimator", CHOSEN), initial=False)
    def change_estimator(view: View, estimator: str) -> None:
        view.workspace.change(view.id, estimator=estimator)
        touch("judged")

    page.in_browser("row => mdv.rowChanged(row)", Input("row", "data"), Input("shown", "data"))
    page.in_browser("place => mdv.pointAt(Number(place))", Input("scale", "value"), initial=False)
