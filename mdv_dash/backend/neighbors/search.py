"""Exact nearest neighbours."""

from typing import NamedTuple

import numpy as np
from numba import njit

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import stream_blocks
from mdv_dash.backend.errors import SettingsError, TableError
from mdv_dash.backend.neighbors.kernel import query_tasks, search
from mdv_dash.backend.neighbors.order import canonical_order
from mdv_dash.backend.neighbors.tree import Tree, build_tree, safe_factor, tree_order
from mdv_dash.backend.progress import stage


class Neighbours(NamedTuple):
    """One row per query, nearest first."""

    distances: Floats
    indices: Ints


def nearest(X: Floats, k: int, queries: Floats | None = None) -> Neighbours:
    """The `k` rows of `X` nearest to each query, or to each row of `X` other than itself.

    Which of several equally distant rows are returned does not depend on the order of the rows.
    """
    own = queries is None
    X = np.ascontiguousarray(X, np.float64)
    queries = X if queries is None else np.ascontiguousarray(queries, np.float64)
    if not 1 <= k <= len(X) - own:
        raise SettingsError(
            f"Finding {k} neighbours needs k from 1 to {len(X) - own}: the table has {len(X)} rows. Change k."
        )
    if queries.shape[1] != X.shape[1] or not (np.isfinite(X).all() and np.isfinite(queries).all()):
        raise TableError("A neighbour search needs finite numbers, and the same columns in rows and queries.")
    found = Neighbours(np.empty((len(queries), k)), np.empty((len(queries), k), np.int64))
    if not len(queries):
        return found
    factor = safe_factor(X, queries)
    if factor != 1:
        X, queries = X * factor, queries * factor
    with stage(0, 0.1):
        order = tree_order(X, canonical_order(X))
    with stage(0.1, 0.1):
        asked = order if own else tree_order(queries, canonical_order(queries))
    points = X[order]
    tree, queries = build_tree(points), points if own else queries[asked]
    parts = query_tasks(len(queries), tree, k + own)
    tasks = [(tree, points, queries[part], k, part.start if own else None) for part in parts]
    with stage(0.1, 1):
        for i, (distances, places) in enumerate(stream_blocks(_nearest_block, tasks)):
            rows = asked[parts[i]]
            found.distances[rows], found.indices[rows] = distances / factor, order[places]
    return found


def _nearest_block(
    tree: Tree, points: Floats, queries: Floats, k: int, start: int | None
) -> tuple[Floats, Ints]:
    """`start` is the place in the tree of the first query, if the queries are its own rows."""
    places = search(tree, queries, k + (start is not None))[1]
    if start is not None:
        others = places != np.arange(start, start + len(queries))[:, None]
        others[others.all(axis=1), -1] = False  # A row crowded out by its own copies.
        places = places[others].reshape(-1, k)
    return _distances(points, queries, np.ascontiguousarray(places)), places


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _distances(points: Floats, queries: Floats, places: Ints) -> Floats:
    """Measured again, because the keys lost their last bits. Near ties are kept from descending."""
    distances = np.empty(places.shape)
    for query in range(len(places)):
        largest = 0.0
        for i in range(places.shape[1]):
            row, squared = places[query, i], 0.0
            for c in range(points.shape[1]):
                squared += (points[row, c] - queries[query, c]) ** 2
            largest = max(largest, squared)
            distances[query, i] = np.sqrt(largest)
    return distances
