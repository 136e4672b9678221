"""From standardised, independent columns to a shape and its cutoffs, for every estimator."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.robust import cutoffs, fqn, mcd, mve, s_estimator, wide
from mdv_dash.backend.robust.ellipsoid import Ellipsoid, RawFit
from mdv_dash.backend.robust.standardise import snapped

RAW_ESTIMATES: dict[str, Callable[[Floats, Floats], RawFit]] = {
    "mcd": mcd.estimate,
    "mve": mve.estimate,
    "s": s_estimator.estimate,
    "fqn": fqn.estimate,
}
WILD = 5.0
"""In a tied column, a value this many spreads out is left out of the fit."""


class Estimate(NamedTuple):
    """Cutoffs are on the squared distance."""

    shape: Ellipsoid | wide.ShrunkEllipsoid
    support: Ints
    cutoff: float
    left_out: Ints = np.empty(0, np.intp)
    left_out_cutoff: float = np.inf
    tied: Ints = np.empty(0, np.intp)
    """Columns kept out of the search for the majority, because it would shrink onto one value."""
    note: str = ""


def estimate_shape(Z: Floats, method: str, floor: Floats, commonest: Floats) -> Estimate:
    n, p = Z.shape
    if n < (1 if method == "classical" else 2) * p + 2:
        return _shrunk(Z, method)
    if method == "classical":
        everyone = np.arange(n)
        return Estimate(Ellipsoid.around(Z, everyone, floor), everyone, cutoffs.for_fitted_rows(n, p))
    with progress.stage(0, 0.8):
        estimate = _reweighted(Z, method, floor, commonest >= 1 / 2)
    suspects = Z[np.ix_(estimate.support, (commonest > 1 / 3) & (commonest < 1 / 2))]
    if np.any(np.mean(np.abs(suspects - np.median(suspects, axis=0)) < 1e-9, axis=0) > 2 / 3):
        with progress.stage(0.8, 1):
            return _reweighted(Z, method, floor, commonest > 1 / 3)
    return estimate


def _reweighted(Z: Floats, method: str, floor: Floats, tied: Bools) -> Estimate:
    """Find the majority in the untied columns, then refit it in all of them (Cerioli's rule)."""
    n, p = Z.shape
    grid = snapped(Z)
    kept = np.count_nonzero(np.abs(grid[:, tied]) > WILD, axis=1) == 0
    if kept.sum() < mcd.half(n, p):  # With many sparse columns, most rows are wild in one.
        kept[:] = True
    support: Ints = np.flatnonzero(kept)
    note = ""
    if not tied.all():
        free = grid.compress(~tied, axis=1) if tied.any() else grid
        raw = RAW_ESTIMATES[method](free, floor[~tied])
        support, note = raw.support, _exact_fit_note(free, raw.support) if raw.ellipsoid.flat else ""
        if raw.final and not tied.any():
            return Estimate(raw.ellipsoid, support, raw.cutoff, note=note)
        inside = raw.ellipsoid.squared_distances(free) <= raw.cutoff
        kept = kept & inside if (kept & inside).sum() > p + 1 else inside
    rows = np.flatnonzero(kept)
    return Estimate(
        shape=Ellipsoid.around(Z, rows, floor).inflated(cutoffs.consistency(1 - cutoffs.ALPHA, p)),
        support=support,
        cutoff=cutoffs.for_fitted_rows(len(rows), p),
        left_out=np.flatnonzero(~kept),
        left_out_cutoff=cutoffs.for_other_rows(len(rows), p),
        tied=np.flatnonzero(tied),
        note=note,
    )


def _shrunk(Z: Floats, method: str) -> Estimate:
    grid = snapped(Z)
    kept: Ints = np.arange(len(Z))
    support = kept
    if method != "classical":
        support = wide.core_rows(grid)
        squared = wide.ShrunkEllipsoid.around(grid, support).left_out(grid)
        kept = np.flatnonzero(squared <= wide.fence(squared))
    shape = wide.ShrunkEllipsoid.around(Z, kept)
    note = (
        f"{len(Z):,} rows are too few to estimate how the columns vary together, so the covariance is "
        "shrunk towards independent columns. Trust the ranking more than the cutoff."
    )
    return Estimate(shape, support, wide.fence(shape.left_out(Z)), note=note)


def _exact_fit_note(Z: Floats, support: Ints) -> str:
    offsets = Z - Z[support].mean(axis=0)
    normal = np.linalg.eigh(offsets[support].T @ offsets[support])[1][:, 0]
    off = np.count_nonzero(np.abs(offsets @ normal) > 1e-4)
    return (
        f"{len(Z) - off:,} rows obey one linear relation exactly and {off:,} do not. "
        "Those are measured against the resolution of the columns, so they tend to rank highest."
    )
