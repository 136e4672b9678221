"""The spatial plots: the locations, the Moran scatterplot and the variogram cloud."""

from dataclasses import dataclass

import numpy as np

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.detectors import spatial
from mdv_dash.backend.detectors.spatial import Locations, Vicinity
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.views.focus import recent

PAIRS = 3000
OWN_PAIRS = 60
"""At most this many of the selected row's nearest places are added to the variogram cloud."""


@dataclass(frozen=True, eq=False)
class Moran:
    z: Floats
    lag: Floats
    """The mean z of the nearest places. Both are NaN for a row without coordinates or without a value."""
    slope: float
    """Moran's I."""


@dataclass(frozen=True, eq=False)
class Variogram:
    """One entry per pair of rows. Distances are in kilometres for latitude and longitude."""

    distance: Floats
    semivariance: Floats
    first: Ints
    second: Ints


def locations(analysis: Analysis) -> Locations:
    return Locations.of(analysis.space)


def neighbours_of(analysis: Analysis, row: int) -> Ints:
    """The rows that the spatial tests compare `row` with, nearest first; none if it has no coordinates."""
    near = Vicinity.of(analysis.space)
    return near.rows[near.neighbours[slice(*near.rows.searchsorted([row, row + 1]))].ravel()]


def moran(analysis: Analysis, column: str) -> Moran:
    def make() -> Moran:
        space, place = analysis.space, _place(analysis, column)
        near = Vicinity.of(space)
        z, lag = np.full((2, len(space)), np.nan)
        z[near.rows], lag[near.rows] = spatial.moran(space.points[near.rows, place], near.neighbours)
        slope = float(np.nanmean(z * lag))
        z[space.blank[:, place]] = lag[space.blank[:, place]] = np.nan
        return Moran(z, lag, slope)

    return recent(analysis, ("moran", column), make)


def variogram(analysis: Analysis, column: str, row: int) -> Variogram:
    """Half the squared difference of each pair against its distance, in the column's own units."""
    _place(analysis, column)
    near = Vicinity.of(analysis.space)
    own = neighbours_of(analysis, row)[:OWN_PAIRS]
    pairs = np.r_[analysis.space.cached("pairs", lambda: _pairs(near)), np.c_[np.full(len(own), row), own]]
    values = analysis.table.numbers(column)
    first, second = np.unique(np.sort(pairs[~np.isnan(values[pairs]).any(axis=1)]), axis=0).T
    difference = np.clip(values[first] / 2 - values[second] / 2, -1e150, 1e150)
    return Variogram(locations(analysis).distances(first, second), 2 * difference**2, first, second)


def _place(analysis: Analysis, column: str) -> int:
    if column not in analysis.space.columns:
        raise NotApplicable(f"This plot needs a measured column, and {column!r} is not one. Choose another.")
    return analysis.space.columns.index(column)


def _pairs(near: Vicinity) -> Ints:
    """Every pair in a small table. In a larger one, half are neighbours: close pairs are what matters."""
    n, k = near.neighbours.shape
    if n * (n - 1) / 2 <= PAIRS:
        return near.rows[np.column_stack(np.triu_indices(n, 1))]
    rng = np.random.default_rng(0)
    first, half = rng.integers(n, size=PAIRS), PAIRS // 2
    close = near.neighbours[first[:half], rng.integers(k, size=half)]
    anywhere = (first[half:] + rng.integers(1, n, size=half)) % n
    return near.rows[np.column_stack([first, np.r_[close, anywhere]])]
