"""Whether a batch's column differs from its history's by more than chance, trend and season explain."""

from collections.abc import Callable

import numpy as np
from scipy.special import bdtrc, chdtrc

from mdv_dash.backend.arrays import Floats, evenly

CHANCE = 1e-4
"""A difference must be rarer than this, for a table has many columns and comes every week."""
STRETCHES = 4, 40
STEPS = 2.5
"""A batch may lie this many usual steps beyond any stretch of its history."""


def gap(then: Floats, now: Floats) -> float:
    """The largest difference between two samples in the share of values up to some value."""
    then, now = np.sort(then), np.sort(now)
    at = np.r_[evenly(then, 500), evenly(now, 500)]
    before, after = (np.searchsorted(values, at, "right") / len(values) for values in (then, now))
    return float(np.abs(before - after).max())


def differ(then: Floats, now: Floats) -> bool:
    """The test of Kolmogorov and Smirnov, except that a small gap never counts."""
    return gap(then, now) > max(np.sqrt(-np.log(CHANCE / 2) / 2 * (1 / len(then) + 1 / len(now))), 0.1)


def too_many(count: int, rows: int, share: float) -> bool:
    return bool(count and bdtrc(count - 1, rows, min(share, 1)) < CHANCE)


def wanders(then: Floats) -> bool:
    """Whether stretches of values in order differ in level by more than shuffled ones would."""
    values = then.clip(*np.quantile(then, [0.05, 0.95]))
    stretches = np.array_split(values, min(10, len(values)))
    between = sum(len(own) * (own.mean() - values.mean()) ** 2 for own in stretches)
    return bool(between and chdtrc(len(stretches) - 1, between / values.var()) < 0.01)


def usual_range(then: Floats, share: float, measure: Callable[..., float] = np.median) -> tuple[float, float]:
    """Where the next stretch of values in order may lie, if it is this `share` of their length."""
    count = min(int(np.clip(1 / share, *STRETCHES)), len(then))
    levels = np.array([measure(stretch) for stretch in np.array_split(then, count)])
    steps = np.abs(np.diff(levels))
    reach = STEPS * max(np.sqrt(np.mean(steps**2)), steps[-1]) * max((1 + share * count) / 2, 1)
    return float(levels.min() - reach), float(levels.max() + reach)
