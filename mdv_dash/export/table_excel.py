"""A workbook with real numbers and dates. Text is stored as text, so none of it is a formula."""

import datetime
import math
import re
import tempfile
from decimal import Decimal
from functools import cache
from typing import IO, Any

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.settings import Role
from mdv_dash.backend.tables import Column
from mdv_dash.export.table_rows import Annotated

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
_LONGEST_TEXT = 32_767
_CELLS_AT_ONCE = 20_000
_HIGHLIGHT = {"bg_color": "#FFE0A3", "bold": True}
_DATE_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
}
# As a number, such a cell would lose a leading zero, a digit or its wording.
_CODE = re.compile(r"\s*(0\d|\+|\d{12}|[A-Za-z]+\s*$)")
_KEPT = re.compile("[<>≤≥:]")


def check_fits_excel(rows: int, columns: int) -> None:
    for count, limit, noun in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise NotApplicable(
                f"An Excel sheet holds {limit:,} {noun}, and this table needs at least {count:,}. "
                "Export it as CSV."
            )


def rows_as_excel(annotated: Annotated, file: IO[bytes]) -> None:
    head = [list(annotated.cells.columns), *filter(None, [annotated.table.written_units])]
    check_fits_excel(len(head) + len(annotated.cells), len(head[0]))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        with progress.stage(0, 0.85):
            _fill(book, head, annotated)
        try:
            book.close()
        except FileCreateError as error:  # callers know a full disk as an OSError
            raise error.args[0] from None


def _fill(book: xlsxwriter.Workbook, head: list[list[str]], annotated: Annotated) -> None:
    cells, names, sheet = annotated.cells, head[0], _Sheet(book)
    sheet.begin(head, cells)
    numeric = {name: column for name, column in annotated.table.columns.items() if column.numeric}
    numbers = {name: annotated.numbers(name) for name in numeric}
    # A unit that stood in the cells, as in "12 %", is still shown there.
    units = [numeric[name].unit if name in numeric and len(head) == 1 else "" for name in names]
    step = _CELLS_AT_ONCE // len(names) + 1
    for start in range(0, len(cells), step):
        part = slice(start, start + step)
        columns = [
            _as_numbers(column, numbers[name][part], numeric[name]) if name in numeric else column.tolist()
            for name, column in cells.iloc[part].items()
        ]
        for row, values in enumerate(zip(*columns, strict=True), start):
            responsible = annotated.responsible.get(annotated.origin[row], ())
            for place, value in enumerate(values):
                sheet.write(len(head) + row, place, value, units[place], names[place] in responsible)
        progress.report(start / len(cells))


def _as_numbers(cells: pd.Series, numbers: Floats, column: Column) -> list[Any]:
    """The cells, with numbers in place of the text that spelled them."""
    if " or " in column.unit:  # which currency a cell is in would be lost
        return cells.tolist()
    measured = column.role == Role.MEASUREMENT
    return [
        number
        if isinstance(cell, str)
        and math.isfinite(number)
        and not _KEPT.search(cell)
        and (measured or not _CODE.match(cell))
        else cell
        for cell, number in zip(cells.tolist(), numbers.tolist(), strict=True)
    ]


class _Sheet:
    def __init__(self, book: xlsxwriter.Workbook) -> None:
        self.book, self.sheet = book, book.add_worksheet("Table")
        self.style = cache(self._new_style)

    def begin(self, head: list[list[str]], cells: pd.DataFrame) -> None:
        self.sheet.freeze_panes(len(head), 0)
        self.sheet.autofilter(len(head) - 1, 0, len(head) + len(cells) - 1, cells.shape[1] - 1)
        for place, (name, column) in enumerate(cells.items()):
            longest = max((len(str(cell)) for cell in column[column.notna()].head(50)), default=0)
            self.sheet.set_column(place, place, min(max(len(name) + 4, longest + 2, 10), 60))
        heading = self.book.add_format({"bold": True, "bottom": 1})
        for row, texts in enumerate(head):
            for place, text in enumerate(texts):
                self._write_text(row, place, text, heading)

    def write(self, row: int, place: int, value: Any, unit: str, responsible: bool) -> None:
        if isinstance(value, bool):
            self.sheet.write_boolean(row, place, value, self.style("General", responsible))
        elif _fits_as_number(value):
            shown = f'General" {unit}"' if unit else "General"
            self.sheet.write_number(row, place, float(value), self.style(shown, responsible))
        elif pd.isna(value) is True:
            return
        elif shown := _date_format(value):
            self.sheet.write_datetime(row, place, value, self.style(shown, responsible))
        else:
            self._write_text(row, place, str(value), self.style("General", responsible))

    def _write_text(self, row: int, place: int, text: str, style: Any) -> None:
        if len(text) > _LONGEST_TEXT:
            raise NotApplicable(
                f"An Excel cell holds {_LONGEST_TEXT:,} characters, and one in row {row + 1} has more. "
                "Export the table as CSV."
            )
        if text.startswith("<r>"):  # XlsxWriter would copy it into the file as markup
            self.sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:], style)
        elif text:
            self.sheet.write_string(row, place, text, style)

    def _new_style(self, number_format: str, responsible: bool) -> Any:
        return self.book.add_format({"num_format": number_format} | (_HIGHLIGHT if responsible else {}))


def _fits_as_number(value: Any) -> bool:
    """Excel keeps 15 digits of an integer, and knows no infinity."""
    if isinstance(value, int | np.integer):
        return abs(int(value)) < 10**15
    return isinstance(value, float | np.floating | Decimal) and abs(float(value)) < 1e308


def _date_format(value: Any) -> str:
    """Nothing for what Excel cannot hold as a date: a time zone, or a year before 1900."""
    if getattr(value, "tzinfo", None) or getattr(value, "year", 1900) < 1900:
        return ""
    return next((shown for kind, shown in _DATE_FORMATS.items() if isinstance(value, kind)), "")
