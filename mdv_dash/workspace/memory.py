"""What reviewers decided about earlier files, and which rows of a new one it speaks for."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.baseline.history import History
from mdv_dash.backend.settings import Role
from mdv_dash.backend.views.ranking import Marks
from mdv_dash.workspace.reading import sheet_of
from mdv_dash.workspace.review import Edit

MARGIN = 1.0
"""A dismissal does not speak for a row whose score is higher by more than this."""


@dataclass(frozen=True)
class Memory:
    dismissed: dict[str, float] = field(default_factory=dict)
    """The findings that were dismissed whole, by their brief reason, each with its highest score."""
    marks: dict[str, list[str]] = field(default_factory=dict)
    """By a row's id: its mark, its note, and a digest of its values, for ids may be used again."""

    def taught(self, analysis: Analysis, marks: Marks) -> Self:
        """With the review of one more file, which overrules what it contradicts."""
        table, dismissed, by_id = analysis.table, dict(self.dismissed), dict(self.marks)
        own = np.array([marks.get(line, ("", ""))[0] for line in table.lines.tolist()])
        flagged, scores = np.flatnonzero(analysis.is_outlier), analysis.detect("overall").scores
        briefs = dict(zip(flagged.tolist(), _briefs(analysis, flagged), strict=True))
        for place in np.unique(analysis.finding_of[flagged]):
            if (own[rows := np.flatnonzero(analysis.finding_of == place)] == "dismissed").all():
                for row in rows.tolist():
                    dismissed[briefs[row]] = max(dismissed.get(briefs[row], -np.inf), float(scores[row]))
        for row in flagged[own[flagged] == "confirmed"].tolist():
            dismissed.pop(briefs[row], None)
        at = np.flatnonzero(np.isin(table.lines, list(marks)))
        for row, (id, digest) in zip(at.tolist(), _identities(analysis, at), strict=False):
            by_id[id] = [*marks[int(table.lines[row])], digest]
        return type(self)(dismissed, by_id)

    def edits(self, analysis: Analysis) -> list[Edit]:
        """Each has an id that makes it count once, so a mark that was taken back stays so."""
        table, found = analysis.table, dict[int, tuple[str, str]]()
        flagged, scores = (
            np.flatnonzero(analysis.is_outlier & bool(self.dismissed)),
            analysis.detect("overall").scores,
        )
        for row, brief in zip(flagged.tolist(), _briefs(analysis, flagged), strict=True):
            if scores[row] <= self.dismissed.get(brief, -np.inf) + MARGIN:
                found[row] = "dismissed", "Dismissed in an earlier file."
        for row, (id, digest) in enumerate(_identities(analysis, np.arange(len(table) if self.marks else 0))):
            if id in self.marks and self.marks[id][2] == digest:
                found[row] = self.marks[id][0], self.marks[id][1]
        lines: dict[tuple[str, str], list[int]] = defaultdict(list)
        for row, values in found.items():
            for name, value in zip(("mark", "note"), values, strict=True):
                lines[name, value].append(int(table.lines[row]))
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


def _briefs(analysis: Analysis, rows: Ints) -> list[str]:
    return [
        f"{reason.brief} ({analysis.kinds[row]})"
        for row, reason in zip(rows, analysis.reasons(rows), strict=True)
    ]


def _identities(analysis: Analysis, rows: Ints) -> list[tuple[str, str]]:
    """None if the table has no ids."""
    if not (analysis.table.named(Role.ID) and len(rows)):
        return []
    values = History.of(analysis.table).values.iloc[rows]
    digests = pd.util.hash_pandas_object(values[sorted(values)], index=False).astype(str)
    return list(zip(analysis.table.row_names(rows), digests, strict=True))
