"""Where the detectors agree, and how each does against known labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.memo import remembered
from mdv_dash.backend.settings import Role
from mdv_dash.backend.tables.table import Table, as_text
from mdv_dash.backend.views.focus import recent

CURVE_SHARES = np.arange(1, 51) / 100
BAR_SHARES = np.arange(1, 6) / 10


@dataclass(frozen=True, eq=False)
class Agreement:
    keys: list[str]
    counts: Ints
    overlap: Floats
    """Rows flagged by both over rows flagged by either; 1 if neither flags any."""


@dataclass(frozen=True)
class Standing:
    score: float
    cutoff: float
    flagged: bool
    rank: int
    """1 for the highest score. Equal scores share the best rank."""


@dataclass(frozen=True, eq=False)
class LabelCurves:
    """Precision and recall when each detector's top `shares` of the rows are taken as outliers."""

    shares: Floats
    precision: dict[str, Floats]
    recall: dict[str, Floats]
    positive: str
    """The label that counts as an outlier."""


@dataclass(frozen=True, eq=False)
class Composition:
    """Fig. 2(c) of Hu and Sung: what each detector's top rows consist of. The three parts sum to 1."""

    shares: Floats
    shared: Floats
    alone: dict[str, Floats]
    false: dict[str, Floats]


@dataclass(frozen=True)
class Hits:
    """Among the labelled rows: those flagged, the known outliers, and those that are both."""

    flagged: int
    known: int
    found: int


def agreement(analysis: Analysis, keys: Sequence[str]) -> Agreement:
    flags = [analysis.detect(key).is_outlier for key in keys]
    both = np.array([[np.count_nonzero(a & b) for b in flags] for a in flags], int).reshape(2 * [len(keys)])
    counts = both.diagonal()
    either = counts + counts[:, None] - both
    return Agreement(list(keys), counts, np.where(either > 0, both / np.maximum(either, 1), 1))


def for_row(analysis: Analysis, keys: Sequence[str], row: int) -> dict[str, Standing]:
    def standing(key: str) -> Standing:
        detection = analysis.detect(key)
        scores, score, cutoff = detection.scores, float(detection.scores[row]), float(detection.cutoff)
        return Standing(score, cutoff, score > cutoff, int(np.count_nonzero(scores > score)) + 1)

    return {key: standing(key) for key in keys}


def against_labels(analysis: Analysis, keys: Sequence[str]) -> LabelCurves:
    def make() -> LabelCurves:
        known, truth, positive = _labels(analysis.table)
        scores = {key: analysis.detect(key).scores[known] for key in keys}
        return curves(scores, truth, CURVE_SHARES, positive)

    return recent(analysis, ("curves", *keys), make)


def at_cutoffs(analysis: Analysis, keys: Sequence[str]) -> dict[str, Hits]:
    known, truth, _ = _labels(analysis.table)
    flags = {key: (analysis if key == "overall" else analysis.detect(key)).is_outlier[known] for key in keys}
    return {
        key: Hits(int(flag.sum()), int(truth.sum()), int((flag & truth).sum())) for key, flag in flags.items()
    }


def composition(analysis: Analysis, a: str, b: str) -> Composition:
    def make() -> Composition:
        known, truth, _ = _labels(analysis.table)
        return bars({key: analysis.detect(key).scores[known] for key in (a, b)}, truth, BAR_SHARES)

    return recent(analysis, ("composition", a, b), make)


def curves(scores: dict[str, Floats], truth: Bools, shares: Floats, positive: str) -> LabelCurves:
    tops = _top_counts(shares, len(truth))
    hits = {key: _found(values, truth, tops).sum(axis=1) for key, values in scores.items()}
    precision = {key: count / tops for key, count in hits.items()}
    return LabelCurves(shares, precision, {key: count / truth.sum() for key, count in hits.items()}, positive)


def bars(scores: dict[str, Floats], truth: Bools, shares: Floats) -> Composition:
    tops = _top_counts(shares, len(truth))
    found = {key: _found(values, truth, tops) for key, values in scores.items()}
    shared = np.min(list(found.values()), axis=0).sum(axis=1) / tops
    true = {key: each.sum(axis=1) / tops for key, each in found.items()}
    alone = {key: share - shared for key, share in true.items()}
    return Composition(shares, shared, alone, {key: 1 - share for key, share in true.items()})


def _top_counts(shares: Floats, n: int) -> Floats:
    return np.maximum(np.rint(shares * n), 1)


def _found(scores: Floats, truth: Bools, tops: Floats) -> Floats:
    """For each top count and each true outlier, 1 if it is in the top. Tied rows share what is left."""
    ascending = np.sort(scores)
    low, high = (ascending.searchsorted(scores[truth], side) for side in ("left", "right"))
    return np.clip((tops[:, None] - (len(scores) - high)) / (high - low), 0, 1)


@remembered
def _labels(table: Table) -> tuple[Bools, Bools, str]:
    """Which rows have a label, which of those are outliers (all but the commonest label), and their name."""

    if not (names := table.named(Role.KNOWN)):
        raise NotApplicable(
            "Precision and recall need the true answers. Give a column the role of known labels."
        )
    codes, cells = pd.factorize(table.cells[names[0]], use_na_sentinel=False)
    labels, merged = np.unique([as_text(cell) for cell in cells], return_inverse=True)
    codes = merged[codes]
    counts = np.bincount(codes)
    if len(labels) == 2 and labels[0] == "" and counts[0] >= counts[1]:  # Outliers are ticked, others blank.
        return np.ones(len(codes), dtype=bool), codes == 1, str(labels[1])
    counts *= labels != ""
    usual = counts.argmax()
    rare = [label for label in labels if label not in ("", labels[usual])]
    if not rare:
        raise NotApplicable(
            f"Known labels need two values or more, and {names[0]!r} has fewer. Choose another column."
        )
    known = counts[codes] > 0
    return known, codes[known] != usual, str(rare[0]) if len(rare) == 1 else f"not {labels[usual]}"
