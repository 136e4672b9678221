"""What does not fit a callback: the streamed upload and the downloads."""

import re
from collections.abc import Callable
from pathlib import PureWindowsPath
from tempfile import TemporaryFile
from typing import IO, Any

from dash import Dash
from flask import Response, abort, request, send_file
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from mdv_dash.backend.errors import MDVDashError
from mdv_dash.backend.tables.limits import MAX_BYTES, check_bytes
from mdv_dash.export.report import write_report
from mdv_dash.export.table import write_csv, write_excel
from mdv_dash.web.guard import browser
from mdv_dash.workspace.jobs import message_for
from mdv_dash.workspace.store import Missing, writing
from mdv_dash.workspace.workspace import Workspace

LONGEST_NAME = 120
CALLBACK_BYTES = 16_000_000

EXPORTS: dict[str, tuple[str, Callable[..., object], dict[str, Any]]] = {
    "scored.csv": ("Table with scores and reasons (CSV)", write_csv, {}),
    "scored.xlsx": ("The same, with cells highlighted (Excel)", write_excel, {}),
    "cleaned.csv": ("Table without the confirmed rows (CSV)", write_csv, {"without_confirmed": True}),
    "cleaned.xlsx": ("Table without the confirmed rows (Excel)", write_excel, {"without_confirmed": True}),
    "report.html": ("Report to send or print (HTML)", write_report, {}),
}


def download_name(table_name: str, export: str) -> str:
    return re.sub(r"[^\w.-]+", "-", f"{PureWindowsPath(table_name).stem}-{export}").lstrip(".-")


def install(app: Dash, workspace: Workspace) -> None:
    server, root = app.server, app.config.routes_pathname_prefix
    server.config["MAX_CONTENT_LENGTH"] = CALLBACK_BYTES

    @server.post(f"{root}upload")
    def upload() -> ResponseReturnValue:
        check_bytes(request.content_length or 0)
        request.max_content_length = MAX_BYTES
        # The name is only ever shown; the file is stored under the analysis's id.
        name = "".join(filter(str.isprintable, PureWindowsPath(request.args.get("name", "")).name))
        return {"analysis": workspace.add(name[:LONGEST_NAME] or "table", browser(), request.stream)}

    @server.get(f"{root}a/<id>/<export>")
    def download(id: str, export: str) -> Response:
        _, write, options = EXPORTS.get(export) or abort(404)
        analysis, marks = workspace.analysis(id), workspace.marks(id)
        with writing():
            file: IO[bytes] = TemporaryFile()  # noqa: SIM115  # The response closes it.
            write(analysis, file, marks=marks, **options)
            file.seek(0)
        response = send_file(
            file, as_attachment=True, download_name=download_name(analysis.table.name, export)
        )
        response.cache_control.no_store = True
        return response

    @server.errorhandler(Exception)
    def explain(error: Exception) -> ResponseReturnValue:
        if isinstance(error, HTTPException):
            return error
        status = 404 if isinstance(error, Missing) else 400 if isinstance(error, MDVDashError) else 500
        return Response(message_for(error), status, mimetype="text/plain")
