"""Open a file, unpack and decode it, and tell its format by its content."""

import codecs
import gzip
import io
import os
import re
import zlib
from contextlib import ExitStack
from typing import IO, Any, cast

import chardet

from mdv_dash.backend import progress
from mdv_dash.backend.errors import TableError
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables.delimited import from_delimited
from mdv_dash.backend.tables.frames import oriented
from mdv_dash.backend.tables.json_file import from_json
from mdv_dash.backend.tables.limits import check_bytes
from mdv_dash.backend.tables.parquet import from_parquet
from mdv_dash.backend.tables.table import Draft, UnclearTable
from mdv_dash.backend.tables.workbook import from_workbook

_CHUNK = 1 << 16
# With every encoding to choose from, a lone µ or € is too often taken for a letter of another script.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_JSON = re.compile(r'\s*((//|```).*\s*)?(\[\s*([\[{\]]|-?[\d.]+\s*,)|\{\s*["}])')
_FORMATS = "CSV, TSV, Excel, Parquet or JSON"


def from_file(source: Any, settings: Settings) -> Draft:
    """`source` is a path, bytes or a file object."""
    try:
        with ExitStack() as stack:
            file = _opened(source, stack)
            check_bytes(size := file.seek(0, io.SEEK_END))
            if _starts_with(file, b"\x1f\x8b"):
                file = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=file, mode="rb")))
                size = _unpacked_size(file)
            if _starts_with(file, b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
                return from_workbook(file, size, settings)
            if _starts_with(file, b"PAR1\x15"):
                return oriented(from_parquet(file), settings)
            return _from_text(file, size, settings)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise TableError("This gzip file is damaged or cut off. Compress or copy it again.") from None
    except OSError as error:
        what = repr(os.fspath(source)) if isinstance(source, str | os.PathLike) else "the file"
        raise TableError(f"Cannot read {what}: {error.strerror or error}.") from None


def _opened(source: Any, stack: ExitStack) -> IO[bytes]:
    """The source as a binary file that can be read more than once."""
    if isinstance(source, bytes | bytearray):
        return io.BytesIO(source)
    if isinstance(source, str | os.PathLike):
        source = stack.enter_context(open(os.path.expanduser(source), "rb"))  # noqa: SIM115
    if isinstance(source, io.BufferedIOBase) and source.seekable() and source.tell() == 0:
        return cast(IO[bytes], source)
    copy = io.BytesIO()
    while chunk := source.read(_CHUNK):
        copy.write(chunk.encode() if isinstance(chunk, str) else chunk)
        check_bytes(copy.tell())
    return copy


def _starts_with(file: IO[bytes], *signatures: bytes) -> bool:
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    return start.startswith(signatures)


def _unpacked_size(file: IO[bytes]) -> int:
    """Counted before anything is kept, since a small archive can hold more than memory does."""
    while file.read(_CHUNK):
        check_bytes(file.tell())
        progress.report(0)
    return file.tell()


def _from_text(file: IO[bytes], size: int, settings: Settings) -> Draft:
    encoding = (
        settings.encoding
        or chardet.detect(file.read(), max_bytes=size + 1, include_encodings=_ENCODINGS)["encoding"]
    )
    file.seek(0)
    if encoding is None:
        raise TableError(f"This file is neither text nor a table in a known format. Save it as {_FORMATS}.")
    try:
        text = io.TextIOWrapper(file, encoding, newline="")
    except LookupError:
        raise UnclearTable(f"{encoding!r} is not a text encoding. Try utf-8 or cp1252.", "encoding") from None
    try:
        is_json = _JSON.match(text.read(1000).lstrip("\ufeff"))
        text.seek(0)
        if is_json:
            draft = oriented(from_json(text), settings)
        else:
            draft = from_delimited(text, settings, lambda: file.tell() / max(size, 1))
    except UnicodeError:
        raise UnclearTable(
            f"Part of the file is not {encoding} text. It may be cut off, or in another encoding: "
            "set the encoding, or save the file as UTF-8.",
            "encoding",
        ) from None
    finally:
        text.detach()  # the caller's file stays open
    draft.assumed["encoding"] = name = codecs.lookup(encoding).name
    if not name.startswith(("utf", "ascii")):
        draft.notes.insert(0, f"The text is read as {name}. If letters look wrong, set another encoding.")
    return draft
