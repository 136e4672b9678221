"""Smirnov and Shevlyakov's FQn scale, and a covariance from it by Maronna and Zamar's OGK."""

import numpy as np
from numpy.typing import ArrayLike

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Floats, evenly
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.robust import cutoffs
from mdv_dash.backend.robust.ellipsoid import Ellipsoid, RawFit
from mdv_dash.backend.robust.standardise import MAD_TO_SIGMA

MAX_COLUMNS = 500
PAIR_WORK = 2e7
"""Rows × columns² that one pass over the pairs of columns may cost. Beyond it, rows are sampled."""


def _median(values: Floats) -> Floats:
    ascending, n = np.sort(values), values.shape[-1]  # NumPy sorts faster than it takes medians.
    return (ascending[..., (n - 1) // 2] + ascending[..., n // 2]) / 2


def fqn_scale(x: ArrayLike) -> Floats:
    """A robust standard deviation along the last axis. Zero where half of the values are equal."""
    values = np.asarray(x, float, order="C")
    offsets = np.abs(values - _median(values)[..., None])
    mad = MAD_TO_SIGMA * _median(offsets)
    unit = np.where(mad > 0, mad, 1)[..., None]
    u2 = (np.minimum(offsets, 30 * unit) / unit) ** 2
    bell = np.exp(-u2 / 2)
    z0, z2 = bell.sum(axis=-1), np.maximum((u2 * bell).sum(axis=-1), 1e-100)
    # The correction is one Newton step, which can overshoot to below zero on a few distinct values.
    return mad * np.maximum(1 - (z0 - values.shape[-1] / np.sqrt(2)) / z2, 0.1)


def _pairwise(columns: Floats) -> Floats:
    """The Gnanadesikan-Kettenring matrix of columns whose scale is 1."""
    p = len(columns)
    columns = np.ascontiguousarray(evenly(columns.T, max(int(PAIR_WORK / p**2), 4 * p)).T)
    matrix = np.eye(p)
    for j in range(1, p):
        progress.report((j / p) ** 2)
        sums, differences = fqn_scale(columns[:j] + columns[j]), fqn_scale(columns[:j] - columns[j])
        matrix[j, :j] = matrix[:j, j] = (sums**2 - differences**2) / 4
    return matrix


def ogk(Z: Floats, least: float = 1e-8) -> tuple[Floats, Floats]:
    """The raw OGK centre and covariance after two rotations. No scale is taken below `least`."""
    columns, back = Z.T, np.eye(Z.shape[1])
    for turn in range(2):
        scales = np.maximum(fqn_scale(columns), least)
        columns = columns / scales[:, None]
        with progress.stage(turn / 2, (turn + 1) / 2):
            axes = np.linalg.eigh(_pairwise(columns))[1]
        columns, back = axes.T @ columns, back * scales @ axes
    return back @ _median(columns), back * fqn_scale(columns) ** 2 @ back.T


def estimate(Z: Floats, floor: Floats) -> RawFit:
    n, p = Z.shape
    if p > MAX_COLUMNS:
        raise NotApplicable(
            f"FQn compares every pair of columns and takes up to {MAX_COLUMNS}; this table has {p:,}. "
            "Choose MCD, or measure fewer columns."
        )
    shape = Ellipsoid.of(*ogk(Z, float(np.sqrt(floor.min()))), floor)
    squared = shape.squared_distances(Z)
    factor = max(float(_median(squared)), 1e-12) / cutoffs.chi_square(p, 0.5)
    cutoff = cutoffs.for_other_rows(n, p)
    return RawFit(shape.inflated(factor), np.flatnonzero(squared <= cutoff * factor), cutoff)
