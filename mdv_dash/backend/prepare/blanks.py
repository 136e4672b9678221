"""Fill blanks with values that neither make a row strange nor pile rows up.

A median would do both: it breaks the row's relations, and it puts every blank on one spot. Instead
each row borrows from the ordinary row that is most like it in the cells it has, and the borrowed
values move along the relations between the columns by however much the two rows differ.
"""

import numpy as np

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.neighbors import canonical_order
from mdv_dash.backend.robust import robust_fit

DONORS = 1000
BLOCK = 4096
WIDEST = 500
"""With more columns, their relations take too long to learn, and values are borrowed as they are."""


def fill_blanks(points: Floats) -> None:
    """Replace each NaN of the scaled `points`, in place."""
    blank = np.isnan(points)
    if not blank.any():
        return
    points[blank] = 0
    order = canonical_order(np.where(blank, np.inf, points))
    with progress.stage(0, 0):
        donors, far, precision = _donors(points, blank, order)
    empty = blank.sum(axis=1) == blank.shape[1]
    points[empty] = donors[~far][np.linspace(0, (~far).sum() - 1, empty.sum() + 2).astype(int)[1:-1]]

    rows = order[(blank.any(axis=1) & ~empty)[order]]
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        own = points[block]
        gaps = ~blank[block] @ (donors**2).T - 2 * own @ donors.T + (own**2).sum(axis=1, keepdims=True)
        # An outlier lends only to a row that is much more like it than like any other: one of its group.
        gaps[:, far] = 4 * gaps[:, far] + 2
        # Rounded, so that ties between donors do not hang on the last digit.
        nearest = donors[gaps.round(6).argmin(axis=1)]
        moves = 0 if precision is None else predict(own - nearest, blank[block], precision)
        points[block] = np.where(blank[block], nearest + moves, own)
        progress.report(start / len(rows))


def predict(offsets: Floats, unknown: Bools, precision: Floats) -> Floats:
    """`offsets` from a centre, with the unknown cells as the others predict them."""
    offsets = np.where(unknown, 0.0, offsets)
    pull, counts = offsets @ precision, unknown.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, 1 + len(alike) * count**2 // 4_000_000):
            cells = np.nonzero(unknown[rows])[1].reshape(-1, count)
            among = precision[cells[:, :, None], cells[:, None, :]]
            solved = np.linalg.solve(among, pull[rows[:, None], cells, None])
            offsets[rows[:, None], cells] = -solved[:, :, 0]
    return offsets


def _donors(points: Floats, blank: Bools, order: Ints) -> tuple[Floats, Bools, Floats | None]:
    """Rows to borrow from, which of them are outliers, and the inverse of their covariance."""
    width, counts = points.shape[1], blank.sum(axis=1)
    complete = order[counts[order] == 0]
    enough = len(complete) >= max(10, 5 * width) and len(complete) >= 0.02 * min(len(points), DONORS)
    rows = complete if enough else order[counts[order] < width]
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), max(DONORS, 5 * width))).astype(int)]
    donors = points[rows]
    if width > WIDEST:
        return donors, _remote(donors), None
    if enough:
        fit = robust_fit(donors)
        precision = _inverse(fit.covariance, 1e-10)
        far = fit.is_outlier if fit.is_outlier.mean() < 0.1 else _remote(donors)
        return donors, far, precision

    # Too few rows are whole, so the donors are completed first, each with a residual of normal size.
    noise, unknown = np.random.default_rng(0).normal(size=donors.shape), blank[rows]
    donors = np.where(unknown, noise, donors)
    for _ in range(5 if width < 200 else 2):
        tame = np.clip(donors, -4, 4)
        covariance = np.atleast_2d(np.cov(tame.T, bias=True))
        precision = _inverse(covariance, 0.01 + 0.1 * width / len(donors))
        drawn = tame.mean(axis=0) + 0.8 * noise @ np.linalg.cholesky(np.linalg.inv(precision)).T
        donors = np.where(unknown, drawn + predict(tame - drawn, unknown, precision), donors)
    return donors, _remote(donors), precision


def _remote(donors: Floats) -> Bools:
    """The tenth of the rows with the fewest near neighbours: a second population keeps its donors."""
    lengths = (donors**2).sum(axis=1)
    squared = lengths[:, None] + lengths - 2 * donors @ donors.T
    reach = np.sort(squared, axis=1)[:, len(donors) // 20]
    return reach > np.quantile(reach, 0.9) + 1e-9


def _inverse(covariance: Floats, ridge: float) -> Floats:
    size = np.diag(covariance).mean() or 1.0
    return np.linalg.inv(covariance + ridge * size * np.eye(len(covariance)))
