"""A fit to rows outside the majority, and the directions that tell the two apart.

Everything here is in sphered coordinates, in which the majority has mean 0 and covariance I.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.blocks import spans
from mdv_dash.backend.robust import cutoffs
from mdv_dash.backend.robust.ellipsoid import Ellipsoid
from mdv_dash.backend.robust.estimate import fewest_rows
from mdv_dash.backend.robust.fit import RobustFit, robust_fit
from mdv_dash.backend.robust.separation import Separation, separation_index

THINNEST = 1e-4
"""The variance given to a group in a direction in which its rows do not differ at all."""
CELLS_PER_TASK = 2_000_000
COMPONENT_ROWS = 2000


@dataclass(frozen=True, eq=False)
class SecondFit:
    majority: RobustFit
    centre: Floats
    shape: Ellipsoid | float
    """With too few rows for a covariance, the radius of a ball: the majority's shape, widened to fit."""
    cutoff: float
    separation: Separation

    @classmethod
    def of(cls, majority: RobustFit, rows: Floats) -> Self:
        sphered = majority.sphered(rows)
        m, p = sphered.shape
        if m >= fewest_rows(p, "mcd"):
            fit = robust_fit(sphered, majority.method)
            shape = Ellipsoid.of(fit.location, fit.covariance, np.full(p, THINNEST))
            gap = separation_index(np.zeros(p), np.eye(p), shape.centre, shape.covariance)
            return cls(majority, shape.centre, shape, float(np.sqrt(cutoffs.chi_square(p))), gap)
        centre = np.median(sphered, axis=0)
        spread = np.quantile(((sphered - centre) ** 2).sum(axis=1), 0.75) / cutoffs.chi_square(p, 0.25)
        radius, length = max(1.0, float(np.sqrt(spread))), np.linalg.norm(centre)
        index = separation_index(0, 1, length, radius**2).index
        direction = centre / length if length else np.eye(1, p)[0]
        return cls(majority, centre, radius, majority.cutoff, Separation(index, direction))

    @property
    def approximate(self) -> bool:
        return not isinstance(self.shape, Ellipsoid)

    def distances(self, points: Floats) -> Floats:
        def measure(sphered: Floats) -> Floats:
            if isinstance(self.shape, Ellipsoid):
                return np.sqrt(self.shape.squared_distances(sphered))
            return np.linalg.norm(sphered - self.centre, axis=1) / self.shape

        return self._in_blocks(measure, points)

    def project(self, points: Floats) -> Floats:
        """(n, 2), in the majority's standard deviations."""
        axes = np.column_stack([self.separation.direction, self._second_direction(points)])
        return self._in_blocks(lambda sphered: sphered @ axes, points)

    def _second_direction(self, points: Floats) -> Floats:
        """The best separation left at right angles to the first, else the widest spread left."""
        first = self.separation.direction
        if isinstance(self.shape, Ellipsoid):
            rest = np.linalg.svd(first[None])[2][1:].T
            if np.linalg.norm(shift := self.centre @ rest) > 1e-6:
                covariance = rest.T @ self.shape.covariance @ rest
                return rest @ separation_index(0 * shift, np.eye(len(shift)), shift, covariance).direction
        sphered = self.majority.sphered(points[:: len(points) // COMPONENT_ROWS + 1])
        sphered -= np.outer(sphered @ first, first)
        return _widest_direction(sphered - sphered.mean(axis=0))

    def _in_blocks(self, measure: Callable[[Floats], Floats], points: Floats) -> Floats:
        parts = spans(len(points), CELLS_PER_TASK // points.shape[1] + 1)
        return np.concatenate([measure(self.majority.sphered(points[slice(*part)])) for part in parts])


def _widest_direction(centred: Floats) -> Floats:
    """The first principal axis, by subspace iteration: linear in both rows and columns."""
    basis = np.random.default_rng(0).normal(size=(centred.shape[1], 10))
    for _ in range(7):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    axis = basis @ np.linalg.svd(centred @ basis, full_matrices=False)[2][0]
    return axis * np.sign(axis[np.abs(axis).argmax()])
