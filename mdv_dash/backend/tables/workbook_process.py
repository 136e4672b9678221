"""Read one sheet of a workbook, as a process of its own: `workbook_process.py MEMORY [SHEET] < FILE`.

Calamine lays a sheet out densely and aborts when memory fails, so a tiny file with one cell in the
far corner would take the server down with it. Each line of output is JSON: first the sheet's
description, then batches of rows, then its looks. This script imports nothing of the package,
to start quickly.
"""

import io
import json
import runpy
import sys
from datetime import date, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

_ENOUGH_NUMBERS = 20


def main(memory: int, wanted: str | None) -> None:
    if sys.platform == "linux":
        import resource

        limits = [limit for limit in resource.getrlimit(resource.RLIMIT_AS) if limit > 0]
        resource.setrlimit(resource.RLIMIT_AS, (min([memory, *limits]),) * 2)
    content = sys.stdin.buffer.read()
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in listed]
    if wanted is not None and wanted not in names:
        _send({"sheets": names})
        return
    visible = [sheet.name for sheet in listed if sheet.visible == SheetVisibleEnum.Visible]
    sheet = _first_with_numbers(book, (visible or names) if wanted is None else [wanted])
    _send(
        {
            "sheets": names,
            "sheet": sheet.name,
            "rows": sheet.end[0] + 1 if sheet.end else 0,
            "columns": sheet.width,
            "first column": sheet.start[1] if sheet.start else 0,
            "merged": _merged(sheet),
        }
    )
    if sheet.end:
        rows = sheet.iter_rows(preserve_errors=True, empty_as_none=True)
        while batch := list(islice(rows, 50_000 // sheet.width + 1)):
            _send([[_plain(cell) for cell in row] for row in batch])
        if (
            content.startswith(b"PK")
            and "xl/workbook.xml" in (archive := ZipFile(io.BytesIO(content))).namelist()
        ):
            looks_of = runpy.run_path(str(Path(__file__).with_name("sheet_looks.py")))["looks_of"]
            _send(looks_of(archive, sheet.name))


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _merged(sheet: CalamineSheet) -> list[Any]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []


def _first_with_numbers(book: CalamineWorkbook, names: list[str]) -> CalamineSheet:
    """Pass over a cover sheet or a page of notes."""
    counts = {}
    for name in names:
        sheet = _sheet(book, name)
        counts[name] = sum(
            str(cell).lstrip("-")[:1].isdigit() for row in sheet.to_python(nrows=200) for cell in row
        )
        if counts[name] >= _ENOUGH_NUMBERS:
            return sheet
    return _sheet(book, max(counts, key=counts.__getitem__))


def _plain(cell: Any) -> Any:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 1e19 else cell
    if isinstance(cell, timedelta):
        return {"timedelta": cell.total_seconds()}
    if isinstance(cell, date | time):
        return {type(cell).__name__: cell.isoformat()}
    return cell.value if isinstance(cell, CellError) else cell


def _send(message: object) -> None:
    print(json.dumps(message, default=str), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), next(iter(sys.argv[2:]), None))
