"""Find the rows at the bottom that sum up the table. Left in, they would be its top outliers."""

import re
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.tables.cells import as_text
from mdv_dash.backend.tables.numbers import Reading
from mdv_dash.backend.tables.spellings import is_word

MOST_ROWS = 8
_LONG = 10_000
TOTAL = (
    r"(?:grand |sub[- ]?|sous-|zwischen|column |overall )?(?:totals?|totale|totaal|totalt|sums?|summe"
    r"|summa|suma|somme|gesamt\w*|insgesamt|razem|итого|合計|合计|小計|σ|∑)"
)
MEAN = r"mean|average|avg|mittelwert|durchschnitt|moyenne|media|promedio"
_TOTAL = re.compile(rf"{TOTAL}\b.{{0,20}}")
_STATISTICS: dict[str, Callable[[Floats], Any]] = {
    MEAN: np.mean,
    r"median": np.median,
    r"sd|std|st\.? ?dev|std\.? ?dev|standard deviation": lambda values: np.std(values, ddof=1),
    r"(pop\w*\.? )?(sd|std|st\.? ?dev|std\.? ?dev|standard deviation)\.?p?": np.std,
    r"(cv|rsd)\W*": lambda values: 100 * np.std(values, ddof=1) / np.mean(values),
    r"se|sem|standard error": lambda values: np.std(values, ddof=1) / np.sqrt(len(values)),
    r"min|minimum": np.min,
    r"max|maximum": np.max,
    r"count|n": len,
}


def count_summary_rows(cells: pd.DataFrame, readings: dict[str, Reading]) -> int:
    """How many of the last rows are totals, means and the like."""
    rows = len(cells)
    tail = cells.tail(min(MOST_ROWS, max(rows - 3, 0))).to_numpy(object)
    labels = [[as_text(cell).lower().rstrip(":.") for cell in row if is_word(cell)] for row in tail]
    columns = [reading.values for reading in readings.values() if not reading.yes_no]
    with warnings.catch_warnings(action="ignore"):  # columns may be empty or overflow
        for count in range(len(tail), 0, -1):
            body = rows - count
            # A statistic that we do not know, among those that we do, is no row of data either.
            checks = (_sums_up(labels[row - rows], columns, body, row) for row in range(body, rows))
            if next(checks) and 1 + sum(checks) > count / 2:
                return count
        return int(len(tail) > 0 and _is_bare_total(columns))


def _is_summary(word: str) -> bool:
    return bool(_TOTAL.fullmatch(word) or any(re.fullmatch(pattern, word) for pattern in _STATISTICS))


def _pairs(columns: list[Floats], body: int, row: int) -> list[tuple[Floats, float]]:
    """Each column's numbers above the summary, with its cell in `row`, where it has both."""
    pairs = [(column[:body], column[row]) for column in columns if np.isfinite(column[row])]
    return [
        (above if finite.all() else above[finite], cell)
        for above, cell in pairs
        if (finite := np.isfinite(above)).any()
    ]


def _sums_up(words: list[str], columns: list[Floats], body: int, row: int) -> bool:
    """The numbers must bear the label out, for Total is also a company and Max a person."""
    if not any(map(_is_summary, words)):
        return False
    pairs = _pairs(columns, body, row)
    if any(map(_TOTAL.fullmatch, words)):
        return not pairs or any(_could_be_total(above, cell) for above, cell in pairs)
    statistics = [f for pattern, f in _STATISTICS.items() if any(re.fullmatch(pattern, w) for w in words)]
    return any(sum(_is_near(f(above), cell) for above, cell in pairs) > len(pairs) / 2 for f in statistics)


def _could_be_total(above: Floats, cell: float) -> bool:
    """Loosely, since a total goes stale when rows are edited or filtered."""
    largest = np.abs(above).max()
    beyond = abs(cell) > max(largest, min(2 * largest, abs(above.sum()) / 2))
    return bool(beyond or _is_near(above.sum(), cell))


def _is_bare_total(columns: list[Floats]) -> bool:
    """A last row with no label that equals the sums of most columns."""
    # The sum of a long column dwarfs its cells, so a look at the last of them spares adding it up.
    if all(len(c) > _LONG and not abs(c[-1]) > np.nanmax(np.abs(c[-_LONG:-1]), initial=0) for c in columns):
        return False
    pairs = _pairs(columns, -1, -1)
    # In a column of one 1 and many zeros, another 1 is a sum by chance.
    sums = [(a, cell) for a, cell in pairs if cell and _is_near(a.sum(), cell) and np.count_nonzero(a) >= 3]
    beyond = any(abs(cell) > np.abs(above).max() for above, cell in sums)
    exact = sum(np.isclose(above.sum(), cell, rtol=1e-9, atol=0) and cell % 1 != 0 for above, cell in sums)
    return bool(len(sums) > len(pairs) / 2 and (beyond or exact >= 2))


def _is_near(expected: float, cell: float) -> bool:
    """Equal but for the rounding of the cell."""
    decimals = next((places for places in range(12) if round(cell, places) == cell), 12)
    return bool(abs(expected - cell) <= max(0.51 * 10.0**-decimals, 1e-4 * abs(cell)))
