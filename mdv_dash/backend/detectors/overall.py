"""The score that gives the verdict. The rule is in `verdict.py`."""

from mdv_dash.backend.detectors.detection import Detection
from mdv_dash.backend.space import Space


def detect(space: Space) -> Detection:
    note = f"The cutoff allows for {len(space):,} rows: a clean table of this size usually has none above it."
    return Detection(space.verdict.scores, space.rows.cutoff, note)
