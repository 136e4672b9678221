"""Put unlike measures on one scale: standard deviations above what is usual in this table."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from mdv_dash.backend.arrays import Floats

TRIM = 3.0
"""Rows beyond this have no say in a ruler."""
POWER = 2 / 3
"""This power makes the distances of normal data normal (Wilson and Hilferty)."""


class Ruler(NamedTuple):
    """Reads a distance as the number of standard deviations by which it exceeds the usual one."""

    middle: float
    unit: float

    @classmethod
    def fit(cls, values: Floats, least: float) -> "Ruler":
        kept = values
        for _ in range(3):  # Again without the outliers, or a tenth of them would stretch the ruler.
            middle, upper = np.quantile(kept, [0.5, 0.84])
            ruler = cls(middle, max(upper - middle, least))
            kept = values[ruler.read(values) < TRIM]
        return ruler

    def read(self, values: Floats) -> Floats:
        return (values - self.middle) / self.unit


def distance_ruler(distances: Floats, columns: int, rows: int) -> Ruler:
    """For distances raised to `POWER`. No finer than for normal data, or luck would flag an edge."""
    freedom = columns * (1 - min(columns / rows, 0.5)) ** 2
    return Ruler.fit(distances**POWER, np.sqrt(2 / 9 / freedom) * np.median(distances) ** POWER + 1e-3)


def cell_ruler(largest: Floats) -> Ruler:
    """For `largest_cell`. The bell curve itself, unless this table's cells are plainly wilder."""
    own, chance = Ruler.fit(largest, 1.0), 1.5 / np.sqrt(len(largest))
    middle = max(own.middle - chance, 0)
    return Ruler(middle, max(own.middle + own.unit - chance - middle, 1))


def largest_cell(deviations: Floats) -> Floats:
    """Each row's largest deviation, discounted for the number of cells that had the chance."""
    largest, width = np.abs(deviations).max(axis=1), deviations.shape[1]
    near = np.clip(largest, 1e-3, 8)
    chance = -np.expm1(width * np.log1p(-2 * ndtr(-near)))
    return -ndtri(np.minimum(chance, 0.999)) + largest - near
