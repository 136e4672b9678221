"""How improbable a miss is, given how far such predictions usually miss in this table."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from mdv_dash.backend.arrays import Bools, Floats
from mdv_dash.backend.prepare.spread import mainland, quantiles

ANCHOR = 0.02
"""The share of misses, on each side, that has no say in the fit: the errors are among them."""
SPARED = 6
"""In a small table, so many rows."""
TRUST = 150
"""With so many misses, their own quantiles count as much as a bell curve's."""
GROSS = 2.5
"""Errors are left out of the fit if they start, after a valley, so many usual ranges out."""


@dataclass(frozen=True)
class Tail:
    """Reads a miss as the normal deviate that is as rare. Each array has the low side, then the high one.

    Up to a quantile near the end of the misses, the reading is in proportion. Beyond, each further standard
    deviation takes a miss of `slope`, and more and more if the misses thin out more slowly than normal ones.
    """

    anchor: float
    reach: Floats
    slope: Floats
    growth: Floats

    @classmethod
    def fit(cls, misses: Floats, heavy: float = 0.0) -> Self:
        ordered = np.sort(misses[~np.isnan(misses)])
        if not len(ordered):
            return cls(1.0, np.full(2, np.inf), np.full(2, np.inf), np.zeros(2))
        width = float(np.ptp(quantiles(ordered, [0.1, 0.9])))
        main = mainland(ordered, 0.0, GROSS * width)
        ordered = main if len(ordered) - len(main) <= len(ordered) / 20 else ordered
        n = len(ordered)
        anchor = -ndtri(min(max(ANCHOR, SPARED / n), 0.16))
        shares = ndtr(np.array([anchor / 2, anchor]))
        half, reach = np.maximum([-quantiles(ordered, 1 - shares), quantiles(ordered, shares)], 0).T
        # A few rows tell little of either side alone, or of how a tail differs from a bell curve's.
        trust = n / (n + TRUST)
        usual = ordered[np.abs(ordered) <= (1.1 + 10 / n) * width]
        bell = 1.03 * np.sqrt(np.mean(usual**2)) * anchor if len(usual) > 0.8 * n else reach.mean()
        half = trust * half + (1 - trust) * bell / 2
        reach = trust * reach + (1 - trust) * max(bell, reach.mean()) + 1e-9
        plain, outer = reach / anchor, (reach - half) / (anchor / 2)
        slope = np.maximum(trust * outer + (1 - trust) * plain, 0.4 * plain)
        growth = np.maximum(1.5 * np.log(slope / plain) + heavy, SPARED / n)
        return cls(float(anchor), reach, slope, growth)

    def no_finer_than(self, unit: float) -> Self:
        """With a standard deviation of at least `unit`."""
        return replace(self, reach=self.reach.clip(min=unit * self.anchor), slope=self.slope.clip(min=unit))

    def read(self, misses: Floats) -> Floats:
        deviates = misses * np.where(misses > 0, self.anchor / self.reach[1], self.anchor / self.reach[0])
        far = np.flatnonzero(np.abs(deviates) > self.anchor)
        side = (misses[far] > 0).astype(int)
        beyond, growth = (np.abs(misses[far]) - self.reach[side]) / self.slope[side], self.growth[side]
        deviates[far] = (2 * side - 1) * (self.anchor + np.log1p(growth * beyond) / growth)
        return deviates

    def misses(self, deviate: float) -> Floats:
        """The low and the high miss that read as this deviate."""
        beyond = self.slope * np.expm1(self.growth * max(deviate - self.anchor, 0)) / self.growth
        return (self.reach * min(deviate / self.anchor, 1) + beyond) * [-1, 1]


def among(deviates: Floats, chances: float) -> Floats:
    """The largest of several deviates, discounted for the number that had the chance to be so large."""
    far = np.flatnonzero(deviates > 2)
    discounted = np.zeros(len(deviates))
    discounted[far] = -ndtri_exp(np.minimum(log_ndtr(-deviates[far]) + np.log(chances), np.log(0.5)))
    return discounted


def stand_apart(deviates: Floats) -> Bools:
    """Which are far out with no ladder of milder cases leading up to them, as a long tail would have."""
    apart = np.zeros(len(deviates), bool)
    for side in (1, -1):
        at = np.flatnonzero(side * deviates > 2.5)
        sizes = side * deviates[at]
        below, near, above = np.searchsorted(np.sort(sizes), np.outer([0.6, 0.85, 1.2], sizes))
        apart[at] = near - below <= np.maximum(2, above - near)
    return apart
