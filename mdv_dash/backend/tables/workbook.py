"""Excel and OpenDocument workbooks."""

import datetime
import json
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any

import pandas as pd

from mdv_dash.backend import progress
from mdv_dash.backend.errors import TableError
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables.body import tidy
from mdv_dash.backend.tables.layout import find_layout, head_size
from mdv_dash.backend.tables.limits import check_bytes, check_shape
from mdv_dash.backend.tables.notes import listed
from mdv_dash.backend.tables.table import Draft, UnclearTable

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
    with closing(_messages(file, memory, settings.sheet)) as messages:
        about = next(messages)
        if "sheet" not in about:
            raise UnclearTable(
                f"There is no sheet {settings.sheet!r}. This workbook has {listed(about['sheets'])}.", "sheet"
            )
        check_shape(about["rows"], about["columns"])
        for batch in messages:
            rows += batch

    layout = find_layout(rows[: head_size(settings.header)], settings.header)
    cells = pd.DataFrame(rows[layout.start :], columns=range(len(layout.headings)), dtype=object)
    draft = tidy(cells, layout)
    draft.sheets, draft.assumed["sheet"], draft.point_is_decimal = about["sheets"], about["sheet"], False
    if others := [name for name in draft.sheets if name != about["sheet"]]:
        draft.notes.insert(0, f"The sheet {about['sheet']!r} is read, and not {listed(others)}.")
    return draft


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
                while True:
                    progress.report(min(received / expected, 1))
                    if wait([line], timeout=0.2).done:
                        break
                if not line.result().endswith(b"\n"):
                    break
                message = json.loads(line.result(), object_hook=_revived)
                if isinstance(message, dict):
                    expected = message.get("rows") or 1
                else:
                    received += len(message)
                yield message
            if process.wait():
                raise TableError(_UNREADABLE)
        finally:
            process.kill()


def _revived(item: dict[str, Any]) -> Any:
    kind = next(iter(item))
    return _DATES[kind].fromisoformat(item[kind]) if kind in _DATES else item
