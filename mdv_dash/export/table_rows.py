"""The person's own rows, set-aside ones included, with our columns beside them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd

from mdv_dash.backend import progress
from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.tables import Table
from mdv_dash.backend.views.ranking import Marks, lines_marked

_REASONS_AT_ONCE = 200


@dataclass(frozen=True)
class Annotated:
    table: Table
    cells: pd.DataFrame
    """Their columns and then ours, in the order of the file."""
    origin: Ints
    """Each row's position among the analysed rows followed by the set-aside ones."""
    responsible: dict[int, list[str]]
    """The columns behind each finding, by position among the analysed rows."""

    def numbers(self, name: str) -> Floats:
        return np.concatenate([self.table.numbers(name), self.table.aside.numbers[name]])[self.origin]


def annotate(
    analysis: Analysis, marks: Marks | None, without_confirmed: bool, also: Iterable[str]
) -> Annotated:
    """With `without_confirmed` the table is for further use, so it gets none of our columns."""
    table = analysis.table
    lines = np.concatenate([table.lines, table.aside.lines])
    cells = pd.concat([table.cells, table.aside.cells], ignore_index=True) if table.aside else table.cells
    origin = np.argsort(lines, kind="stable")
    responsible: dict[int, list[str]] = {}
    if without_confirmed:
        origin = origin[~np.isin(lines[origin], lines_marked(marks or {}, "confirmed"))]
    else:
        ours, responsible = _findings(analysis, also)
        if marks is not None:
            for place, name in enumerate(("mdv_mark", "mdv_note")):
                texts = pd.Series({line: entry[place] for line, entry in marks.items()}, dtype=str)
                ours[name] = texts.reindex(lines).array
        cells = pd.concat([cells, ours.add_suffix(_free_suffix(ours.columns, table.columns))], axis=1)
    in_place = np.array_equal(origin, np.arange(len(cells)))
    return Annotated(table, cells if in_place else cells.iloc[origin], origin, responsible)


def _findings(analysis: Analysis, also: Iterable[str]) -> tuple[pd.DataFrame, dict[int, list[str]]]:
    analysed, aside = len(analysis.table), analysis.table.aside
    flagged = np.flatnonzero(analysis.is_outlier)
    texts, responsible = {}, {}
    for start in range(0, len(flagged), _REASONS_AT_ONCE):
        rows = flagged[start : start + _REASONS_AT_ONCE].tolist()
        for row, reason in zip(rows, analysis.reasons(rows), strict=True):
            texts[row], responsible[row] = reason.text, list(reason.columns)
        progress.report(start / len(flagged))
    texts |= {row: f"Not scored: {why}." for row, why in enumerate(aside.why, analysed)}

    ours = pd.DataFrame(
        {
            "mdv_score": analysis.scores["mdv"].to_numpy(),
            "mdv_overall": analysis.scores["overall"].to_numpy(),
            "mdv_outlier": pd.array(analysis.is_outlier, "boolean"),
            "mdv_kind": pd.Categorical(analysis.kinds).add_categories("set aside"),
        }
    ).reindex(range(analysed + len(aside)))
    ours["mdv_kind"] = ours["mdv_kind"].fillna("set aside")
    ours["mdv_reason"] = pd.Series(texts, dtype=str)
    for key in also:
        if key not in ("mdv", "overall"):
            with progress.stage(1, 1):
                ours[f"mdv_{key}"] = pd.Series(analysis.detect(key).scores)
    return ours, responsible


def _free_suffix(ours: Iterable[str], theirs: Iterable[str]) -> str:
    """One suffix for all our columns, so that the results of two runs are easy to tell apart."""
    taken = {name.lower() for name in theirs}
    suffixes = (f"_{run}" if run > 1 else "" for run in count(1))
    return next(suffix for suffix in suffixes if taken.isdisjoint(name + suffix for name in ours))
