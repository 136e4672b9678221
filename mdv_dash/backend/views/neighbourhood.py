"""A row's neighbours at every scale, for growing its neighbourhood on the map."""

import numpy as np

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Ints

SHOWN = 2_500


def neighbourhood(analysis: Analysis, row: int) -> tuple[Ints, Ints]:
    """Neighbours up to the largest scale and the k at which each joins. Far ones are thinned."""
    points, largest = analysis.space.points, int(len(analysis.space) // 2)
    squared = np.zeros(len(points))
    for column, centre in zip(points.T, points[row], strict=True):
        squared += np.square(column - centre)
    squared[row] = -1
    joins = np.arange(1, largest + 1)
    if largest > SHOWN:
        joins = np.unique(np.geomspace(1, largest, SHOWN).round().astype(int))
    return np.argsort(squared)[joins], joins
