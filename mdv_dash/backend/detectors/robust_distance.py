"""Mahalanobis distance under the chosen robust estimate."""

from mdv_dash.backend.detectors.detection import Detection
from mdv_dash.backend.settings import ESTIMATORS
from mdv_dash.backend.space import Space


def detect(space: Space) -> Detection:
    fit = space.robust()
    note = f"{ESTIMATORS[fit.method]} estimate. The cutoff passes 97.5% of bell-shaped data."
    return Detection(fit.distances, float(fit.cutoff), " ".join([note, *fit.notes]))
