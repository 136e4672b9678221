"""The person's own rows, set-aside ones included, with our columns beside them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import timedelta
from itertools import count
from numbers import Real

import numpy as np
import pandas as pd

from mdv_dash.backend import progress
from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.checks.twice import Twice
from mdv_dash.backend.tables import Table
from mdv_dash.backend.tables.names import require_columns
from mdv_dash.backend.tables.notes import TEXT_ROLES
from mdv_dash.backend.tables.table import NOT_SCORED
from mdv_dash.backend.views.marks import Marks, lines_marked
from mdv_dash.export.table_columns import Sheet, Written

_REASONS_AT_ONCE = 200


Changes = Mapping[tuple[int, str], object]
"""Values to write in place of cells, by row position and column. Set-aside rows follow the analysed ones."""


def annotate(
    analysis: Analysis, marks: Marks | None, without_confirmed: bool, also: Iterable[str], changes: Changes
) -> Sheet:
    """With `without_confirmed` the table is for further use, so it gets none of our columns."""
    table = analysis.table
    lines = np.concatenate([table.lines, table.aside.lines])
    order = np.argsort(lines, kind="stable")
    ours, responsible = pd.DataFrame(), dict[int, list[str]]()
    if without_confirmed:
        confirmed = lines_marked(marks or {}, "confirmed")
        order = order[~np.isin(lines[order], np.setdiff1d(confirmed, _last_copies(analysis, confirmed)))]
    else:
        ours, responsible = _findings(analysis, also)
        if marks is not None:
            for place, name in enumerate(("mdv_mark", "mdv_note")):
                texts = pd.Series({line: entry[place] for line, entry in marks.items()}, dtype=str)
                ours[name] = texts.reindex(lines).array
        ours = ours.add_suffix(_free_suffix(ours.columns, table.columns))

    require_columns({name for _, name in changes}, table.columns, " to change")
    changed: dict[str, dict[int, object]] = defaultdict(dict)
    marked: dict[str, list[int]] = defaultdict(list)
    for (row, name), value in changes.items():
        changed[name][range(len(table) if row < 0 else len(lines))[row]] = value
    for row, names in responsible.items():
        for name in names:
            marked[name].append(row)
    columns = [_theirs(table, name, lines, changed[name], marked[name]) for name in table.columns]
    columns += [Written(str(name), cells) for name, cells in ours.items()]
    if not np.array_equal(order, np.arange(len(lines))):
        columns = [column.part(order) for column in columns]
    return Sheet(columns, table.written_units and table.written_units + [""] * ours.shape[1])


def _last_copies(analysis: Analysis, confirmed: list[int]) -> Ints:
    """A line to keep for each record that was entered twice and has all its copies confirmed."""
    lines, rows = analysis.table.lines, len(analysis.table)
    twice = [evidence for check, evidence in analysis.judgement.evidence.items() if isinstance(check, Twice)]
    if not (twice and confirmed):
        return lines[:0]
    only_copied = (twice[0].strength[:rows] > 0) & (~analysis.is_outlier | (analysis.kinds == Twice.kind))
    copies = pd.DataFrame({"line": lines, "record": analysis.space.rows.records[:rows]})[only_copied]
    records = copies.assign(confirmed=copies["line"].isin(confirmed)).groupby("record")
    all_gone = records["confirmed"].all() & (records.size() > 1)
    return records["line"].min()[all_gone].to_numpy()


def _theirs(table: Table, name: str, lines: Ints, changes: dict[int, object], marked: list[int]) -> Written:
    """The analysed rows, followed by the set-aside ones."""
    column, cells, numbers = table.columns[name], table.cells[name], None
    if table.aside:
        cells = pd.concat([cells, table.aside.cells[name]], ignore_index=True)
    if column.numeric:
        numbers = np.concatenate([table.written_numbers(name), table.aside.numbers[name]])
    if changes:
        cells = cells.astype(object)
        cells.iloc[list(changes)] = np.array(list(changes.values()), dtype=object)
    if numbers is not None:
        for row, value in changes.items():
            numbers[row] = float(value) if isinstance(value, Real) else np.nan
            if column.duration and np.isfinite(numbers[row]):
                cells.iloc[row] = timedelta(seconds=numbers[row])
    highlighted = np.zeros(len(cells), dtype=bool)
    highlighted[[*marked, *changes]] = True
    runs = table.formats.get(name, [])
    formats = tuple(dict.fromkeys(code for _, code in runs))
    places = np.array([formats.index(code) for _, code in runs])
    return Written(
        name,
        cells,
        numbers,
        codes=column.role in TEXT_ROLES,
        duration=column.duration,
        unit="" if table.written_units else column.unit,
        formats=formats,
        format_of=places[np.searchsorted([line for line, _ in runs], lines, "right") - 1] if runs else None,
        marked=highlighted,
    )


def _findings(analysis: Analysis, also: Iterable[str]) -> tuple[pd.DataFrame, dict[int, list[str]]]:
    analysed, aside = len(analysis.table), analysis.table.aside
    flagged = np.flatnonzero(analysis.is_outlier)
    texts, responsible = {}, {}
    for start in range(0, len(flagged), _REASONS_AT_ONCE):
        rows = flagged[start : start + _REASONS_AT_ONCE].tolist()
        for row, reason in zip(rows, analysis.reasons(rows), strict=True):
            texts[row], responsible[row] = reason.text, list(reason.columns)
        progress.report(start / len(flagged))
    texts |= {row: NOT_SCORED.format(why) for row, why in enumerate(aside.why, analysed)}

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
    named = [f"{n}. {finding.brief}" for n, finding in enumerate(analysis.findings, 1)]
    ours["mdv_finding"] = pd.Series(
        pd.Categorical.from_codes(analysis.finding_of, pd.Index(named, dtype=str))
    )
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
