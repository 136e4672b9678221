"""Evidence in; score, flag and kind out. The rule is set out in docs/verdict.md."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.checks.check import Check, Evidence
from mdv_dash.backend.prepare.rows import Rows

NONE = -1


@dataclass(frozen=True, eq=False)
class Verdict:
    """The arrays have one entry a row."""

    rows: Rows
    evidence: Mapping[Check, Evidence]
    scores: Floats
    check: Ints
    """The place in the model of the check that gives the row's reason, or `NONE`."""
    group: Ints

    @classmethod
    def of(cls, rows: Rows, evidence: Mapping[Check, Evidence]) -> Self:
        checks, cutoff = list(evidence), rows.cutoff
        ranking = next((e.ranking for e in evidence.values() if e.ranking is not None), None)
        strongest = np.max([np.zeros(len(rows)), *(e.strength for e in evidence.values())], axis=0)
        ranking = (
            strongest
            if ranking is None
            else np.where(rows.empty, np.minimum(ranking[~rows.empty].min(), 0), ranking)
        )
        check = np.full(len(rows), NONE, np.int8)
        group: Ints = np.full(len(rows), NONE, np.int32)
        for place in sorted(range(len(checks)), key=lambda place: -checks[place].rank):
            check[evidence[checks[place]].strength > cutoff] = place
        for place, found in enumerate(evidence.values()):
            if found.groups is not None:
                check[found.groups >= 0], group = place, found.groups
        # A long tail alone makes a row remote, so without evidence its score is held under the cutoff.
        held = np.minimum(ranking, cutoff - 1 / np.maximum(ranking - cutoff + 2, 1))
        # Evidence grows about as the logarithm of a miss, and a distance must not outshout it.
        ranking = cutoff + 2 * np.log1p(np.maximum(ranking - cutoff, 0) / 2)
        return cls(
            rows, evidence, np.where(check == NONE, held, np.maximum(strongest, ranking)), check, group
        )
