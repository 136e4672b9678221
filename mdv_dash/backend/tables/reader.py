"""The one way in, for uploads, the command line and the library."""

from os import PathLike
from pathlib import Path
from typing import IO, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.errors import SettingsError, TableError
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables.decimals import settle_decimal
from mdv_dash.backend.tables.files import from_file
from mdv_dash.backend.tables.frames import from_memory, oriented
from mdv_dash.backend.tables.guesses import EMPTY, Choice
from mdv_dash.backend.tables.names import ours_among, require_columns, unique_names
from mdv_dash.backend.tables.notes import TEXT_ROLES, column_notes, lines_named
from mdv_dash.backend.tables.numbers import Reading, read_numbers
from mdv_dash.backend.tables.roles import assign_roles
from mdv_dash.backend.tables.spellings import MISSING, is_word
from mdv_dash.backend.tables.subtotals import find_subtotals
from mdv_dash.backend.tables.table import NOT_SCORED, Aside, Column, Draft, Table
from mdv_dash.backend.tables.threads import in_order
from mdv_dash.backend.tables.times import Times
from mdv_dash.backend.tables.totals import count_summary_rows
from mdv_dash.backend.wording import count, listed

Source: TypeAlias = str | PathLike[str] | bytes | IO[bytes] | pd.DataFrame | ArrayLike

_DATA, _REMARK, _TOTALS, _EXCLUDED = range(4)
_WHY = {_REMARK: "a remark", _TOTALS: "a totals row", _EXCLUDED: "excluded"}


def read_table(source: Source, settings: Settings | None = None, name: str | None = None) -> Table:
    """Read a path, bytes, a binary file, a DataFrame or an array. A file's format is told by its content.

    Raises `TableError` if there is no table to analyse; if a setting would help, the error's
    `setting` names it. Every assumption made is in the table's `notes`.
    """
    settings = settings or Settings()
    name = name or (Path(source).name if isinstance(source, str | PathLike) else "table")
    # Not `hasattr`: a DataFrame's columns are its attributes, and one may be named "read".
    is_stream = callable(getattr(source, "read", None))
    is_file = is_stream or isinstance(source, str | PathLike | bytes | bytearray)
    try:
        with progress.stage(0, 0.6):
            draft = from_file(source, settings) if is_file else oriented(from_memory(source), settings)
        with progress.stage(0.6, 1):
            return _understand(draft, settings, name)
    except (UnicodeError, OverflowError):
        raise TableError(
            "A cell holds bytes that are not text, or a number too large to compute with. Mend or remove it."
        ) from None
    except MemoryError:
        raise TableError(
            "There is not enough free memory to read this table. "
            "Leave out rows or columns, or use a larger machine."
        ) from None


def _understand(draft: Draft, settings: Settings, name: str) -> Table:
    headings, renaming = unique_names(draft.headings)
    draft.notes += renaming
    cells = draft.cells.set_axis(headings, axis=1).reset_index(drop=True)
    state = np.where(draft.remarks, _REMARK, _DATA).astype(np.int8)
    if settings.remarks == "aside":
        state[_aside_in_an_export(cells, draft) & (state == _DATA)] = _REMARK
    body, lines = _rows(cells, state == _DATA), draft.lines[state == _DATA]
    if body.empty:
        raise TableError("The table has no rows of data. Check that it is the right file.")
    readings = _read_columns(body, lines, draft, settings.decimal)

    values = {column: reading.values for column, reading in readings.items()}
    if (summaries := _summary_rows(draft, body, lines, readings, settings)).any():
        state[np.flatnonzero(state == _DATA)[summaries]] = _TOTALS
        body, lines = _rows(body, ~summaries), lines[~summaries]
        readings = {column: reading.of_rows(~summaries) for column, reading in readings.items()}
    with_codes = _blank_codes(draft, list(body), readings, settings)
    # Before any row is excluded, so that a running number with gaps does not become a measurement.
    roles, time, within = assign_roles(body, lines, draft, readings, settings)
    if time is None and settings.order == "time":
        time = Times("row", np.flatnonzero(state == _DATA) + 1.0, False, "row {}")

    kept = ~np.isin(lines, settings.exclude)
    if not kept.any():
        raise SettingsError("Every row is set aside, so none is left to analyse. Exclude fewer rows.")
    if not kept.all():
        state[np.flatnonzero(state == _DATA)[~kept]] = _EXCLUDED
        draft.notes.append(f"Set aside at your request: {count(int((~kept).sum()), 'row')}.")
    body, aside = _rows(body, kept), state != _DATA
    columns = {column: _describe(body[column], roles[column], readings.get(column), kept) for column in body}
    return Table(
        name=name,
        columns=columns,
        cells=body,
        lines=lines[kept],
        index=draft.cells.index[~aside] if aside.any() else draft.cells.index,
        aside=_set_aside(cells, draft.lines, state, values),
        notes=draft.notes + column_notes(list(columns.values())),
        assumed=draft.assumed,
        sheets=draft.sheets,
        written_units=draft.units,
        decimal=draft.decimal,
        formats={cells.columns[place]: runs for place, runs in draft.formats.items()},
        labelled=not draft.cells.index.equals(pd.RangeIndex(len(cells))) or any(draft.cells.index.names),
        _with_codes={column: _finite(values, kept) for column, values in with_codes.items()},
        time=time and time.of_rows(kept),
        within=within,
        _numbers={column: _finite(reading.values, kept) for column, reading in readings.items()},
        _limits={
            c: r.limits[kept] for c, r in readings.items() if r.limits is not None and r.limits[kept].any()
        },
        _blanks={c: _blanks(readings[c])[kept] for c in readings if columns[c].missing},
    )


def _blank_codes(
    draft: Draft, columns: list[str], readings: dict[str, Reading], settings: Settings
) -> dict[str, Floats]:
    """Blank the declared missing-value codes, and give those columns as they were. Check the ranges."""
    for names, noun in (
        (settings.missing.keys() - {"*"}, "missing-value codes"),
        (settings.ranges, "a range"),
    ):
        require_columns(names, columns, f" to give {noun}")
        if text := sorted(set(names) - readings.keys()):
            raise SettingsError(
                f"Only numbers can have {noun}, and {text[0]!r} holds none. Choose another column."
            )
    told, with_codes = [], {}
    for name, reading in readings.items():
        codes = (*settings.missing.get("*", ()), *settings.missing.get(name, ()))
        if not codes or reading.yes_no:
            continue
        coded = np.isin(reading.values, codes) & (reading.limits is None or reading.limits == 0)
        if coded.any():
            found = ", ".join(f"{code:.10g}" for code in np.unique(reading.values[coded]))
            told.append(f"{count(int(coded.sum()), 'cell')} in {name} ({found})")
            with_codes[name], reading.values = reading.values, np.where(coded, np.nan, reading.values)
    if told:
        draft.notes.append(f"Your missing-value codes are treated as blank: {listed(told)}.")
    return with_codes


def _blanks(reading: Reading) -> Bools:
    blank = np.isnan(reading.values)
    blank[reading.unreadable.index] = False
    return blank


def _aside_in_an_export(cells: pd.DataFrame, draft: Draft) -> Bools:
    """An export keeps its remarks, but not the empty rows and short lines that showed them to be such."""
    found = np.zeros(len(cells), dtype=bool)
    for name in ours_among(cells):
        if name.startswith("mdv_reason"):
            found |= cells[name].isin([NOT_SCORED.format(_WHY[_REMARK])]).to_numpy() & ~draft.remarks
    if found.any():
        draft.notes.append(f"Set aside as remarks, as in the earlier run: {lines_named(draft.lines[found])}.")
    return found


def _set_aside(cells: pd.DataFrame, lines: Ints, state: Ints, values: dict[str, Floats]) -> Aside:
    """`values` has the numbers of every row but the remarks."""
    aside, was_read = state != _DATA, state != _REMARK
    places, known = np.flatnonzero(aside[was_read]), was_read[aside]
    numbers = {column: np.full(len(known), np.nan) for column in values}
    for column in values:
        numbers[column][known] = values[column][places]
    return Aside(_rows(cells, aside), lines[aside], [_WHY[reason] for reason in state[aside]], numbers)


def _rows(cells: pd.DataFrame, chosen: Bools) -> pd.DataFrame:
    """The chosen rows, without a copy if they are the first ones."""
    size = int(chosen.sum())
    return cells.iloc[slice(size) if chosen[:size].all() else chosen].reset_index(drop=True)


def _read_columns(body: pd.DataFrame, lines: Ints, draft: Draft, decimal: str | None) -> dict[str, Reading]:
    readings = {}
    columns = [column for _, column in body.items()]
    for place, (column, reading) in enumerate(in_order(read_numbers, columns)):
        if reading is not None:
            readings[str(column.name)] = reading
        progress.report(0.8 * place / len(columns))
    settle_decimal(draft, body, lines, readings, decimal)
    for name, unit in zip(body, draft.units, strict=False):
        if name in readings and unit.lower() not in MISSING and not readings[name].duration:
            readings[name].unit = unit.strip("()[] ")
    return readings


def _summary_rows(
    draft: Draft, body: pd.DataFrame, lines: Ints, readings: dict[str, Reading], settings: Settings
) -> Bools:
    """Subtotals anywhere, and totals, means and the like at the bottom."""
    found = find_subtotals(body, readings) if settings.remarks == "aside" else np.zeros(len(body), dtype=bool)
    found[-1] &= settings.totals != "data"
    rest = np.flatnonzero(~found)
    if found.any():
        draft.notes.append(f"Set aside as subtotals or totals: {lines_named(lines[found])}.")
        body, readings = _rows(body, ~found), {name: r.of_rows(~found) for name, r in readings.items()}
    forced = int(settings.totals == "totals" and not found[-1])
    last = 0 if settings.totals == "data" else max(count_summary_rows(body, readings), forced)
    for row in range(-last, 0):
        label = next((f" ({cell.strip()[:40]!r})" for cell in body.iloc[row] if is_word(cell)), "")
        draft.notes.append(f"Line {lines[rest[row]]}{label} sums up the rows above it and is set aside.")
        found[rest[row]] = True
    draft.assumed["totals"] = "totals" if found[-1] else "data"
    return found


def _describe(cells: pd.Series, choice: Choice, reading: Reading | None, kept: Bools) -> Column:
    name = str(cells.name)
    if reading is None or choice == EMPTY:
        return Column(name, *choice, numeric=False, missing=int(cells.isna().sum()))
    texts = reading.unreadable_in(kept)
    blanks = int(np.count_nonzero(np.isnan(reading.values) & kept)) - len(texts)
    unreadable = {} if choice.role in TEXT_ROLES or not len(texts) else texts.value_counts().to_dict()
    infinite = int(np.count_nonzero(np.isinf(reading.values) & kept))
    duration = reading.duration == "seconds"
    return Column(name, *choice, reading.unit, True, blanks, unreadable, infinite, duration)


def _finite(values: Floats, kept: Bools) -> Floats:
    values = values.view() if kept.all() else values[kept]
    if (infinite := np.isinf(values)).any():
        values = np.where(infinite, np.nan, values)
    values.flags.writeable = False
    return values
