"""How an upload was read, so that results are never joined to another reading of it."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.errors import MDVDashError
from mdv_dash.backend.settings import READING, Role, Settings
from mdv_dash.backend.tables import Table, read_table

AS_DATA = {"remarks": "data", "totals": "data", "units": 0, "header_rows": 1}
"""For each way in which the reader takes rows out of the data, the setting that stops it."""
HEADERS_TRIED = 8


@dataclass(frozen=True)
class Reading:
    upload: str
    """A digest of the file."""
    table: str
    """A digest of the values, names, roles and lines that the model was given."""
    assumed: dict[str, Any]
    roles: dict[str, str]
    lines: list[list[int]]
    """The analysed lines, as runs from a first to a last."""

    @classmethod
    def of(cls, upload: Path, table: Table) -> "Reading":
        with upload.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        roles = {name: str(column.role) for name, column in table.columns.items()}
        return cls(digest, _digest(table), dict(table.assumed), roles, _runs(table.lines))

    def agrees_with(self, table: Table) -> bool:
        same = all(table.assumed.get(name, value) == value for name, value in self.assumed.items())
        return same and _runs(table.lines) == self.lines


def sheet_of(analysis: Analysis) -> str:
    """What a line's number counts in: a sheet's rows, or its columns. Marks are kept under it."""
    sheet = analysis.table.assumed.get("sheet") or ""
    return f"{sheet}/columns" if analysis.settings.orientation == "columns" else sheet


def read_as_before(
    upload: Path, name: str, settings: Settings, earlier: Reading | None, rows: int | None
) -> tuple[Table, Settings, bool]:
    """Read the rows that an earlier version read, overruling today's guesses where they differ.

    Of format 1 only the number of `rows` is known. Returns the table, the settings that give it, and whether
    it has the same rows. If no reading has, it is the closest that loses none, or else the first.
    """
    rows = sum(last - first + 1 for first, last in earlier.lines) if earlier else rows
    best: tuple[float, Table, Settings] | None = None
    refusal, sheets = None, list[str]()
    for candidate in _candidates(settings, earlier, sheets):
        try:
            table = read_table(upload, candidate, name)
        except MDVDashError as error:
            refusal = refusal or error
            continue
        if not set(candidate.log) <= set(table.columns):
            continue
        sheets[:] = table.sheets
        if earlier.agrees_with(table) if earlier else rows in (None, len(table)):
            pinned = _with_roles(candidate, table, earlier)
            with suppress(MDVDashError):  # A column may no longer be fit for its old role.
                return table if pinned == candidate else read_table(upload, pinned, name), pinned, True
            return table, candidate, True
        miss = len(table) - rows if rows and len(table) >= rows else math.inf
        if best is None or miss < best[0]:
            best = (miss, table, candidate)
    if best is None and refusal:
        raise refusal
    return (*best[1:], False) if best else (read_table(upload, settings, name), settings, False)


def _candidates(settings: Settings, earlier: Reading | None, sheets: list[str]) -> Iterator[Settings]:
    """The settings, then as they were once resolved, then with each other answer to what they leave open."""
    open_ = [name for name in READING if getattr(settings, name) == getattr(Settings(), name)]
    assumed = {name: value for name, value in (earlier.assumed if earlier else {}).items() if name in open_}
    yield settings
    if (base := replace(settings, **assumed)) != settings:
        yield base
    keeping = [(name, value) for name, value in AS_DATA.items() if name in open_]
    for size in range(1, len(keeping) + 1):
        yield from (replace(base, **dict[str, Any](some)) for some in combinations(keeping, size))
    if "sheet" in open_:
        yield from [replace(settings, sheet=sheet) for sheet in sheets]
    if "header" in open_:
        yield from (replace(settings, header=header) for header in range(HEADERS_TRIED + 1))


def _with_roles(settings: Settings, table: Table, earlier: Reading | None) -> Settings:
    roles = earlier.roles if earlier else {}
    moved = {name: Role(role) for name, role in roles.items() if name in table.columns}
    moved = {name: role for name, role in moved.items() if role != table.columns[name].role}
    return replace(settings, roles={**settings.roles, **moved})


def _digest(table: Table) -> str:
    digest = hashlib.sha256(np.ascontiguousarray(table.lines, "<i8").data)
    for name, column in table.columns.items():
        digest.update(repr((name, str(column.role))).encode())
        if column.numeric:
            digest.update(np.ascontiguousarray(table.numbers(name), "<f8").data)
        elif column.role != Role.ID:
            digest.update(
                pd.util.hash_pandas_object(table.cells[name].astype(str), index=False).to_numpy().data
            )
    return digest.hexdigest()


def _runs(lines: Ints) -> list[list[int]]:
    gaps = np.flatnonzero(np.diff(lines) != 1)
    return np.column_stack([lines[np.r_[0, gaps + 1]], lines[np.r_[gaps, -1]]]).tolist()
