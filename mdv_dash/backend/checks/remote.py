"""A row that is far from the others as a whole. Its distance also ranks the rows that no check flags."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.blocks import run_blocks, spans
from mdv_dash.backend.checks.check import Cell, Check, Evidence, Picture, Reason
from mdv_dash.backend.checks.extreme import vouched
from mdv_dash.backend.checks.tail import Tail
from mdv_dash.backend.knob import K
from mdv_dash.backend.prepare.rows import At, Rows
from mdv_dash.backend.prepare.spread import NORMAL_RANGE, evenly
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.wording import listed

CENTRAL = 0.8
"""The share of rows, the least remote, whose covariance the distance allows for."""
NEIGHBOURS = K("NEIGH", 0.1)
"""A row's distance is the mean to this share of the references."""
RIDGE = K("RIDGE", 0.01)
PLAIN = K("PLAIN", 1)
MANY = K("MANY", 3)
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


@dataclass(frozen=True)
class Distance:
    """A row's mean distance to its neighbours, allowing for how the columns move together."""

    evened: bool
    axes: Floats
    shrink: Floats
    """Along each axis, the share of a distance that does not count."""
    references: Floats
    seats: Ints
    """Those of the references, in the sample."""
    middle: float = 0.0
    tail: Tail | None = None

    @classmethod
    def fit(cls, rows: Rows, evened: bool) -> Self:
        seats = np.flatnonzero(~rows.empty[rows.sample])
        at, seats = (
            rows.sample[evenly(seats, REFERENCES[1])],
            evenly(seats, int(np.clip(PAIRS / len(rows), *REFERENCES))),
        )
        fitted = cls(evened, np.empty((0, rows.width)), np.empty(0), np.empty(0), seats)
        points = fitted.white(rows, at)
        plain = replace(fitted, references=fitted.white(rows, rows.sample[seats])).of(rows, at)
        central = points[plain <= np.quantile(plain, CENTRAL) * (1 + 1e-9)]
        _, lengths, axes = np.linalg.svd(central - central.mean(axis=0), full_matrices=False)
        # With few rows for the columns, thin directions are chance.
        ridge = RIDGE + K("RWIDE", 1) * (rows.width / len(central)) ** K("RPOW", 2)
        kept = np.sqrt(1 / (lengths**2 / len(central) + ridge) + PLAIN) / np.sqrt(1 / ridge + PLAIN)
        fitted = replace(fitted, axes=axes, shrink=1 - kept)
        fitted = replace(fitted, references=fitted.white(rows, rows.sample[seats]))
        usual = distances = fitted.of(rows, at)
        for _ in range(
            int(K("RTRIM", 3))
        ):  # Again without the outliers, or a tenth of them would pass for a long tail.
            middle = float(np.median(usual))
            tail = Tail.fit(usual - middle, K("RSPARED", 0.16))
            usual = distances[tail.read(distances - middle) < 3]
        return replace(fitted, middle=middle, tail=tail)

    def white(self, rows: Rows, at: At) -> Floats:
        points = rows.points[at].copy()
        for column, quantity in enumerate([] if self.evened else rows.quantities[: rows.width]):
            _, low, middle, high, _ = quantity.marks
            if high > low:
                points[:, column] = (quantity.curve.back(points[:, column]) - middle) / (
                    (high - low) / NORMAL_RANGE
                )
        points = points.clip(-1e4, 1e4)
        return points - (points @ self.axes.T * self.shrink) @ self.axes

    def of(self, rows: Rows, at: At, count: int | None = None) -> Floats:
        count = min(count or max(5, int(NEIGHBOURS * len(self.references))), len(self.references) // 2)
        return mean_distances(
            self.white(rows, at), self.references, np.isin(rows.seats[at], self.seats), count
        ) ** K("POWER", 0.5)

    def read(self, rows: Rows, at: Ints) -> Floats:
        """In standard deviations above what is usual."""
        assert self.tail is not None
        tasks = [(rows, at[slice(*span)]) for span in spans(len(at), 500_000 // len(self.references))]
        return self.tail.read(np.concatenate([[], *run_blocks(self.of, tasks)]) - self.middle)


@dataclass(frozen=True, eq=False)
class Remote(Check):
    kind = "isolated"
    rank = 80
    plain: Distance
    """On the values as they stand. This ranks best, but a long tail alone raises it."""
    evened: Distance

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        return cls(Distance.fit(rows, False), Distance.fit(rows, True)) if rows.width else None

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        evidence = Evidence.none(rows)
        ranking = np.where(rows.empty, -np.inf, self.plain.read(rows, np.arange(len(rows))))
        at = np.flatnonzero(ranking > rows.cutoff) if rows.width >= MANY else np.empty(0, int)
        strength = np.minimum(ranking[at], self.evened.read(rows, at) + K("SECOND", 0.3)) - K("RSHIFT", 0)
        at, strength = at[strength > rows.cutoff], strength[strength > rows.cutoff]
        offsets = self._offsets(rows, at)
        # What lies in a few columns is for the checks of cells to judge, which know their tails.
        spread_out = (offsets**2).sum(axis=1) ** 2 >= MANY * (offsets**4).sum(axis=1)
        flagged = spread_out & unexplained(rows, at, offsets, earlier)
        evidence.add(at[flagged], strength[flagged], 0)
        return evidence._replace(ranking=ranking)

    def _offsets(self, rows: Rows, at: Ints) -> Floats:
        """From the middle of the nearest references."""
        return offsets_from(rows, at, evenly(rows.sample[self.plain.seats], 500))

    def reasons(self, rows: Rows, at: Ints, evidence: Evidence) -> list[Reason]:
        return [
            lone_reason(rows, row, offset)
            for row, offset in zip(at.tolist(), self._offsets(rows, at), strict=True)
        ]

    def picture(self, rows: Rows, row: int, subject: int, at: Ints) -> Picture:
        white = self.evened.white(rows, at)
        return Picture(
            "all columns, allowing for how they move together",
            {q.name: white[:, c] for c, q in enumerate(rows.quantities[: rows.width])},
        )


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
    """Whether most of each offset lies in cells that are neither filled blanks nor ordinary in their context."""
    excused = vouched(rows, earlier)
    excused = rows.blank[at] if excused is None else rows.blank[at] | excused[at, : rows.width]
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
            cells.append(
                Cell(
                    quantity.name,
                    rows.values[row, column],
                    expected,
                    *quantity.marks[[1, 3]],
                    offset[column],
                    True,
                )
            )
    return cells


def lone_reason(rows: Rows, row: int, offset: Floats) -> Reason:
    cells = differing(rows, row, offset)
    quantities = {quantity.name: quantity for quantity in rows.quantities[: rows.width]}
    most = listed(
        [
            f"{c.column} ({quantities[c.column].say(c.observed, c.expected)}; about {quantities[c.column].say(c.expected, c.observed)} in them)"
            for c in cells
        ]
    )
    text = f"No other rows are close to this one. It differs from the nearest most in {most}."
    brief = f"alone; {cells[0].column} {'high' if cells[0].deviation > 0 else 'low'}"
    return Reason(text, brief, [cell.column for cell in cells], "no other rows near them", cells)
