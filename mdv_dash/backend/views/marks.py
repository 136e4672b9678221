"""A reviewer's marks: which lines a decision goes to, and what was decided of them."""

from collections.abc import Collection, Mapping

import numpy as np

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.baseline.batch import changes_of
from mdv_dash.backend.findings import ERROR, RARE, REMARK, Finding
from mdv_dash.backend.settings import Role
from mdv_dash.backend.tables.cells import as_text
from mdv_dash.backend.tables.table import Table

Marks = Mapping[int, tuple[str, str]]
"""A reviewer's mark and note, by the row's line in the file."""

MARKS = ("confirmed", "dismissed")
HEADINGS = {ERROR: "Probable errors", RARE: "Rare, but may be true", REMARK: "Remarks on the table"}


def own_rows(analysis: Analysis, place: int) -> Ints:
    """The rows that a decision on a finding goes to. One on a remark spares rows flagged for other causes."""
    rows = analysis.findings[place].rows
    own = rows[np.isin(analysis.finding_of[rows], (place, -1))]
    return own if len(own) else rows


def own_lines(analysis: Analysis, place: int) -> list[int]:
    """Where a decision on a finding is kept. One on a batch's change says nothing of its rows."""
    if place < len(changes := changes_of(analysis)):
        return [changes[place].line]
    return analysis.table.lines[own_rows(analysis, place)].tolist()


def heading_of(finding: Finding) -> str:
    return HEADINGS.get(finding.sort, finding.sort.capitalize())


def of_rows(marks: Marks) -> Marks:
    """Without the marks on a batch's changes, whose lines are negative."""
    return {line: entry for line, entry in marks.items() if line >= 0}


def lines_marked(marks: Marks, *wanted: str) -> list[int]:
    return [line for line, (mark, _) in of_rows(marks).items() if mark in wanted]


def decision(marks: Marks, corrected: Collection[int], line: int) -> tuple[str, str]:
    """What was decided of a row, and its note."""
    mark, note = marks.get(line, ("", ""))
    return "corrected" if line in corrected else mark, note


def reviewed(table: Table, marks: Marks, most: int) -> list[tuple[str, str, str]]:
    """The name, mark and note of the first rows that have either. Those set aside come first."""
    lines = [line for line, entry in marks.items() if any(entry)]
    ids, aside = table.named(Role.ID), table.aside
    named = []
    for at in np.flatnonzero(np.isin(aside.lines, lines))[:most]:
        name = as_text(aside.cells[ids[0]].iloc[at]) if ids else f"Line {aside.lines[at]}"
        named.append((f"{name} (set aside)", aside.lines[at]))
    rows = np.flatnonzero(np.isin(table.lines, lines))[: most - len(named)]
    named += zip(table.row_names(rows), table.lines[rows], strict=True)
    return [(name, *marks[line]) for name, line in named]
