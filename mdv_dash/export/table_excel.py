"""A workbook with real numbers and dates. Text is stored as text, so none of it is a formula.

XlsxWriter makes the workbook, its styles and its header. It takes one call a cell, so the rows
of data are spelled by Arrow, a column at a time, and put into its sheet.
"""

import io
import re
from itertools import product
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.tables.cells import matches, number_text
from mdv_dash.export.table_columns import Sheet, Written, as_bytes, joined, spelled
from mdv_dash.export.table_excel_cells import excel_cells, formats_of

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
_LONGEST_TEXT = 32_767
_HIGHLIGHT = {"bg_color": "#FFE0A3", "bold": True}
_SHEET = "xl/worksheets/sheet1.xml"
_NOT_IN_XML = "[\x00-\x08\x0b-\x1f\ufffe\uffff]"


class _Shell(NamedTuple):
    """The workbook without its rows."""

    parts: dict[str, bytes]
    before: str
    after: str
    styles: dict[tuple[str | int, bool], str]
    """The number of the style for each number format, plain and highlighted."""
    heading: str


def check_fits_excel(rows: int, columns: int) -> None:
    for count, limit, noun in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise NotApplicable(
                f"An Excel sheet holds {limit:,} {noun}, and this table needs at least {count:,}. "
                "Export it as CSV."
            )


def rows_as_excel(sheet: Sheet, file: IO[bytes]) -> None:
    head = 2 if sheet.units else 1
    check_fits_excel(head + len(sheet), len(sheet.columns))
    shell = _shell(sheet, head)
    heading = shell._replace(styles=dict.fromkeys(shell.styles, shell.heading))
    # Some programs refuse the Zip64 form, so only a sheet that may pass 2 GB gets it.
    large = sum(100 * len(sheet) + column.cells.nbytes for column in sheet.columns) > 2e9
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in shell.parts.items():
            archive.writestr(name, content)
        with archive.open(_SHEET, "w", force_zip64=large) as xml:
            xml.write(shell.before.encode() + _rows(sheet.head(with_units=True), 0, heading))
            sheet.write(xml, lambda columns, above: _rows(columns, head + above, shell))
            xml.write(shell.after.encode())


def _shell(sheet: Sheet, head: int) -> _Shell:
    book = xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True})
    page, last = book.add_worksheet("Table"), (head + len(sheet) - 1, len(sheet.columns) - 1)
    page.freeze_panes(head, 0)
    page.autofilter(head - 1, 0, *last)
    for place, column in enumerate(sheet.columns):
        longest = pc.max(pc.utf8_length(spelled(column.cells.dropna().head(50))[0])).as_py() or 0
        page.set_column(place, place, min(max(len(column.name) + 4, longest + 2, 10), 60))
    # One blank cell in each style shows which number the style is given.
    formats = dict.fromkeys(code for column in sheet.columns for code in formats_of(column))
    keys = list(product(formats, (False, True)))
    looks = [{"num_format": code} | (_HIGHLIGHT if marked else {}) for code, marked in keys]
    for row, look in enumerate([*looks, {"bold": True, "bottom": 1}]):
        page.write_blank(row, 0, None, book.add_format(look))
    book.close()

    with ZipFile(file) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    before, probes, after = re.split("(?<=<sheetData>)|(?=</sheetData>)", parts.pop(_SHEET).decode())
    *numbers, heading = (number or "0" for number in re.findall(r'<c r="A\d+"(?: s="(\d+)")?', probes))
    before = re.sub(r'(?<=<dimension ref=")[^"]*', f"A1:{xl_rowcol_to_cell(*last)}", before)
    return _Shell(parts, before, after, dict(zip(keys, numbers, strict=True)), heading)


def _rows(columns: list[Written], above: int, shell: _Shell) -> bytes:
    lines = pa.array(np.arange(len(columns[0].cells)) + above + 1).cast(pa.string())
    cells = [_cells(column, xl_col_to_name(place), lines, shell) for place, column in enumerate(columns)]
    rows = pc.binary_join_element_wise('<row r="', lines, '">', *cells, "</row>", "", null_handling="replace")
    return as_bytes(rows)


def _cells(column: Written, letters: str, lines: pa.Array, shell: _Shell) -> pa.Array:
    numbers, text, truth, format_of = excel_cells(column)
    styles = pa.array([shell.styles[key] for key in product(formats_of(column), (False, True))])
    style = styles.take(2 * format_of + (0 if column.marked is None else column.marked))
    opening = joined(f'<c r="{letters}', lines, '" s="', style)
    cells = joined(
        opening,
        pc.if_else(truth, '" t="b"><v>', '"><v>'),
        number_text(pa.array(numbers, from_pandas=True)),
        "</v></c>",
    )
    if text.null_count == len(text):
        return cells
    if (long := pc.greater(pc.utf8_length(text), _LONGEST_TEXT)).true_count:
        raise NotApplicable(
            f"An Excel cell holds {_LONGEST_TEXT:,} characters, and one in row {lines.filter(long)[0]} has "
            "more. Export the table as CSV."
        )
    inline = '" t="inlineStr"><is><t xml:space="preserve">'
    return pc.coalesce(cells, joined(opening, inline, _escaped(text), "</t></is></c>"))


def _escaped(text: pa.Array) -> pa.Array:
    if matches(text, f"{_NOT_IN_XML}|_x").any():  # Excel spells such characters as _x000D_.
        pattern = re.compile(f"{_NOT_IN_XML}|_(?=x[0-9a-fA-F]{{4}}_)")
        cells = (
            cell and pattern.sub(lambda found: f"_x{ord(found[0]):04X}_", cell) for cell in text.to_pylist()
        )
        text = pa.array(cells, pa.string())
    for character, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
        text = pc.replace_substring(text, character, entity)
    return text
