"""The score that gives the verdict. The rule is in `verdict.rule`."""

from mdv_dash.backend.detectors.detection import Detection
from mdv_dash.backend.space import Space
from mdv_dash.backend.verdict.rule import Verdict, judge


def verdict_of(space: Space) -> Verdict:
    return space.cached("verdict", lambda: judge(space))


def detect(space: Space) -> Detection:
    verdict = verdict_of(space)
    note = f"The cutoff allows for {len(space):,} rows: a clean table of this size usually has none above it."
    return Detection(verdict.scores, verdict.cutoff, note)
