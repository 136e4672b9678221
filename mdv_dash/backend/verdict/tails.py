"""How far out each cell is in its own column, allowing for a column with a long tail."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from mdv_dash.backend.arrays import Floats

INNER, OUTER = 0.9, 1.5
"""Where a column's shape is read, in standard deviations: first safe from outliers, then more exactly."""
SURE = 2.0
MARGIN = 1.0
TRIM = 3.0


class Tails(NamedTuple):
    """A shifted log-normal curve for each column: the bell curve itself where `skew` is zero."""

    centre: Floats
    spread: Floats
    skew: Floats
    step: Floats
    """The resolution of the column, if its values are rounded."""
    heap: Floats
    """The share of the commonest value."""

    @classmethod
    def fit(cls, sample: Floats) -> "Tails":
        return cls(*np.array([_fit_column(column) for column in np.sort(sample, axis=0).T]).T)

    def deviations(self, points: Floats) -> Floats:
        """Signed, and about standard normal in a column without outliers."""
        return _evened((points - self.centre) / self.spread, self.skew)

    def points(self, deviations: Floats) -> Floats:
        """The inverse of `deviations`."""
        bent = np.minimum(deviations * self.skew, 50)
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.centre + self.spread * np.where(bent > 0, np.expm1(bent) / self.skew, deviations)


def _evened(offsets: Floats, skew: Floats) -> Floats:
    """A logarithm on the side of the long tail. The short side stays straight."""
    bent = offsets * skew
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(bent > 0, np.log1p(bent) / skew, offsets)


def _fit_column(values: Floats) -> tuple[float, ...]:
    """`values` are sorted."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) == 1:
        return levels[0], 1.0, 0.0, 0.0, 1.0
    gaps = np.diff(levels)
    tied = np.minimum(counts[1:], counts[:-1])
    step = float(gaps[tied.argmax()]) if len(levels) == 2 or tied.max() > 1 else 0.0
    step = min(step, float(np.median(gaps)))
    top = counts.argmax()
    floor, heap = 0.0, counts[top] / len(values)
    if heap > 0.3 and (not step or min(counts[:top].sum(), counts[top + 1 :].sum()) < 0.05 * len(values)):
        # A heap at one end, such as days without rain, says nothing about the other values.
        values = values[values != levels[top]]
        floor = abs(np.median(values) - levels[top]) / 2
        levels, counts = np.delete(levels, top), np.delete(counts, top)
        if len(values) < 10:
            centre = float(np.median(values))
            return centre, 2 * floor or float(np.ptp(values)), 0.0, step, heap
    # Rounded values are spread over their step, or quantiles would jump.
    within = (np.arange(len(values)) + 0.5 - np.repeat(np.cumsum(counts) - counts, counts)) / np.repeat(
        counts, counts
    )
    smooth = np.sort(values + step * (within - 0.5))
    centre, spread, skew = _curve(smooth, INNER, floor)
    for _ in range(2):
        kept = np.abs(_evened((smooth - centre) / spread, np.float64(skew))) < TRIM
        centre, spread, skew = _curve(smooth[kept], OUTER, floor)
    return centre, spread, skew, step, heap


def _curve(values: Floats, z: float, floor: float) -> tuple[float, float, float]:
    low, centre, high = np.interp(
        ndtr([-z, 0, z]) * (len(values) + 1 / 3) - 2 / 3, np.arange(len(values)), values
    )
    if high == low:
        return centre, floor or 1.0, 0.0
    short, long = sorted([centre - low, high - centre])
    skew, error = np.log(long / max(short, long / 50)) / z, 2.2 / z / np.sqrt(len(values))
    if skew < SURE * error:
        return centre, max((high - low) / (2 * z), floor), 0.0
    spread = long * skew / np.expm1(skew * z)
    return centre, max(spread, floor), np.copysign(skew + MARGIN * error, high + low - 2 * centre)
