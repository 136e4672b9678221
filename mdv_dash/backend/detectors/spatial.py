"""Spatial outliers: rows whose measurements differ from those of the places around them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.detectors import nearness
from mdv_dash.backend.detectors.detection import Detection
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.memo import remembered
from mdv_dash.backend.neighbors import nearest
from mdv_dash.backend.prepare.preparation import FEWEST_ROWS
from mdv_dash.backend.prepare.rows import on_sphere
from mdv_dash.backend.robust import as_matrix, cutoffs, robust_fit
from mdv_dash.backend.robust.standardise import MAD_TO_SIGMA
from mdv_dash.backend.settings import ESTIMATORS, Role
from mdv_dash.backend.space import Space

EARTH_RADIUS_KM = 6371.0088
LEVEL = 0.05


def z_test(X: ArrayLike, neighbours: Ints) -> Floats:
    """Each value less the mean of its `neighbours` (n, k), standardised by column. Signed, (n, d)."""
    excess = _excess(X, neighbours, np.mean)
    spread = excess.std(axis=0, ddof=1)
    return (excess - excess.mean(axis=0)) / np.where(spread > 0, spread, 1)


def median_test(X: ArrayLike, neighbours: Ints) -> Floats:
    """`z_test` with medians and the MAD, so that one outlier does not implicate its neighbours."""
    excess = _excess(X, neighbours, np.median)
    return (excess - np.median(excess, axis=0)) / robust_spread(excess)


def robust_spread(excess: Floats) -> Floats:
    """Each column's MAD, or its standard deviation where most rows agree with their neighbours exactly."""
    mad = MAD_TO_SIGMA * np.median(np.abs(excess - np.median(excess, axis=0)), axis=0)
    spread = excess.std(axis=0)
    return np.select([mad > 1e-12 * spread, spread > 0], [mad, spread], 1)


def multivariate_test(X: ArrayLike, neighbours: Ints, method: str = "mcd") -> Floats:
    """The Mahalanobis distance of each row less its neighbours' median (mean, for "classical")."""
    with progress.stage(0, 0.5):
        excess = _excess(X, neighbours, np.mean if method == "classical" else np.median)
    with progress.stage(0.5, 1):
        return robust_fit(excess, method).distances


def moran(values: Floats, neighbours: Ints) -> tuple[Floats, Floats]:
    """Standardised values and the mean of their neighbours'. The mean of the product is Moran's I."""
    z = (values - values.mean()) / (values.std() or 1)
    return z, z[neighbours].mean(axis=1)


def _excess(X: ArrayLike, neighbours: Ints, summary: Callable[..., Floats]) -> Floats:
    excess = as_matrix(X).copy(order="F")
    for done, column in enumerate(excess.T):
        progress.report(done / excess.shape[1])
        column -= summary(column[neighbours], axis=1)
    return excess


@dataclass(frozen=True, eq=False)
class Locations:
    """Where the rows are. On a sphere, x is the longitude and y the latitude, in degrees."""

    x: Floats
    y: Floats
    x_name: str
    y_name: str
    spherical: bool

    @classmethod
    def of(cls, space: Space) -> Self:
        axes = {
            q.axis: (values, q.name)
            for q, values in zip(space.rows.quantities, space.rows.values.T, strict=True)
        }
        for across, up in ((Role.LONGITUDE, Role.LATITUDE), (Role.X, Role.Y)):
            if across in axes and up in axes:
                (east, x), (north, y) = axes[across], axes[up]
                found = cls(east, north, x, y, up == Role.LATITUDE)
                if found.spherical and (np.any(np.abs(found.y) > 90) or np.any(np.abs(found.x) > 360)):
                    raise NotApplicable(
                        f"Latitude must lie within ±90 degrees and longitude within ±360; {y!r} and {x!r} do "
                        "not. Swap their roles, or give them the roles x and y."
                    )
                return found
        raise NotApplicable(
            "Spatial methods need to know where each row is. Give two columns the roles x and y, "
            "or latitude and longitude."
        )

    def points(self, rows: Ints) -> Floats:
        x, y = self.x[rows], self.y[rows]
        return on_sphere(x, y) if self.spherical else np.column_stack([x, y])

    def distances(self, first: Ints, second: Ints) -> Floats:
        """Between pairs of rows: kilometres along the globe, or the coordinates' own units."""
        chord = np.linalg.norm(self.points(first) - self.points(second), axis=1)
        return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chord / 2, 1)) if self.spherical else chord


@dataclass(frozen=True, eq=False)
class Vicinity:
    """The `rows` that have coordinates, and for each its nearest places, as positions in `rows`."""

    rows: Ints
    neighbours: Ints

    @staticmethod
    @remembered
    def of(space: Space) -> "Vicinity":
        where = Locations.of(space)
        rows = np.flatnonzero(~np.isnan(where.x) & ~np.isnan(where.y))
        if len(rows) < FEWEST_ROWS:
            raise NotApplicable(
                f"Spatial methods need {FEWEST_ROWS} rows with both coordinates, and this table has "
                f"{len(rows)}. Check {where.x_name!r} and {where.y_name!r}."
            )
        k = min(space.settings.spatial_neighbours, len(rows) - 1)
        nearness.check_memory(len(rows), k)
        # Rows at one place tie, so they go in an order that the table's own does not affect.
        order = nearness.sample_rows(space.points[rows], len(rows))
        indices = np.empty((len(rows), k), np.intp)
        indices[order] = order[nearest(where.points(rows[order]), k).indices]
        return Vicinity(rows, indices)


def detect_z(space: Space) -> Detection:
    return _largest(space, z_test)


def detect_median(space: Space) -> Detection:
    return _largest(space, median_test)


def detect_multivariate(space: Space) -> Detection:
    method = space.settings.estimator
    cutoff = np.sqrt(cutoffs.chi_square(len(space.columns)))
    note = f"{ESTIMATORS[method]} estimate. The cutoff flags about 2.5% of ordinary rows."
    return _detection(space, lambda X, neighbours: multivariate_test(X, neighbours, method), cutoff, note)


def _largest(space: Space, test: Callable[[Floats, Ints], Floats]) -> Detection:
    """The tests are for one column. For several, Šidák's correction keeps their 5% level per row."""
    cutoff = ndtri((1 + (1 - LEVEL) ** (1 / len(space.columns))) / 2)
    note = f"The score is a row's largest |z|. The cutoff flags about {LEVEL:.0%} of ordinary rows."
    return _detection(space, lambda X, neighbours: np.abs(test(X, neighbours)).max(axis=1), cutoff, note)


def _detection(space: Space, test: Callable[[Floats, Ints], Floats], cutoff: float, note: str) -> Detection:
    with progress.stage(0, 0.5):
        near = Vicinity.of(space)
    scores = np.zeros(len(space))
    with progress.stage(0.5, 1):
        scores[near.rows] = test(space.points[near.rows], near.neighbours)
    note = f"Against the {near.neighbours.shape[1]} nearest places. {note}"
    if unplaced := len(space) - len(near.rows):
        note += f" Rows without coordinates score 0 ({unplaced:,} in all)."
    return Detection(scores, float(cutoff), note)
