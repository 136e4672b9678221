"""A fit for tables with too few rows to estimate a covariance.

As in MRCD (Boudt, Rousseeuw, Vanduffel and Verdonck), the covariance of three quarters of the rows
is shrunk towards the identity. Here rows are compared by leave-one-out distances, because in many
columns every fitted row is near the fit and plain C-steps would never move.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import spans
from mdv_dash.backend.robust.standardise import MAD_TO_SIGMA

BLOCK = 256
CONDITION = 50
STEPS = 2
TAME = 1e3
"""Cells enter the fit at most this many spreads out. Wilder ones would drown the rest in rounding error."""
FENCE = 3.0
"""The cutoff, in robust standard deviations of the log distance."""


@dataclass(frozen=True)
class ShrunkEllipsoid:
    """The covariance ρ·I + axesᵀ·axes, kept in that form because the rows span few directions."""

    centre: Floats
    axes: Floats
    rho: float
    rows: Ints

    @classmethod
    def around(cls, Z: Floats, rows: Ints) -> Self:
        centre = Z[rows].mean(axis=0)
        spread = (Z[rows] - centre) / np.sqrt(len(rows) - 1)
        tall = len(spread) > spread.shape[1]
        progress.checkpoint()
        variances, vectors = np.linalg.eigh(spread.T @ spread if tall else spread @ spread.T)
        progress.checkpoint()
        axes = (vectors * np.sqrt(np.abs(variances))).T if tall else vectors.T @ spread
        rho = float(np.clip(variances[-1] / (variances[-1] + CONDITION - 1), 0.25, 0.99))
        return cls(centre, np.sqrt(1 - rho) * axes, rho, rows)

    @property
    def covariance(self) -> Floats:
        return self.axes.T @ self.axes + self.rho * np.eye(len(self.centre))

    def sphered(self, Z: Floats) -> Floats:
        offsets = Z - self.centre
        root, roots = np.sqrt(self.rho), np.sqrt(self.rho + np.einsum("ij,ij->i", self.axes, self.axes))
        return (offsets - (offsets @ self.axes.T / (roots * (roots + root))) @ self.axes) / root

    def squared_distances(self, Z: Floats) -> Floats:
        squared = np.empty(len(Z))
        for start, stop in spans(len(Z), BLOCK):
            progress.checkpoint()
            squared[start:stop] = (self.sphered(Z[start:stop]) ** 2).sum(axis=1)
        return squared

    def left_out(self, Z: Floats) -> Floats:
        """Each row's squared distance to the fit without it (Sherman-Morrison)."""
        squared, k = self.squared_distances(Z), len(self.rows)
        leverage = (1 - self.rho) * k / (k - 1) ** 2 * squared[self.rows]
        squared[self.rows] *= (k / (k - 1)) ** 2 / np.maximum(1 - leverage, 1e-12)
        return squared


def core_rows(Z: Floats) -> Ints:
    h = max(2, int(np.ceil(0.75 * len(Z))))
    rows = np.argsort((Z**2).sum(axis=1), kind="stable")[:h]
    for step in range(STEPS):
        progress.report(step / STEPS)
        rows = np.argsort(ShrunkEllipsoid.around(Z, rows).left_out(Z), kind="stable")[:h]
    return rows


def fence(squared: Floats) -> float:
    """No law is known for these distances, so the cutoff comes from their own spread."""
    logs = np.log(np.maximum(squared, 1e-12))
    middle = np.median(logs)
    spread = max(MAD_TO_SIGMA * np.median(np.abs(logs - middle)), 0.01)
    return float(np.exp(min(middle + FENCE * (1 + 4 / len(logs)) * spread, 700)))
