"""The evidence about rows: the cells at fault, what they should be, and any slip that would explain it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.explain.blame import Blame, Judge
from mdv_dash.backend.explain.slips import Slip, find_slip
from mdv_dash.backend.explain.typical import typical_of
from mdv_dash.backend.space import Space
from mdv_dash.backend.verdict.rule import BROKEN, GROUP, ISOLATED, norms_of

if TYPE_CHECKING:
    from mdv_dash.backend.analysis import Analysis

BATCH = 128
MOST_PARTNERS = 6


@dataclass
class Case:
    """The evidence about one row. Columns are given by their place in the space."""

    row: int
    judge: Judge
    ranked: Ints
    """Every column, the least typical first and the blank ones last."""
    expected: Floats
    """A point: the corrected row in the named columns, the typical value in the others."""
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
    ranked = np.argsort(np.where(blank, 1, -np.abs(judge.norm.deviations(points))), kind="stable")
    found = {
        row: Case(row, judge, ranked[i], judge.typical.middle.copy()) for i, row in enumerate(rows.tolist())
    }
    strange = verdict.scores[rows] > verdict.cutoff
    if strange.any():
        blame = judge.blame(points[strange], blank[strange])
        for place, row in enumerate(rows[strange].tolist()):
            kind = GROUP if analysis.group_of[row] >= 0 else verdict.kinds[row]
            _accuse(space, found[row], blame, place, kind)
    return found


def _accuse(space: Space, case: Case, blame: Blame, place: int, kind: int) -> None:
    point, judge = space.points[case.row], case.judge
    steps, corrected = blame.order[place], blame.corrected.take(np.array([place]))
    size = np.abs(judge.norm.deviations(point) - judge.norm.deviations(corrected.points[0]))
    case.blamed = [int(c) for c in np.argsort(-size, kind="stable") if steps[c]]
    usable = (steps == 0) & ~space.blank[case.row]
    partners = judge.partners(point, case.blamed[0], usable)[:MOST_PARTNERS]
    if not partners and kind in (BROKEN, ISOLATED) and len(case.blamed) == 1 and usable.any():
        partners = [judge.clearest_partner(point, case.blamed[0], usable)]
    case.slip = find_slip(space, judge, case.row, case.blamed, partners[:3], corrected)
    case.partners = partners
    case.expected[case.named] = corrected.points[0, case.named]
    if case.slip and not set(case.slip.undone) & set(case.blamed):
        # The slip shows which side of the relation is at fault.
        (culprit,) = case.slip.undone
        case.blamed, case.partners = [culprit], [c for c in case.named if c != culprit]
        unknown = space.blank[case.row] | (np.arange(len(point)) == culprit)
        case.expected[case.named] = judge.best_fill(point[None], unknown[None]).points[0, case.named]
