"""A k-d tree without pointers: an order of the rows, in which every aligned run of 2ʰ rows is a cell."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import Shared
from mdv_dash.backend.progress import report
from mdv_dash.backend.simd import WIDTH, aligned

# Rows looked at to choose the column that splits a cell.
SPLIT_SAMPLE = 32


@dataclass(frozen=True)
class Tree(Shared):
    """Node 1 is the root, node i has the children 2i and 2i + 1, and the last half are leaves."""

    size: int
    leaves: Floats  # (leaves, d, WIDTH), padded with NaN, which is never near anything
    places: Ints  # (leaves, WIDTH): where each lane's row stood among the rows given
    low: Floats  # (nodes, d): the corners of each node's box
    high: Floats
    split_column: Ints  # (nodes / 2,): the column that best tells a node's children apart
    # An approximate tree uses no boxes. A query visits the `probes` leaves whose `centres` are nearest.
    centres: "Tree | None" = None
    probes: int = 0
    exact: "Tree | None" = None  # Of the same rows.


def safe_factor(*tables: Floats) -> float:
    """A power of two that keeps squared distances inside the float range. It is 1 for ordinary data."""
    largest = max(max(-table.min(), table.max()) for table in tables)
    exponent = math.frexp(largest)[1]
    if exponent > 480:
        return 2.0 ** (480 - exponent)
    return 2.0 ** min(-exponent, 1000) if exponent < -100 else 1.0


def tree_order(X: Floats, order: Ints, cell: int = WIDTH) -> Ints:
    """Rearrange the row numbers in `order` by halving, down to cells of `cell` rows."""
    order, n = order.copy(), len(order)
    halves = [cell << level for level in range(max(n - 1, 0).bit_length()) if cell << level < n][::-1]
    for done, half in enumerate(halves):
        report(done / len(halves))
        whole = n - n % (2 * half)
        for cells in (order[:whole].reshape(-1, 2 * half), order[None, whole:]):
            if cells.shape[1] > half:
                sides = np.argpartition(_widest_column(X, cells), half, axis=1)
                cells[:] = np.take_along_axis(cells, sides, axis=1)
    return order


@njit(nogil=True, cache=True)
def _widest_column(X: Floats, cells: Ints) -> Floats:
    """The values of each cell's rows in the column that varies most within it."""
    values, d = np.empty(cells.shape), X.shape[1]
    total, squares = np.empty(d), np.empty(d)
    size = cells.shape[1]
    sample = min(size, SPLIT_SAMPLE + size // 64)
    for cell in range(len(cells)):
        for c in range(d):
            total[c] = squares[c] = 0.0
        first = cells[cell, 0]
        for i in range(sample):
            row = cells[cell, i * size // sample]
            for c in range(d):
                offset = X[row, c] - X[first, c]
                total[c] += offset
                squares[c] += offset * offset
        widest, most = 0, 0.0
        for c in range(d):
            spread = squares[c] - total[c] * (total[c] / sample)
            if spread > most:
                widest, most = c, spread
        for i in range(size):
            values[cell, i] = X[cells[cell, i], widest]
    return values


def in_lanes(points: Floats) -> Floats:
    """Rows in blocks of `WIDTH`, each block column by column: (blocks, d, WIDTH), padded with NaN."""
    (n, d), whole = points.shape, len(points) // WIDTH
    blocks = aligned((-(-n // WIDTH), d, WIDTH), points.dtype)
    blocks[whole:] = np.nan
    blocks[:whole] = points[: whole * WIDTH].reshape(whole, WIDTH, d).transpose(0, 2, 1)
    blocks[whole:, :, : n % WIDTH] = points[whole * WIDTH :].T
    return blocks


def build_tree(points: Floats) -> Tree:
    """The tree of rows that are already in `tree_order`."""
    leaves = in_lanes(points)
    first = 1 << (len(leaves) - 1).bit_length()
    # A node past the last row is infinitely far away.
    low = np.full((2 * first, points.shape[1]), np.inf, points.dtype)
    high = -low
    low[first : first + len(leaves)] = np.fmin.reduce(leaves, axis=2)
    high[first : first + len(leaves)] = np.fmax.reduce(leaves, axis=2)
    for level in range(first.bit_length() - 2, -1, -1):
        nodes, children = slice(1 << level, 2 << level), slice(2 << level, 4 << level)
        low[nodes] = np.minimum(low[children][::2], low[children][1::2])
        high[nodes] = np.maximum(high[children][::2], high[children][1::2])
    places = np.arange(len(leaves) * WIDTH).reshape(-1, WIDTH)
    return Tree(len(points), leaves, places, low, high, np.argmax(low[1::2] - high[::2], axis=1))
