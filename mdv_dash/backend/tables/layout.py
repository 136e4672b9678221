"""Find where the table begins in a file: below any title, under its header and units."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from mdv_dash.backend.errors import TableError
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables.cells import as_text
from mdv_dash.backend.tables.head_rows import (
    Row,
    describes,
    is_processing,
    is_units,
    marks_of_data,
    measure,
    numeric_places,
)
from mdv_dash.backend.tables.header import find_header
from mdv_dash.backend.tables.headings import Merge, faults, is_tied_to_next, joined
from mdv_dash.backend.tables.notes import lines_named
from mdv_dash.backend.tables.table import UnclearTable

HEAD_ROWS = 300
"""The header is looked for in this many rows."""

_TALLEST = 4


@dataclass(frozen=True)
class Layout:
    header: int
    """The header's line, or 0 if there is none."""
    start: int
    """How many lines come before the data."""
    headings: list[str]
    units: list[str]
    notes: list[str]
    header_rows: int = 1
    units_line: int = 0

    @property
    def assumed(self) -> dict[str, int]:
        """As settings."""
        return {
            "header": self.header,
            "header_rows": self.header_rows,
            "units": self.units_line,
            "start": self.start + 1,
        }


def head_size(settings: Settings) -> int:
    """How many rows `find_layout` needs."""
    lowest = max(settings.header or 0, settings.units or 0, settings.start or 0)
    return max(HEAD_ROWS, lowest + (settings.header_rows or 0) + 50)


def find_layout(head: Sequence[Sequence[Any]], settings: Settings, merges: Sequence[Merge] = ()) -> Layout:
    """Lay out a file by its first rows. Whatever `settings` say about its lines is taken as it is."""
    texts = {line: cells for line, row in enumerate(head, 1) if any(cells := [as_text(c) for c in row])}
    if not texts:
        raise TableError("The file is empty. Check that it is the right one.")
    for setting, noun in (("header", "header row"), ("units", "units row")):
        if (line := getattr(settings, setting)) and line not in texts:
            raise UnclearTable(f"Line {line} is empty, so it cannot be the {noun}. Choose another.", setting)
    lower = list(texts.values())[len(texts) // 2 :]
    numeric = numeric_places(lower)
    ids = marks_of_data(lower, numeric)
    rows = [measure(line, cells, numeric, ids) for line, cells in texts.items() if line != settings.units]
    typical = float(np.median([row.filled for row in rows[len(rows) // 2 :]] or [0]))
    width = Counter(map(len, lower)).most_common(1)[0][0]
    used = {place for cells in lower for place, cell in enumerate(cells) if cell}

    header = settings.header
    if header is None:
        header = find_header(rows, numeric, typical, settings) if rows else 0
    names = [row for row in rows if header and header <= row.line < header + (settings.header_rows or 1)]
    if names and settings.header is None and settings.header_rows is None:
        names = _taller(names[0], rows, numeric, used, merges, settings.start)
    if names:
        first, last = names[0].line, max(names[-1].line, names[0].line + (settings.header_rows or 1) - 1)
        headings = _aligned(joined(names, merges), lower, width)
        below = [row for row in rows if row.line > last]
        units, more = _below_names(names, below, numeric, headings, settings)
        start = settings.start or max(last, units, *more) + 1
        if start <= max(last, units):
            raise UnclearTable(
                f"The data cannot begin in line {start}: the header reaches down to line {max(last, units)}. "
                "Choose a later first data row (start).",
                "start",
            )
        notes = _skipped(rows, first)
        if len(names) > 1:
            notes.append(f"The names are joined from {lines_named([row.line for row in names])}.")
    else:
        units, headings = settings.units or 0, [""] * width
        data = (row for row in rows if row.line > units and (row.numbers or not numeric))
        start = settings.start or next(
            (row.line for row in data if row.filled > typical / 2), max(units + 1, min(texts))
        )
        first, last = 0, start - 1
        notes = [*_skipped(rows, start), "There is no header row, so the columns are numbered."]
    if units:
        notes.append(f"Line {units} is read as the columns' units.")
    if skipped := [row.line for row in rows if last < row.line < start and row.line != units]:
        notes.append(f"Skipped as further lines of the header: {lines_named(skipped)}.")
    written = (texts[units] + [""] * len(headings))[: len(headings)] if units else []
    return Layout(first, start - 1, headings, written, notes, last - first + 1 if names else 1, units)


def _taller(
    row: Row, rows: list[Row], numeric: list[int], used: set[int], merges: Sequence[Merge], start: int | None
) -> list[Row]:
    """Take in the lines above and below the names while they group columns or tell them apart."""
    by_line, names = {other.line: other for other in rows if other.line < (start or math.inf)}, [row]

    def flaws(lines: list[Row]) -> tuple[int, int]:
        return faults(joined(lines, merges), used)

    def groups_columns(above: Row) -> bool:
        (repeats, blanks), (repeats_left, blanks_left) = flaws(names), flaws([above, *names])
        tells_apart = above.filled >= 2 and repeats_left < repeats
        fills_gaps = above.filled >= max(len(used) / 2, 2) and not above.numbers and blanks_left < blanks
        return is_tied_to_next(above.line, merges) or tells_apart or fills_gaps

    def completes_names(below: Row) -> bool:
        if not below.could_be_names or is_units(below, numeric, surely=True):
            return False
        repeats, blanks = flaws(names)
        gaps = (at for at, name in enumerate(names[-1].cells) if not name and at in used and at > min(used))
        return sum(flaws([*names, below])) < repeats + blanks and (repeats > 0 or any(gaps))

    while len(names) < _TALLEST:
        if (above := by_line.get(names[0].line - 1)) and groups_columns(above):
            names.insert(0, above)
        elif (below := by_line.get(names[-1].line + 1)) and completes_names(below):
            names.append(below)
        else:
            break
    return names


def _below_names(
    names: list[Row], below: list[Row], numeric: list[int], headings: list[str], settings: Settings
) -> tuple[int, list[int]]:
    """The line of units, and the other lines between the names and the data."""
    units, more = settings.units or 0, []
    for row in below[:_TALLEST]:
        if row.line >= (settings.start or math.inf):
            break
        under_a_name = any(name and cell for name, cell in zip(headings, row.cells, strict=False))
        if settings.units != 0 and is_units(row, numeric):
            units = units or row.line
        elif len(names) > 1 and not under_a_name:
            # pandas gives the index's name a line of its own.
            headings[:] = [name or cell for name, cell in zip_longest(headings, row.cells[: len(headings)])]
        elif not (describes(row, names[-1]) or (units and row.could_be_names and is_processing(row))):
            break
        more.append(row.line)
    return units, more


def _aligned(names: list[str], lower: list[list[str]], width: int) -> list[str]:
    """One heading for each of the table's columns."""
    if names[0] == "#" and len(names) == width + 1:  # as NumPy's savetxt writes it
        return names[1:]
    if len(names) == width - 1 and any(cells[-1] for cells in lower):  # R leaves its row names without one
        return ["", *names]
    return names + [""] * (width - len(names))


def _skipped(rows: list[Row], first: int) -> list[str]:
    above = [row.line for row in rows if row.line < first]
    return [f"Skipped as a title or notes above the table: {lines_named(above)}."] if above else []
