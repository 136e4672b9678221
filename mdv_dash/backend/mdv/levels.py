"""The plan of fast MDV: which scales it visits, and how thin a sample stands for each."""

import math
from typing import NamedTuple

import numpy as np

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.simd import WIDTH

THINNING = 4


class Effort(NamedTuple):
    neighbours: int  # The most references in a neighbourhood. With spares, a power of two is sorted.
    growth: float  # From one scale to the next.
    shortcuts: bool = False  # Whether rows may share a stand-in, and the search may be approximate.


# By the most rows it is used for. A smaller table affords more care in the same second or so.
EFFORTS = {
    10_000: Effort(894, 2 ** (1 / 8)),
    30_000: Effort(446, 2 ** (1 / 4)),
    math.inf: Effort(222, 2 ** (1 / 2), True),
}


class Level(NamedTuple):
    """One row in `stride` is a reference, and the k / stride nearest references stand for k rows."""

    stride: int
    scales: Ints
    sizes: Ints  # k / stride at each scale
    shortcuts: bool

    @property
    def reach(self) -> int:
        """The references in the largest neighbourhood."""
        return int(self.sizes[-1]) + 1

    @property
    def probes(self) -> int:
        """The most leaves that an approximate search visits. A miss matters little in a sample."""
        return 320 if self.stride == 1 else 32

    def references(self, n: int) -> Ints:
        """One place from each run of `stride` in the tree order, so that the sample is even."""
        starts = np.arange(0, n - self.stride + 1, self.stride)
        # A stored fit draws this sample again, and only RandomState is the same in every NumPy version.
        return starts + np.random.RandomState(self.stride).randint(self.stride, size=len(starts))


def effort_for(n: int) -> Effort:
    return next(effort for rows, effort in EFFORTS.items() if n <= rows)


def plan_levels(n: int, scales: Ints) -> list[Level]:
    """Visit some of `scales`, always the first and the last."""
    neighbours, growth, _ = effort_for(n)
    steps = math.ceil(math.log(scales[-1] / scales[0], growth))
    wanted = np.geomspace(scales[0], scales[-1], steps + 1)
    scales = np.unique(scales[np.searchsorted(scales, wanted, side="right") - 1])
    levels, stride = [], 1
    while len(scales):
        here = scales <= neighbours * stride
        if here.any():
            levels.append(_level_for(n, scales[here]))
        scales, stride = scales[~here], stride * THINNING
    return levels


def _level_for(n: int, scales: Ints) -> Level:
    """The densest level that reaches these scales."""
    stride = 1 << int((scales[-1] - 1) // effort_for(n).neighbours).bit_length()
    sizes = scales if stride == 1 else 2 * np.rint(scales / (2 * stride)).astype(np.int64)
    return Level(stride, scales, np.minimum(sizes, n // stride - 1), effort_for(n).shortcuts)


def search_cost(n: int, level: Level, d: int) -> float:
    """Rough relative time of one query, for the progress bar. A tree stops helping as columns are added."""
    visited = 1 / (level.stride / n + 1 / (400 * 1.9 ** min(d, 100)))
    return 1.5 + 1.4e-5 * (d + 2) * min(visited, WIDTH * level.probes)
