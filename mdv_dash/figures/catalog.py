"""Every plot, listed once: its title, how to read it, and how to get from a focus to its figure."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.explain import ScaleReading
from mdv_dash.backend.views import compare, distances, planes, spatial, timeline
from mdv_dash.backend.views.cloud import Cloud, cloud
from mdv_dash.backend.views.focus import Focus
from mdv_dash.backend.views.plane import Box, Plane
from mdv_dash.backend.wording import count
from mdv_dash.figures.columns import draw_columns
from mdv_dash.figures.compare import draw_agreement, draw_composition, draw_label_curves
from mdv_dash.figures.mahalanobis import draw_mahalanobis
from mdv_dash.figures.map import draw_map
from mdv_dash.figures.scatter import draw_cloud, draw_with_cutoffs
from mdv_dash.figures.scores import draw_scores
from mdv_dash.figures.spatial import draw_locations, draw_moran, draw_variogram
from mdv_dash.figures.theme import Figure, explanation_in_place
from mdv_dash.figures.volume import draw_volume

# Points drawn at most. Small plots are redrawn on every click; large ones never are.
LARGE, SMALL = 2_400, 200


@dataclass(frozen=True)
class Plot:
    title: str
    how_to_read: str
    draw: Callable[..., Figure]
    """Takes the focus; for a plot with a plane, also the cloud and the row to ring."""
    plane: Callable[[Focus], Plane] | None = None
    budget: int = LARGE
    reading: Callable[[Focus], str] = lambda focus: ""

    def figure(self, focus: Focus, zoom: tuple[str, Box] | None = None, ringed: bool = True) -> Figure:
        """`zoom` is a plane's key and a box on it; it is ignored once the plot shows another plane."""
        try:
            if self.plane is None:
                return self.draw(focus)
            plane = self.plane(focus)
            box = zoom[1] if zoom and zoom[0] == plane.key else None
            points = cloud(focus.analysis, plane, focus.score_by, self.budget, box)
            return self.draw(focus, points, focus.row if ringed else None)
        except NotApplicable as reason:
            return explanation_in_place(str(reason))

    def caption(self, focus: Focus) -> str:
        with suppress(NotApplicable):
            return self.reading(focus)
        return ""


def _map(focus: Focus, points: Cloud, row: int | None) -> Figure:
    axes, ellipses = planes.map_axes(focus), {}
    if not isinstance(axes, str) and len(set(axes)) == 2:
        with suppress(NotApplicable):
            ellipses = distances.ellipses(focus.analysis, *axes)
    return draw_map(points, row, ellipses)


def _map_caption(focus: Focus) -> str:
    if not (reason := planes.reason_on_map(focus)):
        flattened = planes.map_axes(focus) in ("components", "separation")
        return "All columns, flattened: rows that meet here may still differ" if flattened else ""
    (row, view), analysis, plane = reason, focus.analysis, planes.map_plane(focus)
    whose = "In view: " if row == focus.row else f"Still the view of {analysis.table.row_names([row])[0]}: "
    series = timeline.where(analysis.space.rows, row) if plane.is_series else ""
    part = f"{'a sample of ' if view.is_sample else ''}{count(len(plane), 'row')}{series}"
    return f"{whose}{view.title} · {part}" if len(plane) < len(analysis.space) else f"{whose}{view.title}"


def view_in_words(focus: Focus) -> str:
    """What the three plots are drawn in."""
    try:
        view = focus.view
    except NotApplicable as reason:
        return str(reason)
    if view is not focus.why.map_view(focus.all_columns):
        return "Only the map can show this reason. These plots show all columns."
    return f"In view: {view.title}"


def _scales(focus: Focus) -> ScaleReading:
    return focus.why.scales_of(focus.view)


def _mahalanobis(focus: Focus, points: Cloud, row: int | None) -> Figure:
    seen = distances.mahalanobis(focus.analysis, focus.view)
    return draw_mahalanobis(points, row, int(seen.masked.sum()), int(seen.swamped.sum()))


def _columns(focus: Focus) -> Figure:
    return draw_columns(focus.why.cells, focus.analysis.space.rows.quantities, focus.why.levels)


def _labels_caption(focus: Focus) -> str:
    label = compare.against_labels(focus.analysis, focus.detectors).positive
    return f"Rows labelled “{label}” are taken as the known outliers."


def _moran(focus: Focus, points: Cloud, row: int | None) -> Figure:
    return draw_moran(points, row, spatial.moran(focus.analysis, planes.spatial_column(focus)).slope)


def _variogram(focus: Focus) -> Figure:
    pairs = spatial.variogram(focus.analysis, planes.spatial_column(focus), focus.row)
    return draw_variogram(pairs, focus.analysis.table, focus.row, spatial.locations(focus.analysis).spherical)


PLOTS = {
    "map": Plot(
        "Map",
        "Each point is a row. The map turns to the view that shows the selected row's reason. The blue bar "
        "spans the values that would pass for this very row, and the blue band those that pass in general. "
        "Open orange circles are flagged for another reason. Shading stands for rows too many to draw, and a "
        "click finds those too. An ellipse holds 97.5% of a bell-shaped cloud: outliers inflate the "
        "classical one, but not the robust one. Drag to zoom, or use the lasso.",
        _map,
        planes.map_plane,
        reading=_map_caption,
    ),
    "timeline": Plot(
        "Timeline",
        "The selected row's series, from early to late. Nine readings in ten lie in the blue band, and a "
        "spike lies far outside it. Drag to zoom; click a reading to select it.",
        lambda focus, points, row: draw_cloud(points, row),
        timeline.timeline_plane,
        reading=timeline.reading,
    ),
    "scores": Plot(
        "Scores",
        "Rows from the highest score to the lowest. Those above the line are flagged. A gap in the curve is "
        "a natural place for the line: drag it, or type a number.",
        lambda focus, points, row: draw_scores(points, row),
        planes.score_plane,
    ),
    "volume": Plot(
        "Volume at each scale",
        "V is the room this row needs to reach k/2 other rows: large where it is empty. μ and σ are the "
        "mean and spread of V among its k neighbours. Many ordinary rows rise above the band, μ + 3σ; 49 in "
        "50 stay under the dashed line. A jump at k means a group of k/2 rows, set apart from the rest. "
        "Point at a scale to see those neighbours on the map.",
        lambda focus: draw_volume(_scales(focus)),
        reading=lambda focus: _scales(focus).caption,
    ),
    "mahalanobis": Plot(
        "Mahalanobis distance",
        "The distance from the centre, allowing for how the columns move together. The classical one is "
        "fitted to all rows, the robust one to the majority alone. Unusual rows beyond only the robust "
        "cutoff are masked: they hide from the classical fit. Ordinary rows beyond only the classical one "
        "are swamped: outliers make them look odd. At most one ordinary row in 40 passes a cutoff.",
        _mahalanobis,
        planes.mahalanobis_plane,
        SMALL,
        lambda focus: distances.mahalanobis(focus.analysis, focus.view).reading(focus.row),
    ),
    "versus": Plot(
        "Distance versus distance",
        "The flagged rows far out, or the selected row's own group, get a fit of their own: “the "
        "others”. If they form a separate cluster they lie at the lower right, the majority at the upper "
        "left, and the lower left stays empty. The separation index is above 0 where there is a gap, below "
        "0 where they overlap.",
        lambda focus, points, row: draw_with_cutoffs(points, row, small=True),
        planes.versus_plane,
        SMALL,
        lambda focus: distances.versus_reading(focus.analysis, focus.row, focus.view),
    ),
    "columns": Plot(
        "Column by column",
        "How far each value lies from what is expected of it, in spreads. A spread is a column's typical "
        "variation. The band covers two spreads either way; coloured bars are the columns responsible.",
        _columns,
    ),
    "pair": Plot(
        "One score against another",
        "Both methods flag the rows at the upper right, and neither those at the lower left. They disagree "
        "in the other two corners.",
        lambda focus, points, row: draw_with_cutoffs(points, row),
        planes.compare_plane,
    ),
    "agreement": Plot(
        "How far the methods agree",
        "Of the rows that either of two methods flags, the share that both flag. Beside each name is the "
        "number of rows it flags.",
        lambda focus: draw_agreement(compare.agreement(focus.analysis, focus.detectors)),
    ),
    "labels": Plot(
        "Against the known labels",
        "Recall is the share of known outliers found; precision is the share of flagged rows that are known "
        "outliers. Higher is better. Labels play no part in scoring.",
        lambda focus: draw_label_curves(compare.against_labels(focus.analysis, focus.detectors)),
        reading=_labels_caption,
    ),
    "composition": Plot(
        "What the two methods flag",
        "The top rows of the two chosen methods: known outliers that both find, those that one finds alone, "
        "and false alarms.",
        lambda focus: draw_composition(compare.composition(focus.analysis, focus.score_by, focus.against)),
    ),
    "locations": Plot(
        "Locations",
        "Where the rows lie. A spatial outlier differs from the places around it, however usual its values "
        "are elsewhere. The selected row's neighbours are marked.",
        lambda focus, points, row: draw_locations(points, row, spatial.locations(focus.analysis).spherical),
        planes.location_plane,
        reading=lambda focus: spatial.reading(focus.analysis, focus.row, focus.column),
    ),
    "moran": Plot(
        "Moran scatterplot",
        "Each row's value against its neighbours' mean. At the upper left are low values among high ones, "
        "at the lower right high among low. The slope, Moran's I, is near 1 where neighbours are alike.",
        _moran,
        planes.moran_plane,
    ),
    "variogram": Plot(
        "Variogram cloud",
        "Each point is a pair of rows, and the diamonds are the selected row's. Pairs at the upper left are "
        "close together yet very different.",
        _variogram,
    ),
}

DIAGNOSTICS = ("volume", "mahalanobis", "versus")
"""The three plots that every selected row gets."""
