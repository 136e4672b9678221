"""Exact nearest neighbours."""

from typing import NamedTuple

import numpy as np
from sklearn.neighbors import NearestNeighbors

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.neighbors.order import canonical_order


class Neighbours(NamedTuple):
    distances: Floats
    indices: Ints


def nearest(X: Floats, k: int, queries: Floats | None = None) -> Neighbours:
    """The `k` rows of `X` nearest to each query, or to each row of `X` other than itself."""
    order = canonical_order(X)
    search = NearestNeighbors(n_neighbors=k, algorithm="kd_tree").fit(X[order])
    distances, indices = search.kneighbors(queries)
    back = np.argsort(order) if queries is None else slice(None)
    return Neighbours(distances[back], order[indices][back])
