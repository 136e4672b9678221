"""A value far outside what its column usually holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints, evenly
from mdv_dash.backend.checks.cell import CellCheck, Guess, each_column, fit_tail
from mdv_dash.backend.checks.check import Cell, Check, Coordinate, Evidence, time_coordinate, typical_cells
from mdv_dash.backend.checks.tail import Tail
from mdv_dash.backend.prepare.rows import At, Rows
from mdv_dash.backend.settings import Settings

EXPECTED = 2.5
"""A cell within so many standard deviations of what its context predicts is vouched for."""
NEAR = 0.2
"""A value is not extreme within this share of the typical range beyond it, however lumpy the column is."""


@dataclass(frozen=True)
class Column:
    centre: float
    tail: Tail | None = None
    small: float = 0.0
    """In a column that is never negative, the value below which a miss counts in ratios."""

    @classmethod
    def fit(cls, rows: Rows, column: int) -> Self | None:
        z = rows.z[rows.sample, column]
        used = ~np.isnan(z) & (rows.values[rows.sample, column] != rows.quantities[column].curve.heap)
        if np.count_nonzero(used) < 5:
            used = ~np.isnan(z)
        if not used.any():
            return None
        centre, quantity = float(np.median(z[used])), rows.quantities[column]
        tail = fit_tail(rows, column, Guess(np.full(len(z), centre), np.ones(len(z))), used, 0.0)
        small = quantity.curve.back(centre - tail.reach[0])
        straight = not quantity.curve.side and quantity.marks[0] >= 0
        return cls(centre, tail, max(float(small), 0.0) if straight else 0.0)

    def guess(self, rows: Rows, column: int, at: At) -> Guess:
        z, curve = rows.z[at, column], rows.quantities[column].curve
        if dial := rows.quantities[column].dial:  # Any place on it will do.
            return Guess(z.clip(*curve.forward(np.array([0, dial]))), np.ones(len(z)))
        if not np.isnan(curve.heap):
            # Anything from the heap to the middle of the other values is just what the column holds.
            heap = float(curve.forward(np.array(curve.heap)))
            return Guess(z.clip(min(self.centre, heap), max(self.centre, heap)), np.ones(len(z)))
        spread, values = np.ones(len(z)), rows.values[at, column]
        if self.small > 5 * curve.step:
            # A tenth of what is usual is as strange as ten times, though it can never be many spreads off.
            low = np.flatnonzero(values < self.small)
            least = np.maximum(values[low], max(curve.step, self.small / 100))
            stretch = self.small * np.log(self.small / least) - (self.small - least)
            spread[low] = 1 / (1 + stretch / curve.spread / (self.centre - z[low]))
        return Guess(np.broadcast_to(self.centre, len(z)), spread)


def vouched(rows: Rows, earlier: Mapping[Check, Evidence]) -> np.ndarray | None:
    """(n, quantities): the cells that are just what their group, their series or their place has."""
    found = [
        np.abs(e.cells) < EXPECTED for check, e in earlier.items() if check.vouches and e.cells is not None
    ]
    return np.logical_or.reduce(found) if found else None


@dataclass(frozen=True, eq=False)
class Extreme(CellCheck):
    kind = "extreme value"
    rank = 30
    tries = 1  # A column's own tails are known far better than those of a prediction.

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        return cls.of(each_column(Column.fit, rows), rows)

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        evidence = super().test(rows, earlier)
        assert evidence.cells is not None
        at, excused = np.flatnonzero(evidence.strength > 0), vouched(rows, earlier)
        low, high = np.array([quantity.marks[[1, 3]] for quantity in rows.quantities]).T
        margin = NEAR * high - NEAR * low
        near = (rows.values[at] < high + margin) & (rows.values[at] > low - margin)
        near &= (rows.values[at] > low / 2) | (low <= 0)
        near |= excused is not None and excused[at]
        evidence.cells[at] = np.where(
            near & (np.abs(evidence.cells[at]) > EXPECTED), np.nan, evidence.cells[at]
        )
        return self.weigh(rows, evidence.cells)

    def cells(self, rows: Rows, column: int, at: Ints) -> list[Cell]:
        return [typical_cells(rows, row, [column], True)[0] for row in at]

    def phrases(self, rows: Rows, row: int, column: int, cell: Cell) -> tuple[str, str, list[str]]:
        usual = rows.quantities[column].say_range(cell.low, cell.high)
        return f"it is {usual}", cell.side, []

    def against(self, rows: Rows, row: int, column: int, at: Ints, guess: Guess) -> tuple[str, Coordinate]:
        return "", companion(rows, row, column, at)


def companion(rows: Rows, row: int, column: int, at: Ints) -> Coordinate:
    """Something to draw a column against: the one that moves most with it, else time, else the row."""
    if rows.width < 2:
        return time_coordinate(rows, at) if rows.timing else Coordinate("Row", at + 1.0)
    z: Floats = np.nan_to_num(rows.z[evenly(rows.sample, 500)]).clip(-3, 3)
    z = (z - z.mean(axis=0)) / (z.std(axis=0) + 1e-9)
    link = np.abs(z[:, column] @ z[:, : rows.width]) + 1
    link[np.isnan(rows.z[row, : rows.width])] = 0
    link[column : column + 1] = -1
    other = int(link.argmax())
    return Coordinate(rows.quantities[other].name, rows.values[at, other], other)
