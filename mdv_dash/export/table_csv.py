"""CSV in which no text can run as a formula, while negative numbers stay numbers."""

from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mdv_dash.backend import progress
from mdv_dash.backend.tables.spellings import ANY_MARK, SIGN, UNIT
from mdv_dash.backend.tables.threads import in_order
from mdv_dash.export.table_rows import Annotated

_CELLS_AT_ONCE = 500_000
_FORMULA = r"^\s*[-+=@]|^[\t\r]"
_HARMLESS = (
    rf"^ *(?:[-+] ?(?:{SIGN})?(?:{ANY_MARK}|(?i:inf|infinity|nan))[ \x{{a0}}]?(?:{SIGN}|{UNIT})?|-+) *$"
)


def rows_as_csv(annotated: Annotated, file: IO[bytes]) -> None:
    cells = _without_doubtful_points(annotated)
    file.write(_lines(pd.DataFrame([list(cells.columns)], dtype=str)))
    step = _CELLS_AT_ONCE // cells.shape[1] + 1
    batches = (cells.iloc[start : start + step] for start in range(0, len(cells), step))
    for done, (_, lines) in enumerate(in_order(_lines, batches)):
        file.write(lines)
        progress.report(done * step / len(cells))


def _without_doubtful_points(annotated: Annotated) -> pd.DataFrame:
    """Between commas, every program would read a thousand written as 1.000 as one."""
    cells = annotated.cells.copy(deep=False)
    if annotated.table.assumed.get("decimal") == ",":
        for name in [name for name, column in annotated.table.columns.items() if column.numeric]:
            text = cells[name].astype(str)
            grouped = text.str.fullmatch(r"\D*\d{1,3}\.\d{3}\D*") & (abs(annotated.numbers(name)) >= 1000)
            if grouped.any():
                cells[name] = text.mask(grouped, text.str.replace(".", ""))
    return cells


def _lines(cells: pd.DataFrame) -> bytes:
    # Joined here because Arrow's writer quotes every text cell, and the numbers of a file are text.
    fields = [_fields(column) for _, column in cells.items()]
    lines = pc.binary_join_element_wise(*fields, ",", null_handling="replace")
    return "\n".join([*lines.to_pylist(), ""]).encode()


def _fields(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iuf" and not isinstance(column.dtype, pd.SparseDtype):
        return pc.cast(pa.array(column), pa.string())
    text = pc.cast(pa.array(column.astype(str)), pa.string())
    if pc.any(risky := pc.match_substring_regex(text, _FORMULA)).as_py():
        text = _wrapped(text, pc.and_not(risky, pc.match_substring_regex(text, _HARMLESS)), "'", "")
    if pc.any(special := pc.match_substring_regex(text, '[",\r\n]')).as_py():
        text = _wrapped(pc.replace_substring(text, '"', '""'), special, '"', '"')
    return text


def _wrapped(text: pa.Array, chosen: pa.Array, before: str, after: str) -> pa.Array:
    return pc.if_else(chosen, pc.binary_join_element_wise(before, text, after, ""), text)
