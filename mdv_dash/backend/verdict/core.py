"""How the columns move together among the most central three quarters of the rows."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from mdv_dash.backend.arrays import Bools, Floats, Ints

SHARE = 0.75
"""More than MCD's half, which on real tables settles on one dense corner and ranks worse."""
STEPS = 6
EXACT = 0.02
"""A relation is exact if 95% of the rows keep it to within this many spreads."""


class Core(NamedTuple):
    """A robust centre and covariance, by MCD's concentration steps from one central start."""

    centre: Floats
    whitener: Floats
    precision: Floats
    rows: Bools
    own: Floats
    """The squared distances of the fitted rows, sorted."""

    @classmethod
    def fit(cls, sample: Floats, start: Floats, floor: Floats) -> "Core":
        """Begin with the rows that are lowest in `start`. `floor` is added to the variances."""
        width, distances = sample.shape[1], start
        for _ in range(STEPS if width < 200 else 2):
            rows = distances <= np.quantile(distances, SHARE, method="higher") * (1 + 1e-9)
            offsets = np.compress(rows, sample, axis=0)
            centre = np.einsum("ij->j", offsets) / len(offsets)
            offsets -= centre
            covariance = offsets.T @ offsets / max(len(offsets) - 1, 1)
            # With hardly more rows than columns, thin directions are chance.
            shrink = 1e-9 + min(0.1 * (width / len(offsets)) ** 4, 1)
            covariance += np.diag(floor + shrink * np.diag(covariance))
            whitener = solve_triangular(np.linalg.cholesky(covariance), np.eye(width), lower=True).T
            squared = _squared(sample, centre, whitener)
            distances = _left_out(squared, rows, len(offsets))
        return cls(centre, whitener, whitener @ whitener.T, rows, np.sort(squared[rows]))

    def distances(self, points: Floats) -> Floats:
        """Mahalanobis distances. A fitted row gets the one it would have if it were left out."""
        squared = _squared(points, self.centre, self.whitener)
        match = self.own[np.minimum(np.searchsorted(self.own, squared * (1 - 1e-9)), len(self.own) - 1)]
        return _left_out(squared, np.abs(match - squared) <= 1e-9 * squared, len(self.own))


def _squared(points: Floats, centre: Floats, whitener: Floats) -> Floats:
    white = (points - centre) @ whitener
    return np.einsum("ij,ij->i", white, white)


def _left_out(squared: Floats, fitted: Bools, count: int) -> Floats:
    leverage = np.minimum((squared + 1) / count, 0.99)
    return np.sqrt(np.where(fitted, squared / (1 - leverage), squared))


class Identities(NamedTuple):
    """Columns that earlier columns fix exactly, such as a total. Each row of `weights` gives zero."""

    derived: Ints
    weights: Floats
    centre: Floats
    slack: Floats

    @classmethod
    def fit(cls, sample: Floats, core: Bools) -> "Identities":
        centre, width = sample[core].mean(axis=0), sample.shape[1]
        offsets = sample - centre
        derived: list[int] = []
        weights, slack = [], []
        if core.sum() > width + 5:
            covariance = offsets[core].T @ offsets[core] / core.sum()
            ridged = covariance + np.diag(1e-12 + 1e-9 * np.diag(covariance))
            factor = np.linalg.cholesky(ridged)
            varies = np.diag(covariance) > 1e-8
            for column in np.flatnonzero(varies & (np.diag(factor) ** 2 < EXACT**2 * np.diag(covariance))):
                earlier = np.setdiff1d(np.flatnonzero(varies[:column]), derived)
                weight = np.zeros(width)
                weight[earlier] = -np.linalg.solve(ridged[np.ix_(earlier, earlier)], ridged[earlier, column])
                weight[column] = 1
                error = np.quantile(np.abs(offsets @ weight), 0.95) / np.sqrt(covariance[column, column])
                if error < EXACT:
                    derived.append(int(column))
                    weights.append(weight / np.sqrt(covariance[column, column]))
                    slack.append(error)
        return cls(np.array(derived, int), np.reshape(weights, (-1, width)), centre, np.array(slack))

    def misses(self, points: Floats) -> Floats:
        """(m, identities): how far each is off. Up to 1 is put down to rounding, which grows with size."""
        offsets = points - self.centre
        size = np.sqrt(offsets**2 @ (self.weights**2).T)
        return np.abs(offsets @ self.weights.T) / (3 * self.slack * (1 + size) + 1e-4 * (1 + size))
