"""CSV, TSV and other delimited text, in blocks, so that memory stays near the size of the file."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from mdv_dash.backend import progress
from mdv_dash.backend.errors import TableError
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables.body import tidy
from mdv_dash.backend.tables.layout import HEAD_ROWS, find_layout
from mdv_dash.backend.tables.limits import check_shape
from mdv_dash.backend.tables.notes import lines_named
from mdv_dash.backend.tables.separator import NAMES, find_separator
from mdv_dash.backend.tables.table import Draft, UnclearTable

_BLOCK = 4_000_000


def from_delimited(text: TextIO, settings: Settings, done: Callable[[], float]) -> Draft:
    """`done` tells how much of the file has been read."""
    opening = _next_block(text).lstrip("\ufeff")
    separator = find_separator(opening, settings.separator)
    parser = _Parser(separator, text)
    lines = io.StringIO(opening, newline="")
    head = list(islice(parser.records(lines, len(opening)), max(HEAD_ROWS, (settings.header or 0) + 50)))
    check_shape(0, max(map(len, head), default=0))
    layout = find_layout(head, settings.header)

    parser.width, parser.line = len(layout.headings), layout.start
    blocks = [parser.irregular(head[layout.start :])]
    block, ending = lines.read(), opening[-1]
    while block or (block := _next_block(text)):
        check_shape(parser.line - layout.start + block.count("\n" if "\n" in block else "\r"), parser.width)
        blocks.append(parser.block(block))
        block, ending = "", block[-1]
        progress.report(done())

    draft = tidy(pa.concat_tables(blocks).to_pandas(use_threads=False), layout)
    _check_ragged(draft, parser, ends_cleanly=ending in "\r\n")
    draft.assumed["separator"] = NAMES.get(separator, separator)
    draft.point_is_decimal = separator in ", "
    return draft


def _next_block(text: TextIO) -> str:
    return text.read(_BLOCK) + _next_line(text)


def _next_line(text: TextIO) -> str:
    if len(line := text.readline(_BLOCK)) == _BLOCK:
        raise TableError(f"A line has over {_BLOCK:,} characters, so this is no table. Check the file.")
    return line


class _Parser:
    """Turns blocks of text into columns of text, and keeps count of lines with too few or too many cells."""

    def __init__(self, separator: str, text: TextIO) -> None:
        self.separator, self.text = separator, text
        self.width = self.line = 0
        self.short: list[int] = []
        self.long: list[int] = []

    def block(self, block: str) -> pa.Table:
        """Arrow is quick on regular rows; Python's reader can say what is wrong with the others."""
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(block.encode()),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=8 * _BLOCK, column_names=self._schema.names
                ),
                arrow_csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(
                    check_utf8=False, column_types=self._schema, null_values=[""], strings_can_be_null=True
                ),
            )
        except pa.ArrowInvalid:
            table = None
        if table is None or ('"' in block and _has_loose_quotes(block, self.separator, len(table))):
            return self.irregular(self.records(io.StringIO(block, newline=""), len(block)))
        self.line += len(table)
        return table

    def records(self, lines: io.StringIO, size: int) -> Iterator[list[str]]:
        """The records that begin in `lines`. The last one may run on into the rest of the file."""
        raw: list[str] = []

        def remembered() -> Iterator[str]:
            for line in chain(lines, iter(lambda: _next_line(self.text), "")):
                raw.append(line)
                yield line.strip(" \r\n") + "\n" if self.separator == " " else line

        reader = csv.reader(remembered(), delimiter=self.separator, skipinitialspace=True)
        line = self.line
        while lines.tell() < size:
            line += 1
            raw.clear()
            try:
                cells = next(reader)
                if len(raw) > 1 or (raw[0].count('"') % 2 and not raw[0].endswith(("\r", "\n"))):
                    # A stray quote would swallow the rows after it.
                    next(csv.reader(raw, delimiter=self.separator, skipinitialspace=True, strict=True))
            except csv.Error:
                raise TableError(
                    f"Line {line} opens a quote that is not closed, or has a cell of over "
                    f"{csv.field_size_limit():,} characters. Mend that line; the file may have been cut off."
                ) from None
            yield cells

    def irregular(self, records: Iterable[list[str]]) -> pa.Table:
        rows = []
        for cells in records:
            self.line += 1
            if len(cells) != self.width:
                cells = self._fitted(cells)
            rows.append(cells)
        columns = zip(*rows, strict=True) if rows else [()] * self.width
        return pa.table([[cell or None for cell in column] for column in columns], schema=self._schema)

    def _fitted(self, cells: list[str]) -> list[str]:
        if "".join(cells[self.width :]).strip():
            self.long.append(self.line)
            return [*cells[: self.width - 1], self.separator.join(cells[self.width - 1 :])]
        if len(cells) < self.width:
            self.short.append(self.line)
        return (cells + [""] * self.width)[: self.width]

    @property
    def _schema(self) -> pa.Schema:
        return pa.schema((str(place), pa.large_string()) for place in range(self.width))


def _has_loose_quotes(block: str, separator: str, rows: int) -> bool:
    """Whether quotes span lines or follow a space, neither of which Arrow checks."""
    lines = block.count("\n" if "\n" in block else "\r") + (block[-1] not in "\r\n")
    return rows != lines or block.count('"') % 2 == 1 or (separator != " " and f'{separator} "' in block)


def _check_ragged(draft: Draft, parser: _Parser, ends_cleanly: bool) -> None:
    data = draft.lines[~draft.remarks]
    long, short = (data[np.isin(data, lines)] for lines in (parser.long, parser.short))
    if len(long):
        raise UnclearTable(
            f"The table has {parser.width} columns, but there are more cells in {lines_named(long)}. "
            f"Put quotes around any cell that contains {parser.separator!r}, or set another separator.",
            "separator",
        )
    if len(short) == 1 and short[0] == parser.line and not ends_cleanly:
        raise TableError(
            f"The file ends in the middle of line {short[0]}, so it seems to have been cut off. "
            "Save or copy it again, or delete that line."
        )
    if 0 < len(short) < len(data):
        draft.notes.append(f"Cells are lacking in {lines_named(short)}; the last columns are taken as blank.")
