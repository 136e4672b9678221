"""The Compare tab: where the detectors agree, overall and for the selected row."""

import time
from typing import Any

from dash import Input, Output, html, set_props
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.settings import Role
from mdv_dash.backend.views import compare
from mdv_dash.backend.views.focus import is_quick, refusal
from mdv_dash.figures.catalog import PLOTS
from mdv_dash.figures.theme import short
from mdv_dash.web.linked import large_plot
from mdv_dash.web.page import Page, View
from mdv_dash.web.panels import job
from mdv_dash.web.parts import CHOSEN, button, choice, plot_section, table


def tools(analysis: Analysis) -> list[Component]:
    titles = {key: detector.title for key, detector in DETECTORS.items()}
    return [
        choice("compare-with", "Against", titles, "mdv"),
        button("Run the other methods", "run-all", hidden=True),
    ]


def body(analysis: Analysis) -> list[Component]:
    return [plot_section("pair"), html.Section(id="row-scores"), html.Div(id="comparisons")]


def register(page: Page) -> None:
    large_plot(page, "pair", on="scored against")

    @page.callback(Input("compare-with", CHOSEN), initial=False)
    def compare_with(view: View, key: str) -> None:
        job.once_scored(view, key, store="against")

    @page.callback(Input("run-all", "n_clicks"), initial=False)
    def run_all(view: View, _: int) -> None:
        job.watch(view.workspace.detect(view.id, _waiting(view.analysis)), then={"judged": time.time()})

    @page.callback(Output("row-scores", "children"), on="shown scored against judged")
    def show_row(view: View) -> list[Component]:
        focus = view.focus
        standings = compare.for_row(focus.analysis, focus.detectors, focus.row)
        rows = [
            [
                DETECTORS[key].title,
                short(standing.score),
                short(standing.cutoff),
                f"{standing.rank:,}",
                html.Span("flagged", className="flag") if standing.flagged else "no",
            ]
            for key, standing in standings.items()
        ]
        heads = ["Method", "Score", "Cutoff", "Rank", "Flagged"]
        return [html.H3(f"{focus.why.name} by each method"), table(heads, rows), *_absent(focus.analysis)]

    @page.callback(Output("comparisons", "children"), on="scored against judged")
    def show_all(view: View) -> list[Any]:
        set_props("run-all", {"hidden": not _waiting(view.analysis)})
        names = ["agreement"]
        hint = "Give a column the role “known labels” in Data & settings to see precision and recall."
        if view.analysis.table.named(Role.KNOWN):
            names, hint = [*names, "labels", "composition"], ""
        focus, plots = view.focus, []
        for name in names:
            caption = html.P(PLOTS[name].caption(focus), className="caption")
            plots.append(plot_section(name, figure=PLOTS[name].figure(focus), caption=caption))
        return [*plots, html.P(hint, className="caption")]


def _waiting(analysis: Analysis) -> list[str]:
    return [key for key in DETECTORS if not is_quick(analysis, key)]


def _absent(analysis: Analysis) -> list[Component]:
    reasons: dict[str, list[str]] = {}
    for key, detector in DETECTORS.items():
        if reason := refusal(analysis, key) if is_quick(analysis, key) else "Not run yet.":
            reasons.setdefault(reason, []).append(detector.title)
    return [
        html.P(f"{', '.join(titles)}: {reason}", className="caption") for reason, titles in reasons.items()
    ]
