"""How scatter plots take part in the selection: zoom, clicks on undrawn rows, and the ring."""

from collections.abc import Collection
from typing import Any

import numpy as np
from dash import Input, Output, dcc

from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.views import spatial
from mdv_dash.backend.views.focus import Focus
from mdv_dash.figures.catalog import PLOTS
from mdv_dash.figures.theme import Figure
from mdv_dash.web.page import Key, Page, View
from mdv_dash.web.parts import graph_id

SCATTERS = {graph_id(name): plot.plane for name, plot in PLOTS.items() if plot.plane}
RINGED = {"map": ["map"], "scores": ["scores"], "compare": ["pair"], "spatial": ["locations", "moran"]}
MEMBERS_MARKED = 600


def layout() -> list[dcc.Store]:
    return [dcc.Store("rings"), *(dcc.Store(f"{id}-zoom") for id in SCATTERS)]


def zoom_of(name: str) -> Input:
    return Input(f"{graph_id(name)}-zoom", "data")


def large_plot(page: Page, name: str, on: Collection[Key]) -> None:
    """Draw a plot when the named state or its zoom changes, and never for a click."""

    @page.callback(Output(graph_id(name), "figure"), zoom_of(name), on=[*on, Key.JUDGED])
    def draw(view: View, zoom: Any) -> Figure:
        return PLOTS[name].figure(view.focus, zoom, ringed=False)


def nearest(focus: Focus, click: dict[str, Any]) -> int | None:
    """The row that a click on no drawn point was meant for."""
    return SCATTERS[click["graph"]](focus).nearest(click["x"], click["y"], click["reach"])


def register(page: Page) -> None:
    @page.callback(
        Output("rings", "data"),
        on=[Key.SHOWN, Key.AIM, Key.SCORED, Key.TAB, Key.AGAINST, Key.COLUMN, Key.JUDGED, Key.FINDING],
        initial=False,
    )
    def place_rings(view: View) -> dict[str, Any]:
        focus, rings = view.focus, {}
        for name in RINGED[view[Key.TAB]]:
            try:
                plane = SCATTERS[graph_id(name)](focus)
            except NotApplicable:
                continue
            company = plane.positions(_company(focus, name)).tolist()
            rings[graph_id(name)] = {
                "plane": plane.key,
                "ring": plane.positions([focus.row])[0],
                "company": company,
            }
        return rings

    page.in_browser("rings => mdv.setRings(rings)", Input("rings", "data"))


def _company(focus: Focus, name: str) -> Any:
    """Rows marked along with the selected one: its spatial neighbours, or the rest of its group."""
    if focus.finding is None and name in RINGED["spatial"]:
        return spatial.neighbours_of(focus.analysis, focus.row)
    members = np.asarray(
        focus.why.members if focus.finding is None else focus.analysis.findings[focus.finding].rows
    )
    return members[:: len(members) // MEMBERS_MARKED + 1] if len(members) > 1 else []
