"""The one gap clustering: the rows around a seed, up to where its radius jumps.

This is the jump in MDV's volume at k = 2m, read from the first neighbour on.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from mdv_dash.backend.arrays import Floats, Ints, evenly
from mdv_dash.backend.prepare.rows import Rows

SHORE = 5
WIDER = 1.8
"""A gap is clear if it is so many times the spacing of the rows beyond it (more for a few rows),"""
WIDTH = 1.0
"""and so many spreads wide."""


class Island(NamedTuple):
    rows: Ints
    gap: float
    """To the nearest other row, in spreads."""
    clearness: float
    """Above 1 if the gap is clear."""
    offset: Floats
    """From the rows beyond the gap to the island."""


def island(points: Floats, seed: Floats, most: int, steps: Floats, crowd: Floats | None = None) -> Island:
    """Of up to `most` rows. `steps` is each column's rounding; `crowd` a sample to measure spacing in."""
    crowd, most = points if crowd is None else crowd, min(most, len(points) - 1)
    for _ in range(2):  # Again from the middle, where the jump is sharpest.
        distances = cdist(seed[None], points)[0]
        order = np.argpartition(distances, most)[: most + 1]
        order = order[np.argsort(distances[order], kind="stable")]
        radii = distances[order]
        size = int(np.argmax(np.diff(radii) / (radii[:-1] + WIDTH))) + 1
        rows, seed = order[:size], np.median(points[order[:size]], axis=0)
        if size <= 2:
            break
    beyond = points[order[size : size + 200]]
    across = cdist(points[rows[-200:]], beyond)
    edge, nearest = np.unravel_index(across.argmin(), across.shape)
    shore, gap = beyond[np.argsort(across.min(axis=0), kind="stable")[:SHORE]], float(across.min())
    rank = min(int(np.clip(size * len(crowd) / len(points), SHORE, 3 * SHORE)), len(crowd) // 4)
    spacing = np.median(np.partition(cdist(shore, crowd), rank, axis=1)[:, rank])
    # Rounded values leave gaps of their own.
    width = np.linalg.norm(np.maximum(np.abs(points[rows[-200:][edge]] - beyond[nearest]) - steps, 0))
    clearness = min(
        gap / ((WIDER + 1.5 / size) * spacing + 1e-12),
        width / WIDTH,
        gap / (1.5 * radii[size // 2] + 1e-12) if size > 1 else np.inf,
    )
    return Island(np.sort(rows), gap, float(clearness), seed - np.median(shore, axis=0))


def gap_between(rows: Rows, members: Ints) -> float:
    """From some rows to the nearest other one, in spreads."""
    others = np.flatnonzero(~rows.empty & ~np.isin(np.arange(len(rows)), members))
    away = cdist(np.median(rows.points[members], axis=0)[None], rows.points)[0][others]
    shore = others[np.argpartition(away, min(200, len(others) - 1))[:200]]
    return float(cdist(rows.points[evenly(members, 2000)], rows.points[shore]).min())
