"""Search a tree for a block of nearby queries at once.

The block walks the tree together, with the queries in the vector lanes. At a leaf its rows take the
lanes, and each query that can still gain from it keeps the rows nearer than its limit. There is no
heap: candidates pile up unsorted, and when the pile is full it is cut back and the limit falls.

A candidate is one integer key: its squared distance, with the last bits replaced by its place in the tree.
"""

import numpy as np
from numba import njit

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.neighbors.tree import Tree, in_lanes
from mdv_dash.backend.simd import WIDTH, count, float_bits, load, splat, store, store_where, where

NO_KEY = np.iinfo(np.int64).max


def search(tree: Tree, queries: Floats, k: int) -> tuple[Floats, Ints]:
    """Squared distances, ascending, and places in the tree of the `k` rows nearest to each query.

    Distances that agree to nine digits or so count as tied, and the walk decides among them. The same
    block of queries always gets the same answer.
    """
    place_mask = (1 << tree.size.bit_length()) - 1
    arrays = tree.leaves, tree.low, tree.high, tree.split_column, in_lanes(queries)
    keys = _candidates(*arrays, k, k + k // 7, place_mask)[: len(queries)]
    keys.sort()
    keys = keys[:, :k]
    return (keys & ~place_mask).view(np.float64), keys & place_mask


@njit(nogil=True, cache=True)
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
    """From `k` to `most` keys for each query, among them its `k` smallest, padded with `NO_KEY`."""
    blocks, d, _ = queries.shape
    found = np.empty((blocks * WIDTH, most), np.int64)
    full = 2 * k
    piles, sizes = np.empty((WIDTH, full + 2 * WIDTH), np.int64), np.empty(WIDTH, np.int64)
    limits, limit_bits = np.empty(WIDTH, leaves.dtype), np.empty(1, np.int64)
    lanes, wanting, stack = np.empty(WIDTH, np.int64), np.empty(WIDTH + 1, np.int64), np.empty(64, np.int64)
    for lane in range(WIDTH):
        lanes[lane] = lane
    zero, first_leaf = splat(leaves.dtype.type(0)), len(split_column)

    for block in range(blocks):
        for lane in range(WIDTH):
            sizes[lane], limits[lane] = 0, np.inf if queries[block, 0, lane] < np.inf else 0.0
        stack[0], depth = 1, 1
        while depth:
            depth -= 1
            node, to_box = stack[depth], zero
            for c in range(d):
                at = load(queries, (block * d + c) * WIDTH)
                before, after = splat(low[node, c]) - at, at - splat(high[node, c])
                gap = where(before < after, after, before)
                gap = where(zero < gap, gap, zero)
                to_box = to_box + gap * gap
            # Strictly nearer, so that a heap of copies is left alone once enough of it is found.
            gains = to_box < load(limits, 0)
            wanted = count(gains)
            if wanted == 0:
                continue
            if node < first_leaf:
                c = split_column[node]
                right = splat(low[2 * node + 1, c]) <= load(queries, (block * d + c) * WIDTH)
                nearer = 2 * node + (2 * count(gains & right) > wanted)
                stack[depth], stack[depth + 1] = nearer ^ 1, nearer
                depth += 2
                continue

            leaf = node - first_leaf
            places = splat(leaf * WIDTH) + load(lanes, 0)
            store_where(wanting, 0, load(lanes, 0), gains)
            wanting[wanted] = wanting[0]
            for i in range(0, wanted, 2):  # Two queries share each load of the leaf.
                a, b, to_a, to_b = wanting[i], wanting[i + 1], zero, zero
                for c in range(d):
                    rows = load(leaves, (leaf * d + c) * WIDTH)
                    from_a, from_b = rows - splat(queries[block, c, a]), rows - splat(queries[block, c, b])
                    to_a, to_b = to_a + from_a * from_a, to_b + from_b * from_b
                for second in range(min(2, wanted - i)):
                    lane, squared = (b, to_b) if second else (a, to_a)
                    near = squared < splat(limits[lane])
                    if count(near):
                        keys = float_bits(squared) & splat(~mask) | places
                        store_where(piles, lane * piles.shape[1] + sizes[lane], keys, near)
                        sizes[lane] += count(near)
                        if sizes[lane] >= full:
                            sizes[lane], largest = _cut_back(piles, lane, sizes[lane], k, most)
                            limit_bits[0] = largest & ~mask
                            limits[lane] = limit_bits.view(np.float64)[0]

        for lane in range(WIDTH):
            size = _cut_back(piles, lane, sizes[lane], k, most)[0] if sizes[lane] > most else sizes[lane]
            for i in range(most):
                found[block * WIDTH + lane, i] = piles[lane, i] if i < size else NO_KEY
    return found


@njit(nogil=True, cache=True)
def _cut_back(piles: Ints, lane: int, size: int, k: int, most: int) -> tuple[int, int]:
    """Keep the `k` to `most` smallest keys of a pile. Returns how many, and the largest.

    This is quickselect without the swaps: a pivot is judged by counting, which has no branches.
    """
    start = lane * piles.shape[1]
    store(piles, start + size, splat(NO_KEY))
    too_low, too_high, pivot = -1, NO_KEY, NO_KEY
    for i in range(size):
        # A prime stride: the pile's own order is often close to sorted.
        pivot = piles[lane, i * 1_000_000_007 % size]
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
