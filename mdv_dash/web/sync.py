"""What an open page sends and asks every second or so: its edits, and what has changed elsewhere."""

from typing import Any

from dash import Dash
from flask import request
from flask.typing import ResponseReturnValue

from mdv_dash.backend.errors import MDVDashError
from mdv_dash.backend.views.ranking import MARKS
from mdv_dash.workspace.changes import judging
from mdv_dash.workspace.record import Record
from mdv_dash.workspace.review import Edit
from mdv_dash.workspace.workspace import Workspace

LONGEST_NOTE = 2_000
"""Of one person's typing. Joined notes may be longer."""

_ALLOWED = {
    "mark": lambda value: value in ("", *MARKS),
    "note": lambda value: len(value) <= 20 * LONGEST_NOTE,
}
_TEXTS = ("id", "window", "sheet", "field", "value", "was")


def standing(workspace: Workspace, record: Record, sheet: str, since: int | None = None) -> dict[str, Any]:
    """Where an analysis stands, for a page that has seen its review up to the revision `since`."""
    return {
        "analysis": record.id,
        "sheet": sheet,
        "results": record.results,
        "judged": repr(judging(record.settings)),
        **workspace.store.review(record.id).since(sheet, since),
    }


def install(app: Dash, workspace: Workspace) -> None:
    @app.server.post(f"{app.config.routes_pathname_prefix}a/<id>/sync")
    def sync(id: str) -> ResponseReturnValue:
        try:
            sent = request.get_json()
            edit = _edit(sent["edit"]) if sent.get("edit") else None
            sheet, since = str(sent["sheet"]), _whole(sent.get("since"))
        except (KeyError, TypeError, ValueError, AttributeError):
            raise MDVDashError("The server did not understand this change. Reload the page.") from None
        skipped = workspace.store.review(id).apply(edit) if edit else 0
        return standing(workspace, workspace.store.record(id), sheet, since) | {"skipped": skipped}


def _edit(sent: dict[str, Any]) -> Edit:
    texts: dict[str, Any] = {name: str(sent[name]) for name in _TEXTS if name in sent}
    lines, undo = list(map(int, sent.get("lines", ()))), list(map(str, sent.get("undo", ())))
    edit = Edit(**texts, lines=lines, undo=undo, seen=_whole(sent.get("seen")))
    if not _ALLOWED[edit.field](edit.value):
        raise ValueError(edit.field)
    return edit


def _whole(number: Any) -> int | None:
    return None if number is None else int(number)
