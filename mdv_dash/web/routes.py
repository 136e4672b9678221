"""What does not fit a callback: the streamed upload, taking over an analysis, and errors as sentences."""

from pathlib import PureWindowsPath

from dash import Dash
from flask import Response, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from mdv_dash.backend.errors import MDVDashError
from mdv_dash.backend.tables.limits import MAX_BYTES, check_bytes
from mdv_dash.web.guard import browser, digest
from mdv_dash.workspace.errors import Missing, NoRoom
from mdv_dash.workspace.jobs import message_for
from mdv_dash.workspace.workspace import Workspace

LONGEST_NAME = 120
CALLBACK_BYTES = 16_000_000
STATUS = {Missing: 404, NoRoom: 507, MDVDashError: 400, Exception: 500}


def install(app: Dash, workspace: Workspace) -> None:
    server, root = app.server, app.config.routes_pathname_prefix
    server.config["MAX_CONTENT_LENGTH"] = CALLBACK_BYTES

    def check_room(size: int) -> None:
        check_bytes(size)
        workspace.store.check_room(size)

    @server.get(f"{root}room")
    def room() -> ResponseReturnValue:
        """The page asks first, so that nobody waits for an upload that will be refused."""
        try:
            check_room(request.args.get("bytes", 0, int))
        except MDVDashError as error:
            return {"refusal": str(error)}
        return {}

    @server.post(f"{root}upload")
    def upload() -> ResponseReturnValue:
        check_room(request.content_length or 0)
        request.max_content_length = MAX_BYTES
        # The name is only ever shown; the file is stored under the analysis's id.
        name = "".join(filter(str.isprintable, PureWindowsPath(request.args.get("name", "")).name))
        chosen = request.args.get("baseline")
        against = workspace.baseline(chosen, browser()) if chosen else None
        name = name[:LONGEST_NAME] or "table"
        return {"analysis": workspace.add(name, browser(), request.stream, against=against)}

    @server.get(f"{root}own/<id>/<key>")
    def own(id: str, key: str) -> ResponseReturnValue:
        """`serve FILE` has no browser to give the file to, so it leaves it with a key that works once."""
        if workspace.store.record(id).owner == digest(key):
            workspace.store.update(id, owner=browser())
        return redirect(app.get_relative_path(f"/a/{id}"))

    @server.errorhandler(Exception)
    def explain(error: Exception) -> ResponseReturnValue:
        if isinstance(error, HTTPException):
            return error
        status = next(status for kind, status in STATUS.items() if isinstance(error, kind))
        return Response(message_for(error), status, mimetype="text/plain")
