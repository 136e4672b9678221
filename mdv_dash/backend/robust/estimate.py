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
REFITS = 4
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
    squared: Floats | None = None
    """The rows' squared distances, where they are not simply those to `shape`."""


def fewest_rows(p: int, method: str) -> int:
    """Below this, the covariance is shrunk instead."""
    return (1 if method == "classical" else 2) * p + 2


def estimate_shape(Z: Floats, method: str, floor: Floats, commonest: Floats) -> Estimate:
    n, p = Z.shape
    if n < fewest_rows(p, method):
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
        with progress.stage(0, 0.9):
            raw = RAW_ESTIMATES[method](free, floor[~tied])
        support, note = raw.support, _exact_fit_note(free, raw.support) if raw.ellipsoid.flat else ""
        if raw.final and not tied.any():
            return Estimate(raw.ellipsoid, support, raw.cutoff, note=note)
        inside = raw.ellipsoid.squared_distances(free) <= raw.cutoff
        kept = kept & inside if (kept & inside).sum() > p + 1 else inside
    with progress.stage(0.9, 1):
        shape, kept = _refit(Z, kept, floor)
    k = int(kept.sum())
    return Estimate(
        shape=shape,
        support=support,
        cutoff=cutoffs.for_fitted_rows(k, p),
        left_out=np.flatnonzero(~kept),
        left_out_cutoff=cutoffs.for_other_rows(k, p),
        tied=np.flatnonzero(tied),
        note=note,
    )


def _refit(Z: Floats, kept: Bools, floor: Floats) -> tuple[Ellipsoid, Bools]:
    """The mean and covariance of the kept rows.

    Beyond Cerioli's rule, dropped rows that this fit clears are taken back. In small tables the raw
    fit drops too many, and without them the refit is too tight.
    """
    n, p = Z.shape
    for done in range(1, REFITS + 1):
        progress.report(done / REFITS)
        shape = Ellipsoid.around(Z, np.flatnonzero(kept), floor)
        shape = shape.inflated(cutoffs.consistency(1 - cutoffs.ALPHA, p))
        cleared = shape.squared_distances(Z[~kept]) <= cutoffs.for_other_rows(int(kept.sum()), p)
        if done == REFITS or cleared.sum() <= n // 200:
            break
        kept[~kept] = cleared
    return shape, kept


def _shrunk(Z: Floats, method: str) -> Estimate:
    tame = Z.clip(-wide.TAME, wide.TAME)
    grid, beyond = snapped(tame), ((Z - tame) ** 2).sum(axis=1)
    kept: Ints = np.arange(len(Z))
    support = kept
    if method != "classical":
        with progress.stage(0, 0.5):
            support = wide.core_rows(grid)
        squared = wide.ShrunkEllipsoid.around(grid, support).left_out(grid)
        kept = np.flatnonzero(squared <= wide.fence(squared))
    progress.report(0.75)
    shape = wide.ShrunkEllipsoid.around(tame, kept)
    squared = shape.left_out(tame) + beyond
    note = (
        f"{len(Z):,} rows are too few to estimate how the columns vary together, so the covariance is "
        "shrunk towards independent columns. Trust the ranking more than the cutoff."
    )
    return Estimate(shape, support, wide.fence(squared), note=note, squared=squared)


def _exact_fit_note(Z: Floats, support: Ints) -> str:
    offsets = Z - Z[support].mean(axis=0)
    normal = np.linalg.eigh(offsets[support].T @ offsets[support])[1][:, 0]
    off = np.count_nonzero(np.abs(offsets @ normal) > 1e-4)
    return (
        f"{len(Z) - off:,} rows obey one linear relation exactly and {off:,} do not. "
        "Those are measured against the resolution of the columns, so they tend to rank highest."
    )
