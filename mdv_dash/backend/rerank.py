"""An order that learns from a reviewer's marks: a Gaussian process corrects the overall score."""

import numpy as np
from scipy.special import ndtri

from mdv_dash.backend.arrays import Floats, Ints, evenly
from mdv_dash.backend.blocks import spans
from mdv_dash.backend.memo import remembered
from mdv_dash.backend.space import Space

MOST_MARKS = 100
"""Of each kind. A marked finding may have thousands of rows, all much alike."""
NOISE = 0.1
WIDTHS = 0.25, 1.5
"""How far a mark reaches, in mean squared differences of a column: to its likes, and more weakly beyond."""


def _normal(values: Floats, sample: Ints) -> Floats:
    """Each value as the normal deviate of its rank, so that no long tail decides what is alike."""
    levels, counts = np.unique(values[sample], return_counts=True)
    ranks = ndtri((np.cumsum(counts) - counts / 2) / len(sample))
    kept = np.unique(np.linspace(0, len(levels) - 1, 64).astype(int))
    return np.interp(values, levels[kept], ranks[kept])


@remembered
def _features(space: Space) -> tuple[Floats, Floats]:
    """What makes rows alike, and each row's chance of being confirmed before any mark."""
    scores, sample, checks = space.verdict.scores, space.rows.sample, space.verdict.check
    columns = [_normal(column, sample) for column in evenly(space.points.T, 200)]
    features = np.column_stack(columns) / np.sqrt(len(columns))
    # Rows flagged for the same kind of reason are alike too.
    kinds = 0.3 * (checks[:, None] == np.unique(checks[checks >= 0]))
    ranks = np.argsort(np.argsort(scores, kind="stable")) / len(scores)
    return np.c_[features, kinds].astype(np.float32), 0.5 * ranks**4


def rerank(space: Space, confirmed: Ints, dismissed: Ints) -> Floats:
    features, prior = _features(space)
    confirmed, dismissed = evenly(np.unique(confirmed), MOST_MARKS), evenly(np.unique(dismissed), MOST_MARKS)
    marked = np.r_[confirmed, dismissed]
    if not len(marked):
        return prior.copy()

    def alike(rows: Floats) -> Floats:
        squared = (
            rows @ (2 * features[marked].T)
            - (features[marked] ** 2).sum(axis=1)
            - (rows**2).sum(axis=1)[:, None]
        )
        return sum(np.exp(squared / np.float32(2 * width)) for width in WIDTHS) / len(WIDTHS)  # type: ignore[return-value]

    surprise = (np.arange(len(marked)) < len(confirmed)) - prior[marked]
    weights = np.linalg.solve(alike(features[marked]) + NOISE * np.eye(len(marked)), surprise).astype(
        np.float32
    )
    return prior + np.concatenate(
        [alike(features[slice(*span)]) @ weights for span in spans(len(prior), 2048)]
    )
