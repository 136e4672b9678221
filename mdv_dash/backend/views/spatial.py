"""The spatial plots: the locations, the Moran scatterplot and the variogram cloud."""

from dataclasses import dataclass

import numpy as np

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.detectors import spatial
from mdv_dash.backend.detectors.spatial import Locations, Vicinity
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.memo import remembered
from mdv_dash.backend.space import Space
from mdv_dash.backend.views.focus import recent
from mdv_dash.backend.wording import number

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


def reading(analysis: Analysis, row: int, column: str | None = None) -> str:
    """One sentence on a column; by default, that in which `row` differs most from the places around it."""
    space, near = analysis.space, neighbours_of(analysis, row)
    if not len(near):
        return "This row has no coordinates, so it has no neighbouring places."
    excess = space.points[row] - np.median(space.points[near], axis=0)
    z = excess / _usual_excess(space)
    comparable = ~space.blank[row] & ~space.blank[near].all(axis=0)
    if not comparable.any():
        return "This row has no measurement to compare with the places around it."
    name = space.columns[np.where(comparable, np.abs(z), -1).argmax()]
    name = column if column and comparable[_place(analysis, column)] else name
    values = space.rows.values[:, _place(analysis, name)]
    usual = number(float(np.nanmedian(values[near])))
    places = "its nearest place has" if len(near) == 1 else f"the median of its {len(near)} nearest places is"
    return f"{name} is {number(values[row])} here; {places} {usual}."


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
    values = analysis.space.rows.values[:, _place(analysis, column)]
    near = Vicinity.of(analysis.space)
    own = neighbours_of(analysis, row)[:OWN_PAIRS]
    pairs = np.r_[_pairs(near), np.c_[np.full(len(own), row), own]]
    first, second = np.unique(np.sort(pairs[~np.isnan(values[pairs]).any(axis=1)]), axis=0).T
    difference = np.clip(values[first] / 2 - values[second] / 2, -1e150, 1e150)
    return Variogram(locations(analysis).distances(first, second), 2 * difference**2, first, second)


def _place(analysis: Analysis, column: str) -> int:
    if column not in analysis.space.columns or not analysis.space.rows.width:
        raise NotApplicable(f"This plot needs a measured column, and {column!r} is not one. Choose another.")
    return analysis.space.columns.index(column)


@remembered
def _usual_excess(space: Space) -> Floats:
    """By how much a row usually differs from its neighbours in each column, judged on a sample."""
    near = Vicinity.of(space)
    some = slice(None, None, 1 + len(near.rows) * len(space.columns) // 100_000)
    around = np.median(space.points[near.rows[near.neighbours[some]]], axis=1)
    return spatial.robust_spread(space.points[near.rows[some]] - around)


@remembered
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
