"""A row that is far from the others as a whole. Its distance also ranks the rows that no check flags."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mdv_dash.backend.arrays import Bools, Floats, Ints, evenly
from mdv_dash.backend.blocks import run_blocks, spans
from mdv_dash.backend.checks.cell import PATTERN
from mdv_dash.backend.checks.check import Cell, Check, Evidence, Picture, Reason, quantity_coordinate
from mdv_dash.backend.checks.extreme import companion, vouched
from mdv_dash.backend.checks.tail import stand_apart
from mdv_dash.backend.prepare.rows import At, Rows
from mdv_dash.backend.prepare.spread import NORMAL_RANGE, valley
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.wording import listed

CENTRAL = 0.8
"""The share of rows, the least remote, whose covariance the distance allows for."""
NEIGHBOURS = 0.1
"""A row's distance is the mean to this share of the references."""
RIDGE = 0.01
"""Added to each variance, so that a near identity between columns does not decide all."""
MANY, OUT = 6, 1.2
"""A flagged row differs from its neighbours in so many columns, by so many spreads."""
LARGEST = 1 / 6
"""More rows than this share, however far off, are a population."""
PAIRS = 2e7
"""References are thinned until they and the rows make about so many pairs,"""
REFERENCES = 128, 2000
"""within these limits."""


def mean_distances(points: Floats, references: Floats, own: Bools, count: int) -> Floats:
    """To the `count` nearest references. A row that is one of them leaves itself out."""
    squared = points @ (-2 * references.T)
    squared += np.einsum("ij,ij->i", references, references)
    squared.partition(count, axis=1)
    nearest = np.sqrt(np.maximum(squared[:, : count + 1] + np.einsum("ij,ij->i", points, points)[:, None], 0))
    return (nearest.sum(axis=1) - np.where(own, nearest.min(axis=1), nearest[:, count])) / count


@dataclass(frozen=True, eq=False)
class Remote(Check):
    """A row's mean distance to its neighbours, allowing for how the columns move together."""

    kind = "isolated"
    rank = 80
    axes: Floats
    shrink: Floats
    """Along each axis, the share of a distance that does not count."""
    references: Floats
    seats: Ints
    """Those of the references, in the sample."""
    middle: float = 0.0
    unit: float = 1.0
    """The usual distance, and a standard deviation above it."""

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        if not rows.width:
            return None
        seats = np.flatnonzero(~rows.empty[rows.sample])
        at = rows.sample[evenly(seats, REFERENCES[1])]
        seats = evenly(seats, int(np.clip(PAIRS / len(rows), *REFERENCES)))
        fitted = cls(np.empty((0, rows.width)), np.empty(0), np.empty(0), seats)
        plain = replace(fitted, references=fitted.white(rows, rows.sample[seats])).distances(rows, at)
        central = fitted.white(rows, at)[plain <= np.quantile(plain, CENTRAL) * (1 + 1e-9)]
        _, lengths, axes = np.linalg.svd(central - central.mean(axis=0), full_matrices=False)
        # With few rows for the columns, thin directions are chance.
        ridge = RIDGE + (rows.width / len(central)) ** 2
        kept = np.sqrt((1 / (lengths**2 / len(central) + ridge) + 1) / (1 / ridge + 1))
        fitted = replace(fitted, axes=axes, shrink=1 - kept)
        fitted = replace(fitted, references=fitted.white(rows, rows.sample[seats]))
        usual = distances = fitted.distances(rows, at)
        for _ in range(4):  # Again without the outliers, or a tenth of them would pass for a long tail.
            middle, upper = np.quantile(usual, [0.5, 0.84]).tolist()
            # No finer than for bell-shaped columns, or luck would flag an edge.
            unit = max(upper - middle, middle * 0.45 / np.sqrt(rows.width)) + 1e-9
            usual = distances[distances < middle + 2.5 * unit]
        return replace(fitted, middle=middle, unit=unit)

    def white(self, rows: Rows, at: At) -> Floats:
        """The values as they stand, not evened out: on labelled tables, a long tail is where outliers are."""
        points = rows.points[at].copy()
        for column, quantity in enumerate(rows.quantities[: rows.width]):
            _, low, middle, high, _ = quantity.marks
            if high > low:
                points[:, column] = (quantity.curve.back(points[:, column]) - middle) / (
                    (high - low) / NORMAL_RANGE
                )
        points = points.clip(-1e4, 1e4)
        return points - (points @ self.axes.T * self.shrink) @ self.axes

    def distances(self, rows: Rows, at: At, count: int | None = None) -> Floats:
        count = min(count or max(5, int(NEIGHBOURS * len(self.references))), len(self.references) // 2)
        own = np.isin(rows.seats[at], self.seats)
        return mean_distances(self.white(rows, at), self.references, own, count)

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        evidence = Evidence.none(rows)
        tasks = [(rows, slice(*span)) for span in spans(len(rows), 500_000 // len(self.references))]
        ranking = (np.concatenate(run_blocks(self.distances, tasks)) - self.middle) / self.unit
        ranking[rows.empty] = -np.inf
        apart = ranking >= valley(ranking, 2 * rows.cutoff)
        apart &= np.count_nonzero(apart) <= LARGEST * len(rows) and self.middle > 1e-3  # Not among copies.
        at = np.flatnonzero(ranking > rows.cutoff if rows.width >= MANY else apart)
        offsets = self._offsets(rows, at)
        # What lies in a few columns, in a tail, is for the checks of cells to judge, which know their tails.
        flagged = np.count_nonzero(_out(rows, offsets), axis=1) >= MANY
        if apart.any():  # Rows that have close company there are a group, or a population.
            flagged |= apart[at] & (self.distances(rows, at, 3) > 0.45 * self.distances(rows, at))
        flagged &= unexplained(rows, at, offsets, earlier)
        if np.count_nonzero(flagged) > max(PATTERN[-1], LARGEST * len(self.references)):
            flagged &= stand_apart(ranking)[at] & ~apart[at]  # So many rows are not alone.
        evidence.add(at[flagged], ranking[at[flagged]], 0)
        return evidence._replace(ranking=ranking)

    def _offsets(self, rows: Rows, at: Ints) -> Floats:
        others = evenly(rows.sample[self.seats], 500)
        return offsets_from(rows, at, others, len(others) // 5)

    def reasons(self, rows: Rows, at: Ints, evidence: Evidence) -> list[Reason]:
        return [
            lone_reason(rows, row, offset)
            for row, offset in zip(at.tolist(), self._offsets(rows, at), strict=True)
        ]

    def picture(self, rows: Rows, row: int, subject: int, at: Ints) -> Picture:
        """In the columns that the sentence names. In all of them, many ordinary rows have as much room."""
        (offset,) = self._offsets(rows, np.array([row]))
        sizes = np.where(rows.blank[row], -1, np.abs(offset))
        return in_columns(rows, row, np.argsort(-sizes, kind="stable")[:3], at)


def in_columns(rows: Rows, row: int, columns: Ints, at: Ints) -> Picture:
    """The view of a few columns, the first two of which are the map's."""
    y, *others = (quantity_coordinate(rows, column, at) for column in columns)
    names = [side.title for side in (y, *others)]
    points = dict(zip(names, rows.points[at][:, columns].T, strict=True))
    return Picture(listed(names), points, others[0] if others else companion(rows, row, 0, at), y)


def _out(rows: Rows, offsets: Floats) -> Bools:
    """Which cells differ, by the measure of the whole column, its far groups included."""
    ranges = [np.ptp(q.curve.forward(q.marks[[1, 3]])) for q in rows.quantities[: rows.width]]
    return np.abs(offsets) > OUT * np.maximum(np.array(ranges) / NORMAL_RANGE, 1)


def offsets_from(rows: Rows, at: Ints, others: Ints, count: int = 11) -> Floats:
    """How each row differs from the median of the `count` of the `others` that are nearest to it."""
    points, found = rows.points[others], np.empty((len(at), rows.width))
    for start, stop in spans(len(at), 500):
        own = rows.points[at[start:stop]]
        order = np.argsort((points**2).sum(axis=1) - 2 * own @ points.T, axis=1, kind="stable")[
            :, : max(count, 3)
        ]
        found[start:stop] = own - np.median(points[order], axis=1)
    return found


def unexplained(rows: Rows, at: Ints, offsets: Floats, earlier: Mapping[Check, Evidence]) -> Bools:
    """Whether most of each offset lies in cells that are not blank, on a dial or usual in their context."""
    excused = vouched(rows, earlier)
    excused = rows.blank[at] if excused is None else rows.blank[at] | excused[at, : rows.width]
    excused = excused | [bool(quantity.dial) for quantity in rows.quantities[: rows.width]]
    return (offsets**2 * excused).sum(axis=1) <= (offsets**2).sum(axis=1) / 2


def differing(rows: Rows, row: int, offset: Floats, most: int = 3) -> list[Cell]:
    """The columns that hold most of an offset, each against the value that the row would have without it."""
    sizes = np.where(rows.blank[row], 0, np.abs(offset))
    cells = []
    for column in np.argsort(-sizes, kind="stable")[:most]:
        if sizes[column] >= 0.5 * sizes.max():
            quantity = rows.quantities[column]
            expected = float(
                quantity.possible(quantity.curve.back(rows.points[row, column] - offset[column]))
            )
            _, low, _, high, _ = quantity.marks
            cells.append(Cell(quantity.name, rows.values[row, column], expected, low, high, offset[column]))
    return cells


def lone_reason(rows: Rows, row: int, offset: Floats) -> Reason:
    cells = differing(rows, row, offset)
    out = np.count_nonzero(_out(rows, offset) & ~rows.blank[row])
    many = f"in {out:,} of {rows.width:,} columns, " if out > len(cells) else ""
    most = listed([rows.quantity(cell.column).say_against(cell.observed, cell.expected) for cell in cells])
    text = f"No other rows are close to this one. It differs from the nearest {many}most in {most}."
    brief = f"alone; {cells[0].column} {cells[0].side}"
    return Reason(text, brief, [cell.column for cell in cells], "no other rows near them", cells)
