"""The plane of each scatter plot."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.utils.extmath import randomized_svd

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.checks.check import Coordinate, feature_coordinate
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.errors import SettingsError
from mdv_dash.backend.explain.view import View
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.settings import ESTIMATORS
from mdv_dash.backend.views import distances, spatial, timeline
from mdv_dash.backend.views.focus import Axes, Focus, recent
from mdv_dash.backend.views.plane import Axis, Band, Plane
from mdv_dash.backend.views.ranking import ranks

PCA_ROWS = 5_000
MOST_STRIPS = 12
VISIBLE_MISS = 0.12
"""As a share of the map's height."""
REASON = "reason of "
"""With a position after it, the axes of that row's reason. The map can keep them for another row."""


def map_axes(focus: Focus) -> Axes:
    """The focus's axes, with "best" and "components" made definite."""
    axes, columns = focus.axes, focus.analysis.space.columns
    if axes == "best" and not focus.all_columns:
        view = focus.why.map_view(False)
        if view.alike is not None and (view.picture.y or len(view.picture.points) > 2):
            return f"{REASON}{focus.row}"
    if axes in ("best", "components"):
        timing = focus.analysis.space.rows.timing
        columns = [timing.name, *columns] if timing and len(columns) == 1 else columns
        return tuple(columns) if len(columns) <= 2 else "components"
    return axes


def reason_on_map(focus: Focus) -> tuple[int, View] | None:
    """The row whose reason the map shows, and its view."""
    axes = map_axes(focus)
    if not (isinstance(axes, str) and axes.startswith(REASON)):
        return None
    row = int(axes.removeprefix(REASON))
    return row, replace(focus, row=row).why.map_view(False)


def map_plane(focus: Focus) -> Plane:
    analysis, axes = focus.analysis, map_axes(focus)
    if reason := reason_on_map(focus):
        return _reason_plane(analysis.space.rows, *reason)
    if axes == "components":
        return _plane(analysis, "components", lambda: _components(analysis))
    if axes == "separation":
        group = distances.versus(analysis, focus.row)

        def projection() -> tuple[Axis, Axis]:
            along, across = distances.separating_plane(analysis, focus.row).T
            return Axis(f"Direction that best separates {group.name}", along), Axis(
                "Next best direction", across
            )

        return _plane(analysis, f"separation {group.key} {analysis.settings.estimator}", projection)
    if len(set(axes)) == 1:
        numbers = np.arange(1.0, len(analysis.space) + 1)
        return _plane(analysis, repr(axes[:1]), lambda: (Axis("Row", numbers), _column(analysis, axes[0], 0)))
    return _plane(
        analysis, repr(axes), lambda: (_column(analysis, axes[0], 0), _column(analysis, axes[1], 1))
    )


def score_plane(focus: Focus) -> Plane:
    analysis, key = focus.analysis, focus.score_by
    return _plane(
        analysis,
        f"scores {key} {analysis.settings.estimator}",
        lambda: (Axis("Rank", ranks(analysis, key), bend=0.5), _score(analysis, key)),
    )


def compare_plane(focus: Focus) -> Plane:
    analysis, first, second = focus.analysis, focus.score_by, focus.against
    key = f"compare {first} {second} {analysis.settings.estimator}"
    return _plane(analysis, key, lambda: (_score(analysis, first), _score(analysis, second)))


def mahalanobis_plane(focus: Focus) -> Plane:
    seen, estimator = distances.mahalanobis(focus.analysis, focus.view), focus.analysis.settings.estimator
    title = "Classical distance" if estimator == "classical" else f"Robust ({ESTIMATORS[estimator]})"
    robust = Axis.with_cutoff(title, seen.robust, seen.robust_cutoff)
    # Bent alike, so that equal distances lie on a straight line.
    classical = Axis("Classical distance", seen.classical, robust.bend, (seen.classical_cutoff,))
    return _in_view(focus.view, f"mahalanobis {focus.view.key} {estimator}", classical, robust, seen.rows)


def versus_plane(focus: Focus) -> Plane:
    two = distances.versus(focus.analysis, focus.row, focus.view)
    return _in_view(
        focus.view,
        f"versus {two.key} {focus.analysis.settings.estimator}",
        Axis.with_cutoff("Distance to the majority", two.to_majority, two.majority_cutoff),
        Axis.with_cutoff("To the others", two.to_group, two.group_cutoff),
        distances.mahalanobis(focus.analysis, focus.view).rows,
    )


def location_plane(focus: Focus) -> Plane:
    view = spatial.locations(focus.analysis)
    return _plane(focus.analysis, "locations", lambda: (Axis(view.x_name, view.x), Axis(view.y_name, view.y)))


def moran_plane(focus: Focus) -> Plane:
    column = spatial_column(focus)
    view = spatial.moran(focus.analysis, column)
    return _plane(
        focus.analysis,
        f"moran {column}",
        lambda: (Axis(f"{column}, standardised", view.z), Axis("Mean of its neighbours", view.lag)),
    )


def spatial_column(focus: Focus) -> str:
    return focus.column or focus.analysis.space.columns[0]


def _plane(analysis: Analysis, key: str, axes: Callable[[], tuple[Axis, Axis]]) -> Plane:
    return recent(analysis, ("plane", key), lambda: Plane(key, *axes()))


def _score(analysis: Analysis, key: str) -> Axis:
    detection = analysis.detect(key)
    return Axis.with_cutoff(f"{DETECTORS[key].title} score", detection.scores, detection.cutoff)


def _in_view(view: View, key: str, x: Axis, y: Axis, rows: Ints) -> Plane:
    return Plane(key, x, y, rows, None if view.alike is None else view.alike[view.rows.searchsorted(rows)])


def _reason_plane(rows: Rows, row: int, view: View) -> Plane:
    (_, points, x, y, band), place = view.picture, int(view.rows.searchsorted(row))
    if x is None or y is None:
        towards = _towards(np.column_stack(list(points.values())), place)
        return _in_view(view, f"{view.key} towards {row}", *towards, view.rows)
    if np.isnan(x.values[place]):  # The row itself must be on the map.
        x, band = Coordinate("Row", view.rows + 1.0), None
    if y.names and not x.names:
        x = _as_strips(x)
    key, at, limits = view.key, view.rows, None if band is None else np.array(band)
    is_series = bool(rows.timing and rows.has_series and x.title == rows.timing.name and not y.names)
    if is_series:  # Other series would hide it, and its band is not theirs.
        own = timeline.in_series(rows, row, at)
        key, at, limits = f"{key} {at[own][0]}", at[own], None if limits is None else limits[:, own]
        x, y = x._replace(values=x.values[own]), y._replace(values=y.values[own])
    up, allowed = Axis.of(rows, y), None
    if limits is not None:
        word = "limit" if np.array_equal(limits[0], limits[2], equal_nan=True) else "expected"
        up, drawn = _miss_if_clearer(y, up, limits, int(at.searchsorted(row)), word)
        allowed = Band("allowed range", lambda places: drawn[:, places], word)
    plane = _in_view(view, f"{key} {x.title} {up.title}", Axis.of(rows, x), up, at)
    return replace(plane, band=allowed, is_series=is_series)


def _as_strips(x: Coordinate) -> Coordinate:
    """Beside a category, a column of a few values would pile its rows up, and hide how many they are."""
    values, places = np.unique(x.values, return_inverse=True)
    if len(values) > MOST_STRIPS or x.is_date:
        return x
    scatter = np.random.default_rng(0).uniform(-0.3, 0.3, len(places))
    return Coordinate(x.title, places + scatter, names=["blank" if np.isnan(v) else f"{v:g}" for v in values])


def _miss_if_clearer(
    y: Coordinate, plain: Axis, limits: Floats, place: int, word: str
) -> tuple[Axis, Floats]:
    """In a tight relation even a gross miss is a few pixels. Then the axis is the miss itself."""

    def seen(axis: Axis, band: Floats) -> float:
        return float(abs(axis.drawn[place] - axis.place(band[1, place])) / np.ptp(axis.span))

    if not seen(plain, limits) < VISIBLE_MISS:
        return plain, limits
    expected = limits[1]
    if plain.bend and not ((y.values <= 0) | (expected <= 0)).any():
        miss, band = Axis(f"{y.title} ÷ {word}", y.values / expected, 1e-3), limits / expected
    else:
        miss, band = Axis.of_values(f"{y.title} − {word}", y.values - expected), limits - expected
    if not seen(miss, band) > 2 * seen(plain, limits):
        return plain, limits
    return replace(miss, lines=tuple(np.nanmedian(band, axis=1))), band  # With the band's edges in view.


def _towards(points: Floats, place: int) -> tuple[Axis, Axis]:
    """Of all flat pictures of many columns, one that shows a row's whole distance from the centre."""
    points = points - np.nanmedian(points, axis=0)
    direction = points[place] / (np.linalg.norm(points[place]) or 1)
    along = points @ direction
    rest = points - np.outer(along, direction)
    across = rest @ _widest(np.nan_to_num(rest), 1)[0]
    return Axis.of_values("From the centre towards this row", along), Axis.of_values("Across", across)


def _column(analysis: Analysis, name: str, side: int) -> Axis:
    rows, at = analysis.space.rows, np.arange(len(analysis.space))
    if name not in analysis.table.columns and name not in rows.feature_names:
        raise SettingsError(f"An axis must be a column of the table, and {name!r} is not one.")
    if name not in rows.feature_names:
        values = np.r_[analysis.table.numbers(name), np.full(len(rows) - len(analysis.table), np.nan)]
        return Axis.of(rows, Coordinate(name, values))
    coordinate = feature_coordinate(rows, name, at)
    if coordinate.names:  # Two categories scattered alike would put each cell's rows on a line.
        scatter = np.random.default_rng(side).uniform(-0.3, 0.3, len(at))
        coordinate = coordinate._replace(values=np.rint(coordinate.values) + scatter)
    return Axis.of(rows, coordinate)


def _components(analysis: Analysis) -> tuple[Axis, Axis]:
    points = analysis.space.points
    first, second = _widest(points[:: len(points) // PCA_ROWS + 1], 2) @ points.T
    return Axis.of_values("Principal component 1", first), Axis.of_values("Principal component 2", second)


def _widest(points: Floats, count: int) -> Floats:
    # One wild cell would otherwise own a component, and flatten everything else.
    tamed = np.arcsinh(points)
    return randomized_svd(tamed - tamed.mean(axis=0), count, random_state=0)[2]
