"""Put a table in the form that the estimators need, whatever its units and row order."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.robust import kernels

MAD_TO_SIGMA = 1.4826
HEAP_SHARE = 0.1
"""Copies of one row count for at most this share of a robust fit."""
GRID = 2.0**-24
LIMIT = 1e100
"""Standardised values stop here, so that squared distances stay finite."""


@dataclass(frozen=True)
class Columns:
    centre: Floats
    scale: Floats
    """The MAD of the values that differ from the median; zero for a constant column."""
    commonest: Floats
    """The share of the rows that hold the commonest value, where that is over a third."""
    floor: Floats
    """The least variance, in standardised units, that the column's resolution lets one claim."""

    @classmethod
    def of(cls, X: Floats) -> Self:
        return cls(*np.array([_describe(np.sort(column)) for column in X.T]).T.copy())

    def standardise(self, X: Floats, used: Ints) -> Floats:
        with np.errstate(over="ignore"):
            Z = np.subtract(X if len(used) == X.shape[1] else X[:, used], self.centre[used], order="C")
            Z /= self.scale[used]
        return np.clip(Z, -LIMIT, LIMIT, out=Z)


def _describe(ascending: Floats) -> tuple[float, float, float, float]:
    n = len(ascending)
    centre = ascending[n // 2]
    rounding = 1e-14 * abs(centre) + 1e-12 * (ascending[-1 - n // 4] / 2 - ascending[n // 4] / 2)

    def span(value: float, reach: float) -> Ints:
        return np.array(
            [ascending.searchsorted(value - reach), ascending.searchsorted(value + reach, "right")]
        )

    low, high = span(centre, rounding)
    if high - low == n:
        return centre, 0.0, 1.0, 0.0
    stride = 1 + (n - (high - low)) // 4096
    departures = np.sort(np.concatenate([centre - ascending[:low:stride], ascending[high::stride] - centre]))
    scale = MAD_TO_SIGMA * departures[(len(departures) - 1) // 2]
    # A value that fills over a third of the column is one of its terciles.
    commonest = max(last - first for first, last in (span(ascending[i * n // 3], rounding) for i in (1, 2)))
    share = commonest / n if commonest > 2 else 0.0
    if share >= 0.5:
        return centre, scale, share, 1 / (MAD_TO_SIGMA**2 * n)  # As if one row had departed.
    first, last = span(centre, scale)
    distinct = 1 + np.count_nonzero(np.diff(ascending[first:last]) > rounding)
    return centre, scale, share, max((2 / distinct) ** 2 / 12, 1e-8)  # The variance of rounding.


def snapped(Z: Floats) -> Floats:
    """`Z` on a fine grid. Every choice of rows is made on this, so rounding error cannot tip one."""
    grid = Z / GRID
    np.rint(grid, out=grid)
    grid *= GRID
    return grid


def row_order(grid: Floats) -> tuple[Ints, Ints]:
    """An order that depends on the rows' values alone, and the sizes of its runs of copies.

    Rows are sorted along a fixed oblique direction. Unlike a hash, this survives a change of units.
    """
    direction = np.random.default_rng(0).uniform(1, 2, grid.shape[1])
    key = np.einsum("ij,j->i", np.arcsinh(grid) if np.abs(grid).max() > 1e6 else grid, direction)
    order = np.argsort(key)
    return order, np.diff(np.flatnonzero(np.r_[True, np.diff(key[order]) > 0, True]))


def without_heaps(order: Ints, runs: Ints) -> Ints:
    """`order` with large heaps of copies thinned, since a robust fit would shrink onto them."""
    cap = int(runs.max())
    if len(runs) < 2 / HEAP_SHARE:  # With so few different rows, the counts are the data.
        return order
    while cap > (allowed := max(5, int(HEAP_SHARE * np.minimum(runs, cap).sum()))):
        cap = allowed
    if cap == runs.max():
        return order
    return order[np.arange(len(order)) - np.repeat(np.cumsum(runs) - runs, runs) < cap]


def independent_columns(Z: Floats) -> Bools:
    """Which columns the earlier ones do not determine in every row."""
    # Scaling a row keeps its linear relations, and stops one wild row from faking a relation.
    weights = 1 / np.sqrt(1 + np.einsum("ij,ij->i", Z, Z))
    shares = weights**2 / np.sum(weights**2)
    weighted = Z - np.einsum("i,ij->j", shares, Z)
    weighted *= weights[:, None]
    p = Z.shape[1]
    whitener = np.empty((p, p))
    kernels.whiten(kernels.moments(weighted, np.arange(len(Z)), np.empty(p)), np.zeros(p), whitener)
    return whitener.diagonal() > 0
