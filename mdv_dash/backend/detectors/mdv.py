"""The paper's score, with the estimator's calibrated cutoff."""

from mdv_dash.backend.detectors.detection import Detection
from mdv_dash.backend.space import Space


def detect(space: Space) -> Detection:
    model = space.mdv
    note = f"The {model.algorithm_} algorithm, from k = {model.scales_[0]:,} to {model.scales_[-1]:,}."
    return Detection(model.scores_, float(model.cutoff_), note)
