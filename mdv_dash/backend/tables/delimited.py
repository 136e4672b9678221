"""CSV, TSV and other delimited text, in blocks, so that memory stays near the size of the file.

Arrow parses the regular blocks. Python's slower reader takes the opening and any irregular block,
because it can say which line is wrong.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from mdv_dash.backend import progress
from mdv_dash.backend.errors import TableError
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables.body import from_grid, tidy
from mdv_dash.backend.tables.layout import find_layout, head_size
from mdv_dash.backend.tables.limits import MAX_LINE, check_shape
from mdv_dash.backend.tables.names import ours_among
from mdv_dash.backend.tables.notes import lines_named
from mdv_dash.backend.tables.separator import NAMES, find_separator
from mdv_dash.backend.tables.spellings import FORMULA
from mdv_dash.backend.tables.table import Draft, UnclearTable
from mdv_dash.backend.tables.threads import in_order
from mdv_dash.backend.wording import count

_BLOCK = 2_000_000
_ROOM = 100  # bytes per character, for all the blocks that are being parsed


def from_delimited(text: TextIO, settings: Settings, done: Callable[[], float]) -> Draft:
    """`done` tells how much of the file has been read."""
    opening = _next_block(text).lstrip("\ufeff")
    parser = _Parser(find_separator(opening, settings.separator))
    later = iter(lambda: _next_block(text), "")
    if settings.orientation == "columns":
        draft = from_grid(_grid(chain([opening], later), parser, done), settings)
    else:
        draft = _in_blocks(opening, later, parser, settings, done)
    draft.assumed["separator"] = NAMES.get(parser.separator, parser.separator)
    draft.point_is_decimal = parser.separator in ", "
    if ours_among(draft.headings):
        _drop_guards(draft)
    return draft


def _drop_guards(draft: Draft) -> None:
    """An export put an apostrophe before any text that could run as a formula."""
    guard = f"^'({FORMULA})"
    draft.headings = [re.sub(guard, r"\1", heading) for heading in draft.headings]
    for place, (_, column) in enumerate(draft.cells.items()):
        if column.astype(str).str.startswith("'").any():
            draft.cells.isetitem(place, column.str.replace(guard, r"\1", regex=True))


def _grid(blocks: Iterable[str], parser: "_Parser", done: Callable[[], float]) -> list[list[Any]]:
    """Every record, filled up to one length, for a table that is to be turned."""
    rows: list[list[str]] = []
    for block in blocks:
        rows += parser.records(io.StringIO(parser.unfinished + block, newline=""))
        parser.line = len(rows)
        check_shape(max(map(len, rows), default=0), len(rows))
        progress.report(done())
    if parser.unfinished:
        raise _open_quote(parser.line + 1)
    width = max(map(len, rows), default=0)
    return [[cell or None for cell in row] + [None] * (width - len(row)) for row in rows]


def _in_blocks(
    opening: str, later: Iterable[str], parser: "_Parser", settings: Settings, done: Callable[[], float]
) -> Draft:
    lines = io.StringIO(opening, newline="")
    head = list(islice(parser.records(lines), head_size(settings)))
    check_shape(0, max(map(len, head), default=0))
    if parser.unfinished and not head:
        raise _open_quote(1)
    layout = find_layout(head, settings)

    parser.begin(layout.start, len(layout.headings))
    tables, ending = [parser.columns_of(head[layout.start :])], opening[-1:]
    blocks = filter(None, chain([lines.read()], later))
    for block, table in in_order(parser.regular, blocks):
        if table is None or parser.unfinished:
            table = parser.columns_of(parser.records(io.StringIO(parser.unfinished + block, newline="")))
        else:
            parser.line += len(table)
        tables.append(table)
        ending = block[-1]
        check_shape(parser.line - layout.start, parser.width)
        progress.report(done())
    if parser.unfinished:
        raise _open_quote(parser.line + 1)

    draft = tidy(pa.concat_tables(tables).to_pandas(use_threads=False), layout, settings)
    _check_ragged(draft, parser, ends_cleanly=ending in "\r\n")
    return draft


def _next_block(text: TextIO) -> str:
    block, rest = text.read(_BLOCK), text.readline(MAX_LINE)
    if len(rest) == MAX_LINE:
        raise TableError(
            f"A line may have {MAX_LINE:,} characters, and one in this file has more. Check its line ends."
        )
    # Ask for room first: out of memory, NumPy raises MemoryError where Arrow's parser aborts the process.
    np.empty(_ROOM * len(block), np.uint8)
    return block + rest


class _Parser:
    """Turns blocks of text into columns of text, and lists the lines with too few or too many cells."""

    def __init__(self, separator: str) -> None:
        self.separator = separator
        self.unfinished = ""  # a record whose quoted cell runs on into the next block
        self.short: list[int] = []
        self.long: list[int] = []
        self.begin(0, 0)

    def begin(self, line: int, width: int) -> None:
        self.line, self.width = line, width
        self.schema = pa.schema((str(place), pa.large_string()) for place in range(width))

    def regular(self, block: str) -> pa.Table | None:
        """The block's columns, if each line is one full row. Safe to call from any thread."""
        content = block.encode()
        end = ord("\n" if "\n" in block else "\r")
        lines = np.count_nonzero(np.frombuffer(content, np.uint8) == end) + (block[-1] not in "\r\n")
        loose_quotes = '"' in block and (block.count('"') % 2 or self._has_padded_quotes(block))
        if loose_quotes or lines * self.width > 4 * len(block):
            return None
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(content),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(content) + 1, column_names=self.schema.names
                ),
                arrow_csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(
                    check_utf8=False, column_types=self.schema, null_values=[""], strings_can_be_null=True
                ),
            )
        except pa.ArrowInvalid:
            return None
        return table if len(table) == lines else None

    def records(self, lines: io.StringIO) -> Iterator[list[str]]:
        raw: list[str] = []
        self.unfinished = ""
        padded = self.separator == " " or self._has_padded_quotes(lines.getvalue())
        reader = partial(csv.reader, delimiter=self.separator, skipinitialspace=padded)

        def remembered() -> Iterator[str]:
            for line in lines:
                raw.append(line)
                yield line.strip(" \r\n") + "\n" if self.separator == " " else line
            self.unfinished = "".join(raw)

        number = self.line + 1
        try:
            for cells in reader(remembered()):
                if self.unfinished:
                    return
                if len(raw) > 1:  # strictly, or two stray quotes would swallow the rows between them
                    next(reader(raw, strict=True))
                raw.clear()
                number += 1
                yield cells
        except csv.Error:
            raise _open_quote(number) from None

    def _has_padded_quotes(self, block: str) -> bool:
        """As in `1, "a"`. Anywhere else, the spaces before a value are part of it."""
        return '"' in block and bool(re.search(f'{re.escape(self.separator)} +"', block))

    def columns_of(self, records: Iterable[list[str]]) -> pa.Table:
        rows = []
        for cells in records:
            self.line += 1
            rows.append(cells if len(cells) == self.width else self._fitted(cells))
        columns = zip(*rows, strict=True) if rows else [()] * self.width
        return pa.table([[cell or None for cell in column] for column in columns], schema=self.schema)

    def _fitted(self, cells: list[str]) -> list[str]:
        check_shape(self.line, self.width)
        if "".join(cells[self.width :]).strip():
            self.long.append(self.line)
            return [*cells[: self.width - 1], self.separator.join(cells[self.width - 1 :])]
        if len(cells) < self.width:
            self.short.append(self.line)
        return (cells + [""] * self.width)[: self.width]


def _open_quote(line: int) -> TableError:
    return TableError(
        f"Line {line} opens a quote that is not closed, or has a cell of over "
        f"{csv.field_size_limit():,} characters. Mend that line; the file may have been cut off."
    )


def _check_ragged(draft: Draft, parser: _Parser, ends_cleanly: bool) -> None:
    data = draft.lines[~draft.remarks]
    long, short = (
        np.intersect1d(data, lines, assume_unique=True) if lines else data[:0]
        for lines in (parser.long, parser.short)
    )
    if len(long):
        raise UnclearTable(
            f"The table has {count(parser.width, 'column')}, but there are more cells in "
            f"{lines_named(long)}. Put quotes around any cell that contains {parser.separator!r}, "
            "or set another separator.",
            "separator",
        )
    if len(short) == 1 and short[0] == parser.line and not ends_cleanly:
        raise TableError(
            f"The file ends in the middle of line {short[0]}, so it seems to have been cut off. "
            "Save or copy it again, or delete that line."
        )
    if 0 < len(short) < len(data):
        draft.notes.append(f"Cells are lacking in {lines_named(short)}; the last columns are taken as blank.")
