"""Choose the line that holds the names of the columns."""

import re

import numpy as np

from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables.head_rows import (
    FAILURE,
    Row,
    describes,
    is_units,
)

_STEADY_ROWS = 5


def find_header(rows: list[Row], numeric: list[int], typical: float, settings: Settings) -> int:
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
