"""How improbable a miss is, given how far such predictions usually miss in this table."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.knob import K
from mdv_dash.backend.prepare.spread import quantiles

ANCHOR = K("ANCHOR", 0.02)
"""The share of misses, on each side, that has no say in the fit: the errors are among them."""
SPARED = K("SPARED", 6)
"""In a small table, so many rows."""
GROWTH = K("GROWTH", 0.5)
"""A tail is never taken to be heavier than this, or it would excuse everything."""
LEAST = K("LEAST", 0.4)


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
    def fit(cls, misses: Floats, spared: float = ANCHOR) -> Self:
        ordered = np.sort(misses[~np.isnan(misses)])
        n = len(ordered)
        if not n:
            return cls(1.0, np.full(2, np.inf), np.full(2, np.inf), np.zeros(2))
        anchor = -ndtri(min(max(spared, SPARED / n), 0.16))
        shares = ndtr(np.array([anchor / 2, anchor]))
        half, reach = np.maximum([-quantiles(ordered, 1 - shares), quantiles(ordered, shares)], 0).T
        # A few rows tell little of either side alone, or of how a tail differs from a bell curve's.
        trust = n / (n + K("TRUST", 150))
        half, reach = (trust * side + (1 - trust) * side.mean() for side in (half, reach))
        reach = np.maximum(reach, K("SHORT", 0.2) * reach.max() + 1e-9)
        plain, outer = reach / anchor, (reach - half) / (anchor / 2)
        slope = np.maximum(trust * outer + (1 - trust) * plain, LEAST * plain)
        growth = (K("G", 1.5) * np.log(slope / plain) + K("G0", 0.05)).clip(1e-3, GROWTH)
        return cls(float(anchor), reach, slope, growth)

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


def among(deviates: Floats, chances: int) -> Floats:
    """The largest of several deviates, discounted for the number that had the chance to be so large."""
    far = np.flatnonzero(deviates > 2)
    discounted = np.zeros(len(deviates))
    discounted[far] = -ndtri_exp(np.minimum(log_ndtr(-deviates[far]) + np.log(chances), np.log(0.5)))
    return discounted
