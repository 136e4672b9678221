"""The rows that another row is measured against, and their values in the user's units."""

from typing import NamedTuple

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.detectors.overall import verdict_of
from mdv_dash.backend.prepare.scaling import NORMAL_RANGE
from mdv_dash.backend.space import Space
from mdv_dash.backend.verdict.norm import evenly
from mdv_dash.backend.verdict.rule import distinct_rows

SAMPLE = 2000


class Typical(NamedTuple):
    """A sample of rows as points, with each column's median and the range that holds nine in ten."""

    points: Floats
    low: Floats
    middle: Floats
    high: Floats
    spread: Floats

    @classmethod
    def of(cls, space: Space, rows: Ints) -> "Typical":
        points = space.points[evenly(rows, SAMPLE)]
        # Values that occur, so that a count is not typically 2.35.
        low, middle, high = np.quantile(points, [0.05, 0.5, 0.95], axis=0, method="nearest")
        return cls(points, low, middle, high, np.where(high > low, (high - low) / NORMAL_RANGE, 1.0))


def ordinary_rows(space: Space, population: int) -> Ints:
    """A population's rows under the calibrated cutoff, in an order that depends on their values alone."""

    def make() -> Ints:
        verdict = verdict_of(space)
        mine = (verdict.population == population) & ~space.empty
        calm = mine & (verdict.scores <= verdict.cutoff)
        rows = np.flatnonzero(calm if calm.any() else ~space.empty)
        return rows[np.argsort(distinct_rows(space).of[rows], kind="stable")]

    return space.cached(("ordinary rows", population), make)


def typical_of(space: Space, population: int) -> Typical:
    return space.cached(("typical", population), lambda: Typical.of(space, ordinary_rows(space, population)))
