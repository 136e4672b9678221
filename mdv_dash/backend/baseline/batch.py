"""The analysis of new rows: first what has changed in the batch, then its rows with that undone."""

from collections.abc import Hashable, Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.baseline.changes import REPEATS, SHIFT, UNITS, Change
from mdv_dash.backend.baseline.history import History
from mdv_dash.backend.baseline.reading import Batch
from mdv_dash.backend.checks.check import Reason
from mdv_dash.backend.explain.explanation import Explanation
from mdv_dash.backend.findings import Finding
from mdv_dash.backend.wording import listed

CHANGE = "change in the batch"
"""The `Finding.sort` of a change."""
UNDONE = {SHIFT: "without its shift", UNITS: "in its former units"}


class BatchAnalysis(Analysis):
    """An `Analysis` whose findings begin with one for each of `changes`. Those flag no row."""

    def __init__(self, rows: Analysis, batch: Batch, changes: list[Change], of_history: list[str]) -> None:
        vars(self).update(vars(rows))
        self._rows, self._batch, self.changes, self._of_history = rows, batch, changes, of_history

    @property
    def notes(self) -> list[str]:
        return [*self._of_history, *self._rows.notes]

    @cached_property
    def findings(self) -> list[Finding]:
        scores, found = self.detect("overall").scores, []
        for change in self.changes:
            # The clearest rows come first in any finding, and here those are the most ordinary.
            rows = change.rows[np.argsort(scores[change.rows], kind="stable")]
            columns = [change.column] if change.column else []
            found.append(Finding(rows, change.text, change.brief, CHANGE, change.kind, columns))
        return found + [
            replace(own, text=own.text + self._caveat(own.columns)) for own in self._rows.findings
        ]

    @cached_property
    def finding_of(self) -> Ints:
        return np.where(self.is_outlier, self._rows.finding_of + len(self.changes), -1)

    @cached_property
    def summary(self) -> str:
        if not self.changes:
            return self._rows.summary
        rows = self._rows.summary if self.is_outlier.any() else "Apart from that, no row is unusual."
        return f"The batch has changed: {listed([change.brief for change in self.changes])}. {rows}"

    def rejudge(self, **changes: Any) -> "BatchAnalysis":
        return BatchAnalysis(self._rows.rejudge(**changes), self._batch, self.changes, self._of_history)

    def explain(self, row: int | None = None, *, label: Hashable = None) -> Explanation:
        why = copy(self._rows.explain(row, label=label))
        told = self._as_written(why.row, Reason(why.text, why.brief, why.columns, correction=why.correction))
        why.text, why.correction = told.text, told.correction
        return why

    def reasons(self, rows: Iterable[int]) -> list[Reason]:
        positions = self._positions(rows).tolist()
        return list(map(self._as_written, positions, self._rows.reasons(positions)))

    def _as_written(self, row: int, reason: Reason) -> Reason:
        """Say which values are not those of the file, and give corrections in the file's own units."""
        if not self.is_outlier[row]:
            shared = [change.brief for change in self.changes if row in change.rows]
            lead = f"Judged apart from the batch's change ({listed(shared)}). " if shared else ""
            return replace(reason, text=lead + reason.text)
        correction = dict(reason.correction)
        for change in self.changes:
            if change.undone and isinstance(value := correction.get(change.column), float):
                correction[change.column] = change.undone.redo(value)
        return replace(reason, text=reason.text + self._caveat(reason.columns), correction=correction)

    def _caveat(self, columns: list[str]) -> str:
        return "".join(
            f" {change.column} is given here {UNDONE[change.kind]}."
            for change in self.changes
            if change.undone and change.column in columns
        )

    @property
    def sent_again(self) -> Ints:
        """The rows that the history has already."""
        return next((change.rows for change in self.changes if change.kind == REPEATS), np.empty(0, np.intp))

    def as_history(self, rows: History) -> History:
        """Rows of this batch under the history's names and in its units. A shift stays: it was accepted."""
        converted = {
            c.column: c.undone.undo(rows.values[c.column].to_numpy())
            for c in self.changes
            if c.kind == UNITS and c.undone
        }
        names = {new: old for old, new in self._batch.renamed.items()}
        return replace(
            rows,
            values=rows.values.assign(**converted).rename(columns=names),
            limits=rows.limits.rename(columns=names),
        )


def changes_of(analysis: Analysis) -> list[Change]:
    """None, unless it is of a batch."""
    return analysis.changes if isinstance(analysis, BatchAnalysis) else []
