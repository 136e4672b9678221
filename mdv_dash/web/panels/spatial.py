"""The Spatial tab: rows that differ from the places around them."""

from typing import Any

from dash import Input, Output, html, no_update
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.views import spatial
from mdv_dash.figures.catalog import PLOTS
from mdv_dash.figures.theme import Figure
from mdv_dash.web.linked import large_plot
from mdv_dash.web.page import Key, Page, View
from mdv_dash.web.parts import CHOSEN, button, choice, plot_section

TESTS = {"overall": "overall"} | {
    key: detector.title.removeprefix("Spatial ") for key, detector in DETECTORS.items() if detector.spatial
}


def tools(analysis: Analysis) -> list[Component]:
    if _obstacle(analysis):
        return []
    tests = [button(title, f"test-{key}", "chip", data_score=key) for key, title in TESTS.items()]
    columns = analysis.space.columns
    return [html.Span("Test"), *tests, choice("spatial-column", "Column", columns, columns[0])]


def body(analysis: Analysis) -> list[Component]:
    if reason := _obstacle(analysis):
        return [html.P(reason, className="in-place")]
    caption = html.P(id="locations-caption", className="caption")
    plots = [plot_section("locations", caption=caption), plot_section("moran"), plot_section("variogram")]
    return [html.Div(plots, className="spatial")]


def register(page: Page) -> None:
    large_plot(page, "locations", on=[Key.SCORED])
    large_plot(page, "moran", on=[Key.SCORED, Key.COLUMN])
    page.in_browser("column => column", Output(Key.COLUMN.value, "data"), Input("spatial-column", CHOSEN))

    @page.callback(*(Output(f"test-{key}", "aria-pressed") for key in TESTS), on=[Key.SCORED])
    def show_test(view: View) -> list[str]:
        return [str(key == view[Key.SCORED]).lower() for key in TESTS]

    @page.callback(Output("spatial-column", CHOSEN), on=[Key.SHOWN, Key.TAB], initial=False)
    def follow_reason(view: View) -> Any:
        if view[Key.TAB] != "spatial" or not (why := view.focus.why).is_outlier:
            return no_update
        column = next((name for name in why.columns if name in view.analysis.space.columns), view[Key.COLUMN])
        return no_update if column == view[Key.COLUMN] else column

    @page.callback(
        Output("variogram-plot", "figure"),
        Output("locations-caption", "children"),
        on=[Key.SHOWN, Key.COLUMN],
    )
    def show_row(view: View) -> tuple[Figure, str]:
        return PLOTS["variogram"].figure(view.focus), PLOTS["locations"].caption(view.focus)


def _obstacle(analysis: Analysis) -> str:
    try:
        spatial.locations(analysis)
    except NotApplicable as reason:
        return str(reason)
    return ""
