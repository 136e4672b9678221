"""The cards that follow a job: its place in the queue, its progress, and what to do if it stops."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dash import Input, Output, State, dcc, html, set_props
from dash.development.base_component import Component

from mdv_dash.backend.views.focus import is_quick
from mdv_dash.web.guard import browser
from mdv_dash.web.page import Key, Page, View, open_analysis, put, touch
from mdv_dash.web.parts import attributes, button
from mdv_dash.web.wording import on_screen, time_left
from mdv_dash.workspace.baselines import About
from mdv_dash.workspace.errors import Missing
from mdv_dash.workspace.jobs import Job, Jobs
from mdv_dash.workspace.record import Record
from mdv_dash.workspace.workspace import Workspace

WAIT_SECONDS = 0.25
"""Each poll waits this long for the job to end, so a result shows the moment it is ready."""

BUTTONS = {
    "cancel": "Cancel",
    "alone": "Analyse on its own",
    "check": "Check against it",
    "again": "Run again",
    "settings": "Data & settings",
    "close": "Close",
}

Subject = dict[str, Any]


@dataclass(frozen=True)
class Card:
    id: str

    def layout(self) -> Component:
        buttons = [
            button(text, f"{self.id}-{name}", "primary" if name == "check" else "")
            for name, text in BUTTONS.items()
        ]
        content = [
            html.Strong(id=f"{self.id}-title"),
            html.Progress(id=f"{self.id}-progress", max="1", **attributes(aria_label="Progress")),
            html.P(id=f"{self.id}-status", role="status"),
            html.Div(buttons, className="bar"),
        ]
        stores = [dcc.Store(f"{self.id}-{name}") for name in ("watched", "poll", "polled")]
        return html.Div([*stores, html.Div(content, self.id, hidden=True, className="card")])

    def watch(self, job: Job, then: dict[str, Any]) -> None:
        """Follow a job, and set the stores in `then` when it is done."""
        put(f"{self.id}-watched", {"job": job.id, "title": job.title, "then": then})

    def show(self, title: str, status: str, *buttons: str, fraction: float | None = None) -> None:
        set_props(self.id, {"hidden": False})
        set_props(f"{self.id}-title", {"children": title})
        set_props(f"{self.id}-status", {"children": on_screen(status)})
        set_props(f"{self.id}-progress", {"hidden": fraction is None, "value": str(fraction or 0)})
        for name in BUTTONS:
            set_props(f"{self.id}-{name}", {"hidden": name not in buttons})

    def hide(self) -> None:
        set_props(self.id, {"hidden": True})

    def pressed(self, page: Page, name: str) -> Callable[..., Any]:
        """Registers a callback that gets the clicks and what is being watched."""
        wiring = Input(f"{self.id}-{name}", "n_clicks"), State(f"{self.id}-watched", "data")
        return page.app.callback(*wiring, prevent_initial_call=True)

    def register(self, page: Page, jobs: Jobs) -> None:
        workspace = page.workspace
        # The next poll leaves when the last has come back; a timer would overtake a slow answer.
        page.in_browser(
            "polled => new Promise(go => setTimeout(go, 30, polled))",
            Output(f"{self.id}-poll", "data"),
            Input(f"{self.id}-polled", "data"),
            initial=False,
        )
        causes = Input(f"{self.id}-watched", "data"), Input(f"{self.id}-poll", "data")

        @page.app.callback(*causes, prevent_initial_call=True)
        def poll(subject: Subject | None, _: Any) -> None:
            if subject is None:
                return
            id = subject.get("analysis")
            job = workspace.job(id) if id else jobs.find(subject["job"])
            # Someone may have put another run in its place meanwhile.
            if job and (not job.ended.wait(WAIT_SECONDS) or (id and workspace.is_running(id))):
                self.show(job.title, _status(job, jobs), "cancel", fraction=job.fraction)
                touch(f"{self.id}-polled")
            elif id:
                try:
                    record = workspace.store.record(id)
                    if not (subject.get("dropped") and _offer_baseline(workspace, record)):
                        _conclude(job, record)
                except Missing:
                    self.hide()
            elif not job or job.error:
                self.show(subject["title"], job.error if job else "The server stopped. Ask again.", "close")
            else:
                self.hide()
                for name, value in () if job.cancelled else subject["then"].items():
                    put(name, value)

        @self.pressed(page, "cancel")
        def cancel(_: int, subject: Subject | None) -> None:
            if subject and "analysis" in subject:
                workspace.cancel(subject["analysis"])
            elif subject and (job := jobs.find(subject["job"])):
                job.cancel()

        @self.pressed(page, "close")
        def close(_: int, subject: Subject | None) -> None:
            self.hide()
            if subject and (id := subject.get("analysis")) and not workspace.is_running(id):
                workspace.cancel(id)
                workspace.forget_if_refused(id, browser())
                touch("job-ended")


CARD = Card("job")
"""For analyses and detectors."""


def layout() -> list[Component]:
    return [CARD.layout(), dcc.Store("job-ended")]


def watch_analysis(id: str) -> None:
    """Follow an analysis, and open it when it is ready."""
    put("job-watched", {"analysis": id, "at": time.time()})


def open_after(id: str, job: Job | None) -> None:
    if job:
        watch_analysis(id)
    else:
        open_analysis(id)


def once_scored(view: View, detector: str, store: Key) -> None:
    """Put a detector's key into a store as soon as its scores are ready."""
    if is_quick(view.analysis, detector):
        put(store, detector)
    else:
        CARD.watch(view.workspace.detect(view.id, [detector]), then={store: detector})


def register(page: Page) -> None:
    CARD.register(page, page.workspace.jobs)

    @CARD.pressed(page, "again")
    def run_again(_: int, subject: Subject) -> None:
        page.workspace.resume(subject["analysis"])
        watch_analysis(subject["analysis"])

    @CARD.pressed(page, "alone")
    def open_alone(_: int, subject: Subject) -> None:
        watch_analysis(subject["analysis"])

    @CARD.pressed(page, "check")
    def check(_: int, subject: Subject) -> None:
        workspace, id = page.workspace, subject["analysis"]
        if about := _baseline_for(workspace, workspace.store.record(id)):
            checked = workspace.check(id, about.id, browser())
            if workspace.store.review(id).untouched:
                workspace.delete(id, browser())
            id = checked
        watch_analysis(id)


def _baseline_for(workspace: Workspace, record: Record) -> About | None:
    return next(iter(workspace.matching(record, browser())), None)


def _offer_baseline(workspace: Workspace, record: Record) -> bool:
    if about := _baseline_for(workspace, record):
        text = f"It has the columns of your baseline “{about.name}”. Judge its rows against that history?"
        CARD.show(record.name, text, "alone", "check")
        touch("job-ended")
    return bool(about)


def _status(job: Job, jobs: Jobs) -> str:
    if place := jobs.place_in_queue(job):
        return f"Waiting in the queue, place {place}"
    left = "" if job.seconds_left is None else time_left(job.seconds_left)
    return " · ".join(filter(None, (job.label, f"{job.fraction:.0%}", left)))


def _conclude(job: Job | None, record: Record) -> None:
    if error := job.error if job else record.error:
        title = (
            "The new settings were not applied" if record.ready else f"{record.name} could not be analysed"
        )
        CARD.show(title, error, "settings", "close")
        put("refusal", {"analysis": record.id, "message": error})
    elif record.pending or not record.ready:
        stopped = "The server stopped before this run had finished."
        CARD.show(record.name, stopped if record.pending else "This run was cancelled.", "again", "close")
    else:
        CARD.hide()
        if not (job and job.cancelled):
            open_analysis(record.id)
        return
    touch("job-ended")
