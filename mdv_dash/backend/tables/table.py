"""The records that reading produces."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.errors import SettingsError, TableError
from mdv_dash.backend.settings import Role
from mdv_dash.backend.tables.cells import as_text, levels_of
from mdv_dash.backend.tables.times import Times

SAVED_INDEX = "a saved index"
NOT_SCORED = "Not scored: {}."
"""What an export says of a row that is set aside."""

Formats = list[tuple[int, str | int]]
"""The lines at which a sheet's column changes its number format, with the code or number of that format."""


class UnclearTable(TableError):
    """The file can be read in more than one way. `setting` is the field of `Settings` that decides."""

    def __init__(self, message: str, setting: str = "") -> None:
        super().__init__(message)
        self.setting = setting


@dataclass
class Draft:
    """Rows under their headings, before any cell is understood. Every format is first read into this."""

    cells: pd.DataFrame
    lines: Ints
    headings: list[str]
    remarks: Bools
    """Rows that are text in place of data."""
    units: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    assumed: dict[str, Any] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)
    point_is_decimal: bool = True
    """Whether the format itself says that 1.234 is a fraction."""
    plain: bool = False
    """Whether it is a bare array of numbers, in which no column is a code or a date."""
    decimal: str = "."
    unmeasured: dict[int, str] = field(default_factory=dict)
    """The places of the columns that the file itself says are no measurements, and what they are."""
    formats: dict[int, Formats] = field(default_factory=dict)
    places: list[int] = field(default_factory=list)
    """Each column's place in the file, where empty ones have been left out."""


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    why: str
    """Why it has this role, in a few words."""
    unit: str = ""
    numeric: bool = True
    """Whether it could be measured."""
    missing: int = 0
    unreadable: dict[str, int] = field(default_factory=dict)
    """Texts such as "n.d." among the numbers, with their counts, commonest first."""
    infinite: int = 0
    duration: bool = False
    """Whether the numbers are seconds, written as in 1:56:40."""


@dataclass(frozen=True, eq=False)
class Aside:
    """Rows that are not analysed, kept so that an export can put them back in their place."""

    cells: pd.DataFrame
    lines: Ints
    why: list[str]
    numbers: dict[str, Floats]

    def __len__(self) -> int:
        return len(self.lines)


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    name: str
    columns: dict[str, Column]
    cells: pd.DataFrame
    """The analysed rows, every value as it was written."""
    lines: Ints
    """Each analysed row's number in the file, as a spreadsheet would show it."""
    index: pd.Index
    aside: Aside
    notes: list[str]
    assumed: dict[str, Any]
    """The reading settings as resolved. Passed back in `Settings`, they read the same table."""
    sheets: list[str]
    written_units: list[str]
    """The row of units below the header, if there was one."""
    decimal: str
    """The decimal mark of most numbers in the file."""
    formats: dict[str, Formats]
    labelled: bool
    """Whether `index` holds a DataFrame's own labels, and not just 0, 1, 2 …"""
    time: Times | None
    """When each row was recorded: the column with the role of time, or the file's order if so set."""
    within: list[str]
    """The columns named in the setting `within`."""
    _numbers: dict[str, Floats]
    _with_codes: dict[str, Floats]
    _limits: dict[str, Ints]
    _blanks: dict[str, Bools]
    """For columns of numbers that have any, the cells that stand for no value."""
    _levels: dict[str, pd.Categorical] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        return f"<Table {self.name!r}: {len(self):,} rows, {len(self.columns):,} columns>"

    def numbers(self, name: str) -> Floats:
        """The column as read-only float64, NaN where blank, unreadable or infinite. "<5" gives 5."""
        if name not in self._numbers:
            raise SettingsError(f"This needs a column of numbers, and {name!r} is not one. Choose another.")
        return self._numbers[name]

    def written_numbers(self, name: str) -> Floats:
        """As `numbers`, with the declared missing-value codes still in place."""
        return self._with_codes.get(name, self.numbers(name))

    def limits(self, name: str) -> Ints | None:
        """-1 where the value is below its number ("<5"), +1 where above, else 0. None if no cell is so."""
        return self._limits.get(name)

    def levels(self, name: str) -> pd.Categorical:
        """Any column as trimmed texts: sorted levels, and NaN where blank."""
        if name not in self._levels:
            blank = self._blanks.get(name, np.zeros(len(self), dtype=bool)) if name in self._numbers else None
            self._levels[name] = levels_of(self.cells[name], blank)
        return self._levels[name]

    def named(self, role: Role) -> list[str]:
        return [name for name, column in self.columns.items() if column.role == role]

    def row_names(self, rows: Iterable[int]) -> list[str]:
        """The names of the rows at these positions: their id, their label in a DataFrame, or "Row 12"."""
        positions = np.fromiter(rows, dtype=np.intp) % len(self)
        ordinals = positions + 1 + np.searchsorted(self.aside.lines, self.lines[positions])
        if ids := self.named(Role.ID):
            names = [_titled(ids[0], as_text(cell)) for cell in self.cells[ids[0]].iloc[positions].tolist()]
        elif self.labelled:
            names = [_label(label, self.index.names) for label in self.index[positions]]
        else:
            names = [""] * len(positions)
        return [as_text(name) or f"Row {n}" for name, n in zip(names, ordinals.tolist(), strict=True)]


def _titled(column: str, name: str) -> str:
    """A bare number gets its column's name, lest it pass for a count or a position."""
    return f"{column} {name}" if name.isdecimal() and not name.startswith("0") else name


def _label(label: Any, levels: Sequence[Any]) -> str:
    """ "north / 2024-05-01"; or "Index 17" for a bare number, lest it pass for a position."""
    if isinstance(label, tuple):
        return " / ".join(as_text(part).removesuffix(" 00:00:00") for part in label)
    text = as_text(label).removesuffix(" 00:00:00")
    return f"{levels[0] or 'Index'} {text}" if text and isinstance(label, Real) else text
