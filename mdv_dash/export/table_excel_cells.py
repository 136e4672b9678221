"""What each cell is to Excel: a number with its format, a truth value, or text."""

import datetime
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.tables.cells import matches
from mdv_dash.backend.tables.dates import DAY
from mdv_dash.backend.tables.spellings import PADDED
from mdv_dash.export.table_columns import Written, spelled

_FORMATS = ("General", "yyyy-mm-dd hh:mm:ss", "yyyy-mm-dd", "hh:mm:ss", "[h]:mm:ss", "[h]:mm:ss.000")
_GENERAL, _STAMP, _DATE, _TIME, _SPAN, _FINE_SPAN, _WITH_UNIT, _OWN = range(8)
_DAY_ZERO = datetime.datetime(1899, 12, 30)
_FIRST_DAY = 61
"""1 March 1900. Before it, Excel's calendar is wrong."""
# As a number, such a cell would lose a leading zero, a digit or its wording.
_CODE = r"^\s*(?:0\d|\+|\d{12})"
_NO_PLAIN_NUMBER = r"[<>≤≥:]|^\PN*$"


class ExcelCells(NamedTuple):
    numbers: Floats
    """NaN for text and blanks."""
    text: pa.Array
    """Null for numbers and blanks."""
    truth: Bools
    format_of: Ints
    """Places in `formats_of` the column."""


def formats_of(column: Written) -> list[str | int]:
    """A unit that stood in the cells is still shown there."""
    unit = column.unit.replace('"', "")
    return [*_FORMATS, f'General" {unit}"' if unit else "General", *column.formats]


def excel_cells(column: Written) -> ExcelCells:
    cells, size = column.cells, len(column.cells)
    numbers, truth, format_of = np.full(size, np.nan), np.zeros(size, bool), np.zeros(size, np.intp)
    if cells.dtype.kind == "f" and not column.codes and not np.isinf(floats := _floats(cells)).any():
        numbers, text = floats, pa.nulls(size, pa.string())  # the quick way
    else:
        text, real = spelled(cells)
        numbers[real] = pc.cast(text.filter(real), pa.float64()).to_numpy()
        # Excel keeps 15 digits, and knows no infinity.
        long_id = matches(text, r"^-?\d{16,}$") & (column.codes or column.numbers is None)
        numbers[np.isinf(numbers) | long_id] = np.nan
        if cells.dtype.kind == "b":
            numbers, truth = _floats(cells), ~truth
        elif cells.dtype.kind == "M" and getattr(cells.dtype, "tz", None) is None:
            stamps = cells.to_numpy("datetime64[us]")
            numbers = (stamps - np.datetime64(_DAY_ZERO)) / np.timedelta64(1, "D")
            format_of += np.where(numbers % 1 > 0, _STAMP, _DATE).min()
            numbers[numbers < _FIRST_DAY] = np.nan
        elif cells.dtype == object:
            for row, cell in zip(np.flatnonzero(~real), cells.to_numpy()[~real], strict=True):
                numbers[row], format_of[row], truth[row] = _typed(cell)
        if column.numbers is not None:
            _add_numbers_read(column, column.numbers, text, ~real & np.isnan(numbers), numbers, format_of)
        text = pc.if_else(np.isnan(numbers) & matches(text, "(?s)."), text, None)
    if column.format_of is not None:
        own = np.array([code != 0 for code in column.formats])[column.format_of] & ~np.isnan(numbers)
        format_of[own] = _OWN + column.format_of[own]
    return ExcelCells(numbers, text, truth, format_of)


def _floats(cells: pd.Series) -> Floats:
    return cells.to_numpy(np.float64, na_value=np.nan)


def _add_numbers_read(
    column: Written, read: Floats, text: pa.Array, unset: Bools, numbers: Floats, format_of: Ints
) -> None:
    """Put numbers in place of the text that spelled them."""
    if column.duration:
        chosen = unset & (read >= 0)
        numbers[chosen], format_of[chosen] = read[chosen] / DAY, np.where(read[chosen] % 1, _FINE_SPAN, _SPAN)
    elif " or " not in column.unit:  # which currency a cell is in would be lost
        chosen = unset & np.isfinite(read) & ~matches(text, _NO_PLAIN_NUMBER)
        if column.codes:
            padded = np.array([bool(re.fullmatch(PADDED, str(code))) for code in column.formats], dtype=bool)
            shown = False if column.format_of is None else padded[column.format_of] & (read < 1e15)
            chosen &= ~matches(text, _CODE) | shown
        numbers[chosen], format_of[chosen] = read[chosen], _WITH_UNIT


def _typed(cell: Any) -> tuple[float, int, bool]:
    """NaN for text, and for what Excel cannot hold as a date: a time zone, or a day before 1900."""
    if isinstance(cell, bool | np.bool_):
        return float(cell), _GENERAL, True
    if isinstance(cell, str) or cell is pd.NaT or getattr(cell, "tzinfo", None):
        return np.nan, _GENERAL, False
    if isinstance(cell, datetime.date):
        stamp = isinstance(cell, datetime.datetime)
        days = cell.toordinal() - _DAY_ZERO.toordinal() + (_part_of_day(cell) if stamp else 0)
        return days if days >= _FIRST_DAY else np.nan, _STAMP if stamp else _DATE, False
    if isinstance(cell, datetime.time):
        return _part_of_day(cell), _TIME, False
    if isinstance(cell, datetime.timedelta) and (seconds := cell.total_seconds()) >= 0:
        return seconds / DAY, _FINE_SPAN if seconds % 1 else _SPAN, False
    return np.nan, _GENERAL, False


def _part_of_day(cell: Any) -> float:
    return (cell.hour * 3600 + cell.minute * 60 + cell.second + cell.microsecond / 1e6) / DAY
