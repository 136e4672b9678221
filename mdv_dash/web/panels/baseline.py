"""The workspace's part of baselines: make one, check a file against one, and add a batch to it."""

from contextlib import suppress
from pathlib import PurePath
from typing import Any

from dash import ALL, Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.baseline.batch import BatchAnalysis
from mdv_dash.backend.wording import count
from mdv_dash.web.guard import browser
from mdv_dash.web.page import Page, View
from mdv_dash.web.panels import job
from mdv_dash.web.parts import attributes, button, field
from mdv_dash.workspace.baselines import LONGEST_NAME, About
from mdv_dash.workspace.errors import StoreError
from mdv_dash.workspace.record import Record
from mdv_dash.workspace.workspace import Workspace

ACCEPTED = "Confirmed rows are left out, corrections are applied, and all other rows count as accepted."


def header_items(page: Page, record: Record, analysis: Analysis) -> list[Component]:
    title = f"Against {record.baseline_name}" if record.baseline_name else "Baseline"
    content = html.Div(_choices(page.workspace, record, analysis), "baseline-choices", className="sheet")
    menu = html.Details([html.Summary(title, title=title), content], "baseline", className="baseline popup")
    return [menu, dcc.Store("baseline-saved")]


def register(page: Page) -> None:
    workspace = page.workspace

    @page.callback(
        Input({"baseline": ALL}, "n_clicks"), State({"baseline-name": ALL}, "value"), initial=False
    )
    def act(view: View, clicks: list[int | None], names: list[str | None]) -> None:
        if not ctx.triggered[0]["value"]:
            return
        match ctx.triggered_id["baseline"]:
            case "make":
                work = workspace.make_baseline(view.id, names[0] or "", browser())
            case "add" | "remember" as what:
                work = workspace.add_to_baseline(view.id, browser(), rows=what == "add")
            case id:
                job.watch_analysis(workspace.check(view.id, id, browser()))
                return
        job.CARD.watch(work, then={"baseline-saved": work.id})

    @page.callback(Output("baseline-choices", "children"), Input("baseline-saved", "data"), initial=False)
    def show_saved(view: View, saved: str | None) -> Any:
        return _choices(workspace, view.record, view.analysis, saved=True) if saved else no_update


def _choices(
    workspace: Workspace, record: Record, analysis: Analysis, saved: bool = False
) -> list[Component]:
    if isinstance(analysis, BatchAnalysis):
        return _of_batch(workspace, record, analysis, saved)
    matching = workspace.baselines.matching(browser(), list(analysis.table.columns))
    name = dcc.Input(
        id={"baseline-name": 0}, value=PurePath(record.name).stem[:LONGEST_NAME], maxLength=LONGEST_NAME
    )
    return [
        *(
            _status(f"These rows are in the baseline “{about.name}”. {_holds(about)}")
            for about in matching
            if record.id in about.analyses
        ),
        html.P(f"Keep these rows as a baseline, and check later files against it. {ACCEPTED}"),
        html.Div(
            [field("Name", name), button("Make a baseline", {"baseline": "make"}, "primary")], className="bar"
        ),
        *(
            button(f"Check this file against “{about.name}”", {"baseline": about.id})
            for about in matching
            if record.id not in about.analyses
        ),
    ]


def _of_batch(workspace: Workspace, record: Record, analysis: BatchAnalysis, saved: bool) -> list[Component]:
    told = html.P(analysis.notes[0])
    with suppress(StoreError):
        about = workspace.baselines.about(record.baseline, browser())
        added = record.id in about.analyses
        actions = [
            button("Add this batch", {"baseline": "add"}, "primary", hidden=added),
            button("Remember its marks", {"baseline": "remember"}),
        ]
        state = f"This batch is in “{about.name}”." if added else "Its marks are remembered."
        return [
            told,
            _status(f"{state} {_holds(about)}")
            if added or saved
            else html.P(f"Once it is reviewed, add it to “{about.name}”. {ACCEPTED}"),
            html.Div(actions, className="bar"),
        ]
    return [
        told,
        html.P("That baseline is not among yours on the start page, so nothing can be added to it."),
    ]


def _status(text: str) -> Component:
    return html.P(text, className="saved", **attributes(role="status"))


def _holds(about: About) -> str:
    return f"It has {count(about.rows, 'row')}, and remembers {remembered(about)}."


def remembered(about: About) -> str:
    memory = about.memory
    return f"{count(len(memory.dismissed), 'dismissed finding')} and {count(len(memory.marks), 'marked row')}"
