"""How scatter plots take part in the selection: zoom, clicks on undrawn rows, and the ring."""

from collections.abc import Collection
from typing import Any

from dash import Input, Output, dcc

from mdv_dash.backend.arrays import Ints, evenly
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.views import spatial
from mdv_dash.backend.views.focus import Focus
from mdv_dash.figures.catalog import DIAGNOSTICS, PLOTS
from mdv_dash.figures.theme import Figure
from mdv_dash.web.page import Key, Page, View
from mdv_dash.web.parts import graph_id

SCATTERS = {graph_id(name): plot.plane for name, plot in PLOTS.items() if plot.plane}
RINGED = {
    "map": ["map"],
    "timeline": ["timeline"],
    "scores": ["scores"],
    "compare": ["pair"],
    "spatial": ["locations", "moran"],
}
SMALL = DIAGNOSTICS[1:]
"""These are drawn anew for each row, with its ring."""
MEMBERS_MARKED = 600


def layout() -> list[dcc.Store]:
    return [dcc.Store("rings"), *(dcc.Store(f"{id}-zoom") for id in SCATTERS)]


def zoom_of(name: str) -> Input:
    return Input(f"{graph_id(name)}-zoom", "data")


def large_plot(page: Page, name: str, on: Collection[Key], *also: Input) -> None:
    """Draw a plot when the named state, another input or its zoom changes, and never for a click."""

    @page.callback(Output(graph_id(name), "figure"), zoom_of(name), *also, on=[*on, Key.JUDGED])
    def draw(view: View, zoom: Any, *_: Any) -> Figure:
        return PLOTS[name].figure(view.focus, zoom, ringed=False)


def nearest(focus: Focus, click: dict[str, Any]) -> int | None:
    """The row that a click on no drawn point was meant for."""
    plane = SCATTERS[click["graph"]](focus)
    return plane.nearest(click["x"], click["y"], click["reach"], before=len(focus.analysis.table))


def register(page: Page) -> None:
    @page.callback(
        Output("rings", "data"),
        on=[
            Key.SHOWN,
            Key.AIM,
            Key.SCORED,
            Key.TAB,
            Key.AGAINST,
            Key.COLUMN,
            Key.SERIES,
            Key.JUDGED,
            Key.FINDING,
        ],
        initial=False,
    )
    def place_rings(view: View) -> dict[str, Any]:
        focus, rings = view.focus, {}
        for name in [*RINGED.get(view[Key.TAB], ()), *SMALL]:
            try:
                plane = SCATTERS[graph_id(name)](focus)
            except NotApplicable:
                continue
            company = _company(focus, name)
            rings[graph_id(name)] = {
                "plane": plane.key,
                "ring": [] if name in SMALL else plane.positions([focus.row]).tolist(),
                "whisker": plane.whisker(focus.row),
                "company": evenly(plane.positions(company[company != focus.row]), MEMBERS_MARKED).tolist(),
            }
        return rings

    page.in_browser("rings => mdv.setRings(rings)", Input("rings", "data"))


def _company(focus: Focus, name: str) -> Ints:
    """Rows marked along with the selected one: the chosen finding, its spatial neighbours, or its group."""
    analysis = focus.analysis
    if focus.finding is not None and (
        name not in RINGED["spatial"] or len(analysis.findings[focus.finding].rows) > 1
    ):
        return analysis.findings[focus.finding].rows
    return spatial.neighbours_of(analysis, focus.row) if name in RINGED["spatial"] else focus.why.members
