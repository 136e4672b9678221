"""Tidy the rows below the header of a text file or a sheet: empty rows and columns, and remarks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Bools, Ints
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables.cells import as_text
from mdv_dash.backend.tables.headings import Merge
from mdv_dash.backend.tables.layout import Layout, find_layout, head_size
from mdv_dash.backend.tables.limits import check_shape
from mdv_dash.backend.tables.notes import TURNED, lines_named
from mdv_dash.backend.tables.spellings import is_number, is_value
from mdv_dash.backend.tables.table import SAVED_INDEX, Draft
from mdv_dash.backend.wording import count

_MOST_FOOTNOTES = 20
_COMMENT = r"# \D"  # "# 12" is an id.
_PROSE = re.compile(r"[#*†©]|\W+$|\D+:|\S+ \S+ \S|(?i:end\b|source|note)")


def from_grid(rows: list[list[Any]], settings: Settings, merges: Sequence[Merge] = ()) -> Draft:
    """A sheet's rows, all of one length."""
    if settings.orientation == "columns":
        return _turned(rows, settings)
    layout = find_layout(rows[: head_size(settings)], settings, merges)
    cells = pd.DataFrame(rows[layout.start :], columns=range(len(layout.headings)), dtype=object)
    return tidy(cells, layout, settings)


def _turned(rows: list[list[Any]], settings: Settings) -> Draft:
    filled = [sum(cell not in (None, "") for cell in row) for row in rows]
    # A title or a footnote would become a column.
    most = max(filled, default=0)
    full = [at for at, cells in enumerate(filled) if cells > most / 2] or [0]
    top, bottom = full[0], full[-1]
    rows = [row for at, row in enumerate(rows[top:], top) if at <= bottom or filled[at] > 1]
    check_shape(max(map(len, rows), default=0), len(rows))
    draft = from_grid([list(row) for row in zip(*rows, strict=True)], replace(settings, orientation="rows"))
    skipped = [f"Skipped above the table before it was turned: {count(top, 'row')}."] if top else []
    return replace(draft, notes=[TURNED, *skipped, *draft.notes], places=[])


def tidy(cells: pd.DataFrame, layout: Layout, settings: Settings) -> Draft:
    """`cells` has a row for every line after `layout.start`, with empty cells missing."""
    notes = list(layout.notes)
    filled = _filled_rows(cells)
    lines = np.flatnonzero(filled) + layout.start + 1
    if len(lines) and (gaps := lines[-1] - layout.start - len(lines)):
        notes.append(f"Skipped {count(gaps, 'empty row')}.")
    if not filled.all():
        cells = cells[filled].reset_index(drop=True)

    places = [
        p for p, heading in enumerate(layout.headings) if heading or _filled_rows(cells.iloc[:, [p]]).any()
    ]
    cells, headings = cells.iloc[:, places], [layout.headings[place] for place in places]
    remarks = np.zeros(len(lines), dtype=bool)
    if len(lines) and settings.remarks == "aside":
        remarks = _footnotes(cells, lines) | _comments(cells, headings)
    if remarks.any():
        notes.append(f"Set aside as remarks or repeated headers: {lines_named(lines[remarks])}.")
    return Draft(
        cells,
        lines,
        headings,
        units=[layout.units[place] for place in places] if layout.units else [],
        notes=notes,
        assumed=layout.assumed,
        remarks=remarks,
        places=places,
        unmeasured={0: SAVED_INDEX} if _has_index(cells, headings) else {},
    )


def _has_index(cells: pd.DataFrame, headings: list[str]) -> bool:
    """pandas and R save their index first, and leave it without a name."""
    if len(headings) < 2 or headings[0] or not all(headings[1:]):
        return False
    return all(as_text(cell).isdigit() for cell in cells.iloc[:50, 0])


def _filled_rows(cells: pd.DataFrame) -> Bools:
    filled = np.zeros(len(cells), dtype=bool)
    for _, column in cells.items():
        unsure = column[~filled] if filled.any() else column
        filled[~filled] = (unsure.notna() & ~unsure.astype(str).str.isspace()).to_numpy()
        if filled.all():
            break
    return filled


def _footnotes(cells: pd.DataFrame, lines: Ints) -> Bools:
    """The last rows, if they are text in place of data."""
    remarks = np.zeros(len(cells), dtype=bool)
    gaps = np.flatnonzero(np.diff(lines) > 1) + 1
    # An empty row ends the table only if the table has no habit of them.
    ends = [gap for gap in gaps[:4] if len(gaps) <= 3 and gap >= len(cells) - _MOST_FOOTNOTES]
    for row in range(len(cells) - 1, max(len(cells) - _MOST_FOOTNOTES, 0), -1):
        texts = [text for cell in cells.iloc[row] if (text := as_text(cell))]
        if not texts or is_value(texts[0]):
            break
        apart, prose = bool(ends and row >= ends[0]), bool(_PROSE.match(texts[0]))
        wordy, sparse = not any(map(is_number, texts)), len(texts) <= cells.shape[1] / 2
        if not sparse and not any(is_number(cell) for cell in cells.iloc[0]):  # Here the data are words too.
            break
        if not ((wordy and (apart or prose)) or (sparse and apart and prose) or re.match(_COMMENT, texts[0])):
            break
        remarks[row] = True
    return remarks


def _comments(cells: pd.DataFrame, headings: list[str]) -> Bools:
    """Comments and rules among the data, and the headers of files that were joined."""
    first = cells.iloc[:, 0].astype(str)
    remarks = (
        first.str.startswith("# ") | first.str.startswith("---") | (first.fillna("") == headings[0])
    ).to_numpy(copy=True)
    if not len(suspects := np.flatnonzero(remarks)):
        return remarks
    texts = cells.iloc[suspects].astype(str).fillna("")
    repeated = texts.apply(lambda column: column.str.strip()).eq(headings).all(axis=1)
    ruled = texts.apply(lambda column: column.str.fullmatch(r"[- ]*")).all(axis=1)
    remarks[suspects] = repeated | ruled | texts.iloc[:, 0].str.match(_COMMENT)
    return remarks
