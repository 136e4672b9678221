"""Decide what 1.234 and 1,234 mean, by the setting or by the cells that leave no doubt."""

from collections import Counter

import numpy as np
import pandas as pd

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.tables.cells import as_text
from mdv_dash.backend.tables.names import ours_among
from mdv_dash.backend.tables.numbers import Reading, read_numbers
from mdv_dash.backend.tables.table import Draft, UnclearTable
from mdv_dash.backend.wording import listed


def settle_decimal(
    draft: Draft, body: pd.DataFrame, lines: Ints, readings: dict[str, Reading], setting: str | None
) -> None:
    """A mark set by hand holds for every column. Otherwise a column's own habit goes before the file's."""
    likely = setting or _usual_mark(readings, draft) or ("." if draft.point_is_decimal else None)
    for name, reading in readings.items():
        if (reading.hasty and likely != ".") or (setting and reading.mark not in (None, setting)):
            readings[name] = read_numbers(body[name], careful=True) or reading
            progress.report(0.8)
    decimal, odd = setting or _usual_mark(readings, draft), []
    for name, reading in readings.items():
        if decimal is None and (row := reading.first_doubt(draft.point_is_decimal)) is not None:
            raise UnclearTable(
                f"Line {lines[row]} has {as_text(body[name].iloc[row])!r} in column {name!r}, and "
                "the file does not show whether that mark sets off decimals or thousands. "
                "Set the decimal mark (decimal) to '.' or ','.",
                "decimal",
            )
        mark = setting or reading.mark or decimal or "."
        reading.settle(mark)
        rows = np.flatnonzero(reading.shows.get("," if mark == "." else ".", ()))
        if len(rows):
            more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
            odd.append(f"{as_text(body[name].iloc[rows[0]])!r}{more} in {name} (line {lines[rows[0]]})")

    draft.decimal = decimal or "."
    if not setting and len({reading.mark for reading in readings.values()} - {None}) == 2:
        draft.notes.append("Some columns have a decimal point and some a decimal comma; both are read.")
    else:
        if draft.assumed or decimal:
            draft.assumed["decimal"] = draft.decimal
        if decimal == ",":
            draft.notes.append("The comma is read as the decimal mark.")
    if odd:
        draft.notes.append(f"Written with the other decimal mark, and read so: {listed(odd)}.")


def _usual_mark(readings: dict[str, Reading], draft: Draft) -> str | None:
    ours, votes = ours_among(readings), Counter[str]()
    for name, reading in readings.items():
        # Our own columns have points between commas, whatever the others had.
        if not (name in ours and draft.point_is_decimal and reading.mark == "."):
            votes += reading.marks
    if draft.point_is_decimal and votes == {",": 1}:  # One cell does not outvote the format.
        return None
    return max(votes, key=votes.__getitem__, default=None)
