"""The evidence about rows: the cells at fault, what they should be, and any slip that would explain it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.explain.blame import Judge, Trial
from mdv_dash.backend.explain.slips import Slip, find_slip
from mdv_dash.backend.explain.typical import typical_of
from mdv_dash.backend.space import Space
from mdv_dash.backend.verdict.rule import BROKEN, EXTREME, norms_of

if TYPE_CHECKING:
    from mdv_dash.backend.analysis import Analysis

BATCH = 128
FAR = 2.5
"""A cell this many standard deviations out is worth a mention."""
CLEAR = 0.3
"""Just past the cutoff nearly any change makes a row ordinary, so no slip is sought below this margin."""


@dataclass
class Case:
    """The evidence about one row. Columns are given by their place in the space."""

    row: int
    judge: Judge
    ranked: Ints
    """Every column, the least typical first and the blank ones last."""
    expected: Floats
    """A point: the corrected row in the named columns, the typical value in the others."""
    evidence: float
    tangled: bool
    """Whether the evidence comes from how its values combine."""
    blamed: list[int] = field(default_factory=list)
    partners: list[int] = field(default_factory=list)
    """The columns from which the first blamed one is predicted."""
    slip: Slip | None = None

    @property
    def named(self) -> list[int]:
        return self.blamed + self.partners


def judge_of(space: Space, population: int) -> Judge:
    return space.cached(
        ("judge", population), lambda: Judge(norms_of(space)[population], typical_of(space, population))
    )


def cases(analysis: "Analysis", rows: Ints) -> Iterator[Case]:
    """One case for each row, in their order."""
    for start in range(0, len(rows), BATCH):
        batch = rows[start : start + BATCH]
        populations = analysis.verdict.population[batch]
        found: dict[int, Case] = {}
        for population in np.unique(populations).tolist():
            found |= _cases(analysis, np.unique(batch[populations == population]), population)
        yield from (found[row] for row in batch.tolist())
        progress.report(start / len(rows))


def _cases(analysis: "Analysis", rows: Ints, population: int) -> dict[int, Case]:
    space, verdict = analysis.space, analysis.verdict
    judge = judge_of(space, population)
    points, blank = space.points[rows], space.blank[rows]
    far = np.where(blank, -1, np.abs(judge.norm.deviations(points)))
    ranked, tests = np.argsort(-far, kind="stable"), judge.norm.test(points)
    evidence, tangled = tests.evidence, tests.tangled & ~blank.any(axis=1)
    found = [
        Case(row, judge, ranked[i], judge.typical.middle.copy(), evidence[i], tangled[i])
        for i, row in enumerate(rows.tolist())
    ]
    # Mending one of twenty large values can just tip the score, but would be no true account of the row.
    plain = far > np.maximum(FAR, far.max(axis=1, keepdims=True) / 2)
    plain &= ((plain.sum(axis=1) > 1) & (verdict.kinds[rows] != BROKEN))[:, None]
    for place in np.flatnonzero(analysis.group_of[rows] >= 0).tolist():
        plain[place, _distinguishing(analysis, rows[place])] = True
    if (strange := np.flatnonzero(verdict.scores[rows] > verdict.cutoff)).size:
        blame = judge.blame(points[strange], blank[strange], (plain & ~blank)[strange])
        for place, index in enumerate(strange):
            _accuse(analysis, found[index], blame.cells[place], blame.corrected.take(np.array([place])))
    return {case.row: case for case in found}


def _distinguishing(analysis: "Analysis", row: int) -> list[int]:
    """The columns that the sentence about the row's group quotes."""
    if (group := analysis.group_of[row]) < 0:
        return []
    cells = analysis.groups[group].difference.cells[:2]
    return [analysis.space.columns.index(cell.column) for cell in cells if cell.responsible]


def _accuse(analysis: "Analysis", case: Case, blamed: Bools, corrected: Trial) -> None:
    space, judge, row = analysis.space, case.judge, case.row
    point, usable = space.points[row], ~blamed & ~space.blank[row]
    moved = np.abs(judge.norm.deviations(point) - judge.norm.deviations(corrected.points[0]))
    order = dict.fromkeys([*_distinguishing(analysis, row), *np.argsort(-moved, kind="stable").tolist()])
    case.blamed = [c for c in order if blamed[c]]
    case.partners = judge.partners(point, case.blamed[0], usable)
    if (
        not case.partners
        and analysis.verdict.kinds[row] != EXTREME
        and len(case.blamed) == 1
        and usable.any()
    ):
        case.partners = judge.clearest_partner(point, case.blamed[0], usable)
    case.expected[case.named] = corrected.points[0, case.named]
    if case.evidence > analysis.verdict.cutoff + CLEAR:
        case.slip = find_slip(space, judge, row, case.blamed, case.partners[:5], corrected)
    if case.slip and not set(case.slip.undone) & set(case.blamed):
        # The slip shows which side of the relation is at fault.
        (culprit,) = case.slip.undone
        case.blamed, case.partners = [culprit], [c for c in case.named if c != culprit]
        unknown = space.blank[row] | (np.arange(len(point)) == culprit)
        case.expected[case.named] = judge.best_fill(point[None], unknown[None]).points[0, case.named]
