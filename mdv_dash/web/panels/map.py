"""The Map tab: its axes, the lasso, and the neighbourhood that grows with the scale."""

from dataclasses import replace
from typing import Any

from dash import Input, Output, ctx, dcc, html, no_update
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.explain import difference
from mdv_dash.backend.views.neighbourhood import neighbourhood
from mdv_dash.backend.views.planes import map_axes, map_plane
from mdv_dash.backend.wording import count
from mdv_dash.figures.catalog import LARGE
from mdv_dash.figures.columns import draw_columns
from mdv_dash.web.linked import large_plot
from mdv_dash.web.page import Key, Page, View
from mdv_dash.web.parts import CHOSEN, button, choice, graph, how_to_read

MODES = {
    "best": "Best view",
    "components": "Principal components",
    "separation": "Best separation",
    "columns": "Two columns",
}
BUTTONS = [["zoom2d", "pan2d", "select2d", "lasso2d", "autoScale2d", "toImage"]]


def tools(analysis: Analysis) -> list[Component]:
    # Best view may turn the map at a click, which only a map of few rows does at once.
    columns = analysis.space.columns
    mode = "best" if len(analysis.table) <= LARGE or len(columns) <= 2 else "components"
    return [
        choice("axes", "Axes", MODES, mode),
        choice("x-column", "x", columns, None),
        choice("y-column", "y", columns, None),
        how_to_read("map"),
        *(dcc.Store(name) for name in ("lasso", "pointing", "neighbourhood")),
    ]


def body(analysis: Analysis) -> list[Component]:
    return [graph("map", modeBarButtons=BUTTONS), html.Div(id="lassoed")]


def register(page: Page) -> None:
    large_plot(page, "map", on=[Key.AIM, Key.SCORED])
    controls = [(name, CHOSEN) for name in ("axes", "x-column", "y-column")]

    @page.callback(
        Output(Key.AIM.value, "data"),
        *(Output(*c) for c in controls),
        *(Input(*c) for c in controls),
        on=[Key.SHOWN, Key.JUDGED],
    )
    def aim(view: View, mode: str, x: str, y: str) -> tuple[Any, ...]:
        focus, current = view.focus, view[Key.AIM]
        if ctx.triggered_id in ("x-column", "y-column"):
            mode = "columns"
            if x == y and not isinstance(focus.axes, str):  # Choosing the other axis's column swaps the two.
                x, y = focus.axes[-1], focus.axes[0]
        # An ordinary row has no reason to show, so the map stays where it is.
        if mode == "best" and current and ctx.triggered_id == Key.SHOWN and not focus.why.is_outlier:
            return (no_update,) * 4
        names = focus.analysis.space.columns
        spare = (name for name in [*names, names[0], names[0]] if name not in (x, y) or len(names) == 1)
        axes = (
            (x or next(spare), y or next(spare)) if mode == "columns" else map_axes(replace(focus, axes=mode))
        )
        try:
            key = map_plane(replace(focus, axes=axes)).key
        except NotApplicable:
            key = ""
        x, y = ("", "") if isinstance(axes, str) else (axes[0], axes[-1])
        return no_update if current and current["key"] == key else {"axes": axes, "key": key}, mode, x, y

    @page.callback(Output("lassoed", "children"), Input("lasso", "data"), on=[Key.JUDGED], initial=False)
    def describe_lasso(view: View, lasso: dict[str, Any] | None) -> list[Component]:
        if not lasso or (plane := map_plane(view.focus)).key != lasso["plane"]:
            return []
        if not len(rows := plane.selected(lasso["outlines"])):
            return []
        found = difference(view.analysis.judgement, rows)
        words = html.Div(
            [
                html.P([html.Strong(f"{count(len(rows), 'row')}. "), found.text]),
                button("Clear selection", kind="quiet", data_clear=""),
            ]
        )
        return [words, graph("columns", draw_columns(found.cells), "lasso-plot", displayModeBar=False)]

    @page.callback(Output("neighbourhood", "data"), Input("pointing", "data"), initial=False)
    def find_neighbours(view: View, _: Any) -> dict[str, Any]:
        focus = view.focus
        try:
            plane = map_plane(focus)
        except NotApplicable:
            return {}
        rows, joins = neighbourhood(focus.analysis, focus.row)
        return {
            "row": focus.row,
            "plane": plane.key,
            "joins": joins.tolist(),
            "points": plane.positions(rows).tolist(),
        }

    page.in_browser("found => mdv.setNeighbourhood(found)", Input("neighbourhood", "data"))
