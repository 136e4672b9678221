"""The plane of each scatter plot."""

from collections.abc import Callable

import numpy as np
from sklearn.utils.extmath import randomized_svd

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.errors import NotApplicable, SettingsError
from mdv_dash.backend.settings import ESTIMATORS
from mdv_dash.backend.views import distances, spatial
from mdv_dash.backend.views.focus import Axes, Focus, recent
from mdv_dash.backend.views.plane import Axis, Plane
from mdv_dash.backend.views.ranking import ranks

PCA_ROWS = 5_000


def map_axes(focus: Focus) -> Axes:
    """The focus's axes, with "best" and "components" made definite."""
    columns = focus.analysis.space.columns
    if len(columns) <= 2 and focus.axes in ("best", "components"):
        return tuple(columns)
    return (focus.why.best_view or "components") if focus.axes == "best" else focus.axes


def map_plane(focus: Focus) -> Plane:
    analysis, axes = focus.analysis, map_axes(focus)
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
        numbers = np.arange(1.0, len(analysis.table) + 1)
        return _plane(analysis, repr(axes[:1]), lambda: (Axis("Row", numbers), _column(analysis, axes[0])))
    return _plane(analysis, repr(axes), lambda: (_column(analysis, axes[0]), _column(analysis, axes[1])))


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
    view, estimator = distances.mahalanobis(focus.analysis), focus.analysis.settings.estimator
    title = "Classical distance" if estimator == "classical" else f"Robust ({ESTIMATORS[estimator]})"

    def axes() -> tuple[Axis, Axis]:
        robust = Axis.with_cutoff(title, view.robust, view.robust_cutoff)
        # Bent alike, so that equal distances lie on a straight line.
        return Axis("Classical distance", view.classical, robust.bend, (view.classical_cutoff,)), robust

    return _plane(focus.analysis, f"mahalanobis {estimator}", axes)


def versus_plane(focus: Focus) -> Plane:
    view = distances.versus(focus.analysis, focus.row)
    return _plane(
        focus.analysis,
        f"versus {view.key} {focus.analysis.settings.estimator}",
        lambda: (
            Axis.with_cutoff("Distance to the majority", view.to_majority, view.majority_cutoff),
            Axis.with_cutoff("To the others", view.to_group, view.group_cutoff),
        ),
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


def _column(analysis: Analysis, name: str) -> Axis:
    if name not in analysis.table.columns:
        raise SettingsError(f"An axis must be a column of the table, and {name!r} is not one.")
    values, unit = analysis.table.numbers(name), analysis.table.columns[name].unit
    if np.isnan(values).all():
        raise NotApplicable(f"{name} holds no numbers to draw. Choose another column.")
    title, positive = f"{name} ({unit})" if unit and unit not in name else name, values[values > 0]
    if name in analysis.settings.log and len(positive):
        return Axis(f"{title}, log scale", values, float(positive.min()) / 2)
    return Axis.of_values(title, values)


def _components(analysis: Analysis) -> tuple[Axis, Axis]:
    points = analysis.space.points
    # One wild cell would otherwise own a component, and flatten everything else.
    sample = np.arcsinh(points[:: len(points) // PCA_ROWS + 1])
    first, second = randomized_svd(sample - sample.mean(axis=0), 2, random_state=0)[2] @ points.T
    return Axis.of_values("Principal component 1", first), Axis.of_values("Principal component 2", second)
