"""A plane made light enough to draw: density for the bulk, points where they matter."""

from dataclasses import dataclass

import numpy as np

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.views.focus import recent
from mdv_dash.backend.views.plane import Box, Plane

POPULATION = "separate population"
FLAGGED, NOT_FLAGGED = "flagged", "not flagged"


@dataclass(frozen=True)
class Layer:
    name: str
    rows: Ints
    """The rows to draw."""
    names: list[str]
    count: int
    """How many rows of the whole table belong to it."""


@dataclass(frozen=True)
class Cloud:
    plane: Plane
    box: Box
    layers: list[Layer]
    """The bulk comes first."""
    density: Ints | None
    """Rows of the bulk per cell of a square grid over the box, bottom row first; `None` if all are drawn."""


def cloud(analysis: Analysis, plane: Plane, score_by: str, budget: int, box: Box | None = None) -> Cloud:
    """About `budget` rows of the plane inside `box`, sorted into layers by their verdict."""
    if box is not None:
        return _thin(analysis, plane, score_by, budget, box)
    key = ("cloud", plane.key, score_by, budget)
    return recent(analysis, key, lambda: _thin(analysis, plane, score_by, budget, plane.box))


def _verdicts(analysis: Analysis, score_by: str) -> tuple[list[str], Ints]:
    if score_by != "overall":
        return [NOT_FLAGGED, FLAGGED], analysis.detect(score_by).is_outlier.astype(np.int8)
    ordinary, *kinds = analysis.kinds.categories
    codes = np.where(analysis.is_outlier, analysis.kinds.codes + 1, analysis.population_of >= 0)
    return [ordinary, POPULATION, *kinds], codes.astype(np.int8)


def _thin(analysis: Analysis, plane: Plane, score_by: str, budget: int, box: Box) -> Cloud:
    names, codes = recent(analysis, ("verdicts", score_by), lambda: _verdicts(analysis, score_by))
    counts, visible = np.bincount(codes), plane.within(box)
    side, layers, density = int(1.4 * budget**0.5), [], None
    for code in np.flatnonzero(counts):
        rows = visible[codes[visible] == code]
        share = budget if code == 0 else budget // 3
        if len(rows) > share:
            cells = _cells(plane, rows, box, side)
            crowd = np.bincount(cells, minlength=side * side)
            rows = rows[_spread(cells, crowd, share)]
            density = crowd.reshape(side, side) if code == 0 else density
        layers.append(Layer(names[code], rows, analysis.table.row_names(rows), int(counts[code])))
    return Cloud(plane, box, layers, density)


def _cells(plane: Plane, rows: Ints, box: Box, side: int) -> Ints:
    def cut(drawn: Floats, low: float, high: float) -> Ints:
        return np.minimum(((drawn[rows] - low) * (side / (high - low))).astype(np.intp), side - 1)

    return cut(plane.y.drawn, *box[2:]) * side + cut(plane.x.drawn, *box[:2])


def _spread(cells: Ints, crowd: Ints, budget: int) -> Ints:
    """Keep some rows of every cell and cap the crowded ones. A uniform sample would empty the fringe."""
    occupied = np.flatnonzero(crowd)
    ordered = np.sort(crowd[occupied])
    drawn_if_capped_there = np.cumsum(ordered) + ordered * np.arange(len(ordered))[::-1]
    whole = int(np.searchsorted(drawn_if_capped_there, budget, side="right"))
    cap = max(1.0, (budget - ordered[:whole].sum()) / (len(ordered) - whole))
    lucky = np.flatnonzero(np.random.default_rng(0).random(len(cells)) * crowd[cells] < cap)
    one_each = np.empty(len(crowd), dtype=np.intp)
    one_each[cells] = np.arange(len(cells))
    one_each[cells[lucky]] = lucky
    return np.union1d(lucky, one_each[occupied])
