"""What repeated and rounded rows do to σ. The paper does not say.

When t neighbours lie at one radius, that radius stands for t ranks. Volume grows in step with rank, so
the volume at rank j is known only to within (t - 1) / j of itself. The rounding error of such a step
(its width over √12) is the row's *slack*, and σ is never taken below the slack of the smallest or the
largest volume that it is computed from. Without ties the slack is zero and nothing changes.

A row with j or more copies has radius zero. Its step is the volume it would have without any copies.
"""

import math

import numpy as np
from numba import njit

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import Shared
from mdv_dash.backend.mdv.deviation import LOG_ZERO, log_volume, safe_log
from mdv_dash.backend.neighbors import copy_counts, nearest

LOG_ROUNDING = -math.log(12) / 2
# Distinct neighbours that measure the density around a heap of copies.
DENSITY_NEIGHBOURS = 10


class Heaps(Shared):
    """The room around each row that has at least `fewest` copies, for rows in canonical order."""

    def __init__(self, X: Floats, fewest: int) -> None:
        starts, counts = copy_counts(X)
        self.most = max(len(starts) // 2, 1)
        self.log_room = np.full(len(X), LOG_ZERO)
        heaps = counts > fewest
        if len(starts) > 1 and heaps.any():
            k = min(DENSITY_NEIGHBOURS, self.most)
            radii = nearest(X[starts], k + 1, X[starts[heaps]]).distances[:, k]
            room = log_volume(radii, X.shape[1]) - math.log(k)
            self.log_room[np.repeat(heaps, counts)] = np.repeat(room, counts[heaps])

    def log_step(self, j: Ints | int, rows: Ints | slice) -> Floats:
        """The volume that these rows would have at rank `j` among distinct rows."""
        return self.log_room[rows] + np.log(np.minimum(j, self.most))


@njit(nogil=True, cache=True)
def count_ties(ordered: Floats, ranks: Ints, tolerance: float) -> Ints:
    """How many other places in each ascending row of `ordered` share the value at each of its `ranks`."""
    tied = np.empty(ranks.shape, np.int16)
    for row in range(len(ordered)):
        first = last = -1
        for s in range(len(ranks)):
            if ranks[s, row] > last:
                first = last = ranks[s, row]
                value = ordered[row, first]
                while first > 0 and ordered[row, first - 1] >= value * (1 - tolerance):
                    first -= 1
                while last + 1 < ordered.shape[1] and ordered[row, last + 1] <= value * (1 + tolerance):
                    last += 1
            tied[s, row] = last - first
    return tied


def log_slack(log_v: Floats, tied_share: Floats, log_heap_step: Floats) -> Floats:
    """The slack of volumes whose radius also serves `tied_share` times as many other ranks."""
    step = log_v + safe_log(np.minimum(tied_share, 1))
    return np.where(log_v > LOG_ZERO, step, log_heap_step) + LOG_ROUNDING
