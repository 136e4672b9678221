"""The overall score and its cutoff."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.blocks import run_blocks, spans
from mdv_dash.backend.neighbors import canonical_order, copy_counts
from mdv_dash.backend.space import Space
from mdv_dash.backend.verdict.gaps import find_islands
from mdv_dash.backend.verdict.norm import REFERENCES, Norm, Tests, evenly
from mdv_dash.backend.verdict.populations import STRAY, find_populations

KINDS = ("ordinary", "extreme value", "broken relation", "isolated", "small group")
ORDINARY, EXTREME, BROKEN, ISOLATED, GROUP = range(5)
SAMPLE = 20_000
BLOCK = 4096
SMALLEST_GROUP = 3
WIDER = 4.0
CLEAR = 0.3


@dataclass(frozen=True)
class Verdict:
    """One entry per row, except `cutoff` and `gaps`. These are the arrays that a stored analysis keeps."""

    scores: Floats
    cutoff: float
    kinds: Ints
    """The kind of finding that the row is if flagged on its own, as an index of `KINDS`."""
    population: Ints
    group: Ints
    gaps: Floats
    """Each group's distance to the nearest other row, in spreads."""


def calibrated_cutoff(rows: int) -> float:
    """About the largest of so many normal values: a clean table usually has no row beyond it."""
    return float(max(np.sqrt(2 * np.log(rows)), 3.0, 3 + (40 - rows) / 30))


class Distinct(NamedTuple):
    rows: Ints
    """One row for each distinct point that has a measurement, in canonical order."""
    copies: Ints
    of: Ints
    """Each row's place in `rows`."""


def distinct_rows(space: Space) -> Distinct:
    def make() -> Distinct:
        order = canonical_order(space.points)
        order = order[~space.empty[order]]
        starts, copies = copy_counts(space.points[order])
        of = np.zeros(len(space), np.intp)
        of[order] = np.repeat(np.arange(len(starts)), copies)
        return Distinct(order[starts], copies, of)

    return space.cached("distinct", make)


def norms_of(space: Space) -> list[Norm]:
    """One norm for each population, the largest first."""

    def make() -> list[Norm]:
        rows, copies, _ = distinct_rows(space)
        # One row repeated over and over must not pass for what is usual.
        counted = np.minimum(copies, max(10, 2 * np.sort(copies)[-2:][0]))
        width = len(space.columns)
        sample = space.points[evenly(np.repeat(rows, counted), max(SAMPLE * 30 // max(width, 30), 8 * width))]
        labels, cutoff = find_populations(sample), calibrated_cutoff(int(copies.sum()))
        references = REFERENCES if len(rows) < 20_000 else REFERENCES // 2
        return [Norm.fit(sample[labels == p], cutoff, references) for p in np.unique(labels[labels != STRAY])]

    return space.cached("norms", make)


def score(tests: Tests, remoteness: Floats, cutoff: float) -> Floats:
    """The mean of two distances, held below the cutoff unless there is evidence."""
    distance, evidence = (tests.robust + remoteness) / 2, tests.evidence
    held = np.minimum(distance, cutoff - 1 / np.maximum(distance - cutoff + 2, 1))
    return np.where(evidence > cutoff, np.maximum(distance, evidence), held)


def _judge_block(norms: list[Norm], points: Floats, blank: Bools) -> tuple[np.ndarray, ...]:
    population = np.zeros(len(points), np.int8)
    if len(norms) > 1:
        population[:] = np.argmin([np.maximum(*norm.test(points)[:2]) for norm in norms], axis=0)
    scores, evidence, kinds = np.empty(len(points)), np.empty(len(points)), np.empty(len(points), np.int8)
    for place, norm in enumerate(norms):
        mine = population == place
        own, unknown = points[mine], blank[mine]
        tests = norm.test(own)
        doubtful = np.flatnonzero(unknown.any(axis=1) & (tests.evidence > norm.cutoff - 1))
        if len(doubtful):  # The values that fill the blanks must never be the reason.
            options = [own[doubtful], *norm.predictions(own[doubtful], unknown[doubtful])]
            best = np.argmin([norm.test(option).evidence for option in options], axis=0)
            own[doubtful] = np.array(options)[best, np.arange(len(best))]
            tests = norm.test(own)
        scores[mine], evidence[mine] = score(tests, norm.remoteness(own), norm.cutoff), tests.evidence
        extreme = (tests.cell > norm.cutoff) | (
            np.abs(norm.tails.deviations(own)).max(axis=1) > norm.cutoff + 0.5
        )
        kinds[mine] = np.select([extreme | (own.shape[1] == 1), tests.tangled], [EXTREME, BROKEN], ISOLATED)
    return scores, evidence, kinds, population


def judge(space: Space) -> Verdict:
    with progress.stage(0, 0.2):
        rows, copies, of = distinct_rows(space)
        norms = norms_of(space)
    points, blank, cutoff = space.points[rows], space.blank[rows], norms[0].cutoff
    with progress.stage(0.2, 0.7):
        blocks = run_blocks(
            _judge_block, [(norms, points[a:b], blank[a:b]) for a, b in spans(len(rows), BLOCK)]
        )
    scores, evidence, kinds, population = map(np.concatenate, zip(*blocks, strict=True))

    group, gaps = np.full(len(rows), -1, np.int32), np.empty(0)
    suspect = (scores > cutoff) | (evidence > cutoff - 1) | space.mdv.is_outlier_[rows]
    if suspect.any() and (~suspect).sum() > 2:
        with progress.stage(0.7, 1):
            gaps = _lift_islands(norms, points, copies, suspect, population, scores, group)
    scores = scores[of]
    scores[space.empty] = scores.min()
    return Verdict(scores, cutoff, kinds[of], population[of], np.where(space.empty, -1, group[of]), gaps)


def _lift_islands(
    norms: list[Norm],
    points: Floats,
    copies: Ints,
    suspect: Bools,
    population: Ints,
    scores: Floats,
    group: Ints,
) -> Floats:
    cutoff, rows = norms[0].cutoff, np.flatnonzero(suspect)
    tails = norms[0].tails
    unit = (tails.points(np.ones(1)) - tails.points(-np.ones(1))) / 2
    islands = find_islands(points / unit, suspect)
    across, out = np.empty(len(islands.gap)), np.empty(len(islands.gap))
    for place, norm in enumerate(norms):
        mine = population[islands.shore] == place
        edge, shore = (norm.tails.deviations(points[ends[mine]]) for ends in (islands.edge, islands.shore))
        step = norm.tails.step / norm.tails.spread
        across[mine] = np.linalg.norm(np.maximum(np.abs(edge - shore) - step, 0), axis=1)
        out[mine] = np.maximum(np.abs(edge).max(axis=1), 1.5)
    sizes = np.bincount(islands.of, copies[rows])
    compact = islands.radius < 0.75 * islands.gap
    clear = across / (CLEAR * out)
    wider = np.where(sizes >= SMALLEST_GROUP, WIDER * 0.6, WIDER)
    strength = np.where(compact, np.minimum(clear, islands.gap / (wider * islands.spacing + 1e-12)), 0)
    lifted = np.where(strength > 1, cutoff + np.log(np.maximum(strength, 1)), -np.inf)
    typical = pd.Series(scores[rows]).groupby(islands.of).median().to_numpy()
    floor = np.maximum(typical, lifted)
    is_group = compact & (sizes >= SMALLEST_GROUP) & (floor > cutoff) & (across > 0.5)
    scores[rows] = np.maximum(scores[rows], np.where(is_group, floor, lifted)[islands.of])
    found = np.flatnonzero(is_group)
    found = found[np.argsort(-sizes[found], kind="stable")]
    number = np.full(len(sizes), -1)
    number[found] = np.arange(len(found))
    group[rows] = number[islands.of]
    return islands.gap[found]
