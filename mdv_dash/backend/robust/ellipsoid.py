"""A centre and a covariance, ready to measure distances."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.robust import kernels


@dataclass(frozen=True)
class Ellipsoid:
    centre: Floats
    covariance: Floats
    whitener: Floats
    log_det: float
    flat: bool
    """The rows lay on a hyperplane, so the floor was added to the variances."""

    @classmethod
    def of(cls, centre: Floats, covariance: Floats, floor: Floats) -> Self:
        """A flat ellipsoid is thickened by `floor`. A pseudo-inverse would hide the rows off it."""
        whitener = np.empty_like(covariance)
        log_det = kernels.whiten(covariance, np.zeros_like(floor), whitener)
        if flat := log_det == -np.inf:
            log_det = kernels.whiten(covariance, floor, whitener)
            covariance = covariance + np.diag(floor)
        return cls(centre, covariance, whitener, log_det, flat)

    @classmethod
    def around(cls, Z: Floats, rows: Ints, floor: Floats) -> Self:
        """The mean and covariance of `Z[rows]`."""
        centre = np.empty(Z.shape[1])
        return cls.of(centre, kernels.moments(Z, rows, centre), floor)

    def inflated(self, factor: float) -> Self:
        """The same shape with its covariance multiplied by `factor`."""
        return replace(
            self,
            covariance=self.covariance * factor,
            whitener=self.whitener / np.sqrt(factor),
            log_det=self.log_det + len(self.centre) * np.log(factor),
        )

    def sphered(self, Z: Floats) -> Floats:
        return (Z - self.centre) @ self.whitener.T

    def squared_distances(self, Z: Floats) -> Floats:
        return kernels.squared_distances(Z, self.centre, self.whitener)


class RawFit(NamedTuple):
    """What an estimator finds, before the rows within `cutoff` are refitted."""

    ellipsoid: Ellipsoid
    support: Ints
    cutoff: float
    """On the squared distance."""
    final: bool = False
    """The estimator is efficient as it stands and needs no refit."""
