"""The one meaning of "spread", of "typically" and of a valley between values."""

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints

NORMAL_RANGE = 3.2897
"""The width of the middle 90% of a normal distribution, in standard deviations."""
VALLEY = 6
"""So many times more values lie just beyond a valley than in it."""


def quantiles(ordered: Floats, shares: Floats | list[float]) -> Floats:
    """Of values in ascending order. Far quicker than `np.quantile` on the many short columns of a fit."""
    places = (np.asarray(shares) * (len(ordered) + 1 / 3) - 2 / 3).clip(0, len(ordered) - 1)
    below = places.astype(int)
    above = np.minimum(below + 1, len(ordered) - 1)
    return ordered[below] + (places - below) * (ordered[above] - ordered[below])


def centre_and_spread(values: Floats) -> tuple[float, float]:
    """The median, and the standard deviation that bell-shaped values with this middle 90% would have."""
    low, centre, high = quantiles(np.sort(values), [0.05, 0.5, 0.95])
    if high > low:
        return float(centre), float(high - low) / NORMAL_RANGE
    # Nearly always one value: the usual step away from it is all the scale there is.
    steps = np.abs(values[values != centre] - centre)
    return float(centre), float(np.median(steps)) if len(steps) else 0.0


def typical(values: Floats) -> Floats:
    """The ends of the range that holds nine in ten, and the median between: all values that occur."""
    known = np.sort(values[~np.isnan(values)])
    if not len(known):
        return np.full(3, np.nan)
    spared = min(max(round(0.05 * (len(known) - 1)), 1), (len(known) - 1) // 4)
    return known[[spared, (len(known) - 1) // 2, -1 - spared]]


def valley(sizes: Floats, least: float) -> float:
    """The size, above `least`, at which values start again after a stretch with next to none; else infinity.

    A long tail only thins out. What lies beyond a valley is of another kind.
    """
    ordered = np.sort(sizes[sizes > 0.7 * least])
    if len(starts := ordered[ordered > least]) < VALLEY:
        return np.inf
    below, at, above = (ordered.searchsorted(factor * starts) for factor in (0.7, 1, 1.4))
    again = starts[above - at >= VALLEY * (at - below + 1)]
    return float(again[0]) if len(again) else np.inf


def mainland(ordered: Floats, centre: float, least: float) -> Floats:
    """Of values in ascending order, those that no valley parts from the centre."""
    offsets = ordered - centre
    return ordered[(offsets < valley(offsets, least)) & (-offsets < valley(-offsets, least))]


def blur(places: Ints) -> Floats:
    """Evenly scattered offsets within half a step, which turn rounded values back into smooth ones."""
    return (places * 0.6180339887498949 + 0.5) % 1 - 0.5
