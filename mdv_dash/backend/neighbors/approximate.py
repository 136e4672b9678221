"""Leaves for an approximate search: clusters from k-means, in place of the cells of the k-d tree.

A cell is cut along a few columns only, and cuts through groups of rows. A cluster is compact in all of them,
so the leaves whose means are nearest to a query hold most of its neighbours (an inverted file).
"""

from dataclasses import replace

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import run_blocks
from mdv_dash.backend.neighbors.kernel import query_tasks, search
from mdv_dash.backend.neighbors.tree import Tree, build_tree, in_lanes
from mdv_dash.backend.progress import checkpoint, stage
from mdv_dash.backend.simd import WIDTH

# Rows in a cluster: on average, and at least, so that the leaves visited always hold enough.
CLUSTER, FEWEST = 2 * WIDTH, 8
ROUNDS = 2
# Rows whose exact neighbours decide how many leaves are visited, and the share of those to find.
TRIALS, RECALL = 64, 0.95
# An exact search that opens no more leaves than this is not worth the clustering.
CHEAP = 128


def quickest_tree(points: Floats, k: int, most: int) -> Tree:
    """A tree of rows in `tree_order`, in which a search for `k` visits about `most` leaves at most.

    It is exact if its boxes prune well. Otherwise it visits the leaves that `RECALL` takes, or `most`.
    """
    # A few rows need far more leaves than most do, and the trials may not meet one.
    tree, fewest = build_tree(points), max(-(-k // FEWEST), most // 3)
    if len(tree.leaves) <= max(CHEAP, fewest):
        return tree
    trials = points[np.linspace(0, len(points) - 1, TRIALS).astype(int)]
    squared, neighbours = search(tree, trials, k)
    low, high = (corner[len(tree.split_column) :][: len(tree.leaves)] for corner in (tree.low, tree.high))
    opened = 0.0
    for row, limit in zip(trials, squared[:, -1], strict=True):
        checkpoint()
        opened += np.count_nonzero(((row.clip(low, high) - row) ** 2).sum(axis=1) < limit) / TRIALS
    if opened <= CHEAP:
        return tree

    order, starts = _clustered_leaves(points)
    means, sizes = _means(points[order], starts), np.diff(starts, append=len(points))
    leaf_of = np.empty(len(points), np.int64)
    leaf_of[order] = np.repeat(np.arange(len(starts)), sizes)
    nearest_first = search(build_tree(means), trials, min(most, len(means)))[1]
    found = (nearest_first[:, None] == leaf_of[neighbours][:, :, None]).mean(axis=(0, 1)).cumsum()
    probes = max(min(int(found.searchsorted(RECALL)) + 1, len(found)), fewest)
    if 1.5 * probes > opened:
        return tree

    filled = np.arange(WIDTH) < sizes[:, None]
    places = np.zeros(filled.shape, np.int64)
    places[filled] = order
    padded = points[places.ravel()]
    padded[~filled.ravel()] = np.nan
    with stage(1, 1):
        centres = quickest_tree(means, probes, most)
    return replace(tree, leaves=in_lanes(padded), places=places, centres=centres, probes=probes, exact=tree)


def _clustered_leaves(points: Floats) -> tuple[Ints, Ints]:
    """An order of the rows, and where in it each leaf starts. A cluster is cut into equal leaves."""
    order, starts = np.arange(len(points)), np.arange(0, len(points), CLUSTER)
    for done in range(ROUNDS):
        with stage(done / ROUNDS, done / ROUNDS):
            centres = quickest_tree(_means(points[order], starts), 1, CHEAP // 2)
        with stage(done / ROUNDS, (done + 1) / ROUNDS):
            tasks = [(centres, points[part]) for part in query_tasks(len(points), centres, WIDTH)]
            clusters = np.concatenate(run_blocks(_nearest_centre, tasks))
        order, sizes = np.argsort(clusters, kind="stable"), np.bincount(clusters)
        starts = np.r_[0, (np.cumsum(sizes) - sizes)[sizes >= FEWEST][1:]]
    sizes = np.diff(starts, append=len(points))
    clusters_cut = zip(starts, sizes, -(-sizes // WIDTH), strict=True)
    return order, np.concatenate([start + np.arange(m) * size // m for start, size, m in clusters_cut])


def _means(points: Floats, starts: Ints) -> Floats:
    sizes = np.diff(starts, append=len(points))
    return np.add.reduceat(points, starts) / sizes[:, None].astype(points.dtype)


def _nearest_centre(centres: Tree, points: Floats) -> Ints:
    return search(centres, points, 1)[1][:, 0]
