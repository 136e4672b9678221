"""A row's neighbours at every scale, for growing its neighbourhood on the map."""

import numpy as np

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.explain.view import View


def neighbourhood(view: View, row: int) -> Ints:
    """The other rows that MDV sees in the view, the nearest first: the first k are those of scale k."""
    others = view.points.drop(index=row)
    squared = np.square(others.to_numpy() - view.points.loc[row].to_numpy()).sum(axis=1)
    return others.index.to_numpy()[np.argsort(squared, kind="stable")]
