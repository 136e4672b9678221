"""The minimum volume ellipsoid: the smallest one that covers half of the rows.

It is found by resampling. Every C-step of every start is a candidate, judged by its volume.
"""

import numpy as np

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.robust import cutoffs, kernels, mcd
from mdv_dash.backend.robust.ellipsoid import Ellipsoid, RawFit

STEPS = 3
FINALISTS = 5


def _cover(Z: Floats, shape: Ellipsoid, count: int) -> tuple[float, Ints]:
    """The squared radius at which an ellipsoid covers `count` rows, and those rows."""
    rows = np.empty(count, np.intp)
    return max(kernels.smallest(shape.squared_distances(Z), rows), 1e-12), rows


def estimate(Z: Floats, floor: Floats) -> RawFit:
    (n, p), h = Z.shape, mcd.half(*Z.shape)
    rows = mcd.first_sample(Z)
    candidates = mcd.Candidates.start(rows, 1500, floor)
    volumes, subsets = [], []
    for step in range(STEPS):
        progress.report(step / STEPS)
        candidates.step(rows, floor)
        volumes += list(kernels.log_volumes(rows, candidates.centres, candidates.whiteners))
        subsets += list(candidates.subsets)
    finalists = [subsets[i] for i in np.unique(volumes, return_index=True)[1][:FINALISTS]]
    shapes = [Ellipsoid.around(rows, subset, floor) for subset in finalists]
    if n > len(rows):  # A shape from the sample is too rough for the whole table.
        finalists = [_cover(Z, shape, h)[1] for shape in shapes]
        shapes = [Ellipsoid.around(Z, subset, floor) for subset in finalists]
    best = np.argmin([kernels.log_volumes(Z, shape.centre[None], shape.whitener[None]) for shape in shapes])
    shape = shapes[best]
    factor = _cover(Z, shape, h)[0] / cutoffs.chi_square(p, 1 - min(h, n - 0.5) / n)
    return RawFit(shape.inflated(factor), finalists[best], cutoffs.for_raw_mcd(n, p, h))
