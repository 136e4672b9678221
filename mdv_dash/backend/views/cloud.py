"""A plane made light enough to draw: density for the bulk, points where they matter."""

from dataclasses import dataclass

import numpy as np

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.views.focus import recent
from mdv_dash.backend.views.plane import Box, Plane

POPULATION, HISTORY, OTHERWISE = "separate population", "history", "flagged otherwise"
FLAGGED, NOT_FLAGGED = "flagged", "not flagged"


@dataclass(frozen=True)
class Layer:
    name: str
    rows: Ints
    """The rows to draw."""
    names: list[str]
    """Empty for the history, whose rows cannot be selected."""
    count: int
    """How many rows of the plane belong to it."""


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
    """The layers in the order of drawing, and that of each row. The first two are the bulk."""
    codes = np.zeros(len(analysis.space), np.int8)
    if score_by != "overall":
        codes[: len(analysis.table)] = 1 + analysis.detect(score_by).is_outlier
        return [HISTORY, NOT_FLAGGED, FLAGGED], codes
    ordinary, *kinds = analysis.kinds.categories
    calm = 1 + (analysis.population_of >= 0)
    codes[: len(analysis.table)] = np.where(analysis.is_outlier, analysis.kinds.codes + 3, calm)
    return [HISTORY, ordinary, POPULATION, OTHERWISE, *kinds], codes


def _thin(analysis: Analysis, plane: Plane, score_by: str, budget: int, box: Box) -> Cloud:
    names, codes = recent(analysis, ("verdicts", score_by), lambda: _verdicts(analysis, score_by))
    codes = codes[plane.rows]
    if plane.alike is not None and OTHERWISE in names:
        codes[(codes > names.index(OTHERWISE)) & ~plane.alike] = names.index(OTHERWISE)
    counts, visible = np.bincount(codes), plane.within(box)
    side, layers, density = int(1.4 * budget**0.5), [], None
    for code in np.flatnonzero(counts):
        places = visible[codes[visible] == code]
        share = budget if code < 2 else budget // 3
        if len(places) > share:
            cells = _cells(plane, places, box, side)
            crowd = np.bincount(cells, minlength=side * side)
            places = places[_spread(cells, crowd, share)]
            if code < 2:
                density = crowd.reshape(side, side) + (0 if density is None else density)
        rows = plane.rows[places]
        layers.append(
            Layer(names[code], rows, analysis.table.row_names(rows) if code else [], int(counts[code]))
        )
    return Cloud(plane, box, layers, density)


def _cells(plane: Plane, places: Ints, box: Box, side: int) -> Ints:
    def cut(drawn: Floats, low: float, high: float) -> Ints:
        return np.minimum(((drawn[places] - low) * (side / (high - low))).astype(np.intp), side - 1)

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
