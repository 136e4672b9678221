"""The S-estimator with Tukey's biweight and a breakdown point of one half.

It is the covariance of least determinant under which the rows' mean loss is 1/2.
"""

import math
from functools import cache

import numpy as np
from scipy.special import chdtr

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Floats, evenly
from mdv_dash.backend.robust import cutoffs, kernels, mcd
from mdv_dash.backend.robust.ellipsoid import Ellipsoid, RawFit


@cache
def squared_reach(p: int) -> float:
    """c²: where the weights reach zero, set so that the expected loss of normal data is 1/2."""

    def excess(c2: float) -> float:
        m1, m2, m3 = (np.prod(p + 2.0 * np.arange(k)) * chdtr(p + 2 * k, c2) / c2**k for k in (1, 2, 3))
        return 3 * m1 - 3 * m2 + m3 + 0.5 - chdtr(p, c2)

    return cutoffs.root(excess, 1, 10 * p)


def _descend(Z: Floats, fit: tuple[Floats, Floats], floor: Floats, steps: int, tolerance: float) -> Ellipsoid:
    """Reweight from a centre and a whitener, rescaling to meet the constraint. The determinant only falls."""
    squared, before = kernels.squared_distances(Z, *fit), np.inf
    reach = kernels.biweight_reach(squared)
    for step in range(steps):
        progress.report(step / steps)
        centre = np.empty(Z.shape[1])
        shape = Ellipsoid.of(centre, kernels.biweight_moments(Z, squared, reach, centre), floor)
        squared = shape.squared_distances(Z)
        reach = kernels.biweight_reach(squared)
        log_det = shape.log_det + len(centre) * math.log(reach)
        if shape.flat or before - log_det < tolerance:  # An exact fit cannot be bettered.
            break
        before = log_det
    return shape.inflated(reach / squared_reach(len(centre)))


def estimate(Z: Floats, floor: Floats) -> RawFit:
    n, p = Z.shape
    first = mcd.first_sample(Z)
    starts = mcd.Candidates.start(first, min(200, 4 << p), floor)
    fits = list(zip(starts.centres, starts.whiteners, strict=True))
    # Rows, steps, tolerance and survivors. In a large table, sampling error dwarfs the last steps.
    stages = [(first, 3, 0, min(10, p + 2)), (first, 100, 1e-7, 2), (evenly(Z, 3000), 100, 1e-7, 1)]
    stages.append((Z, 500, 1e-13 if n <= 3000 else 1e-3 * p * p / n, 1))
    for done, (rows, steps, tolerance, survivors) in enumerate(stages):
        shapes = []
        for i, fit in enumerate(fits):
            with progress.stage(*((done + np.array([i, i + 1]) / len(fits)) / len(stages))):
                shapes.append(_descend(rows, fit, floor, steps, tolerance))
        shapes.sort(key=lambda shape: shape.log_det)
        fits = [(shape.centre, shape.whitener) for shape in shapes[:survivors]]
    best = shapes[0]
    support = np.flatnonzero(best.squared_distances(Z) < squared_reach(p))
    if n < 4 * p:  # With so few rows it shrinks onto a handful, as the MCD does, and needs the same refit.
        return RawFit(best, support, cutoffs.for_raw_mcd(n, p, mcd.half(n, p)))
    return RawFit(best, support, cutoffs.for_other_rows(n, p), final=True)
