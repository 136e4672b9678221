"""The S-estimator with Tukey's biweight and a breakdown point of one half.

It is the covariance of least determinant under which the rows' mean loss is 1/2.
"""

from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtr

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.robust import cutoffs, kernels, mcd
from mdv_dash.backend.robust.ellipsoid import Ellipsoid, RawFit


@cache
def squared_reach(p: int) -> float:
    """c²: where the weights reach zero, set so that the expected loss of normal data is 1/2."""

    def excess(c2: float) -> float:
        m1, m2, m3 = (np.prod(p + 2.0 * np.arange(k)) * chdtr(p + 2 * k, c2) / c2**k for k in (1, 2, 3))
        return 3 * m1 - 3 * m2 + m3 + 0.5 - chdtr(p, c2)

    return brentq(excess, 1, 10 * p, xtol=1e-13)


def _closeness(squared: Floats, reach: float) -> Floats:
    return np.maximum(1 - squared / reach, 0)


def _reach(squared: Floats) -> float:
    """The squared distance at which the weights must end for the mean loss to be 1/2."""

    def excess(log_reach: float) -> float:
        closeness = _closeness(squared, np.exp(log_reach))
        return np.einsum("i,i,i", closeness, closeness, closeness) / len(squared) - 0.5

    middle = (len(squared) - 1) // 2
    low = np.log(max(np.partition(squared, middle)[middle], 1e-30))
    high = low + 3 if excess(low + 3) > 0 else np.log(squared.max()) + 3
    return np.exp(low if excess(low) >= 0 else brentq(excess, low, high))


def _refit(Z: Floats, squared: Floats, floor: Floats) -> tuple[Ellipsoid, Floats]:
    """One reweighting step, rescaled to meet the constraint. It never raises the determinant."""
    weights = _closeness(squared, _reach(squared)) ** 2
    weights /= weights.sum()
    centre = np.einsum("i,ij->j", weights, Z)
    spread = (Z - centre) * np.sqrt(weights)[:, None]
    shape = Ellipsoid.of(centre, spread.T @ spread, floor)
    squared = shape.squared_distances(Z)
    factor = _reach(squared) / squared_reach(Z.shape[1])
    return shape.inflated(factor), squared / factor


def _descend(Z: Floats, squared: Floats, floor: Floats, steps: int, tolerance: float) -> Ellipsoid:
    shape, squared = _refit(Z, squared, floor)
    for step in range(1, steps):
        if shape.flat:  # An exact fit: the determinant cannot be lower.
            break
        progress.report(step / steps)
        before, (shape, squared) = shape.log_det, _refit(Z, squared, floor)
        if before - shape.log_det < tolerance:
            break
    return shape


def estimate(Z: Floats, floor: Floats) -> RawFit:
    n, p = Z.shape
    first = mcd.first_sample(Z)
    starts = mcd.Candidates.start(first, 200, floor)
    fits = list(zip(starts.centres, starts.whiteners, strict=True))
    # Rows, steps, tolerance and survivors. In a large table, sampling error dwarfs the last steps.
    stages = [(first, 3, 0, 10), (first, 100, 1e-7, 2), (mcd.sample(Z, 3000), 100, 1e-7, 1)]
    stages.append((Z, 500, 1e-13 if n <= 3000 else 1e-3 * p * p / n, 1))
    for done, (rows, steps, tolerance, survivors) in enumerate(stages):
        shapes = []
        for i, fit in enumerate(fits):
            with progress.stage(*((done + np.array([i, i + 1]) / len(fits)) / len(stages))):
                shapes.append(_descend(rows, kernels.squared_distances(rows, *fit), floor, steps, tolerance))
        shapes.sort(key=lambda shape: shape.log_det)
        fits = [(shape.centre, shape.whitener) for shape in shapes[:survivors]]
    best = shapes[0]
    support = np.flatnonzero(best.squared_distances(Z) < squared_reach(p))
    if n < 4 * p:  # With so few rows it shrinks onto a handful, as the MCD does, and needs the same refit.
        return RawFit(best, support, cutoffs.for_raw_mcd(n, p, mcd.half(n, p)))
    return RawFit(best, support, cutoffs.for_other_rows(n, p), final=True)
