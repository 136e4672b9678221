"""The controls for marks, notes and corrections. The browser works them, so that they respond at once."""

import json
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from dash import html
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.settings import Role
from mdv_dash.backend.tables.cells import as_text
from mdv_dash.backend.views.focus import Focus
from mdv_dash.export.corrections import suggested
from mdv_dash.web.parts import attributes, button, field, lasting_field
from mdv_dash.web.sync import LONGEST_NOTE
from mdv_dash.workspace.reading import sheet_of

LONGEST_SHOWN = 40


def layout() -> Component:
    scope = [
        button(None, "whole-group", data_scope="whole", title="Act on all these rows at once (G)"),
        button("this row", "one-row", data_scope="row", title="Act on the row above only (G)"),
    ]
    return html.Div(
        [
            button("Confirm", "confirmed", "toggle", data_mark="confirmed", title="A real outlier (C)"),
            button(
                "Dismiss", "dismissed", "toggle", data_mark="dismissed", title="Nothing wrong with it (D)"
            ),
            html.Span(scope, "scope", role="group", **attributes(aria_label="Act on")),
            button(None, "accept", data_correct="suggested"),
            _correction(),
            lasting_field("note", "Note", quiet=True, maxLength=LONGEST_NOTE),
        ],
        "review",
        className="bar",
    )


def status() -> Component:
    """For the whole page, since Undo reaches back to other rows."""
    return html.Div(
        [html.Span(id="saved", role="status"), button(None, "undo", "quiet", data_undo="")],
        "review-status",
        className="bar",
    )


def _correction() -> Component:
    buttons = [
        button("Save", kind="primary", data_correct="typed"),
        button("Make blank", data_correct="blank"),
        button("Take back", "uncorrect", "quiet push", data_correct="none"),
    ]
    form = [
        field("Correct", html.Select(id="corrected-rows")),
        field("Column", html.Select(id="corrected-column")),
        lasting_field("new-value", "New value", maxLength=LONGEST_NOTE),
        html.Div(buttons, className="bar"),
        html.P("Export gives the corrected table. Your file is never changed.", className="caption"),
    ]
    summary = html.Summary(id="corrected", className="button", title="Type a correction (E)")
    return html.Details([summary, html.Div(form)], "correct", className="popup")


def subject(analysis: Analysis, row: int, members: Sequence[int]) -> str:
    """What the controls act on. It travels with the heading, so it is always the row on screen."""
    table, blamed, suggestion = analysis.table, list[str](), {}
    with suppress(Exception):  # A row can be reviewed even if its reason fails.
        blamed = Focus(analysis, row).why.columns
        suggestion = {name: text for (_, name), text in suggested(analysis, np.array([row])).items()}
    names = dict.fromkeys([*suggestion, *blamed, *table.named(Role.MEASUREMENT), *table.columns])
    cells = table.cells.iloc[[row]].astype(object).iloc[0].to_dict()
    return json.dumps(
        {
            "row": row,
            "name": table.row_names([row])[0],
            "sheet": sheet_of(analysis),
            "line": int(table.lines[row]),
            "group": table.lines[list(members)].tolist() if len(members) > 1 else [],
            "cells": [[name, as_text(cells[name])[:LONGEST_SHOWN]] for name in names if name in cells],
            "suggestion": list(suggestion.items()),
        }
    )
