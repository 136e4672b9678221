"""What an .xlsx sheet holds beside its values: number formats, and hidden rows and columns.

Calamine leaves these out. Like `workbook_process`, which runs it, this imports nothing of the package.
"""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import IO, Any
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

_TAG = re.compile(rb"<(?:\w+:)?(c|row|col)(\s[^>]*|/?)>")
_ATTRIBUTE = re.compile(rb"""(\w+)=["']([^"']*)""")
_PLACE = re.compile(rb"""\sr=["']([A-Z]+)""")
_STYLE = re.compile(rb"""\ss=["'](\d+)""")


def looks_of(archive: ZipFile, sheet: str) -> dict[str, Any]:
    """Hidden rows and columns, counted from 1, and for each column the lines at which its format changes.

    A format is its code, or the number of one that is built into Excel.
    """
    book = "xl/workbook.xml"
    entry = next(e for e in fromstring(archive.read(book)).iterfind(".//{*}sheet") if e.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(item.get("Target", "") for item in links if item.get("Id") == link)
    formats = _formats(archive)
    rows: list[int] = []
    columns: list[int] = []
    changes: dict[int, list[tuple[int, str | int]]] = {}
    line = place = 0
    with archive.open(posixpath.join("/xl", target).lstrip("/")) as file:
        for tag, text in _tags(file, cells=any(formats.values())):
            if tag == b"c":
                place = _column_number(found[1]) if (found := _PLACE.search(text)) else place + 1
                code = formats.get(found[1], 0) if (found := _STYLE.search(text)) else 0
                if (runs := changes.setdefault(place, [(0, 0)]))[-1][1] != code:
                    runs.append((line, code))
                continue
            attributes = dict(_ATTRIBUTE.findall(text))
            hidden = attributes.get(b"hidden") in (b"1", b"true")
            if tag == b"row":
                line, place = int(attributes.get(b"r", line + 1)), 0
                rows += [line] * hidden
            elif hidden:
                columns += range(int(attributes[b"min"]), min(int(attributes[b"max"]), 16_384) + 1)
    runs_by_column = [(place, runs) for place, runs in changes.items() if len(runs) > 1]
    return {"hidden rows": rows, "hidden columns": columns, "formats": runs_by_column}


def _formats(archive: ZipFile) -> dict[bytes, str | int]:
    """Each style's number format; 0 for none."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = fromstring(archive.read("xl/styles.xml"))
    codes = {item.get("numFmtId"): item.get("formatCode", "") for item in styles.iterfind("{*}numFmts/*")}
    keys = (item.get("numFmtId", "0") for item in styles.iterfind("{*}cellXfs/*"))
    found = {b"%d" % style: codes.get(key, int(key)) for style, key in enumerate(keys)}
    return {style: 0 if code in ("General", "") else code for style, code in found.items()}


def _tags(file: IO[bytes], cells: bool) -> Iterator[tuple[bytes, bytes]]:
    pattern, rest = _TAG if cells else re.compile(_TAG.pattern.replace(b"(c|", b"(")), b""
    while chunk := file.read(1 << 20):
        whole, end, rest = (rest + chunk).rpartition(b">")
        yield from pattern.findall(whole + end)


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
