"""Find where the table begins in a file: below any title, under its header and units."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mdv_dash.backend.errors import TableError
from mdv_dash.backend.tables.notes import lines_named
from mdv_dash.backend.tables.spellings import SIGN, UNIT, is_number, is_value
from mdv_dash.backend.tables.table import UnclearTable, as_text

HEAD_ROWS = 300
"""The header is looked for in this many rows."""

_STEADY_ROWS = 5
_UNIT = re.compile(rf"{UNIT}|{SIGN}|[(\[].*[)\]]|\S{{0,8}}[/°²³^]\S{{0,10}}|[-–1]|units?:?|a\.u\.|pH")
_FAILURE = re.compile(r"(?i)fail\w*|err(or)?|invalid|rejected|pending|lost|overflow|no (data|result|signal)")


@dataclass(frozen=True)
class Layout:
    header: int
    """The header's line, or 0 if there is none."""
    start: int
    """How many lines come before the data."""
    headings: list[str]
    units: list[str]
    notes: list[str]


class _Row(NamedTuple):
    line: int
    cells: list[str]
    filled: int
    numbers: int
    words: int
    """Like `numbers`, counted only in the columns that hold numbers further down."""
    has_id: bool
    """Whether it has a cell shaped like the ids or dates further down, as a row of data would."""

    @property
    def could_be_names(self) -> bool:
        return self.words >= max(self.numbers, 1) and not self.has_id


def head_size(header: int | None) -> int:
    """How many rows `find_layout` needs."""
    return max(HEAD_ROWS, (header or 0) + 50)


def find_layout(head: Sequence[Sequence[Any]], header: int | None) -> Layout:
    """Lay out a file by its first rows. `header` is the setting of that name."""
    texts = {line: cells for line, row in enumerate(head, 1) if any(cells := [as_text(c) for c in row])}
    if not texts:
        raise TableError("The file is empty. Check that it is the right one.")
    lower = list(texts.values())[len(texts) // 2 :]
    numeric = _numeric_places(lower)
    shapes = Counter(shape for cells in lower for shape in _id_shapes(cells, numeric))
    ids = {shape for shape, count in shapes.items() if count > max(len(lower) / 2, 1)}
    rows = [_measure(line, cells, numeric, ids) for line, cells in texts.items()]
    typical = float(np.median([row.filled for row in rows[len(rows) // 2 :]]))
    width = Counter(map(len, lower)).most_common(1)[0][0]

    if header is None:
        header = _find_header(rows, numeric, typical)
    if not header:
        first = next((row for row in rows if row.numbers and row.filled > typical / 2), rows[0])
        notes = [*_skipped(rows, first.line), "There is no header row, so the columns are numbered."]
        return Layout(0, first.line - 1, [""] * width, [], notes)
    if header not in texts:
        raise UnclearTable(
            f"Line {header} is empty, so it cannot be the header row. Choose another.", "header"
        )

    names, *below = [row for row in rows if row.line >= header]
    notes, units, start = _skipped(rows, header), [], header
    if below and _is_units(below[0], numeric):
        units, start = below[0].cells, below[0].line
        notes.append(f"Line {start} is read as the columns' units.")
    headings = _aligned(names.cells, lower, width)
    units = (units + [""] * len(headings))[: len(headings)] if units else []
    return Layout(header, start, headings, units, notes)


def _numeric_places(rows: list[list[str]]) -> list[int]:
    votes: Counter[int] = Counter()
    for cells in rows[:: len(rows) // 25 + 1]:
        for place, cell in enumerate(cells):
            votes[place] += 1 if is_number(cell) else 0 if is_value(cell) else -1
    return [place for place, vote in votes.items() if vote > 0][:200]


def _id_shapes(cells: list[str], numeric: list[int]) -> set[tuple[int, str]]:
    """ "S-0412" has the shape "S-9"."""
    texts = ((place, cell) for place, cell in enumerate(cells[:5]) if place not in numeric)
    return {(place, re.sub(r"\d+", "9", cell)) for place, cell in texts if re.search(r"\d", cell)}


def _measure(line: int, cells: list[str], numeric: list[int], ids: set[tuple[int, str]]) -> _Row:
    under = [cells[place] for place in numeric if place < len(cells)]
    others = [cell for cell in under if not is_number(cell)]
    words = sum(not is_value(cell) for cell in others)
    return _Row(
        line,
        cells,
        sum(map(bool, cells)),
        len(under) - len(others),
        words,
        bool(ids and ids & _id_shapes(cells, numeric)),
    )


def _find_header(rows: list[_Row], numeric: list[int], typical: float) -> int:
    """The fullest row of words above the point from which numbers follow steadily."""
    steady = next(
        (at for at in range(len(rows)) if _starts_data(rows[at : at + _STEADY_ROWS], typical)), None
    )
    if steady is None:
        return max(rows[:_STEADY_ROWS], key=lambda row: min(row.filled, typical)).line
    if _has_numbers_for_names(rows[steady], rows[steady + 1 :], numeric):
        return rows[steady].line
    candidates = [
        row
        for at, row in enumerate(rows[:steady])
        if (row.could_be_names or (at == 0 and not row.numbers))
        and row.filled >= typical / 2
        and not (at and rows[at - 1].filled >= row.filled and _is_units(row, numeric))
    ]
    best = max(reversed(candidates), key=lambda row: _worth_as_header(row, rows[steady]), default=None)
    if best is None and steady == 0 and rows[0].words and not rows[0].has_id:
        return rows[0].line
    return best.line if best else 0


def _starts_data(run: list[_Row], typical: float) -> bool:
    """A preamble has numbers too, as in "Samples, 30", but in short rows, or with a header soon after."""
    first = run[0]
    if not first.numbers or first.could_be_names or first.filled < 0.7 * typical:
        return False
    unbroken = run[-1].line - first.line == len(run) - 1
    full = first.filled >= max(typical, 3) and first.numbers >= 2 and not first.words
    return (full and unbroken) or not any(row.could_be_names for row in run)


def _worth_as_header(row: _Row, data: _Row) -> tuple[bool, bool, int]:
    # A title with commas can have more cells than the table; a failed row repeats itself, or says so.
    fits = not any(row.cells[len(data.cells) + 1 :])
    names = {cell for cell in row.cells if cell and not _FAILURE.fullmatch(cell)}
    return fits, len(names) > row.filled / 2, min(row.filled, len(data.cells))


def _has_numbers_for_names(row: _Row, below: list[_Row], numeric: list[int]) -> bool:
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


def _is_units(row: _Row, numeric: list[int]) -> bool:
    under = [row.cells[place] for place in numeric if place < len(row.cells) and row.cells[place]]
    if row.has_id or not under or any(is_number(cell) and cell != "1" for cell in under):
        return False
    beside = [cell for place, cell in enumerate(row.cells) if place not in numeric]
    known, unnamed = sum(bool(_UNIT.fullmatch(cell)) for cell in under), bool(beside) and not any(beside)
    return (known >= len(under) / 2 or unnamed) if row.words else (unnamed and set(under) == {"-"})


def _aligned(names: list[str], lower: list[list[str]], width: int) -> list[str]:
    """One heading for each of the table's columns."""
    if names[0] == "#" and len(names) == width + 1:  # as NumPy's savetxt writes it
        return names[1:]
    if len(names) == width - 1 and any(cells[-1] for cells in lower):  # R leaves its row names without one
        return ["", *names]
    return names + [""] * (width - len(names))


def _skipped(rows: list[_Row], first: int) -> list[str]:
    above = [row.line for row in rows if row.line < first]
    return [f"Skipped as a title or notes above the table: {lines_named(above)}."] if above else []
