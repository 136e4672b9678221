"""How far out each cell is in its own column, allowing for a column with a long tail.

Each column is matched to a shifted log-normal curve by three quantiles, which a few outliers cannot
move. Only differences between values enter, so neither units nor a shifted zero change anything.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import exprel, ndtr

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.prepare.scaling import FARTHEST

INNER, OUTER = 0.9, 1.5
"""Where a column's shape is read, in standard deviations: first safe from outliers, then more exactly."""
TRIM = 2.8
"""Values beyond this are left out of the more exact reading."""
SURE = 2.0
"""The standard errors of skew that it takes to excuse a long tail."""
MARKED = 0.2
"""A skew this large takes fewer, if the other columns lean the same way."""
SHORT_SIDE = 1.5
"""How far down its short side a column is straightened. Beyond, a log would magnify any noise."""
HEAP = 0.3
"""A value with this share of a column is set aside before its shape is read."""


class Curve(NamedTuple):
    """For each column, a map from its values to about standard normal ones: a line if `skew` is zero."""

    centre: Floats
    spread: Floats
    skew: Floats
    short_side: float = 0.0

    def deviations(self, points: Floats) -> Floats:
        with np.errstate(over="ignore"):
            offsets = ((points - self.centre) / self.spread).clip(-FARTHEST, FARTHEST)
        if not self.skew.any():
            return offsets
        skew = np.where(self.skew == 0, 1, self.skew)
        knee = np.exp(-self.short_side * np.abs(skew))
        stretched = 1 + offsets * skew
        bent = np.log(np.maximum(stretched, knee)) + np.minimum(stretched - knee, 0) / knee
        return np.where(self.skew == 0, offsets, bent / skew)

    def points(self, deviations: Floats) -> Floats:
        """The inverse of `deviations`."""
        skew = np.where(self.skew == 0, 1, self.skew)
        bent, knee = np.minimum(deviations * skew, 50), -self.short_side * np.abs(skew)
        stretched = np.exp(np.maximum(bent, knee)) + np.minimum(bent - knee, 0) * np.exp(knee)
        return self.centre + self.spread * np.where(self.skew == 0, deviations, (stretched - 1) / skew)


class Tails(NamedTuple):
    cautious: Curve
    """For judging one cell. It bends only where the skew is beyond doubt, and then generously."""
    straight: Curve
    """The best guess, which turns power laws between columns into straight lines."""
    linear: Curve
    """The values as they stand, only centred and scaled."""
    step: Floats
    """The resolution of the column in spreads, if its values are rounded."""
    heap: Floats
    """The share of the commonest value."""

    @classmethod
    def fit(cls, sample: Floats) -> "Tails":
        shapes = np.array([_shape(column) for column in np.sort(sample, axis=0).T])
        low, centre, high, count, least, step, heap = shapes.T
        straight, error = _curve(low, centre, high, OUTER, least), 2.2 / OUTER / np.sqrt(count)
        # `error` is the standard error of the skew.
        lean = straight.skew / error
        others = (lean.clip(-3, 3).sum() - lean.clip(-3, 3)) / max(len(lean) - 1, 3)
        backed = (np.abs(straight.skew) > MARKED) & (np.abs(lean) + 1.5 * others * np.sign(lean) > SURE)
        sure = (np.abs(lean) > SURE) | backed
        cautious = Curve(
            centre,
            np.where(sure, straight.spread, np.maximum((high - low) / (2 * OUTER), least)),
            np.where(sure, straight.skew + np.sign(lean) * error, 0),
        )
        linear = cautious._replace(skew=np.zeros_like(centre))
        return cls(cautious, straight._replace(short_side=SHORT_SIDE), linear, step / linear.spread, heap)


def resolution(values: Floats) -> float:
    """The step to which a column is rounded; 0 if no two neighbouring values both repeat."""
    levels, counts = np.unique(values, return_counts=True)
    gaps, tied = np.diff(levels), np.minimum(counts[1:], counts[:-1])
    if len(levels) == 1 or (len(levels) > 2 and tied.max() == 1):
        return 0.0
    return float(min(gaps[tied.argmax()], np.median(gaps)))


def _shape(values: Floats) -> tuple[float, ...]:
    """Of sorted values: three quantiles, the count behind them, the least spread, the step and the heap."""
    levels, counts = np.unique(values, return_counts=True)
    step, top, least = resolution(values), counts.argmax(), 1e-12 * (np.abs(levels).min() + 1e-100)
    heap = counts[top] / len(values)
    at_one_end = min(counts[:top].sum(), counts[top + 1 :].sum()) < 0.05 * len(values)
    if heap > HEAP and (at_one_end or not step):
        # A heap, such as the days without rain, says nothing about the other values.
        values, counts = values[values != levels[top]], np.delete(counts, top)
        middle = np.median(values) if len(values) else levels[top]
        least = (np.median(np.abs(values - levels[top])) / 2 if len(values) else 0.0) or 1.0
        if len(values) < 10:
            return middle, middle, middle, 1, 2 * least, step, heap
    # Rounded values are spread over their step, or the quantiles would jump.
    place = np.arange(len(values)) + 0.5 - np.repeat(np.cumsum(counts) - counts, counts)
    smooth = np.sort(values + step * (place / np.repeat(counts, counts) - 0.5))
    kept, z = smooth, INNER
    for _ in range(2):
        low, middle, high = _quantiles(kept, z)
        curve = _curve(low, middle, high, z, least)
        kept, z = smooth[np.abs(curve.deviations(smooth)) < TRIM], OUTER
    return *_quantiles(kept, OUTER), len(kept), least, step, heap


def _quantiles(values: Floats, z: float) -> Floats:
    places = ndtr([-z, 0, z]) * (len(values) + 1 / 3) - 2 / 3
    return np.interp(places, np.arange(len(values)), values)


def _curve(low: Floats, centre: Floats, high: Floats, z: float, least: Floats | float) -> Curve:
    long = np.maximum(np.maximum(centre - low, high - centre), least)
    short = np.clip(np.minimum(centre - low, high - centre), long / 50, long)
    skew = np.where(long > least, np.log(long / short) / z, 0).round(9)
    spread = np.maximum(long / (z * exprel(skew * z)), least)
    return Curve(centre, spread, np.where(high - centre > centre - low, skew, -skew))
