"""Search a tree for a group of nearby queries at once.

The group walks the tree together, with the queries in the vector lanes, so a leaf comes from memory once
for all of them. At a leaf its rows take the lanes, and each query that can still gain from it keeps the
rows nearer than its limit. There is no heap: candidates pile up unsorted, and when a pile is full it is
cut back and the limit falls.

In many independent columns the boxes prune nothing. An approximate tree is not walked: each
query visits a fixed number of leaves, those whose means are nearest, and may miss neighbours in others.

A candidate is one integer key: its squared distance, with the last bits replaced by its place in the tree.
"""

from typing import NamedTuple

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import spans
from mdv_dash.backend.neighbors.tree import Tree
from mdv_dash.backend.simd import WIDTH, count, float_bits, kernel, load, splat, store, store_where, where

NO_KEY = np.iinfo(np.int64).max
LANES = np.arange(WIDTH)
# Many probes range over the whole table, and it takes a larger group to share the fetching of a leaf.
GROUP, PROBING_GROUP = 512, 2048
# A task stays short even if the tree prunes nothing, and its neighbours stay in cache.
CELLS_PER_TASK = 8e9
NEIGHBOURS_PER_TASK = 500_000


class Piles(NamedTuple):
    """The candidates of a group of queries. In the end, between `k` and `most` of each are sorted."""

    keys: Ints
    sizes: Ints
    limits: Floats
    k: int
    most: int
    mask: int


def group_size(tree: Tree, k: int) -> int:
    return min(_task_size(tree, k), PROBING_GROUP if tree.probes > WIDTH else GROUP)


def query_tasks(queries: int, tree: Tree, k: int) -> list[slice]:
    """Runs of whole groups, each a fraction of a second's work."""
    return [slice(*span) for span in spans(queries, _task_size(tree, k))]


def _task_size(tree: Tree, k: int) -> int:
    cells = tree.leaves[: tree.probes or None].size
    size = min(CELLS_PER_TASK / cells, NEIGHBOURS_PER_TASK / k)
    return 1 << int(np.log2(max(size, WIDTH)))


def search(tree: Tree, queries: Floats, k: int) -> tuple[Floats, Ints]:
    """Squared distances, ascending, and places in the tree of the `k` rows nearest to each query.

    Distances that agree to nine digits or so count as tied, and the walk decides among them. The first
    query of a group steers it, so an answer depends on that query and on no other.
    """
    mask, most = (1 << tree.size.bit_length()) - 1, k + k // 7
    squared, places = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.int32)
    for start, stop in spans(len(queries), group_size(tree, k)):
        group = np.ascontiguousarray(queries[start:stop])
        keys = np.empty((len(group), 2 * k + 2 * WIDTH), np.int64)
        limits = np.zeros(len(group) + -len(group) % WIDTH, group.dtype)  # Spare lanes want nothing.
        limits[: len(group)] = np.inf
        piles = Piles(keys, np.zeros(len(group), np.int64), limits, k, most, mask)
        if tree.centres:
            _probe(tree.leaves, tree.places, search(tree.centres, group, tree.probes)[1], group, piles)
        else:
            _walk(tree.leaves, tree.places, tree.low, tree.high, tree.split_column, group, piles)
        _level(piles)
        keys[:, :most].sort()
        _unpack(piles, squared[start:stop], places[start:stop])
    return squared.view(np.float64), places


@kernel
def _walk(
    leaves: Floats, places: Ints, low: Floats, high: Floats, split_column: Ints, queries: Floats, piles: Piles
) -> None:
    """Visit every leaf whose box is nearer to a query than its limit."""
    blocks, d = len(piles.limits) // WIDTH, queries.shape[1]
    lanes = np.zeros((blocks, d, WIDTH), queries.dtype)
    for query in range(len(queries)):
        for c in range(d):
            lanes[query // WIDTH, c, query % WIDTH] = queries[query, c]
    first_leaf, limits, wanting = len(split_column), piles.limits, np.empty(blocks * WIDTH, np.int64)
    zero = splat(leaves.dtype.type(0))
    stack = np.empty((64, 2), np.int64)  # A node, and a bit for each block that wanted its parent.
    stack[0, 0], stack[0, 1], depth = 1, -1, 1
    while depth:
        depth -= 1
        node, asking, wanted = stack[depth, 0], stack[depth, 1], 0
        for block in range(blocks):
            if not asking >> block & 1:
                continue
            to_box = zero
            for c in range(d):
                at = load(lanes, (block * d + c) * WIDTH)
                before, after = splat(low[node, c]) - at, at - splat(high[node, c])
                gap = where(before < after, after, before)
                gap = where(zero < gap, gap, zero)
                to_box = to_box + gap * gap
            # Strictly nearer, so that a heap of copies is left alone once enough of it is found.
            gains = to_box < load(limits, block * WIDTH)
            if count(gains) == 0:
                asking &= ~(1 << block)
            elif node >= first_leaf:
                store_where(wanting, wanted, splat(block * WIDTH) + load(LANES, 0), gains)
            wanted += count(gains)
        if wanted and node >= first_leaf:
            _visit(leaves, places, node - first_leaf, queries, wanting[:wanted], piles)
        elif wanted:
            c = split_column[node]
            nearer = 2 * node + (low[2 * node + 1, c] <= queries[0, c])
            stack[depth, 0], stack[depth + 1, 0] = nearer ^ 1, nearer
            stack[depth, 1] = stack[depth + 1, 1] = asking
            depth += 2


@kernel
def _probe(leaves: Floats, places: Ints, chosen: Ints, queries: Floats, piles: Piles) -> None:
    """Visit each query's `chosen` leaves. A counting sort brings together the queries of each leaf."""
    ends, wanting = np.zeros(len(leaves), np.int64), np.empty(chosen.size, np.int64)
    for wanted in chosen.flat:
        ends[wanted] += 1
    start = 0
    for leaf in range(len(leaves)):
        ends[leaf], start = start, start + ends[leaf]
    for query in range(len(queries)):
        for wanted in chosen[query]:
            wanting[ends[wanted]] = query
            ends[wanted] += 1
    start = 0
    for leaf in range(len(leaves)):
        if ends[leaf] > start:
            _visit(leaves, places, leaf, queries, wanting[start : ends[leaf]], piles)
        start = ends[leaf]


@kernel
def _visit(leaves: Floats, places: Ints, leaf: int, queries: Floats, wanting: Ints, piles: Piles) -> None:
    """Add the rows of a leaf to the piles of the queries that want it."""
    keys, sizes, limits, k, _, mask = piles
    d, zero = queries.shape[1], splat(leaves.dtype.type(0))
    for i in range(0, len(wanting), 2):  # Two queries share each load of the leaf.
        a, b, to_a, to_b = wanting[i], wanting[min(i + 1, len(wanting) - 1)], zero, zero
        for c in range(d):
            rows = load(leaves, (leaf * d + c) * WIDTH)
            from_a, from_b = rows - splat(queries[a, c]), rows - splat(queries[b, c])
            to_a, to_b = to_a + from_a * from_a, to_b + from_b * from_b
        for second in range(min(2, len(wanting) - i)):
            query, squared = (b, to_b) if second else (a, to_a)
            near = squared < splat(limits[query])
            if count(near):
                found = float_bits(squared) & splat(~mask) | load(places, leaf * WIDTH)
                store_where(keys, query * keys.shape[1] + sizes[query], found, near)
                sizes[query] += count(near)
                if sizes[query] >= 2 * k:
                    sizes[query], largest = _cut_back(keys, query, sizes[query], k, k + k // 3)
                    limits[query] = np.int64(largest & ~mask).view(np.float64)


@kernel
def _level(piles: Piles) -> None:
    """Cut or pad each pile to `most` keys."""
    keys, sizes, _, k, most, _ = piles
    for query in range(len(sizes)):
        size = _cut_back(keys, query, sizes[query], k, most)[0] if sizes[query] > most else sizes[query]
        for i in range(size, most):
            keys[query, i] = NO_KEY


@kernel
def _unpack(piles: Piles, squared: Ints, places: Ints) -> None:
    keys, mask = piles.keys, piles.mask
    for query in range(len(squared)):
        for i in range(squared.shape[1]):
            squared[query, i], places[query, i] = keys[query, i] & ~mask, keys[query, i] & mask


@kernel
def _cut_back(piles: Ints, query: int, size: int, k: int, most: int) -> tuple[int, int]:
    """Keep the `k` to `most` smallest keys of a pile. Returns how many, and the largest.

    This is quickselect without the swaps: a pivot is judged by counting, which has no branches.
    """
    start = query * piles.shape[1]
    store(piles, start + size, splat(NO_KEY))
    too_low, too_high, pivot = -1, NO_KEY, NO_KEY
    for i in range(size):
        # A prime stride: the pile's own order is often close to sorted.
        pivot = piles[query, i * 1_000_000_007 % size]
        if too_low < pivot < too_high:
            kept = 0
            for at in range(start, start + size, WIDTH):
                kept += count(load(piles, at) <= splat(pivot))
            if kept < k:
                too_low = pivot
            elif kept > most:
                too_high = pivot
            else:
                break
    kept = 0
    for at in range(start, start + size, WIDTH):
        keys = load(piles, at)
        store_where(piles, start + kept, keys, keys <= splat(pivot))
        kept += count(keys <= splat(pivot))
    return kept, pivot
