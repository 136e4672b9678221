"""The paper's score, with the estimator's calibrated cutoff."""

from mdv_dash.backend.detectors.detection import Detection
from mdv_dash.backend.space import Space


def detect(space: Space) -> Detection:
    fit = space.mdv
    note = f"The {fit.algorithm} algorithm, from k = {fit.scales[0]:,} to {fit.scales[-1]:,}."
    return Detection(fit.scores(), fit.cutoff(), note)
