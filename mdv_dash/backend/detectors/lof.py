"""The local outlier factor of Breunig, Kriegel, Ng and Sander, made safe against repeated rows."""

import numpy as np
from numpy.typing import ArrayLike

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.detectors import nearness
from mdv_dash.backend.detectors.detection import Detection
from mdv_dash.backend.neighbors import Neighbours, nearest
from mdv_dash.backend.neighbors.order import canonical_order, copy_counts
from mdv_dash.backend.robust import as_matrix
from mdv_dash.backend.space import Space


def local_outlier_factor(X: ArrayLike, k: int = nearness.NEIGHBOURS) -> Floats:
    """The density around each row's k neighbours over its own: about 1 inside a cluster."""
    points = as_matrix(X)
    return _safe_factor(points, nearest(points, k))


def detect(space: Space) -> Detection:
    with progress.stage(0, 0.8):
        found = nearness.neighbours(space)
    with progress.stage(0.8, 1):
        scores = _safe_factor(space.points, found)
    note = f"k = {found.indices.shape[1]}. A score near 1 means as dense as the neighbours."
    if _has_heaps(found):
        note += " Repeated rows count once."
    # Chance alone gives large factors at the edge of a cluster, the more so the fewer its dimensions.
    edge = 1 + 2.5 / np.sqrt(_dimension(found.distances, space.points.shape[1]))
    return Detection(scores, max(nearness.far_fence(scores), float(edge)), note)


def _has_heaps(found: Neighbours) -> bool:
    """Whether copies, exact but for rounding error, make up half of some row's neighbours."""
    middle = found.distances[:, (found.indices.shape[1] - 1) // 2]
    return bool(middle.min() <= 1e-12 * np.median(middle))


def _safe_factor(X: Floats, found: Neighbours) -> Floats:
    """A heap of copies has infinite density, which would condemn every row beside it. So it counts once."""
    if not _has_heaps(found):
        return _factor(found)
    rounded = np.round(X / np.maximum(1e-13 * np.abs(X).max(axis=0), 1e-300))
    order = canonical_order(rounded)
    starts, copies = copy_counts(rounded[order])
    scores, k = np.ones(len(X)), found.indices.shape[1]
    if len(copies) > 1:
        distinct = _factor(nearest(X[order[starts]], min(k, len(copies) - 1)))
        scores[order] = np.repeat(np.where(copies > k, 1, distinct), copies)  # As dense as its own copies.
    return scores


def _factor(found: Neighbours) -> Floats:
    distances, indices = found
    reach = np.maximum(distances, distances[:, -1][indices]).mean(axis=1)
    reach = np.maximum(reach, max(1e-12 * float(np.median(reach)), 1e-150))
    return reach * (1 / reach)[indices].mean(axis=1)


def _dimension(distances: Floats, columns: int) -> float:
    """The dimension that the rows fill locally, from how fast the neighbours' distances grow."""
    k = distances.shape[1]
    inner = distances[:, (k - 1) // 2]
    growth = np.median(distances[inner > 0, -1] / inner[inner > 0]) if inner.any() else 1
    return float(np.clip(np.log(k / ((k + 1) // 2)) / np.log(growth), 1, columns)) if growth > 1 else 1
