"""The compiled loops of FAST-MCD, and of the estimators that share its starts.

Rousseeuw and Van Driessen, "A fast algorithm for the minimum covariance determinant estimator".
An ellipsoid is a centre and a whitener W with WᵀW = V⁻¹. All arrays are C-contiguous.
"""

import numpy as np
from numba import njit

from mdv_dash.backend.arrays import Floats, Ints

BLOCK = 512
"""Rows per matrix product, so that the temporaries stay in cache."""
SINGULAR = 1e-11
"""A column is determined by the others when less than this share of its variance is its own."""


@njit(nogil=True, cache=True)
def squared_distances(Z: Floats, centre: Floats, whitener: Floats) -> Floats:
    n, p = Z.shape
    result = np.zeros(n)
    for start in range(0, n, BLOCK):
        images = np.dot(whitener, Z[start : start + BLOCK].T)
        part = result[start : start + BLOCK]
        for j in range(p):
            shift = 0.0
            for k in range(p):
                shift += whitener[j, k] * centre[k]
            for i in range(len(part)):
                part[i] += (images[j, i] - shift) ** 2
    return result


@njit(nogil=True, cache=True)
def moments(Z: Floats, rows: Ints, centre: Floats) -> Floats:
    """Return the covariance of `Z[rows]`, and write its mean to `centre`."""
    count, p = len(rows), Z.shape[1]
    for j in range(p):
        centre[j] = 0.0
    for row in rows:
        for j in range(p):
            centre[j] += Z[row, j]
    for j in range(p):
        centre[j] /= count
    covariance = np.zeros((p, p))
    for start in range(0, count, BLOCK):
        block = np.empty((min(BLOCK, count - start), p))
        for i in range(len(block)):
            row = rows[start + i]
            for j in range(p):
                block[i, j] = Z[row, j] - centre[j]
        products, share = np.dot(block.T, block), 1 / (count - 1)
        for j in range(p):
            for k in range(p):
                covariance[j, k] += products[j, k] * share
    return covariance


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def whiten(covariance: Floats, ridge: Floats, whitener: Floats) -> float:
    """Write the inverse Cholesky factor of covariance + diag(ridge) and return its log-determinant.

    This is Gram-Schmidt on the columns. One that the earlier ones determine gets a row of
    zeros, and the result is then -inf.
    """
    p = len(ridge)
    log_det, along = 0.0, np.empty(p)
    for j in range(p):
        variance = covariance[j, j] + ridge[j]
        if ridge[j] > 0:  # A ridge has to count even beside a variance that a wild cell blew up.
            variance *= 1 + 10 * SINGULAR
        own = variance
        for i in range(j):
            total = 0.0
            for k in range(i + 1):
                total += whitener[i, k] * covariance[j, k]
            along[i] = total
            own -= total * total
        for k in range(p):
            whitener[j, k] = 0.0
        if own <= SINGULAR * variance or own < 1e-24:
            log_det = -np.inf
            continue
        log_det += np.log(own)
        whitener[j, j] = 1 / np.sqrt(own)
        for i in range(j):
            factor = along[i] * whitener[j, j]
            for k in range(i + 1):
                whitener[j, k] -= factor * whitener[i, k]
    return log_det


@njit(nogil=True, cache=True)
def smallest(values: Floats, rows: Ints) -> float:
    """Fill `rows` with the positions of the smallest values, ties going to the first; return the largest."""
    n, h = len(values), len(rows)
    source, below, above = values, np.empty(n), np.empty(n)
    size, rank = n, h - 1
    while True:  # Quickselect without branches, whose outcomes a processor could not predict.
        pivot = source[(size * 7919 + rank) * 40503 // 65537 % size]
        less = more = 0
        for i in range(size):
            value = source[i]
            below[less] = value
            above[more] = value
            less += value < pivot
            more += value > pivot
        if rank < less:
            source, size = below, less
        elif rank >= size - more:
            source, rank, size = above, rank - (size - more), more
        else:
            break
    ties, count = rank - less + 1, 0
    for i in range(n):
        rows[count] = i
        count += values[i] < pivot
        if values[i] == pivot and ties > 0:
            count += 1
            ties -= 1
        if count == h:
            break
    return pivot


@njit(nogil=True, cache=True)
def fit_subsets(Z: Floats, subsets: Ints, ridge: Floats, centres: Floats, whiteners: Floats) -> None:
    """Write the ellipsoid of each row of `subsets`."""
    for s in range(len(subsets)):
        whiten(moments(Z, subsets[s], centres[s]), ridge, whiteners[s])


@njit(nogil=True, cache=True)
def concentrate(
    Z: Floats, ridge: Floats, centres: Floats, whiteners: Floats, subsets: Ints, log_dets: Floats
) -> None:
    """One C-step for each ellipsoid, in place: refit it to its h nearest rows."""
    for s in range(len(subsets)):
        smallest(squared_distances(Z, centres[s], whiteners[s]), subsets[s])
        log_dets[s] = whiten(moments(Z, subsets[s], centres[s]), ridge, whiteners[s])


@njit(nogil=True, cache=True)
def log_volumes(Z: Floats, centres: Floats, whiteners: Floats) -> Floats:
    """The log volume, but for a constant, at which each ellipsoid covers half of the rows."""
    volumes, rows = np.empty(len(centres)), np.empty(len(Z) // 2 + 1, np.intp)
    for s in range(len(centres)):
        squared = max(smallest(squared_distances(Z, centres[s], whiteners[s]), rows), 1e-12)
        volumes[s] = 0.0
        for j in range(Z.shape[1]):
            volumes[s] += np.log(squared) / 2 - np.log(whiteners[s, j, j])
    return volumes


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def biweight_reach(squared: Floats) -> float:
    """The squared distance at which the weights must end for the mean loss to be 1/2.

    Newton's method on its logarithm, with halving whenever a step would leave the bracket.
    """
    n, largest = len(squared), 1e-30
    for value in squared:
        largest = max(largest, value)
    low, high = np.log(max(smallest(squared, np.empty((n + 1) // 2, np.intp)), 1e-30)), np.log(largest) + 3
    at = low + 1.5
    while high - low > 1e-12:
        excess, slope, inverse = -n / 2, 1e-300, np.exp(-at)
        for i in range(n):
            closeness = max(1 - squared[i] * inverse, 0.0)
            excess += closeness**3
            slope += 3 * closeness**2 * (1 - closeness)
        low, high = (low, at) if excess > 0 else (at, high)
        at -= excess / slope
        if abs(excess) < 1e-7 * slope:
            break
        if not low < at < high:
            at = (low + high) / 2
    return np.exp(at)


@njit(nogil=True, cache=True)
def biweight_moments(Z: Floats, squared: Floats, reach: float, centre: Floats) -> Floats:
    """As `moments`, with each row weighted by Tukey's biweight of its distance."""
    (n, p), total = Z.shape, 0.0
    for j in range(p):
        centre[j] = 0.0
    for i in range(n):
        weight = max(1 - squared[i] / reach, 0.0) ** 2
        total += weight
        for j in range(p):
            centre[j] += weight * Z[i, j]
    for j in range(p):
        centre[j] /= total
    spread = np.empty((n, p))
    for i in range(n):
        factor = max(1 - squared[i] / reach, 0.0) / np.sqrt(total)
        for j in range(p):
            spread[i, j] = (Z[i, j] - centre[j]) * factor
    return np.dot(spread.T, spread)
