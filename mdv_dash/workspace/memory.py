"""What reviewers decided about earlier files, and which rows of a new one it speaks for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.baseline.batch import changes_of
from mdv_dash.backend.baseline.history import History
from mdv_dash.backend.settings import Role
from mdv_dash.backend.views.marks import Marks
from mdv_dash.workspace.reading import sheet_of
from mdv_dash.workspace.review import Edit

MARGIN = 1.5
"""A dismissal does not speak for a row whose score is higher by more than this factor."""


@dataclass(frozen=True)
class Memory:
    dismissed: dict[str, float] = field(default_factory=dict)
    """The findings that were dismissed whole, by their brief reason, each with its highest score."""
    marks: dict[str, list[str]] = field(default_factory=dict)
    """By a row's id: its mark, its note, and a digest of its values, for ids may be used again."""

    def taught(self, analysis: Analysis, marks: Marks) -> Self:
        """With the review of one more file, which overrules what it contradicts."""
        dismissed, by_id = dict(self.dismissed), dict(self.marks)
        decided = [(one, marks.get(one.line, ("", ""))[0]) for one in _decidable(analysis)]
        standing = {one.finding for one, mark in decided if mark != "dismissed"}
        for one, _ in decided:
            if one.finding not in standing:
                dismissed[one.brief] = max(dismissed.get(one.brief, one.score), one.score)
        for one, mark in decided:
            if mark == "confirmed":
                dismissed.pop(one.brief, None)
        marked = np.flatnonzero(np.isin(analysis.table.lines, list(marks)))
        for line, id, digest in _identities(analysis, marked):
            by_id[id] = [*marks[line], digest]
        return type(self)(dismissed, by_id)

    def edits(self, analysis: Analysis) -> list[Edit]:
        """Each has an id that makes it count once, so a mark that was taken back stays so."""
        found: dict[int, Sequence[str]] = {}
        for one in _decidable(analysis) if self.dismissed else ():
            if one.score <= self.dismissed.get(one.brief, -np.inf) * MARGIN:
                found[one.line] = "dismissed", "Dismissed in an earlier file."
        for line, id, digest in _identities(analysis, np.arange(len(analysis.table) if self.marks else 0)):
            if id in self.marks and self.marks[id][2] == digest:
                found[line] = self.marks[id][:2]
        lines: dict[tuple[str, str], list[int]] = defaultdict(list)
        for line, (mark, note) in found.items():
            lines["mark", mark].append(line)
            lines["note", note].append(line)
        return [
            Edit(sheet_of(analysis), own, name, value, id=f"remembered {place}")
            for place, ((name, value), own) in enumerate(lines.items())
            if value
        ]

    def without(self, kind: str, key: str | None) -> Self:
        """`kind` is "dismissed" or "marks". With no key, all of that kind are forgotten."""
        kept: dict[str, Any] = {
            own: value for own, value in vars(self)[kind].items() if key not in (None, own)
        }
        return type(self)(**vars(self) | {kind: kept})


class _Decidable(NamedTuple):
    """A change of the batch, or a flagged row."""

    line: int
    finding: int
    brief: str
    score: float


def _decidable(analysis: Analysis) -> list[_Decidable]:
    found = [_Decidable(one.line, place, one.brief, 0.0) for place, one in enumerate(changes_of(analysis))]
    flagged, scores = np.flatnonzero(analysis.is_outlier), analysis.detect("overall").scores.clip(0)
    for row, reason in zip(flagged, analysis.reasons(flagged), strict=True):
        line, brief = int(analysis.table.lines[row]), f"{reason.brief} ({analysis.kinds[row]})"
        found.append(_Decidable(line, analysis.finding_of[row], brief, float(scores[row])))
    return found


def _identities(analysis: Analysis, rows: Ints) -> list[tuple[int, str, str]]:
    """Each row's line, id and digest. None if the table has no ids."""
    table = analysis.table
    if not (table.named(Role.ID) and len(rows)):
        return []
    values = History.of(table).values.iloc[rows]
    digests = pd.util.hash_pandas_object(values[sorted(values)], index=False).astype(str)
    return list(zip(table.lines[rows].tolist(), table.row_names(rows), digests, strict=True))
