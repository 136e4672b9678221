"""Search a tree for a group of nearby queries at once.

The group walks the tree together, with the queries in the vector lanes, so a leaf comes from memory once
for all of them. At a leaf its rows take the lanes, and each query that can still gain from it keeps the
rows nearer than its limit. There is no heap: candidates pile up unsorted, and when a pile is full it is
cut back and the limit falls.

A candidate is one integer key: its squared distance, with the last bits replaced by its place in the tree.
"""

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import spans
from mdv_dash.backend.neighbors.tree import Tree, in_lanes
from mdv_dash.backend.simd import WIDTH, count, float_bits, kernel, load, splat, store, store_where, where

NO_KEY = np.iinfo(np.int64).max
LARGEST_GROUP = 512
# A task stays short even if the tree prunes nothing, and its neighbours stay in cache.
CELLS_PER_TASK = 8e9
NEIGHBOURS_PER_TASK = 500_000


def group_size(tree: Tree, k: int) -> int:
    return min(_task_size(tree, k), LARGEST_GROUP)


def query_tasks(queries: int, tree: Tree, k: int) -> list[slice]:
    """Runs of whole groups, each a fraction of a second's work."""
    return [slice(*span) for span in spans(queries, _task_size(tree, k))]


def _task_size(tree: Tree, k: int) -> int:
    size = min(CELLS_PER_TASK / tree.leaves.size, NEIGHBOURS_PER_TASK / k)
    return 1 << int(np.log2(max(size, WIDTH)))


def search(tree: Tree, queries: Floats, k: int) -> tuple[Floats, Ints]:
    """Squared distances, ascending, and places in the tree of the `k` rows nearest to each query.

    Distances that agree to nine digits or so count as tied, and the walk decides among them. The first
    query of a group steers it, so an answer depends on that query and on no other.
    """
    place_mask, most = (1 << tree.size.bit_length()) - 1, k + k // 7
    squared, places = np.empty((2, len(queries), k), np.int64)
    for start, stop in spans(len(queries), group_size(tree, k)):
        arrays = tree.leaves, tree.low, tree.high, tree.split_column, in_lanes(queries[start:stop])
        keys = _candidates(*arrays, k, most, place_mask)[: stop - start, :most]
        keys.sort()
        np.bitwise_and(keys[:, :k], ~place_mask, out=squared[start:stop])
        np.bitwise_and(keys[:, :k], place_mask, out=places[start:stop])
    return squared.view(np.float64), places


@kernel
def _candidates(
    leaves: Floats,
    low: Floats,
    high: Floats,
    split_column: Ints,
    queries: Floats,
    k: int,
    most: int,
    mask: int,
) -> Ints:
    """A pile for each query. Its first `most` keys hold its `k` smallest, in no order."""
    blocks, d, _ = queries.shape
    m, full, first_leaf = blocks * WIDTH, 2 * k, len(split_column)
    piles, sizes = np.empty((m, full + 2 * WIDTH), np.int64), np.empty(m, np.int64)
    limits, limit_bits = np.empty(m, leaves.dtype), np.empty(1, np.int64)
    for query in range(m):
        padding = np.isnan(queries[query // WIDTH, 0, query % WIDTH])
        sizes[query], limits[query] = 0, 0.0 if padding else np.inf
    lanes, wanting = np.empty(WIDTH, np.int64), np.empty(m + 1, np.int64)
    for lane in range(WIDTH):
        lanes[lane] = lane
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
                at = load(queries, (block * d + c) * WIDTH)
                before, after = splat(low[node, c]) - at, at - splat(high[node, c])
                gap = where(before < after, after, before)
                gap = where(zero < gap, gap, zero)
                to_box = to_box + gap * gap
            # Strictly nearer, so that a heap of copies is left alone once enough of it is found.
            gains = to_box < load(limits, block * WIDTH)
            if count(gains) == 0:
                asking &= ~(1 << block)
            elif node >= first_leaf:
                store_where(wanting, wanted, splat(block * WIDTH) + load(lanes, 0), gains)
            wanted += count(gains)
        if wanted == 0:
            continue
        if node < first_leaf:
            c = split_column[node]
            nearer = 2 * node + (low[2 * node + 1, c] <= queries[0, c, 0])
            stack[depth, 0], stack[depth + 1, 0] = nearer ^ 1, nearer
            stack[depth, 1] = stack[depth + 1, 1] = asking
            depth += 2
            continue

        leaf = node - first_leaf
        places = splat(leaf * WIDTH) + load(lanes, 0)
        wanting[wanted] = wanting[0]
        for i in range(0, wanted, 2):  # Two queries share each load of the leaf.
            a, b, to_a, to_b = wanting[i], wanting[i + 1], zero, zero
            for c in range(d):
                rows = load(leaves, (leaf * d + c) * WIDTH)
                from_a = rows - splat(queries[a // WIDTH, c, a % WIDTH])
                from_b = rows - splat(queries[b // WIDTH, c, b % WIDTH])
                to_a, to_b = to_a + from_a * from_a, to_b + from_b * from_b
            for second in range(min(2, wanted - i)):
                query, squared = (b, to_b) if second else (a, to_a)
                near = squared < splat(limits[query])
                if count(near):
                    keys = float_bits(squared) & splat(~mask) | places
                    store_where(piles, query * piles.shape[1] + sizes[query], keys, near)
                    sizes[query] += count(near)
                    if sizes[query] >= full:
                        sizes[query], largest = _cut_back(piles, query, sizes[query], k, most)
                        limit_bits[0] = largest & ~mask
                        limits[query] = limit_bits.view(np.float64)[0]

    for query in range(m):
        size = _cut_back(piles, query, sizes[query], k, most)[0] if sizes[query] > most else sizes[query]
        for i in range(size, most):
            piles[query, i] = NO_KEY
    return piles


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
