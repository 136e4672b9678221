"""`robust_fit`: one entry to every estimator, with awkward columns and rows handled once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.errors import SettingsError, TableError
from mdv_dash.backend.robust import wide
from mdv_dash.backend.robust.ellipsoid import Ellipsoid
from mdv_dash.backend.robust.estimate import estimate_shape, fewest_rows
from mdv_dash.backend.robust.standardise import (
    Columns,
    Fixed,
    independent_columns,
    rows_to_fit,
    snapped,
)
from mdv_dash.backend.settings import ESTIMATORS


@dataclass(frozen=True)
class RobustFit:
    """The centre and shape of the majority, and each row's distance from it."""

    method: str
    distances: Floats
    """(n,), not squared, always finite. With too few rows for the columns, to the fit without the row."""
    is_outlier: Bools
    """(n,). About 2.5% of normal data. Rows left out of the fit answer to a slightly higher cutoff."""
    cutoff: float
    support: Bools
    """(n,). The rows that the estimator rests on; for "mcd", the h rows of the best subset."""
    used: Ints
    """The columns that distances are measured in: all but the constant and the collinear ones."""
    notes: list[str]
    _columns: Columns = field(repr=False)
    _shape: Ellipsoid | wide.ShrunkEllipsoid = field(repr=False)
    _fixed: Fixed = field(repr=False)

    def distances_of(self, points: ArrayLike) -> Floats:
        """The distances of other rows, given with all p columns."""
        return np.sqrt(self._shape.squared_distances(self._standardised(points)))

    def sphered(self, points: ArrayLike) -> Floats:
        """Rows in coordinates in which the fit has mean 0 and covariance I. Their lengths are distances."""
        return self._shape.sphered(self._standardised(points))

    def _standardised(self, points: ArrayLike) -> Floats:
        rows = np.asarray(points, float).reshape(-1, len(self._columns.centre))
        return self._columns.standardise(rows, self.used)

    @cached_property
    def location(self) -> Floats:
        """(p,)"""
        centre = np.zeros(len(self._columns.scale))
        centre[self.used] = self._shape.centre
        centre[self._fixed.columns] = self._fixed.intercepts + self._shape.centre @ self._fixed.slopes
        return self._columns.centre + centre * self._columns.scale

    @cached_property
    def covariance(self) -> Floats:
        """(p, p). Singular if columns were left out; its `used` block never is."""
        scale, (fixed, _, slopes) = self._columns.scale, self._fixed
        covariance = np.zeros((len(scale), len(scale)))
        covariance[np.ix_(self.used, self.used)] = self._shape.covariance
        covariance[:, fixed] = covariance[:, self.used] @ slopes
        covariance[fixed] = slopes.T @ covariance[self.used]
        with np.errstate(over="ignore"):  # A spread above 1e154 has no variance in floats.
            return covariance * scale * scale[:, None]


def robust_fit(X: ArrayLike, method: str = "mcd", *, names: Sequence[str] | None = None) -> RobustFit:
    """Fit a centre and a covariance to the majority of the rows of `X`, shape (n, p).

    `method` is "mcd", "mve", "s", "fqn" or "classical"; `names` are the columns' names for the notes.
    The result depends neither on the order of the rows nor on the units of the columns.

    >>> X = np.r_[np.random.default_rng(0).normal(size=(99, 3)), [[9, 9, 9]]]
    >>> int(robust_fit(X).distances.argmax())
    99
    """
    if method not in ESTIMATORS:
        raise SettingsError(f"method must be one of {', '.join(ESTIMATORS)}, not {method!r}.")
    X = as_matrix(X)
    n, p = X.shape
    labels = np.array([f"column {j + 1}" for j in range(p)] if names is None else list(names), object)
    columns = Columns.of(X)
    used = np.flatnonzero(columns.scale > 0)
    notes = _about("The fit leaves out {}: the same in every row.", labels[columns.scale == 0])
    if not len(used):
        point = Ellipsoid(np.empty(0), np.empty((0, 0)), np.empty((0, 0)), 0.0, True)
        nowhere = np.zeros(n, bool)
        return RobustFit(
            method, np.zeros(n), nowhere, 1.0, ~nowhere, used, notes, columns, point, Fixed.none(0)
        )

    Z = columns.standardise(X, used)
    progress.report(0.02)
    rows = rows_to_fit(snapped(Z), n if method == "classical" else fewest_rows(len(used), method))
    progress.report(0.05)
    if len(rows) < n:
        notes.append(f"The fit leaves out {n - len(rows):,} copies of much repeated rows.")
        columns = Columns.of(X[rows])
        Z = columns.standardise(X, used)
    fitted, fixed = Z.take(rows, axis=0), Fixed.none(len(used))
    if len(rows) > len(used) + 1 and not (independent := independent_columns(fitted)).all():
        fixed = Fixed.of(fitted, independent, used)
        notes += _about("The fit leaves out {}: fixed by the other columns.", labels[fixed.columns])
        used, Z, fitted = used[independent], Z.compress(independent, 1), fitted.compress(independent, 1)

    with progress.stage(0.1, 0.95):
        estimate = estimate_shape(fitted, method, columns.floor[used], columns.commonest[used])
    notes += _about(
        "One value fills much of {}. Other values there count as far only if they are rare or large.",
        labels[used[estimate.tied]],
    )
    notes += [estimate.note] if estimate.note else []

    known = estimate.squared is not None and len(rows) == n
    squared = np.empty(n) if known else estimate.shape.squared_distances(Z)
    if estimate.squared is not None:
        squared[rows] = estimate.squared
    limits, support = np.full(n, estimate.cutoff), np.zeros(n, bool)
    limits[rows[estimate.left_out]] = estimate.left_out_cutoff
    support[rows[estimate.support]] = True
    cutoff = float(np.sqrt(estimate.cutoff))
    return RobustFit(
        method,
        np.sqrt(squared),
        squared > limits,
        cutoff,
        support,
        used,
        notes,
        columns,
        estimate.shape,
        fixed,
    )


def as_matrix(X: ArrayLike) -> Floats:
    """`X` as finite floats of shape (n, p); a flat sequence is one column."""
    try:
        matrix = np.asarray(X, float)
    except (TypeError, ValueError):
        raise TableError("This method needs a table of numbers. Leave out the other columns.") from None
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    if matrix.ndim != 2 or len(matrix) < 2 or not matrix.size:
        raise TableError(f"This method needs at least 2 rows and 1 column; the shape is {matrix.shape}.")
    if not np.isfinite(matrix).all():
        raise TableError("This method needs finite numbers. Fill or drop the blank and infinite cells.")
    return matrix


def _about(sentence: str, labels: Sequence[str] | np.ndarray) -> list[str]:
    if not len(labels):
        return []
    more = f" and {len(labels) - 4} more" if len(labels) > 4 else ""
    return [sentence.format(", ".join(map(str, labels[:4])) + more)]
