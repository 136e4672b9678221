"""The card that follows a job: its place in the queue, its progress, and what to do if it stops."""

import time
from typing import Any

from dash import Input, Output, State, dcc, html, set_props
from dash.development.base_component import Component

from mdv_dash.backend.tables.limits import MAX_BYTES, TOO_LARGE
from mdv_dash.backend.views.focus import is_quick
from mdv_dash.web.page import Page, View, open_analysis, put, touch
from mdv_dash.web.parts import attributes, button
from mdv_dash.workspace.jobs import Job
from mdv_dash.workspace.store import Missing, Record

WAIT_SECONDS = 0.25
"""Each poll waits this long for the job to end, so a result shows the moment it is ready."""

BUTTONS = {
    "job-cancel": "Cancel",
    "job-again": "Run again",
    "job-settings": "Data & settings",
    "job-close": "Close",
}


def layout() -> Component:
    content = [
        html.Strong(id="job-title"),
        html.Progress(id="job-progress", max="1", **attributes(aria_label="Progress")),
        html.P(id="job-status", role="status"),
        html.Div([button(text, id) for id, text in BUTTONS.items()], className="bar"),
    ]
    stores = [dcc.Store(name) for name in ("watched", "job-ended", "job-poll", "job-polled")]
    # The browser checks the size first, so that nobody waits for an upload that will be refused.
    limit = attributes(data_limit=MAX_BYTES, data_refusal=TOO_LARGE)
    return html.Div([*stores, html.Div(content, "job", hidden=True, className="card", **limit)])


def watch_analysis(id: str) -> None:
    """Follow an analysis, and open it when it is ready."""
    put("watched", {"analysis": id, "at": time.time()})


def open_after(id: str, job: Job | None) -> None:
    if job:
        watch_analysis(id)
    else:
        open_analysis(id, same_row=True)


def watch(job: Job, then: dict[str, Any]) -> None:
    """Follow any other job, and set the stores in `then` when it is done."""
    put("watched", {"job": job.id, "then": then})


def once_scored(view: View, key: str, store: str) -> None:
    """Put a detector's key into a store as soon as its scores are ready."""
    if is_quick(view.analysis, key):
        put(store, key)
    else:
        watch(view.workspace.detect(view.id, [key]), then={store: key})


def register(page: Page) -> None:
    workspace = page.workspace
    watched = State("watched", "data")

    def find(subject: dict[str, Any]) -> Job | None:
        return (
            workspace.job(subject["analysis"])
            if "analysis" in subject
            else workspace.jobs.find(subject["job"])
        )

    # The next poll leaves when the last has come back; a timer would overtake a slow answer.
    page.in_browser(
        "polled => new Promise(go => setTimeout(go, 30, polled))",
        Output("job-poll", "data"),
        Input("job-polled", "data"),
        initial=False,
    )

    @page.app.callback(Input("watched", "data"), Input("job-poll", "data"), prevent_initial_call=True)
    def poll(subject: dict[str, Any] | None, _: Any) -> None:
        if subject is None:
            return
        job = find(subject)
        if job and not job.ended.wait(WAIT_SECONDS):
            place = workspace.jobs.place_in_queue(job)
            status = f"Waiting in the queue, place {place}" if place else f"{job.label} · {job.fraction:.0%}"
            _show(job.title, status, "job-cancel", fraction=job.fraction)
            touch("job-polled")
        elif "analysis" in subject:
            try:
                _conclude(job, workspace.store.record(subject["analysis"]))
            except Missing:
                _hide()
        elif job and job.error:
            _show(job.title, job.error, "job-close")
        else:
            _hide()
            for name, value in subject["then"].items() if job and not job.cancelled else ():
                put(name, value)

    @page.app.callback(Input("job-cancel", "n_clicks"), watched, prevent_initial_call=True)
    def cancel(_: int, subject: dict[str, Any] | None) -> None:
        if subject and "analysis" in subject:
            workspace.cancel(subject["analysis"])
        elif subject and (job := find(subject)):
            job.cancel()

    @page.app.callback(Input("job-again", "n_clicks"), watched, prevent_initial_call=True)
    def run_again(_: int, subject: dict[str, Any]) -> None:
        workspace.resume(subject["analysis"])
        watch_analysis(subject["analysis"])

    @page.app.callback(Input("job-close", "n_clicks"), watched, prevent_initial_call=True)
    def close(_: int, subject: dict[str, Any] | None) -> None:
        _hide()
        if subject and "analysis" in subject:
            workspace.cancel(subject["analysis"])


def _conclude(job: Job | None, record: Record) -> None:
    error = job.error if job else record.error
    if error:
        title = (
            "The new settings were not applied" if record.results else f"{record.name} could not be analysed"
        )
        _show(title, error, "job-settings", "job-close")
    elif record.pending or not record.results:
        status = (
            "The server stopped before this run had finished."
            if record.pending
            else "This run was cancelled."
        )
        _show(record.name, status, "job-again", "job-close")
    else:
        _hide()
        if not (job and job.cancelled):
            open_analysis(record.id)
        return
    touch("job-ended")


def _show(title: str, status: str, *buttons: str, fraction: float | None = None) -> None:
    set_props("job", {"hidden": False})
    set_props("job-title", {"children": title})
    set_props("job-status", {"children": status})
    set_props("job-progress", {"hidden": fraction is None, "value": str(fraction or 0)})
    for id in BUTTONS:
        set_props(id, {"hidden": id not in buttons})


def _hide() -> None:
    set_props("job", {"hidden": True})
