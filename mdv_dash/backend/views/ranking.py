"""The ranked table: which rows it lists, in what order, and what it says of each."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.memo import remembered
from mdv_dash.backend.settings import Role
from mdv_dash.backend.tables.table import Table
from mdv_dash.backend.views.focus import recent
from mdv_dash.backend.views.marks import MARKS, Marks, decision, lines_marked

SEARCHED = (Role.CATEGORY, Role.LABEL, Role.TIME, Role.KNOWN)
DIGITS = 20


def order(analysis: Analysis, key: str) -> Ints:
    """Rows from the highest score down."""
    return recent(analysis, ("order", key), lambda: np.argsort(-analysis.detect(key).scores, kind="stable"))


def ranks(analysis: Analysis, key: str) -> Floats:
    """Each row's place in `order`, from 1."""

    def invert() -> Floats:
        places = np.empty(len(analysis.table))
        places[order(analysis, key)] = np.arange(1, len(places) + 1)
        return places

    return recent(analysis, ("ranks", key), invert)


@dataclass(frozen=True)
class Ranking:
    analysis: Analysis
    score_by: str = "overall"
    sort: str = "rank"
    descending: bool = False
    kind: str = "all"
    """A kind, "all", "finding", "unusual" by `score_by`, or "new": flagged, and not in `flagged_before`."""
    mark: str = "all"
    """A mark, "all", "unmarked", "noted" or "corrected"."""
    search: str = ""
    marks: Marks = field(default_factory=dict)
    flagged_before: Collection[int] = ()
    corrected: Collection[int] = ()
    """The lines that have a corrected cell."""
    taught: tuple[tuple[int, ...], tuple[int, ...]] | None = None
    """Confirmed and dismissed lines. They come last, and order the other rows in place of the score."""
    finding: int | None = None
    """The place of the finding whose rows the kind "finding" lists."""

    def rows(self) -> Ints:
        rows = self._sorted()[:: -1 if self.descending else 1]
        for test in (self._of_kind(), self._of_mark(), self._found()):
            rows = rows if test is None else rows[test[rows]]
        return rows

    def describe(self, rows: Ints) -> list[dict[str, Any]]:
        analysis, detection = self.analysis, self.analysis.detect(self.score_by)
        unusual = rows[analysis.is_outlier[rows]]
        briefs = {row: reason.brief for row, reason in zip(unusual, analysis.reasons(unusual), strict=True)}
        scores, top = detection.scores[rows], detection.scores[order(analysis, self.score_by)[0]]
        unit = abs(detection.cutoff) or 1
        entries = [decision(self.marks, self.corrected, line) for line in analysis.table.lines[rows]]
        columns = {
            "row": rows,
            "rank": ranks(analysis, self.score_by)[rows].astype(int),
            "name": analysis.table.row_names(rows),
            "score": scores,
            "bar": np.clip(np.arcsinh(scores / unit) / np.arcsinh(max(top / unit, 1)), 0, 1),
            "flagged": scores > detection.cutoff,
            "kind": list(analysis.kinds[rows]),
            "reason": [briefs.get(row, "") for row in rows],
            "mark": [mark for mark, _ in entries],
            "note": [note for _, note in entries],
        }
        return pd.DataFrame(columns).to_dict("records")

    def beside(self, row: int, by: int, skipped: Collection[int] = ()) -> int | None:
        """The listed row after (`by` = 1) or before (-1) this one, which the filters may have left out."""
        everything = self._sorted()[:: -by if self.descending else by]
        later = everything[int(np.argmax(everything == row)) + 1 :]
        wanted = np.zeros(len(everything), dtype=bool)
        wanted[self.rows()] = True
        wanted[list(skipped)] = False
        return next(map(int, later[wanted[later]]), None)

    def best_match(self) -> int | None:
        """The listed row named by the search text, as "row 7" is by "7", or else the first listed."""
        rows, wanted = self.rows(), self.search.strip().lower()
        names = _names(self.analysis.table).iloc[rows]
        matches = rows[names == wanted], rows[names.str.endswith(f" {wanted}")], rows
        return next((int(found[0]) for found in matches if len(found)), None)

    def _sorted(self) -> Ints:
        analysis, by_score = self.analysis, order(self.analysis, self.score_by)
        match self.sort:
            case "score":
                return by_score[::-1]
            case "reason":
                return by_score[np.argsort(analysis.kinds.codes[by_score], kind="stable")]
            case "mark":
                state = sum(code * self._marked(mark) for code, mark in enumerate(MARKS, -2))
                return by_score[np.argsort(np.asarray(state, dtype=np.int8)[by_score], kind="stable")]
            case "name":
                return recent(analysis, "by name", self._by_name)
        return recent(analysis, ("taught", self.taught), self._as_taught) if self.taught else by_score

    def _as_taught(self) -> Ints:
        confirmed, dismissed = map(self._among, self.taught or ())
        scores = self.analysis.rerank(np.flatnonzero(confirmed), np.flatnonzero(dismissed))
        return np.argsort(np.where(confirmed | dismissed, np.inf, -scores), kind="stable")

    def _by_name(self) -> Ints:
        # Numbers are padded to one length, so that row 9 comes before row 10.
        padded = _names(self.analysis.table).str.replace(r"([0-9]+)", "0" * DIGITS + r"\1", regex=True)
        keys = padded.str.replace(rf"0*([0-9]{{{DIGITS},}})", r"\1", regex=True)
        return keys.argsort(kind="stable").to_numpy()

    def _of_kind(self) -> Bools | None:
        analysis = self.analysis
        match self.kind:
            case "all":
                return None
            case "unusual" if self.score_by != "overall":
                return analysis.detect(self.score_by).is_outlier
            case "unusual":
                return analysis.is_outlier
            case "finding":
                rows = () if self.finding is None else analysis.findings[self.finding].rows
                return np.isin(np.arange(len(analysis.table)), rows)
            case "new":
                return analysis.is_outlier & ~self._among(self.flagged_before)
        return np.asarray(analysis.kinds == self.kind)

    def _of_mark(self) -> Bools | None:
        match self.mark:
            case "all":
                return None
            case "unmarked":
                return ~self._marked(*MARKS) & ~self._among(self.corrected)
            case "noted":
                return self._among([line for line, (_, note) in self.marks.items() if note])
            case "corrected":
                return self._among(self.corrected)
        return self._marked(self.mark)

    def _among(self, lines: Collection[int]) -> Bools:
        return np.isin(self.analysis.table.lines, list(lines))

    def _marked(self, *wanted: str) -> Bools:
        return self._among(lines_marked(self.marks, *wanted))

    def _found(self) -> Bools | None:
        if not (text := self.search.strip().lower()):
            return None
        table = self.analysis.table
        labels = [name for role in SEARCHED for name in table.named(role)] + table.named(Role.ID)[1:]

        def search() -> Bools:
            texts = [
                _names(self.analysis.table),
                *(table.cells[name].astype("str").str.lower() for name in labels),
            ]
            return np.any([column.str.contains(text, regex=False, na=False) for column in texts], axis=0)

        noted = [line for line, (_, note) in self.marks.items() if text in note.lower()]
        return recent(self.analysis, ("search", text), search) | self._among(noted)


@remembered
def _names(table: Table) -> pd.Series:
    return pd.Series(table.row_names(np.arange(len(table))), dtype="str").str.lower()
