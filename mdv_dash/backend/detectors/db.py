"""Knorr and Ng's DB(β, r): a row is an outlier if a share β of the rows lie farther away than r."""

import math

import numpy as np
from numba import njit
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import run_blocks, spans
from mdv_dash.backend.detectors import nearness
from mdv_dash.backend.detectors.detection import Detection
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.robust import as_matrix
from mdv_dash.backend.space import Space

SHARE = 0.95
EXACT_CELLS = 1e10
"""Rows × rows × columns up to which every pair is compared. Beyond it, shares are estimated."""
MOST_CELLS = 1e12
CELLS_PER_TASK = 5e8
LANES = 512


def share_beyond(X: ArrayLike, radius: float, among: Ints | None = None) -> Floats:
    """For each row, the share of the rows (all of them, or those in `among`) farther than `radius`."""
    points = np.array(as_matrix(X), order="C")
    others = (points if among is None else points[among]).T.copy()
    parts = spans(len(points), max(1, int(CELLS_PER_TASK / others.size)))
    counts = run_blocks(_count_beyond, [(points[slice(*part)], others, float(radius)) for part in parts])
    return np.concatenate(counts) / others.shape[1]


def detect(space: Space) -> Detection:
    X, (n, d) = space.points, space.points.shape
    share = space.settings.db_share or min(SHARE, 1 - 2 / n)
    # An estimate must expect some tens of rows within the radius.
    size = int(min(n, max(EXACT_CELLS / (n * d), 2000, 50 / max(1 - share, 1 / n))))
    if n * size * d > MOST_CELLS:
        raise NotApplicable(
            f"DB with β = {share:g} would take too long on {n:,} rows of {d:,} columns. "
            "Lower β, or measure fewer columns."
        )
    among = nearness.sample_rows(X, size)
    needed = min(math.ceil(share * size - 1e-9), size - 1)
    radius = space.settings.db_radius
    if radius is None:
        radius = _default_radius(X[among], needed / size)
    note = f"β = {share:.4g}, r = {radius:.3g} in scaled units."
    if size < n:
        note += f" Shares are estimated from {size:,} of the rows."
    return Detection(share_beyond(X, radius, among), (needed - 0.5) / size, note)


def _default_radius(X: Floats, share: float) -> float:
    """Each row is flagged below some radius. Take one that is far out among those."""
    rng = np.random.default_rng(0)
    others = X[rng.permutation(len(X))[: int(max(2000, 20 / (1 - share)))]]
    queries = others[: int(np.clip(2e8 / others.size, 50, 1000))]
    within = min(round((1 - share) * len(others)), len(others) - 1)
    radii = [np.partition(cdist([query], others)[0], within)[within] for query in queries]
    return nearness.distance_cutoff(np.array(radii), X)


@njit(nogil=True, cache=True)
def _count_beyond(rows: Floats, others: Floats, radius: float) -> Ints:
    """`others` has one row per column, so that the inner loop runs along memory."""
    counts, squared = np.zeros(len(rows), np.int64), np.empty(LANES)
    for start in range(0, others.shape[1], LANES):
        width = min(LANES, others.shape[1] - start)
        for i in range(len(rows)):
            for j in range(width):
                squared[j] = 0.0
            for column in range(rows.shape[1]):
                value, values = rows[i, column], others[column, start : start + width]
                for j in range(width):
                    squared[j] += (values[j] - value) ** 2
            count = 0
            for j in range(width):
                count += squared[j] > radius * radius
            counts[i] += count
    return counts
