"""Small groups, and lone rows that only a gap sets apart: the paper's micro-clusters and local outliers."""

import numpy as np

from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.verdict.islands import Islands, find_islands, medians
from mdv_dash.backend.verdict.norm import Norm
from mdv_dash.backend.verdict.tails import Curve

SMALLEST_GROUP = 3
WIDER = {"row": 3.2, "group": 2.5}
"""A gap is clear if it is this many times the spacing of the rows beyond it,"""
WIDTH = 0.45
"""and this many spreads wide (up to 1 for a loose group, which may be only a stretch of a tail),"""
THINNING = 0.3
"""and this share of its distance from the centre, because chance leaves wide gaps in a tail."""


def set_apart(
    norms: list[Norm],
    points: Floats,
    copies: Ints,
    population: Ints,
    scores: Floats,
    suspect: Bools,
    filled: Bools,
) -> tuple[Floats, Ints, Floats]:
    """New scores, with rows beyond a clear gap above the cutoff; each row's group; each group's gap."""
    group = np.full(len(points), -1, np.int32)
    if not suspect.any() or (~suspect).sum() < 3:
        return scores, group, np.empty(0)
    cutoff, rows, curve = norms[0].cutoff, np.flatnonzero(suspect), norms[0].tails.cautious
    unit = (curve.points(np.ones(1)) - curve.points(-np.ones(1))) / 2
    unit = np.maximum(unit, curve.spread)
    islands = find_islands(points, suspect, Curve(curve.centre, unit, np.zeros(1)))
    sizes = np.bincount(islands.of, copies[rows])
    many = sizes >= SMALLEST_GROUP
    # A few rows meet by chance more easily than many, so they must be closer.
    together = (islands.radius * (2 + 5 / sizes) < islands.away) & (
        islands.radius * (0.5 + 6 / sizes) < islands.gap
    )
    across, out = _in_deviations(norms, points, population, islands)
    clearness = np.min(
        [
            islands.gap / (np.where(many, WIDER["group"], WIDER["row"]) * islands.spacing + 1e-12),
            across / np.minimum(WIDTH + 3 * islands.radius / (islands.gap + 1e-12), 1),
            across / (THINNING * out + 1e-12),
        ],
        axis=0,
    )
    clear = together & (clearness > 1) & (islands.radius < islands.gap)
    clear &= np.bincount(islands.of, ~filled[rows]) > 0  # A gap may be the work of a filled blank.
    lifted = np.where(clear, cutoff + np.log(np.maximum(clearness, 1)), -np.inf)
    shared = np.maximum(medians(scores[rows], islands.of), lifted)
    is_group = many & together & (shared > cutoff) & (across > 0.5)

    scores = scores.copy()
    scores[rows] = np.maximum(scores[rows], np.where(is_group, shared, lifted)[islands.of])
    largest_first = np.flatnonzero(is_group)[np.argsort(-sizes[is_group], kind="stable")]
    number = np.full(len(sizes), -1)
    number[largest_first] = np.arange(len(largest_first))
    group[rows] = number[islands.of]
    return scores, group, islands.gap[largest_first]


def _in_deviations(
    norms: list[Norm], points: Floats, population: Ints, islands: Islands
) -> tuple[Floats, Floats]:
    """Each gap's width, less what rounding and long tails account for, and how far out it lies."""
    across, out = np.empty(len(islands.gap)), np.empty(len(islands.gap))
    for place, norm in enumerate(norms):
        mine = population[islands.shore] == place
        edge, shore = (norm.deviations(points[ends[mine]]) for ends in (islands.edge, islands.shore))
        across[mine] = np.linalg.norm(np.maximum(np.abs(edge - shore) - norm.tails.step, 0), axis=1)
        out[mine] = np.abs(edge).max(axis=1)
    return across, out
