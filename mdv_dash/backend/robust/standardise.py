"""Put a table in the form that the estimators need, whatever its units and row order."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.neighbors.order import canonical_order, copy_counts
from mdv_dash.backend.robust import kernels

MAD_TO_SIGMA = 1.4826
HEAP_SHARE = 0.1
"""Copies of one row count for at most this share of a robust fit, which would else shrink onto them."""
GRID = 2.0**-24
LIMIT = 1e100
"""Standardised values stop here, so that squared distances stay finite."""


@dataclass(frozen=True)
class Columns:
    centre: Floats
    scale: Floats
    """The MAD without the median itself and any very common value; zero for a constant column."""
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

    def span(value: float, reach: float) -> range:
        return range(ascending.searchsorted(value - reach), ascending.searchsorted(value + reach, "right"))

    # A value that fills over a third of the column is one of its terciles.
    common = max((span(ascending[i * n // 3], rounding) for i in (1, 2)), key=len)
    share = len(common) / n if len(common) > max(2, n / 3) else 0.0
    central = span(centre, rounding)
    if len(central) == n:
        return centre, 0.0, 1.0, 0.0
    telling = np.ones(n, bool)
    telling[central.start : central.stop] = False
    if share and len(central) + len(common) < n:
        telling[common.start : common.stop] = False
    rest = ascending[telling]
    departures = np.sort(np.abs(rest[:: 1 + len(rest) // 4096] - centre))
    scale = MAD_TO_SIGMA * departures[(len(departures) - 1) // 2]
    if share >= 0.5:
        return centre, scale, share, 1 / (MAD_TO_SIGMA**2 * n)  # As if one row had departed.
    middle = span(centre, scale)
    distinct = 1 + np.count_nonzero(np.diff(ascending[middle.start : middle.stop]) > rounding)
    return centre, scale, share, max((2 / distinct) ** 2 / 12, 1e-8)  # The variance of rounding.


def snapped(Z: Floats) -> Floats:
    """`Z` on a fine grid. Every choice of rows is made on this, so rounding error cannot tip one."""
    grid = Z / GRID
    np.rint(grid, out=grid)
    grid *= GRID
    return grid


def rows_to_fit(grid: Floats, fewest: int) -> Ints:
    """The rows in an order set by their values, with heaps of copies thinned if `fewest` rows remain."""
    order = canonical_order(grid)
    if len(order) <= fewest:
        return order
    starts, counts = copy_counts(grid.take(order, axis=0))
    if len(counts) < 2 / HEAP_SHARE:  # With so few different rows, the counts are the data.
        return order
    cap = int(counts.max())
    while cap > (allowed := max(5, int(HEAP_SHARE * np.minimum(counts, cap).sum()))):
        cap = allowed
    thinned = order[np.arange(len(order)) - np.repeat(starts, counts) < cap]
    return thinned if len(thinned) >= fewest else order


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


class Fixed(NamedTuple):
    """The collinear columns as linear functions of the independent ones, all standardised."""

    columns: Ints
    intercepts: Floats
    slopes: Floats

    @classmethod
    def none(cls, p: int) -> Self:
        return cls(np.empty(0, np.intp), np.empty(0), np.empty((p, 0)))

    @classmethod
    def of(cls, Z: Floats, independent: Bools, columns: Ints) -> Self:
        rows = np.c_[np.ones(len(Z)), Z]
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        products, known = rows.T @ rows, np.r_[True, independent]
        solution = np.linalg.lstsq(products[known][:, known], products[known][:, ~known])[0]
        return cls(columns[~independent], solution[0], solution[1:])
