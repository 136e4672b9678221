"""Corrected cells: what may be typed, the values that the writers take, and the log of changes.

A correction is kept as text: a number with a decimal point (seconds, for a duration), and "" for a blank.
"""

import datetime
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import IO

import numpy as np
import pandas as pd

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.errors import SettingsError
from mdv_dash.backend.settings import Role
from mdv_dash.backend.tables import Table
from mdv_dash.backend.tables.cells import as_text
from mdv_dash.backend.tables.dates import read_dates
from mdv_dash.backend.tables.names import require_columns
from mdv_dash.backend.tables.notes import TEXT_ROLES
from mdv_dash.backend.tables.numbers import read_numbers
from mdv_dash.backend.tables.spellings import YES_NO
from mdv_dash.backend.views.marks import Marks
from mdv_dash.backend.wording import quoted
from mdv_dash.export.table_columns import Sheet, Written
from mdv_dash.export.table_csv import PLAIN, dialect_of, rows_as_csv
from mdv_dash.export.table_rows import Changes

Corrections = Mapping[tuple[int, str], str]
"""By the row's line in the file, and the column."""

NOT_APPLIED = "Not applied: as the file is read now, it has no such cell."


def suggested(analysis: Analysis, rows: Ints) -> Corrections:
    rows = rows[analysis.is_outlier[rows]]
    return {
        (line, name): _text(value)
        for line, reason in zip(analysis.table.lines[rows].tolist(), analysis.reasons(rows), strict=True)
        for name, value in reason.correction.items()
    }


def understood(table: Table, name: str, typed: str) -> str:
    """What a person typed for a cell, as it is kept. Raises `SettingsError` if the column cannot hold it."""
    require_columns({name}, table.columns, " to correct")
    column, text = table.columns[name], typed.strip()
    if not text:
        return ""
    cells, example = pd.Series([text], dtype=str), as_text(_example(table, name))
    if column.role == Role.TIME and not column.numeric:
        if _is_date(example) and not _is_date(text):
            raise SettingsError(f"{name} holds dates or times, such as {quoted(example)}.")
        return text
    if not column.numeric or column.role in TEXT_ROLES or {text.lower(), example.lower()} <= set(YES_NO):
        return text
    reading = read_numbers(cells, careful=True)
    if reading is not None and not reading.yes_no and reading.unit in ("", column.unit):
        reading.settle(table.decimal)
        if math.isfinite(reading.values[0]) and (column.duration or not reading.duration):
            return text if reading.limits is not None else _text(reading.values[0])
    raise SettingsError(f"{name} holds numbers, such as {quoted(example)}.")


def changes_of(table: Table, corrections: Corrections) -> Changes:
    """The corrections as values, by position. Set-aside rows follow the analysed ones."""
    rows = _rows(table, corrections)
    examples = {name: _example(table, name) for name in {name for _, name in rows}}
    return {
        (row, name): _value(table, name, corrections[line, name], examples[name])
        for (line, name), row in rows.items()
    }


def write_log(
    table: Table, file: IO[bytes], corrections: Corrections, marks: Marks, as_it_came: bool = False
) -> None:
    """A line of CSV for each corrected cell."""
    sheet = Sheet([Written(str(name), cells) for name, cells in log_of(table, corrections, marks).items()])
    rows_as_csv(sheet, file, dialect_of(table) if as_it_came else PLAIN)


def log_of(table: Table, corrections: Corrections, marks: Marks) -> pd.DataFrame:
    rows, changes = _rows(table, corrections), changes_of(table, corrections)
    entries: list[tuple[object, ...]] = []
    analysed, ids = [row for row in rows.values() if row < len(table)], table.named(Role.ID)
    names = dict(zip(analysed, table.row_names(analysed), strict=True))
    for (line, name), text in sorted(corrections.items()):
        note = marks.get(line, ("", ""))[1]
        if (row := rows.get((line, name))) is None:
            entries.append((None, line, name, None, text, f"{NOT_APPLIED} {note}".strip()))
            continue
        cells, at = (table.cells, row) if row < len(table) else (table.aside.cells, row - len(table))
        new = changes[row, name]
        if table.columns[name].duration and isinstance(new, float):
            new = datetime.timedelta(seconds=new)
        # The id as the file has it, so that the log can be joined to the table.
        id = as_text(cells[ids[0]].iloc[at]) if ids else ""
        entries.append((id or names.get(row, "set aside"), line, name, cells[name].iloc[at], new, note))
    return pd.DataFrame(entries, columns=["row", "line", "column", "old", "new", "note"], dtype=object)


def _rows(table: Table, corrections: Corrections) -> dict[tuple[int, str], int]:
    lines = pd.Index(np.concatenate([table.lines, table.aside.lines]))
    rows = lines.get_indexer(pd.Index([line for line, _ in corrections], dtype=int)).tolist()
    return {at: row for at, row in zip(corrections, rows, strict=True) if row >= 0 and at[1] in table.columns}


def _example(table: Table, name: str) -> object:
    cells = table.cells[name].dropna().head(1000)
    if table.columns[name].numeric:
        cells = table.cells[name].iloc[np.flatnonzero(np.isfinite(table.numbers(name)))[:1]]
    return next((cell for cell in cells if as_text(cell)), "")


def _is_date(text: str) -> bool:
    dates = read_dates(pd.Series([text], dtype=str), None)
    return dates is not None and bool(np.isfinite(dates.seconds).all())


def _text(value: float | str | None) -> str:
    return "" if value is None else value if isinstance(value, str) else repr(float(value)).removesuffix(".0")


def _value(table: Table, name: str, text: str, example: object) -> object:
    with suppress(ValueError):
        if text and isinstance(example, datetime.date):
            return datetime.datetime.fromisoformat(text)
        # A code such as 007 keeps its spelling.
        if table.columns[name].numeric and math.isfinite(number := float(text)) and _text(number) == text:
            return number
    return text or None
