"""The Changes tab: then and now, for the change of a batch that is open in the list of findings."""

from typing import Any

from dash import Output, html, no_update
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.baseline.batch import changes_of
from mdv_dash.figures.batch import draw_change
from mdv_dash.web.page import Key, Page, View, put
from mdv_dash.web.parts import graph


def tools(analysis: Analysis) -> list[Component]:
    return []


def body(analysis: Analysis) -> list[Component]:
    return [graph("change", displayModeBar=False), html.P(id="change-caption", className="caption")]


def register(page: Page) -> None:
    @page.callback(Output("change-plot", "figure"), Output("change-caption", "children"), on=[Key.FINDING])
    def draw(view: View) -> Any:
        if not (changes := changes_of(view.analysis)):
            return no_update
        change = changes[_open_change(view) or 0]
        return draw_change(change), change.text

    @page.callback(on=[Key.FINDING], initial=False)
    def turn_to_its_picture(view: View) -> None:
        if _open_change(view) is not None and view[Key.TAB] != "changes":
            put(Key.TAB, "changes")
        elif _open_change(view) is None and view[Key.TAB] == "changes":
            put(Key.TAB, "map")


def _open_change(view: View) -> int | None:
    place = view[Key.FINDING]
    return place if place is not None and place < len(changes_of(view.analysis)) else None
