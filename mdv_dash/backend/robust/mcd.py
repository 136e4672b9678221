"""The minimum covariance determinant: the half of the rows whose covariance is smallest.

FAST-MCD tries many starts on a small sample and carries the best to ever larger ones. Its starts
are fits to p + 1 random rows, which are rarely free of outliers when p is large. So here every
other start is instead a ball around one row.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Floats, Ints, evenly
from mdv_dash.backend.robust import cutoffs, kernels
from mdv_dash.backend.robust.ellipsoid import Ellipsoid, RawFit

SAMPLE = 300
CLEAN_STARTS = 25
"""Times 2ᵖ starts are enough: one in 2ᵖ⁺¹ is free of outliers even if half of the rows are."""
STAGE_WORK = 6e7
"""Rows × columns² × ellipsoids that one C-step of a stage may cost, where there is a choice."""


def half(n: int, p: int) -> int:
    """The subset size with the highest breakdown point."""
    return min((n + p + 1) // 2, n)


def first_sample(Z: Floats) -> Floats:
    return evenly(Z, max(SAMPLE, 6 * Z.shape[1]))


@dataclass
class Candidates:
    """Ellipsoids that compete, as stacked arrays for the kernels."""

    centres: Floats
    whiteners: Floats
    subsets: Ints
    log_dets: Floats
    ridge: Floats

    @classmethod
    def start(cls, Z: Floats, count: int, floor: Floats) -> Self:
        """Up to `count` starts; fewer in many columns, where they are dear, and in very few."""
        n, p = Z.shape
        count = min(count, CLEAN_STARTS << p)
        count = int(np.clip(STAGE_WORK / (n * p * p), 1 if p > 200 else 6, count))
        picks = np.sort(np.random.default_rng(0).random((count, n)).argpartition(p, axis=1)[:, : p + 1])
        centres, whiteners = (
            Z[picks[np.arange(count), np.arange(count) % (p + 1)]],
            np.tile(np.eye(p), (count, 1, 1)),
        )
        centres[0] = 0  # The medians.
        balls = (count + 1) // 2
        kernels.fit_subsets(Z, picks[balls:], floor, centres[balls:], whiteners[balls:])
        return cls(centres, whiteners, np.empty((count, 0), np.intp), np.zeros(count), np.zeros(p))

    def step(self, Z: Floats, floor: Floats) -> bool:
        """Refit each to its nearest half of `Z`. Say whether any of them moved."""
        before = self.log_dets.copy()
        self.subsets = np.empty((len(before), half(*Z.shape)), np.intp)
        kernels.concentrate(Z, self.ridge, self.centres, self.whiteners, self.subsets, self.log_dets)
        if self.log_dets.min() == -np.inf and not self.ridge.any():
            self.ridge = floor  # An exact fit. Thickened, such subsets can still be compared.
            kernels.fit_subsets(Z, self.subsets, floor, self.centres, self.whiteners)
            return self.step(Z, floor)
        return not np.array_equal(before, self.log_dets)

    def keep(self, count: int, objective: Floats) -> None:
        """Drop all but the `count` lowest, counting those that have met as one."""
        best = np.unique(objective, return_index=True)[1][:count]
        self.centres, self.whiteners = self.centres[best], self.whiteners[best]
        self.subsets, self.log_dets = self.subsets[best], self.log_dets[best]


def best_subset(Z: Floats, floor: Floats) -> Ints:
    n, p = Z.shape
    rows = first_sample(Z)
    # Local minima differ most in small tables, and there starts are cheap.
    candidates = Candidates.start(rows, 1000 if n <= SAMPLE // 2 else 400 if n <= SAMPLE else 120, floor)
    stages = [(rows, 2, 20 if n <= SAMPLE else 10), (rows, 30, 3)]
    stages += [(evenly(Z, size), 20, 1) for size in (2000, 20_000) if len(rows) < size < n / 2]
    if n > len(rows):
        stages.append((Z, 30 if n < 40_000 else 2, 1))
    for done, (rows, steps, survivors) in enumerate(stages):
        steps = min(steps, max(3, int(20 * STAGE_WORK / (len(candidates.centres) * len(rows) * p * p))))
        for step in range(steps):
            progress.report((done + step / steps) / len(stages))
            if not candidates.step(rows, floor):
                break
        candidates.keep(survivors, candidates.log_dets)
    return candidates.subsets[0]


def from_subset(Z: Floats, subset: Ints, floor: Floats) -> RawFit:
    (n, p), h = Z.shape, len(subset)
    ellipsoid = Ellipsoid.around(Z, subset, floor).inflated(cutoffs.consistency(h / n, p))
    return RawFit(ellipsoid, subset, cutoffs.for_raw_mcd(n, p, h))


def estimate(Z: Floats, floor: Floats) -> RawFit:
    return from_subset(Z, best_subset(Z, floor), floor)
