"""Estimates of location and covariance that outliers cannot pull, and the distances they give."""

from mdv_dash.backend.robust.fit import RobustFit, as_matrix, robust_fit
from mdv_dash.backend.robust.separation import Separation, separation_index

__all__ = ["RobustFit", "Separation", "as_matrix", "robust_fit", "separation_index"]
