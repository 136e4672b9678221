"""Small clusters as outliers, on scikit-learn's single-linkage clustering.

A row's score is the longest link on its way to a large cluster. Cutting the tree at the cutoff
therefore leaves exactly the flagged rows in small clusters, single rows included.
"""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.cluster import AgglomerativeClustering

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.detectors import nearness
from mdv_dash.backend.detectors.detection import Detection
from mdv_dash.backend.neighbors import nearest
from mdv_dash.backend.robust import as_matrix
from mdv_dash.backend.space import Space

SMALL = 0.1


def gap_to_large_cluster(X: ArrayLike, small: float = SMALL) -> Floats:
    """The height at which each row joins a cluster with more than the share `small` of the rows.

    In a large table a sample is clustered, and every other row hangs on its nearest sampled one.
    """
    points = as_matrix(X)
    rows = nearness.sample_rows(points, _sample_size(points))
    with progress.stage(0, 0.2):
        gaps = _gaps(points[rows], min(max(2, small * len(rows)), len(rows) - 1))
    scores = np.empty(len(points))
    if len(rows) < len(points):
        with progress.stage(0.2, 1):
            distances, indices = nearest(points[rows], 1, points)
        scores = np.maximum(distances[:, 0], gaps[indices[:, 0]])
    scores[rows] = gaps
    return scores


def detect(space: Space) -> Detection:
    scores = gap_to_large_cluster(space.points)
    note = f"The score is the gap between a row's cluster and one with over {SMALL:.0%} of the rows."
    if (size := _sample_size(space.points)) < len(space):
        note += f" The clusters come from a sample of {size:,} rows."
    return Detection(scores, nearness.distance_cutoff(scores, space.points, spreads=1.0), note)


def _sample_size(X: Floats) -> int:
    return int(np.clip(np.sqrt(5e8 / X.shape[1]), 500, 5000))


def _gaps(X: Floats, most: float) -> Floats:
    n = len(X)
    tree = AgglomerativeClustering(None, linkage="single", distance_threshold=0).fit(X)
    sizes, heights = np.ones(2 * n - 1), np.zeros(2 * n - 1)
    for merge, children in enumerate(tree.children_):
        sizes[n + merge] = sizes[children].sum()
    for merge in reversed(range(n - 1)):
        large = sizes[n + merge] > most
        heights[tree.children_[merge]] = tree.distances_[merge] if large else heights[n + merge]
    return heights[:n]
