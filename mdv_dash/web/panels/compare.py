"""The Compare tab: where the detectors agree, overall and for the selected row."""

import time
from typing import Any

from dash import Input, Output, html, set_props
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.settings import Role
from mdv_dash.backend.views import compare
from mdv_dash.backend.views.focus import Focus, is_quick, refusal
from mdv_dash.figures.catalog import PLOTS
from mdv_dash.figures.theme import short
from mdv_dash.web.linked import large_plot
from mdv_dash.web.page import Key, Page, View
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
    large_plot(page, "pair", on=[Key.SCORED, Key.AGAINST])

    @page.callback(Input("compare-with", CHOSEN), initial=False)
    def compare_with(view: View, key: str) -> None:
        job.once_scored(view, key, Key.AGAINST)

    @page.callback(Input("run-all", "n_clicks"), initial=False)
    def run_all(view: View, _: int) -> None:
        job.CARD.watch(
            view.workspace.detect(view.id, _waiting(view.analysis)), then={Key.JUDGED: time.time()}
        )

    @page.callback(Output("row-scores", "children"), on=[Key.SHOWN, Key.SCORED, Key.AGAINST, Key.JUDGED])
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

    @page.callback(Output("comparisons", "children"), on=[Key.SCORED, Key.AGAINST, Key.JUDGED])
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
        return [*plots, *_at_cutoffs(focus), html.P(hint, className="caption")]


def _at_cutoffs(focus: Focus) -> list[Component]:
    try:
        hits = compare.at_cutoffs(focus.analysis, focus.detectors)
    except NotApplicable:
        return []
    rows = [
        [
            DETECTORS[key].title,
            f"{hit.flagged:,}",
            f"{hit.found / hit.flagged:.0%}" if hit.flagged else "",
            f"{hit.found / hit.known:.0%}",
        ]
        for key, hit in hits.items()
    ]
    heads = ["Method", "Flagged", "Precision", "Recall"]
    return [
        html.Section([html.H3("Against the known labels, at each cutoff"), table(heads, rows)], "at-cutoffs")
    ]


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
