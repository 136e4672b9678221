"""The Timeline tab: the selected row's series, in the column of its reason or in a chosen one."""

from dataclasses import replace
from typing import Any

from dash import Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.views import timeline
from mdv_dash.figures.catalog import PLOTS
from mdv_dash.web.linked import large_plot
from mdv_dash.web.page import Key, Page, View
from mdv_dash.web.parts import CHOSEN, choice, graph, how_to_read


def tools(analysis: Analysis) -> list[Component]:
    columns = {"": "That of the reason"} | {name: name for name in timeline.columns(analysis)}
    return [
        choice("timeline-column", "Column", columns, ""),
        how_to_read("timeline"),
        dcc.Store("series-drawn"),
    ]


def body(analysis: Analysis) -> list[Component]:
    return [graph("timeline"), html.P(id="timeline-caption", className="caption")]


def register(page: Page) -> None:
    drawn = ("series-drawn", "data")
    large_plot(page, "timeline", [Key.SCORED], Input(*drawn))

    @page.callback(
        Output(Key.SERIES.value, "data"),
        Output(*drawn),
        Input("timeline-column", CHOSEN),
        State(*drawn),
        on=[Key.SHOWN, Key.TAB],
    )
    def follow(view: View, chosen: str, before: str | None) -> tuple[Any, ...]:
        """A click within the series does not redraw it, and an ordinary row does not change the column."""
        if view[Key.TAB] != "timeline":
            return no_update, no_update
        focus = view.focus
        if chosen or focus.why.is_outlier or ctx.triggered_id == "timeline-column":
            focus = replace(focus, series=chosen or None)
        try:
            focus = replace(focus, series=timeline.column_of(focus))
            key = timeline.timeline_plane(focus).key
        except NotApplicable as reason:
            key = str(reason)
        return focus.series, no_update if key == before else key

    @page.callback(Output("timeline-caption", "children"), Input(*drawn))
    def name_series(view: View, _: str) -> str:
        return PLOTS["timeline"].caption(view.focus)
