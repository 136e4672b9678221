"""What an open page sends and asks every second or so: its edits, and what has changed elsewhere."""

from dataclasses import replace
from typing import Any

import numpy as np
from dash import Dash
from flask import request
from flask.typing import ResponseReturnValue

from mdv_dash.backend.errors import MDVDashError
from mdv_dash.backend.views.marks import MARKS
from mdv_dash.export.corrections import suggested, understood
from mdv_dash.workspace.changes import judging
from mdv_dash.workspace.record import Record
from mdv_dash.workspace.review import Edit
from mdv_dash.workspace.workspace import Workspace

LONGEST_NOTE = 2_000
"""Of one person's typing. Joined notes may be longer."""

_ALLOWED = {
    "mark": lambda value: value in ("", *MARKS),
    "note": lambda value: len(value) <= 20 * LONGEST_NOTE,
    "correction": lambda value: len(value) <= LONGEST_NOTE,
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
        # One that is sent again has been checked, perhaps against an earlier run.
        if edit and edit.field == "correction" and not edit.undo and not workspace.store.review(id).has(edit):
            edit = replace(edit, cells=_corrected(workspace, id, edit, sent["edit"]))
        skipped = workspace.store.review(id).apply(edit) if edit else 0
        return standing(workspace, workspace.store.record(id), sheet, since) | {"skipped": skipped}


def _edit(sent: dict[str, Any]) -> Edit:
    texts: dict[str, Any] = {name: str(sent[name]) for name in _TEXTS if name in sent}
    lines, undo = list(map(int, sent.get("lines", ()))), list(map(str, sent.get("undo", ())))
    edit = Edit(**texts, lines=lines, undo=undo, seen=_whole(sent.get("seen")))
    if not _ALLOWED[edit.field](edit.value):
        raise ValueError(edit.field)
    return edit


def _corrected(
    workspace: Workspace, id: str, edit: Edit, sent: dict[str, Any]
) -> dict[tuple[int, str], str | None]:
    """The cells that a correction sets: to the suggestions, to what was typed, or back to what they were."""
    lines = set(edit.lines)
    made = {at for at in workspace.store.review(id).corrections(edit.sheet) if at[0] in lines}
    if sent.get("how") == "none":
        return dict.fromkeys(made)
    analysis = workspace.analysis(id)
    if sent.get("how") == "typed":
        name = str(sent.get("column"))
        text = understood(analysis.table, name, edit.value)
        return {(line, name): text for line in edit.lines}
    if sent.get("results") != workspace.store.record(id).results:
        raise MDVDashError("The analysis was run again, so its suggestions may differ. Accept them again.")
    rows = np.flatnonzero(np.isin(analysis.table.lines, edit.lines))
    return {at: text for at, text in suggested(analysis, rows).items() if at not in made}


def _whole(number: Any) -> int | None:
    return None if number is None else int(number)
