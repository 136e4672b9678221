"""Which suspect rows lie together, and how far each such island is from all other rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.neighbors import nearest
from mdv_dash.backend.verdict.norm import evenly
from mdv_dash.backend.verdict.populations import components
from mdv_dash.backend.verdict.tails import Curve

LINK = 0.7
"""Suspects are linked if they are closer to each other than this share of their way to the other rows."""
LINKS = 10
OTHERS = 20_000
SPACING = 5


class Islands(NamedTuple):
    """Suspects that lie together, a lone one included."""

    of: Ints
    """Each suspect's island."""
    radius: Floats
    """Per island: the median distance of its rows from their centre."""
    away: Floats
    """Their median distance to the nearest row that is no suspect."""
    gap: Floats
    """The shortest distance from the island to any other row."""
    edge: Ints
    shore: Ints
    """The two rows between which the gap is measured."""
    spacing: Floats
    """The usual distance between the rows on the other side."""


def find_islands(points: Floats, suspect: Bools, scale: Curve) -> Islands:
    """`points` are distinct and in canonical order. Distances are taken on `scale`."""
    rows, others = np.flatnonzero(suspect), evenly(np.flatnonzero(~suspect), OTHERS)
    mine, theirs = scale.deviations(points[rows]), scale.deviations(points[others])
    with progress.stage(0, 0.4):
        to_others = nearest(theirs, min(SPACING, len(others)), mine)
    away, shore = to_others.distances[:, 0], others[to_others.indices[:, 0]]
    labels: Ints = np.arange(len(rows))
    gap, sparse = away, np.zeros(len(rows))
    if len(rows) > 1:
        with progress.stage(0.4, 0.8):
            among = nearest(mine, min(LINKS, len(rows) - 1))
        linked = among.distances < LINK * np.minimum(away[:, None], away[among.indices])
        labels = components(len(rows), np.nonzero(linked)[0], among.indices[linked])
        with progress.stage(0.8, 0.8):
            labels = _join_pieces(mine, labels, away)
        foreign = np.where(labels[among.indices] != labels[:, None], among.distances, np.inf)
        each = np.arange(len(rows)), foreign.argmin(axis=1)
        shore = np.where(foreign[each] < away, rows[among.indices[each]], shore)
        gap = np.minimum(away, foreign[each])
        # Where the nearest row is itself a suspect, its spacing counts too.
        own = np.sort(np.c_[among.distances, to_others.distances])[:, : SPACING - 2][:, -1]
        sparse = np.where(foreign[each] < away, own[among.indices[each]], 0)

    by_gap = np.lexsort((gap, labels))
    edge = by_gap[np.r_[True, np.diff(labels[by_gap]) != 0]]
    beyond = to_others.indices[edge]
    asked, back = np.unique(beyond, return_inverse=True)
    with progress.stage(0.8, 1):
        spacing = nearest(theirs, min(SPACING + 1, len(others)), theirs[asked]).distances[:, -1]
    return Islands(
        labels,
        medians(np.linalg.norm(mine - medians(mine, labels)[labels], axis=1), labels),
        medians(away, labels),
        gap[edge],
        rows[edge],
        shore[edge],
        np.maximum(np.median(spacing[back.reshape(beyond.shape)], axis=1), sparse[edge]),
    )


def _join_pieces(points: Floats, labels: Ints, away: Floats) -> Ints:
    """A few links per row can leave a large group in pieces, so link the pieces' centres too."""
    while len(large := np.flatnonzero(np.bincount(labels) > LINKS)) > 1:
        centres, room = medians(points, labels)[large], medians(away, labels)[large]
        among = nearest(centres, min(LINKS, len(large) - 1))
        linked = among.distances < LINK / 2 * np.minimum(room[:, None], room[among.indices])
        if not linked.any():
            break
        labels = components(labels.max() + 1, large[np.nonzero(linked)[0]], large[among.indices[linked]])[
            labels
        ]
    return labels


def medians(values: Floats, labels: Ints) -> Floats:
    medians = pd.DataFrame(values).groupby(labels).median().to_numpy()
    return medians if values.ndim > 1 else medians[:, 0]
