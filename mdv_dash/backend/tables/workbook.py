"""Excel and OpenDocument workbooks."""

import datetime
import json
import re
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np

from mdv_dash.backend import progress
from mdv_dash.backend.errors import TableError
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables.body import from_grid
from mdv_dash.backend.tables.headings import Merge
from mdv_dash.backend.tables.limits import check_bytes, check_shape
from mdv_dash.backend.tables.notes import lines_named
from mdv_dash.backend.tables.spellings import PADDED
from mdv_dash.backend.tables.table import Draft, Formats, UnclearTable
from mdv_dash.backend.wording import listed

_SCRIPT = Path(__file__).with_name("workbook_process.py")
_DATES: dict[str, Any] = {"date": datetime.date, "datetime": datetime.datetime, "time": datetime.time}
_UNREADABLE = (
    "This file cannot be opened as a workbook. It may be damaged, cut off, protected by a password, "
    "another kind of archive, or spread over more cells than memory holds. "
    "Save the table as .xlsx or CSV and try again."
)


def from_workbook(file: IO[bytes], size: int, settings: Settings) -> Draft:
    # A sheet in memory is a small multiple of its XML. Anything more is a file that lies about its size.
    memory = 500_000_000 + 12 * _unpacked_size(file, size)
    rows: list[list[Any]] = []
    looks: dict[str, Any] = {}
    with closing(_messages(file, memory, settings.sheet)) as messages:
        about = next(messages)
        if "sheet" not in about:
            raise UnclearTable(
                f"There is no sheet {settings.sheet!r}. This workbook has {listed(about['sheets'])}.", "sheet"
            )
        check_shape(about["rows"], about["columns"])
        for batch in messages:
            if isinstance(batch, dict):
                looks = batch
            else:
                rows += batch

    # Calamine gives the rows from the first, and the columns from the first that is used.
    shift = about["first column"]
    merges = [
        (top + 1, bottom + 1, left - shift, right - shift) for (top, left), (bottom, right) in about["merged"]
    ]
    merges = [merge for merge in merges if merge[0] <= len(rows) and 0 <= merge[2] < about["columns"]]
    formats = {column - 1 - shift: list(map(tuple, runs)) for column, runs in looks.get("formats", ())}
    _pad_codes(rows, formats)
    filled = _fill_merged(rows, merges, across=settings.orientation == "columns")
    draft = from_grid(rows, settings, merges)
    draft.formats = {at: formats[place] for at, place in enumerate(draft.places) if place in formats}
    if any(line >= draft.assumed["start"] for line in filled):
        draft.notes.append("A merged cell counts for each of its rows.")
    draft.notes += _hidden(draft, looks, shift)
    draft.sheets, draft.assumed["sheet"], draft.point_is_decimal = about["sheets"], about["sheet"], False
    if others := [name for name in draft.sheets if name != about["sheet"]]:
        draft.notes.insert(0, f"The sheet {about['sheet']!r} is read, and not {listed(others)}.")
    return draft


def _pad_codes(rows: list[list[Any]], formats: dict[int, Formats]) -> None:
    """42 in the format 00000 is the code 00042."""
    for place, runs in formats.items():
        for (line, code), (end, _) in pairwise([*runs, (len(rows) + 1, 0)]):
            for row in rows[line - 1 : end - 1] if re.fullmatch(PADDED, str(code)) else ():
                if 0 <= place < len(row) and type(row[place]) is int and row[place] >= 0:
                    row[place] = str(row[place]).zfill(len(str(code)))


def _fill_merged(rows: list[list[Any]], merges: list[Merge], across: bool) -> list[int]:
    """Repeat each merged cell for every sample that it spans, and give the last lines of those."""
    for top, bottom, left, right in merges:
        first = rows[top - 1]
        if across and left:
            first[left : right + 1] = [first[left]] * len(first[left : right + 1])
        for row in () if across else rows[top:bottom]:
            row[left] = first[left]
    return [bottom for top, bottom, _, _ in merges if bottom > top and not across]


def _hidden(draft: Draft, looks: dict[str, Any], shift: int) -> list[str]:
    rows, columns = looks.get("hidden rows", []), {n - 1 - shift for n in looks.get("hidden columns", ())}
    if not draft.places:  # turned
        return ["Hidden rows and columns of the sheet are read too."] if rows or columns else []
    lines = np.intersect1d(draft.lines, np.array(rows, dtype=int))
    names = [
        draft.headings[at] or f"Column {at + 1}" for at, place in enumerate(draft.places) if place in columns
    ]
    return [
        *([f"Rows that are hidden in the sheet are read too: {lines_named(lines)}."] if len(lines) else []),
        *([f"Columns that are hidden in the sheet are read too: {listed(names)}."] if names else []),
    ]


def _unpacked_size(file: IO[bytes], size: int) -> int:
    if file.read(2) == b"PK":
        try:
            with zipfile.ZipFile(file) as archive:
                size = sum(member.file_size for member in archive.infolist())
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
            raise TableError(_UNREADABLE) from None
    check_bytes(size)
    file.seek(0)
    return size


def _messages(file: IO[bytes], memory: int, sheet: str | None) -> Generator[Any, None, None]:
    """What the reading process sends. Progress, and so a cancel, is served while it is silent."""
    command = [sys.executable, "-P", str(_SCRIPT), str(memory), *([] if sheet is None else [sheet])]
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process,
        ThreadPoolExecutor(1) as listener,
    ):
        assert process.stdin and process.stdout
        try:
            with suppress(BrokenPipeError), process.stdin:
                shutil.copyfileobj(file, process.stdin)
            received, expected = 0, 1
            while True:
                line = listener.submit(process.stdout.readline)
                progress.report(done := min(received / expected, 1))
                while not wait([line], timeout=0.2).done:
                    progress.report(done)
                if not line.result().endswith(b"\n"):
                    break
                message = json.loads(line.result(), object_hook=_revived)
                if isinstance(message, dict):
                    expected = message.get("rows") or expected
                else:
                    received += len(message)
                yield message
            if process.wait():
                raise TableError(_UNREADABLE)
        finally:
            process.kill()


def _revived(item: dict[str, Any]) -> Any:
    kind = next(iter(item), "")
    if kind == "timedelta":
        return datetime.timedelta(seconds=item[kind])
    return _DATES[kind].fromisoformat(item[kind]) if kind in _DATES else item
