"""A spatial outlier: a value unlike those of the places around it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.checks.cell import (
    GAIN,
    Allowance,
    CellCheck,
    Guess,
    each_column,
    fit_tail,
    grain,
    size_of,
)
from mdv_dash.backend.checks.check import Cell, Coordinate
from mdv_dash.backend.checks.tail import Tail
from mdv_dash.backend.prepare.rows import At, Rows
from mdv_dash.backend.settings import Settings


@dataclass(frozen=True)
class Nearby:
    allowance: Allowance
    tail: Tail | None = None

    @classmethod
    def fit(cls, rows: Rows, column: int) -> Self | None:
        z, features = rows.z[rows.sample, column], _around(rows, column, rows.sample)
        errors = z - features[:, 0]
        if (
            column >= rows.width
            or not rows.quantities[column].is_linear
            or (~np.isnan(errors)).sum() < 20
            or size_of(errors) > size_of(z - np.nanmedian(z)) - GAIN
        ):
            return None
        fitted = cls(Allowance.fit(errors, features))
        return replace(fitted, tail=fit_tail(rows, column, fitted.guess(rows, column, rows.sample)))

    def guess(self, rows: Rows, column: int, at: At) -> Guess:
        features = _around(rows, column, at)
        # On a border between two regions, either's value will do.
        spread = np.hypot(self.allowance.spread(features, rows.seats[at]), features[:, 1] / 3)
        return Guess(features[:, 0], np.hypot(spread, grain(rows, column, at)))


def _around(rows: Rows, column: int, at: At) -> Floats:
    """The median of the nearest places, and the range of their middle half."""
    assert rows.places is not None
    near = rows.places[at]
    values = np.sort(np.where(near >= 0, rows.z[near, column], np.nan), axis=1)
    last = (~np.isnan(values)).sum(axis=1, keepdims=True) - 1
    low, one, other, high = np.take_along_axis(
        values, np.c_[last // 4, last // 2, (last + 1) // 2, last - last // 4], 1
    ).T
    return np.where(last >= 2, np.c_[(one + other) / 2, high - low], np.nan)


@dataclass(frozen=True, eq=False)
class Place(CellCheck):
    kind = "odd in its place"
    rank = 55
    vouches = "its place"

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        return None if rows.places is None else cls.of(each_column(Nearby.fit, rows), rows)

    def phrases(self, rows: Rows, row: int, column: int, cell: Cell) -> tuple[str, str, list[str]]:
        assert rows.places is not None
        usual = rows.quantities[column].say(cell.expected, cell.observed)
        near = f"in the {rows.places.shape[1]} nearest places it is about {usual}"
        return near, f"{cell.side} for its place", []

    def against(self, rows: Rows, row: int, column: int, at: Ints, guess: Guess) -> tuple[str, Coordinate]:
        usual = rows.quantities[column].curve.back(guess.centre)
        return ", against the places around it", Coordinate("In the nearest places", usual, column)
