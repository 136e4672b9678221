"""Distance to the k-th nearest row (Ramaswamy, Rastogi and Shim), and the mean over the k nearest."""

from numpy.typing import ArrayLike

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.detectors import nearness
from mdv_dash.backend.detectors.detection import Detection
from mdv_dash.backend.neighbors import nearest
from mdv_dash.backend.robust import as_matrix
from mdv_dash.backend.space import Space


def kth_distance(X: ArrayLike, k: int = nearness.NEIGHBOURS) -> Floats:
    """Each row's distance to its k-th nearest other row. `X` is taken as it is, unscaled."""
    return nearest(as_matrix(X), k).distances[:, -1]


def mean_distance(X: ArrayLike, k: int = nearness.NEIGHBOURS) -> Floats:
    """Each row's mean distance to its k nearest other rows."""
    return nearest(as_matrix(X), k).distances.mean(axis=1)


def detect(space: Space) -> Detection:
    distances = nearness.neighbours(space).distances
    return _judged(space, distances[:, -1].copy(), distances.shape[1])


def detect_mean(space: Space) -> Detection:
    distances = nearness.neighbours(space).distances
    return _judged(space, distances.mean(axis=1), distances.shape[1])


def _judged(space: Space, scores: Floats, k: int) -> Detection:
    note = f"k = {k}. A tight group of more than {k} rows looks ordinary to this method."
    return Detection(scores, nearness.distance_cutoff(scores, space.points), note)
