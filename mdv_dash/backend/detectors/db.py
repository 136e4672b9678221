"""Knorr and Ng's DB(β, r): a row is an outlier if a share β of the rows lie farther away than r.

The definition gives no ranking. So the score is the radius below which a row is such an outlier,
and r is the cutoff: the flagged rows are the same.
"""

import math

import numpy as np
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
EXACT_CELLS = 3e9
"""The work, in cells, up to which every pair is compared. Beyond it, a sample stands for the rows."""
MOST_CELLS = 3e11
CELLS_PER_TASK = 2e7


def critical_radius(X: ArrayLike, share: float = SHARE, among: Ints | None = None) -> Floats:
    """For each row, how far away at least `share` of the rows (or of those in `among`) lie."""
    points = as_matrix(X)
    others = points if among is None else points[among]
    # A row is its own nearest, at rank 0, and never counts as far.
    rank = int(np.clip(len(others) - math.ceil(share * len(others) - 1e-9), 1, len(others) - 1))
    parts = spans(len(points), int(CELLS_PER_TASK / (len(others) * (points.shape[1] + 5))) + 1)
    return np.concatenate(run_blocks(_ranked_distance, [(points[slice(*p)], others, rank) for p in parts]))


def detect(space: Space) -> Detection:
    X, (n, d) = space.points, space.points.shape
    share = space.settings.db_share or min(SHARE, 1 - 2 / n)
    # A sample must put some tens of rows within the radius.
    size = round(min(n, max(EXACT_CELLS / (n * (d + 5)), 1000, 50 / max(1 - share, 1 / n))))
    if n * size * (d + 5) > MOST_CELLS:
        raise NotApplicable(
            f"DB with β = {share:g} would take too long on {n:,} rows of {d:,} columns. "
            "Lower β, or measure fewer columns."
        )
    scores, radius = critical_radius(X, share, nearness.sample_rows(X, size)), space.settings.db_radius
    note = f"β = {share:.4g}. The cutoff is r, in scaled units."
    if size < n:
        note += f" Distances are to a sample of {size:,} rows."
    return Detection(scores, nearness.distance_cutoff(scores, X) if radius is None else radius, note)


def _ranked_distance(rows: Floats, others: Floats, rank: int) -> Floats:
    squared = cdist(rows, others, "sqeuclidean")
    squared.partition(rank)
    return np.sqrt(squared[:, rank])
