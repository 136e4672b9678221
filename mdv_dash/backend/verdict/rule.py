"""The overall score and its cutoff."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import ndtri

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.blocks import run_blocks, spans
from mdv_dash.backend.neighbors import canonical_order, copy_counts
from mdv_dash.backend.space import Space
from mdv_dash.backend.verdict.groups import set_apart
from mdv_dash.backend.verdict.norm import Norm, Tests, evenly
from mdv_dash.backend.verdict.populations import find_populations

KINDS = ("ordinary", "extreme value", "broken relation", "isolated", "small group")
ORDINARY, EXTREME, BROKEN, ISOLATED, GROUP = range(5)
SAMPLE = 20_000
BLOCK = 4096
REFERENCES = 1000
SUSPECT = 1.5
"""Rows this close to the cutoff, and those that MDV flags, are searched for gaps."""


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


def calibrated_cutoff(rows: int, columns: int) -> float:
    """In standard deviations. It grows with the table, so that a clean one usually has no row beyond it."""
    false_alarms = 2 / rows**0.4  # Expected in the whole table: 0.3 in 100 rows, 0.05 in 10,000.
    # A few rows tell little about what is usual. With one column, only one test has a chance to err.
    unsure = np.interp(np.log10(rows), [1, 2], [3.8, 2.85 if columns == 1 else 3.15])
    return float(max(-ndtri(false_alarms / rows), unsure))


class Distinct(NamedTuple):
    rows: Ints
    """One row for each distinct point that has a measurement, in canonical order."""
    copies: Ints
    of: Ints
    """Each row's place in `rows`."""


def distinct_rows(space: Space) -> Distinct:
    def make() -> Distinct:
        keys = space.points
        if space.blank.any():  # A filled row is no copy of the row it borrowed from.
            blanks = pd.DataFrame(np.packbits(space.blank, axis=1))
            keys = np.c_[keys, pd.util.hash_pandas_object(blanks, index=False)]
        order = canonical_order(keys)
        order = order[~space.empty[order]]
        starts, copies = copy_counts(keys[order])
        of = np.zeros(len(space), np.intp)
        of[order] = np.repeat(np.arange(len(starts)), copies)
        return Distinct(order[starts], copies, of)

    return space.cached("distinct", make)


def norms_of(space: Space) -> list[Norm]:
    """One norm for each population, the largest first."""

    def make() -> list[Norm]:
        rows, copies, _ = distinct_rows(space)
        width, total = len(space.columns), int(copies.sum())
        size = max(SAMPLE * 30 // max(width, 30), 8 * width)
        # One row repeated over and over may be a population, but must not pass for what is usual in one.
        sample = evenly(
            np.repeat(np.arange(len(rows)), np.minimum(copies, max(total - copies.max(), 50))), size
        )
        with progress.stage(0, 0.3):
            labels = find_populations(space.points[rows[sample]])
        count, cutoff, norms = labels.max() + 1, calibrated_cutoff(total, width), []
        references = REFERENCES if len(rows) < SAMPLE else REFERENCES // 2
        for population in range(count):
            own, counts = np.unique(sample[labels == population], return_counts=True)
            own = np.repeat(own, np.minimum(counts, max(10, 2 * np.sort(counts)[-2:][0])))
            with progress.stage(0.3 + 0.7 * population / count, 0.3 + 0.7 * (population + 1) / count):
                trust = min(cutoff / calibrated_cutoff(len(own), width), 1) if count > 1 else 1
                norms.append(Norm.fit(space.points[rows[own]], cutoff, trust, references))
        return norms

    return space.cached("norms", make)


def score(tests: Tests, remoteness: Floats, cutoff: float) -> Floats:
    """The mean of two distances, held below the cutoff unless there is evidence."""
    distance, evidence = (tests.robust + remoteness) / 2, tests.evidence
    held = np.minimum(distance, cutoff - 1 / np.maximum(distance - cutoff + 2, 1))
    return np.where(evidence > cutoff, np.maximum(distance, evidence), held)


def _judge_block(norms: list[Norm], points: Floats, blank: Bools) -> tuple[np.ndarray, ...]:
    """Each row's score, the evidence against it, its kind if flagged, and its population."""
    population = np.zeros(len(points), np.int8)
    if len(norms) > 1:
        # The nearest of those in which the row is ordinary or, if there is none, of all.
        away = [cdist(points, norm.landmarks).min(axis=1) for norm in norms]
        strange = [norm.test(points).evidence > norm.cutoff for norm in norms]
        population[:] = np.lexsort((away, strange), axis=0)[0]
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
        extreme = (tests.cell > norm.cutoff) | (np.abs(norm.deviations(own)).max(axis=1) > norm.cutoff + 0.5)
        kinds[mine] = np.select([extreme | (own.shape[1] == 1), tests.tangled], [EXTREME, BROKEN], ISOLATED)
    return scores, evidence, kinds, population


def judge(space: Space) -> Verdict:
    """The rule is set out in docs/verdict.md. Copies of a row are judged once."""
    with progress.stage(0, 0.3):
        rows, copies, of = distinct_rows(space)
        norms = norms_of(space)
    points, blank, cutoff = space.points[rows], space.blank[rows], norms[0].cutoff
    with progress.stage(0.3, 0.8):
        tasks = [(norms, points[start:stop], blank[start:stop]) for start, stop in spans(len(rows), BLOCK)]
        scores, evidence, kinds, population = map(
            np.concatenate, zip(*run_blocks(_judge_block, tasks), strict=True)
        )
    with progress.stage(0.8, 1):
        suspect = (np.maximum(scores, evidence) > cutoff - SUSPECT) | space.mdv.is_outlier_[rows]
        scores, group, gaps = set_apart(
            norms, points, copies, population, scores, suspect, blank.sum(axis=1) > 0
        )
    return Verdict(
        np.where(space.empty, scores.min(), scores[of]),
        cutoff,
        kinds[of],
        np.where(space.empty, 0, population[of]),
        np.where(space.empty, -1, group[of]),
        gaps,
    )
