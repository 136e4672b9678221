"""A number that stands for a missing value. The preparation finds these, and blanks them for other checks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.checks.check import (
    Check,
    Evidence,
    Picture,
    Reason,
    quantity_coordinate,
    typical_cells,
)
from mdv_dash.backend.checks.extreme import companion
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.wording import count, listed

LOOKS = "which looks like a code for a missing value"


@dataclass(frozen=True, eq=False)
class Code(Check):
    kind = "missing-value code"
    rank = 95

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        return cls() if any(quantity.codes for quantity in rows.quantities) else None

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        evidence = Evidence.none(rows)
        for column, quantity in enumerate(rows.quantities):
            evidence.add(
                np.flatnonzero(np.isin(rows.written[:, column], quantity.codes)), rows.cutoff + 1, column
            )
        return evidence

    def reasons(self, rows: Rows, at: Ints, evidence: Evidence) -> list[Reason]:
        coded = [quantity for quantity in rows.quantities if quantity.codes]
        codes = listed(
            [f"{code:.10g}" for code in sorted({code for quantity in coded for code in quantity.codes})], "or"
        )
        where = (
            listed([quantity.name for quantity in coded]) if len(coded) < 3 else count(len(coded), "column")
        )
        found = []
        for row in at.tolist():
            columns = np.flatnonzero(np.isnan(rows.values[row]) & ~np.isnan(rows.written[row])).tolist()
            first, *_ = cells = typical_cells(rows, row, columns, True)
            usual = rows.quantities[columns[0]].say_range(first.low, first.high)
            brief, names = f"{first.column} is {first.observed:.10g}", [cell.column for cell in cells]
            also = f" There is such a code in {listed(names[1:])} too." if names[1:] else ""
            text = f"{brief}, {LOOKS}; it is {usual}.{also} The rest of the row is judged without it."
            cause = f"{codes} in {where}, {LOOKS}"
            found.append(Reason(text, brief, names, cause, cells, True, dict.fromkeys(names)))
        return found

    def picture(self, rows: Rows, row: int, subject: int, at: Ints) -> Picture:
        y = quantity_coordinate(rows, subject, at)
        return Picture(
            y.title,
            {y.title: rows.quantities[subject].curve.forward(y.values)},
            companion(rows, row, subject, at),
            y,
        )
