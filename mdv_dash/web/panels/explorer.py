"""The tabbed card on the left, and the “Score by” choice that drives it."""

from typing import Any

from dash import Input, Output, html, set_props
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.views.focus import refusal
from mdv_dash.web.page import Key, Page, View
from mdv_dash.web.panels import changes, compare, job, map, scores, spatial, timeline
from mdv_dash.web.parts import CHOSEN, attributes, button, choice, enlarger

TABS = {"map": map, "timeline": timeline, "scores": scores, "compare": compare, "spatial": spatial}
TABS["changes"] = changes


def layout(analysis: Analysis, opened: str) -> Component:
    applies = {"timeline": analysis.space.rows.timing, "changes": changes.changes_of(analysis)}
    tabs = [
        button(
            name.capitalize(),
            f"tab-{name}",
            role="tab",
            data_tab=name,
            aria_selected=str(name == opened).lower(),
            hidden=name != opened and not applies.get(name, True),
        )
        for name in TABS
    ]
    titles = {key: detector.title for key, detector in DETECTORS.items()}
    top = [
        html.Div(tabs, role="tablist"),
        choice("score-by", "Score by", titles, "overall"),
        enlarger("Plots"),
    ]
    # Tools outlive their tab, so that a choice is still there on return.
    tools = [
        html.Div(tab.tools(analysis), f"tools-{name}", className="bar tools", hidden=name != opened)
        for name, tab in TABS.items()
    ]
    body = html.Div(
        TABS[opened].body(analysis), "tab-body", role="tabpanel", tabIndex=0, **attributes(aria_label="Plots")
    )
    note = html.P(id="score-note", className="caption")
    return html.Section(
        [html.Div(top, className="bar tabs"), *tools, body, note], "explorer", className="card"
    )


def register(page: Page) -> None:
    timeline.register(page)
    changes.register(page)

    @page.callback(Output("tab-body", "children"), on=[Key.TAB], initial=False)
    def open_tab(view: View) -> Any:
        for name in TABS:
            set_props(f"tab-{name}", {"aria-selected": str(name == view[Key.TAB]).lower()})
            set_props(f"tools-{name}", {"hidden": name != view[Key.TAB]})
        return TABS[view[Key.TAB]].body(view.analysis)

    @page.callback(Input("score-by", CHOSEN), initial=False)
    def score_by(view: View, key: str) -> None:
        job.once_scored(view, key, Key.SCORED)

    @page.callback(Output("score-note", "children"), on=[Key.SCORED, Key.JUDGED], initial=False)
    def describe(view: View) -> str:
        key = view[Key.SCORED]
        if key == "overall" or refusal(view.analysis, key):
            return ""
        return f"{DETECTORS[key].title}: {DETECTORS[key].description} {view.analysis.detect(key).note}"
