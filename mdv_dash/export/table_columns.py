"""What the writers of CSV and Excel are given: columns, with what is known about their cells."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.tables.cells import is_real, number_text, unchunked
from mdv_dash.backend.tables.threads import in_order

_CELLS_AT_ONCE = 300_000


@dataclass(frozen=True)
class Written:
    """One column. A name and cells are enough."""

    name: str
    cells: pd.Series
    numbers: Floats | None = None
    """What the cells were read as, if this is a column of numbers."""
    codes: bool = False
    """Whether the numbers name things, so that their spelling matters."""
    duration: bool = False
    unit: str = ""
    """A unit that stood in the cells, as in "12 %"."""
    formats: tuple[str | int, ...] = ()
    format_of: Ints | None = None
    """Each cell's number format in the workbook that it came from, as a place in `formats`."""
    marked: Bools | None = None
    """Cells to highlight."""

    def part(self, rows: slice | Ints) -> "Written":
        def cut(array: Any) -> Any:
            return None if array is None else array[rows]

        cells, numbers = self.cells.iloc[rows], cut(self.numbers)
        return replace(
            self, cells=cells, numbers=numbers, format_of=cut(self.format_of), marked=cut(self.marked)
        )


@dataclass(frozen=True)
class Sheet:
    columns: list[Written]
    units: list[str] = field(default_factory=list)
    """The row of units, if there is to be one."""

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def head(self, with_units: bool) -> list[Written]:
        """The names, and below them any units."""
        lines = [
            [column.name for column in self.columns],
            *([self.units] if with_units and self.units else []),
        ]
        return [Written("", pd.Series(texts, dtype=str)) for texts in zip(*lines, strict=True)]

    def write(self, file: IO[bytes], spell: Callable[[list[Written], int], bytes]) -> None:
        """In batches, side by side. `spell` is given a batch's columns and the number of rows above it."""
        step = _CELLS_AT_ONCE // len(self.columns) + 1

        def batch(start: int) -> bytes:
            return spell([column.part(slice(start, start + step)) for column in self.columns], start)

        for start, content in in_order(batch, range(0, len(self), step)):
            file.write(content)
            progress.report(min((start + step) / len(self), 1))


def spelled(cells: pd.Series) -> tuple[pa.Array, Bools]:
    """Every cell as text, and which of them are stored as numbers. Those have a decimal point."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        text, real = spelled(pd.Series(cells.cat.categories))
        codes = cells.cat.codes.to_numpy()
        return text.take(pa.array(codes, mask=codes < 0)), np.append(real, False)[codes]
    if isinstance(cells.dtype, pd.SparseDtype):
        cells = cells.sparse.to_dense()
    if cells.dtype.kind in "iuf":
        return number_text(unchunked(pa.array(cells))), cells.notna().to_numpy()
    if cells.dtype == object or cells.dtype.kind == "m":
        objects = cells.astype(object).where(cells.notna(), None).tolist()
        real = np.array([is_real(cell) for cell in objects], dtype=bool)
        return pa.array([_spelled(cell) for cell in objects], pa.string()), real
    return unchunked(pa.array(cells.astype(str))).cast(pa.string()), np.zeros(len(cells), dtype=bool)


def joined(*parts: Any) -> pa.Array:
    """Arrays and fixed strings, cell by cell. Null where any of them is."""
    return pc.binary_join_element_wise(*parts, "")


def as_bytes(lines: pa.Array) -> bytes:
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer().to_pybytes()


def _spelled(cell: Any) -> str | None:
    if isinstance(cell, datetime.timedelta):  # 26:00:00, as a spreadsheet knows it
        minutes, micro = divmod(abs(cell) // datetime.timedelta(microseconds=1), 60_000_000)
        seconds = f"{micro / 1e6:09.6f}".rstrip("0").rstrip(".")
        return f"{'-' * (cell < datetime.timedelta())}{minutes // 60}:{minutes % 60:02}:{seconds}"
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    return None if cell is None else str(cell)
