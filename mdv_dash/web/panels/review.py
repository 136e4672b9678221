"""The controls for marks and notes. `assets/review.js` works them, so that they need no server to respond."""

import json
from collections.abc import Sequence

from dash import html
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.web.parts import button, lasting_field
from mdv_dash.web.sync import LONGEST_NOTE
from mdv_dash.workspace.reading import sheet_of


def layout() -> Component:
    return html.Div(
        [
            button("Confirm", "confirmed", "toggle", data_mark="confirmed", title="A real outlier (C)"),
            button(
                "Dismiss", "dismissed", "toggle", data_mark="dismissed", title="Nothing wrong with it (D)"
            ),
            button(None, "whole-group", "chip", data_group="", title="Mark the whole group at once (G)"),
            lasting_field("note", "Note", quiet=True, placeholder="Add a note (N)", maxLength=LONGEST_NOTE),
            html.Span(id="saved", role="status"),
            button(None, "undo", "quiet", data_undo=""),
        ],
        "review",
        className="bar",
    )


def subject(analysis: Analysis, row: int, members: Sequence[int]) -> str:
    """What the controls act on. It travels with the heading, so it is always the row on screen."""
    table = analysis.table
    return json.dumps(
        {
            "row": row,
            "name": table.row_names([row])[0],
            "sheet": sheet_of(analysis),
            "line": int(table.lines[row]),
            "group": table.lines[list(members)].tolist() if len(members) > 1 else [],
        }
    )
