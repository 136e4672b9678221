"""Exports, made by jobs: the page follows one and then fetches its file, and a script waits for one."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import PureWindowsPath
from tempfile import TemporaryFile
from threading import BoundedSemaphore, Lock
from typing import IO, NamedTuple

from cachetools import TTLCache
from dash import Dash
from flask import Response, abort, request, send_file

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.views.marks import Marks, decision
from mdv_dash.export.corrections import Corrections, changes_of, write_log
from mdv_dash.export.report import write_report
from mdv_dash.export.table import write_csv, write_excel
from mdv_dash.workspace.errors import writing
from mdv_dash.workspace.jobs import Job
from mdv_dash.workspace.reading import sheet_of
from mdv_dash.workspace.workspace import Workspace

MOST_WAITING = 12
"""Requests that may wait for an export. Each holds one of the server's threads."""
FILES_KEPT, SECONDS_KEPT = 16, 600


class Order(NamedTuple):
    """What an export is made from."""

    analysis: Analysis
    marks: Marks
    corrections: Corrections
    as_it_came: bool


Writer = Callable[[Order, IO[bytes]], None]


class Format(NamedTuple):
    title: str
    write: Writer


def _table(excel: bool, corrected: bool = False, drop_confirmed: bool = False) -> Writer:
    """Scores stand beside the values that they are of, so a corrected table has none."""

    def write(order: Order, file: IO[bytes]) -> None:
        mended = {line for line, _ in order.corrections}  # No longer wrong, so not dropped if confirmed.
        lines = [*order.marks, *mended] if drop_confirmed or not corrected else []
        marks = {line: decision(order.marks, mended, line) for line in lines}
        changes = changes_of(order.analysis.table, order.corrections) if corrected else {}
        writer = write_excel if excel else partial(write_csv, as_it_came=order.as_it_came)
        writer(order.analysis, file, marks, without_confirmed=corrected, changes=changes)

    return write


def _log(order: Order, file: IO[bytes]) -> None:
    write_log(order.analysis.table, file, order.corrections, order.marks, order.as_it_came)


def _report(order: Order, file: IO[bytes]) -> None:
    write_report(order.analysis, file, order.marks, order.corrections)


EXPORTS = {
    "scored.csv": Format("Table with scores and reasons (CSV)", _table(excel=False)),
    "scored.xlsx": Format("The same, with cells highlighted (Excel)", _table(excel=True)),
    "corrected.csv": Format("Corrected table (CSV)", _table(excel=False, corrected=True)),
    "corrected.xlsx": Format("Corrected table (Excel)", _table(excel=True, corrected=True)),
    "cleaned.csv": Format(
        "Corrected table without the confirmed rows (CSV)",
        _table(excel=False, corrected=True, drop_confirmed=True),
    ),
    "cleaned.xlsx": Format(
        "Corrected table without the confirmed rows (Excel)",
        _table(excel=True, corrected=True, drop_confirmed=True),
    ),
    "changes.csv": Format("Log of the corrections (CSV)", _log),
    "report.html": Format("Report to send or print (HTML)", _report),
}


def download_name(table_name: str, export: str) -> str:
    return re.sub(r"[^\w.-]+", "-", f"{PureWindowsPath(table_name).stem}-{export}").lstrip(".-")


class Exports:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.jobs = workspace, workspace.exports
        self._files: TTLCache[Job, tuple[IO[bytes], str]] = TTLCache(FILES_KEPT, SECONDS_KEPT)
        self._lock = Lock()

    def start(self, id: str, export: str, as_it_came: bool) -> Job:
        """With `as_it_came`, a CSV is for a double click in Excel. Without, it is for programs."""
        name = download_name(self.workspace.store.record(id).name, export)

        def work() -> None:
            analysis = self.workspace.analysis(id)
            review, sheet = self.workspace.store.review(id), sheet_of(analysis)
            order = Order(analysis, review.marks(sheet), review.corrections(sheet), as_it_came)
            with writing():
                file = TemporaryFile()  # noqa: SIM115  # It goes with its response, or with its place in the cache.
                EXPORTS[export].write(order, file)
                file.seek(0)
            with self._lock:
                self._files[job] = file, name

        with self._lock:  # So that `job` has its value before the work ends.
            job = self.jobs.submit(f"Exporting {name}", work)
        return job

    def response(self, job: Job | None) -> Response:
        """The finished job's file, once."""
        with self._lock:
            file, name = self._files.pop(job) if job and job in self._files else abort(404)
        response = send_file(file, as_attachment=True, download_name=name)
        response.cache_control.no_store = True
        return response


def install(app: Dash, exports: Exports) -> None:
    server, root = app.server, app.config.routes_pathname_prefix
    places = BoundedSemaphore(MOST_WAITING)

    @server.get(f"{root}exported/<job>")
    def fetch(job: str) -> Response:
        return exports.response(exports.jobs.find(job))

    @server.get(f"{root}a/<id>/<export>")
    def wait_for(id: str, export: str) -> Response:
        if export not in EXPORTS:
            abort(404)
        if not places.acquire(blocking=False):
            busy = "The server is busy with other exports. Try again in a moment."
            return Response(busy, 503, {"Retry-After": "5"}, mimetype="text/plain")
        try:
            job = exports.start(id, export, "as-it-came" in request.args)
            gone = request.environ.get("waitress.client_disconnected", bool)
            while not job.ended.wait(0.1):
                if gone():
                    job.cancel()
        finally:
            places.release()
        if job.error:
            return Response(job.error, 500 if job.faulty else 400, mimetype="text/plain")
        return exports.response(job)
