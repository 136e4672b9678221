"""Which categories tell one series from another, and what a reading's neighbours in time say of it."""

import numpy as np
from numba import njit

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.prepare.rows import Rows

SHORTEST = 5
"""A series needs this many readings: one to judge, and four to judge it by."""
REPEATED = 0.05
"""The share of readings that may repeat the time of the one before."""
TRIED = 12


def find_key(rows: Rows) -> tuple[int, ...] | None:
    """The fewest categories under which hardly a time repeats; among those, the ones that run smoothest."""
    usable = [c for c, category in enumerate(rows.categories) if len(category.counts) <= len(rows) / SHORTEST]
    usable = sorted(usable, key=lambda c: -len(rows.categories[c].counts))[:TRIED]
    key: tuple[int, ...] = ()
    best = _cost(rows, key)
    while usable and len(key) < 4:
        cost, category = min((_cost(rows, (*key, c)), c) for c in usable)
        if cost > best - 0.1:
            break
        key, best = (*key, category), cost
        usable.remove(category)
    return key if best < 10 and _is_real(rows, key, best) else None


def _is_real(rows: Rows, key: tuple[int, ...], cost: float) -> bool:
    """Enough categories keep any times from repeating. Real series share their times, or run smoothly."""
    assert rows.time is not None
    pairs = len(np.unique(rows.grouped(key))) * len(np.unique(rows.time))
    order = rows.series_by(()).order
    by_chance = _roughness(np.diff(rows.z[np.random.default_rng(0).permutation(order)], axis=0))
    return len(rows) > 0.4 * pairs or cost < by_chance - 0.2


def _cost(rows: Rows, key: tuple[int, ...]) -> float:
    """The roughness of the series, in logarithms; 10 and more if they are no series."""
    assert rows.time is not None
    order, ids = rows.series_by(key)
    same = ids[1:] == ids[:-1]
    if np.count_nonzero(np.bincount(ids)[ids] >= SHORTEST) < max(len(order) / 2, SHORTEST):
        return np.inf
    repeated = np.mean(same & (np.diff(rows.time[order]) == 0))
    if repeated > REPEATED:
        return float(10 - 10 * np.log(1 - repeated))
    return _roughness(np.diff(rows.z[order], axis=0)[same])


def _roughness(moves: Floats) -> float:
    moves = np.abs(moves).clip(max=3)
    roughness = np.nansum(moves, axis=0) / np.maximum((~np.isnan(moves)).sum(axis=0), 1)
    return float(np.log(roughness + 0.01).mean())


@njit(nogil=True, cache=True)
def around(values: Floats, ids: Ints, stride: int) -> tuple[Floats, Floats, Floats]:
    """For each reading, of the four nearest others in its series that are `stride` apart: their median, the
    gap between the middle two, and by how many places they lie to one side. NaN in too short a series."""
    n = len(values)
    median, gap, aside = np.full(n, np.nan), np.full(n, np.nan), np.zeros(n)
    start = end = 0
    for i in range(n):
        if i == end:
            start = i
            while end < n and ids[end] == ids[start]:
                end += 1
        before, after = (i - start) // stride, (end - 1 - i) // stride
        if before + after < 4:
            continue
        back = max(min(before, 2), 4 - after)
        first = i - back * stride
        a = values[first + (0 if back > 0 else stride)]
        b = values[first + (1 if back > 1 else 2) * stride]
        c = values[first + (2 if back > 2 else 3) * stride]
        d = values[first + (3 if back > 3 else 4) * stride]
        one, other = max(min(a, b), min(c, d)), min(max(a, b), max(c, d))
        median[i], gap[i], aside[i] = (one + other) / 2, abs(one - other), abs(back - 2)
    return median, gap, aside
