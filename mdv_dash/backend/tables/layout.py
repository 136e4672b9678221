"""Find where the table begins in a file: below any title, under its header and units."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from mdv_dash.backend.errors import TableError
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables.head_rows import (
    FAILURE,
    Row,
    describes,
    is_processing,
    is_units,
    marks_of_data,
    measure,
    numeric_places,
)
from mdv_dash.backend.tables.headings import Merge, faults, is_tied_to_next, joined
from mdv_dash.backend.tables.notes import lines_named
from mdv_dash.backend.tables.table import UnclearTable, as_text

HEAD_ROWS = 300
"""The header is looked for in this many rows."""

_STEADY_ROWS = 5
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
        header = _find_header(rows, numeric, typical, settings) if rows else 0
    names = [row for row in rows if header and header <= row.line < header + (settings.header_rows or 1)]
    if names and settings.header is None and settings.header_rows is None:
        names = _taller(names[0], rows, numeric, used, merges, settings.start)
    if names:
        first, last = names[0].line, max(names[-1].line, names[0].line + (settings.header_rows or 1) - 1)
        headings = _aligned(
            joined([row[:2] for row in names], max(len(r.cells) for r in names), merges), lower, width
        )
        units, more = _below_names(
            names, [row for row in rows if row.line > last], numeric, headings, settings
        )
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
    row: Row,
    rows: list[Row],
    numeric: list[int],
    used: set[int],
    merges: Sequence[Merge],
    start: int | None,
) -> list[Row]:
    """Take in the lines above and below the names while they group columns or tell them apart."""
    by_line, names = {other.line: other for other in rows if other.line < (start or math.inf)}, [row]

    def flaws(lines: list[Row]) -> tuple[int, int]:
        return faults(joined([line[:2] for line in lines], max(len(r.cells) for r in lines), merges), used)

    while len(names) < _TALLEST:
        above, below = by_line.get(names[0].line - 1), by_line.get(names[-1].line + 1)
        repeats, blanks = flaws(names)
        if above and (
            is_tied_to_next(above.line, merges)
            or (above.filled >= 2 and flaws([above, *names])[0] < repeats)
            or (
                above.filled >= max(len(used) / 2, 2)
                and not above.numbers
                and flaws([above, *names])[1] < blanks
            )
        ):
            names.insert(0, above)
        elif (
            below
            and below.could_be_names
            and not is_units(below, numeric, surely=True)
            and sum(flaws([*names, below])) < repeats + blanks
            and (
                repeats
                or any(not name for at, name in enumerate(names[-1].cells) if at in used and at > min(used))
            )
        ):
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
        if settings.units != 0 and is_units(row, numeric):
            units = units or row.line
        elif len(names) > 1 and not any(
            name and cell for name, cell in zip(headings, row.cells, strict=False)
        ):
            # pandas gives the index's name a line of its own.
            headings[:] = [name or cell for name, cell in zip_longest(headings, row.cells[: len(headings)])]
        elif not (describes(row, names[-1]) or (units and row.could_be_names and is_processing(row))):
            break
        more.append(row.line)
    return units, more


def _find_header(rows: list[Row], numeric: list[int], typical: float, settings: Settings) -> int:
    """The fullest row of words above the point from which numbers follow steadily."""
    if settings.units and (above := [row for row in rows if row.line < settings.units]):
        return above[-min(settings.header_rows or 1, len(above))].line
    if settings.start and rows[0].line >= settings.start:
        return 0
    steady = next(
        (at for at in range(len(rows)) if _starts_data(rows[at : at + _STEADY_ROWS], typical)), None
    )
    if settings.start and steady is not None:
        steady = min(steady, sum(row.line < settings.start for row in rows))
    if steady is None:
        return max(rows[:_STEADY_ROWS], key=lambda row: min(row.filled, typical)).line
    if _has_numbers_for_names(rows[steady], rows[steady + 1 :], numeric):
        return rows[steady].line
    candidates = [
        row
        for at, row in enumerate(rows[:steady])
        if (row.could_be_names or (at == 0 and not row.numbers))
        and row.filled >= typical / 2
        and not (at and settings.units != 0 and rows[at - 1].filled >= row.filled and is_units(row, numeric))
        and not any(describes(row, above) for above in rows[max(at - 2, 0) : at])
    ]
    width = max(place for row in rows[steady:] for place, cell in enumerate(row.cells, 1) if cell)
    best = max(reversed(candidates), key=lambda row: _worth_as_header(row, width), default=None)
    if best is None and steady == 0 and rows[0].words and not rows[0].has_id:
        return rows[0].line
    if best is None:
        return 0
    lines = [row.line for row in rows[:steady]]  # A header of a given height ends above the data.
    return max(min(best.line, lines[-1] + 1 - (settings.header_rows or 1)), lines[0])


def _starts_data(run: list[Row], typical: float) -> bool:
    """A preamble has numbers too, as in "Samples, 30", but in short rows, or with a header soon after."""
    first = run[0]
    if not first.numbers or first.could_be_names or first.filled < 0.7 * typical:
        return False
    unbroken = run[-1].line - first.line == len(run) - 1
    full = first.filled >= max(typical, 3) and first.numbers >= 2 and not first.words
    return (full and unbroken) or not any(row.could_be_names for row in run)


def _worth_as_header(row: Row, width: int) -> tuple[bool, bool, int]:
    # A title with commas can have more cells than the table; a failed row repeats itself, or says so.
    fits = not any(row.cells[width + 1 :])
    names = {cell for cell in row.cells if cell and not FAILURE.fullmatch(cell)}
    return fits, len(names) > row.filled / 2, min(row.filled, width)


def _has_numbers_for_names(row: Row, below: list[Row], numeric: list[int]) -> bool:
    """Years, wavelengths or 0, 1, 2: evenly spaced along the row, and unlike the numbers under them."""
    padded = [dict(enumerate(other.cells)) for other in (row, *below[:30])]
    values = np.array([[_rough_number(cells.get(place, "")) for place in numeric] for cells in padded])
    values = values[:, np.isfinite(values[0])]
    names, data = values[0], values[1:]
    if not len(data) or not len(names):
        return False
    steps = np.diff(names)
    counts = (steps == 1).all() and (names[0] == 0 or 1800 < names[0] < 2200)
    even = len(names) >= 4 and steps[0] != 0 and np.allclose(steps, steps[0], rtol=0.2, atol=0)
    beyond = ~(data >= names).any(axis=0) | ~(data <= names).any(axis=0)
    rounder = (names % 1 == 0) & ((data % 1 > 0).mean(axis=0) > 0.8)
    if len(names) == 1:
        return bool(names[0] == 0 and "0" in row.cells and rounder[0] and row.line == 1)
    same_below = np.allclose(np.diff(data[0]), steps, rtol=0.2, atol=0)
    # Times or doses, such as 0, 5, 10, 30, rise unevenly.
    over_ids = not row.has_id and all(other.has_id for other in below[:5])
    rising = len(names) >= 3 and (steps > 0).all() and (names % 1 == 0).all()
    if rising and not same_below and ((counts and names[0] > 0) or over_ids or rounder.all()):
        return True
    return bool((counts or even) and not same_below and (len(names) >= 8 or (beyond | rounder).all()))


def _rough_number(text: str) -> float:
    return float(text.replace(",", ".")) if re.fullmatch(r"-?\d{1,15}([.,]\d+)?", text) else np.nan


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
