"""The Map tab: its axes, the lasso, and the neighbourhood that grows with the scale."""

from dataclasses import replace
from typing import Any

import numpy as np
from dash import Input, Output, ctx, dcc, html, no_update
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.explain import difference
from mdv_dash.backend.views.focus import Focus
from mdv_dash.backend.views.neighbourhood import neighbourhood
from mdv_dash.backend.views.planes import map_axes, map_plane, reason_on_map
from mdv_dash.backend.wording import count
from mdv_dash.figures.catalog import PLOTS
from mdv_dash.figures.columns import draw_columns
from mdv_dash.web.linked import large_plot
from mdv_dash.web.page import Key, Page, View
from mdv_dash.web.parts import CHOSEN, button, choice, graph, how_to_read

MODES = {
    "best": "The row's reason",
    "components": "Principal components",
    "separation": "Best separation",
    "columns": "Two columns",
}
BUTTONS = [["zoom2d", "pan2d", "select2d", "lasso2d", "autoScale2d", "toImage"]]


def tools(analysis: Analysis) -> list[Component]:
    columns = _columns(analysis)
    return [
        choice("axes", "Axes", MODES, "best"),
        choice("x-column", "x", columns, None, unset="computed"),
        choice("y-column", "y", columns, None, unset="computed"),
        how_to_read("map"),
        *(dcc.Store(name) for name in ("lasso", "pointing", "neighbourhood")),
    ]


def body(analysis: Analysis) -> list[Component]:
    return [
        graph("map", modeBarButtons=BUTTONS),
        html.P(id="map-caption", className="caption"),
        html.Div(id="lassoed"),
    ]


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
        if mode == "best" and current and _stays(focus, current):
            return (no_update,) * 4
        names = _columns(focus.analysis)
        spare = (name for name in [*names, names[0], names[0]] if name not in (x, y) or len(names) == 1)
        axes = (
            (x or next(spare), y or next(spare)) if mode == "columns" else map_axes(replace(focus, axes=mode))
        )
        focus = replace(focus, axes=axes)
        try:
            plane = map_plane(focus)
            key, titles = plane.key, (plane.x.title, plane.y.title)
        except NotApplicable:
            key, titles = "", ("", "")
        if reason := reason_on_map(focus):
            sides = [side.title if side else "" for side in (reason[1].picture.x, reason[1].picture.y)]
            x, y = (
                name if name in names and title.startswith(name) else ""
                for name, title in zip(sides, titles, strict=True)
            )
        else:
            x, y = ("", "") if isinstance(axes, str) else ("", *axes)[-2:]
        return no_update if current and current["key"] == key else {"axes": axes, "key": key}, mode, x, y

    @page.callback(Output("map-caption", "children"), on=[Key.SHOWN, Key.AIM])
    def name_view(view: View) -> str:
        return PLOTS["map"].caption(view.focus)

    @page.callback(Output("lassoed", "children"), Input("lasso", "data"), on=[Key.JUDGED], initial=False)
    def describe_lasso(view: View, lasso: dict[str, Any] | None) -> list[Component]:
        if not lasso or (plane := map_plane(view.focus)).key != lasso["plane"]:
            return []
        rows = plane.selected(lasso["outlines"])
        if not len(rows := rows[rows < len(view.analysis.table)]):
            return []
        found = difference(view.analysis.judgement, rows)
        reason = reason_on_map(view.focus)
        size = count(len(rows), "row") + (" of the sample" if reason and reason[1].is_sample else "")
        words = html.Div(
            [
                html.P([html.Strong(f"{size}. "), found.text]),
                button("Clear selection", kind="quiet", data_clear=""),
            ]
        )
        bars = draw_columns(found.cells, view.analysis.space.rows.quantities, against="others")
        return [words, graph("columns", bars, "lasso-plot", displayModeBar=False)]

    @page.callback(Output("neighbourhood", "data"), Input("pointing", "data"), initial=False)
    def find_neighbours(view: View, _: Any) -> dict[str, Any]:
        focus = view.focus
        try:
            plane, rows = map_plane(focus), neighbourhood(focus.view, focus.row)
        except NotApplicable:
            return {}
        joins = np.flatnonzero(np.isin(rows, plane.rows[plane.places(rows)])) + 1
        return {
            "row": focus.row,
            "plane": plane.key,
            "joins": joins.tolist(),
            "points": plane.positions(rows).tolist(),
        }

    page.in_browser("found => mdv.setNeighbourhood(found)", Input("neighbourhood", "data"))


def _columns(analysis: Analysis) -> list[str]:
    return list(dict.fromkeys([*analysis.space.columns, *analysis.space.rows.feature_names]))


def _stays(focus: Focus, current: dict[str, Any]) -> bool:
    """An ordinary row has no reason to show, so the map stays where it is, as long as the row is on it."""
    if ctx.triggered_id != Key.SHOWN or focus.why.is_outlier or focus.all_columns or not current["key"]:
        return False
    return bool(len(map_plane(focus).places([focus.row])))
