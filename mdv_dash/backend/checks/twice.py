"""A record that was entered twice, where chance would not repeat it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Floats, Ints, evenly
from mdv_dash.backend.checks.check import (
    Check,
    Coordinate,
    Evidence,
    Picture,
    Reason,
    Remark,
    category_coordinate,
    quantity_coordinate,
)
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.wording import count

PATTERN = 0.05, 30
"""More copies than this share of the rows, and this many, are a pattern of the table."""


def _surprise(rows: Rows, at: Ints) -> Floats:
    """Minus the logarithm of the chance that another row has all these values.

    A column counts only for what the others leave open: among the rows that share an earlier column's value,
    how many share its value too.
    """
    distinct = rows.sample[np.unique(rows.records[rows.sample], return_index=True)[1]]
    distinct = evenly(distinct, 3000)
    columns = [*rows.written.T[:40], *rows.levels.T[:20], *([rows.time] if rows.time is not None else [])]
    codes = [
        pd.factorize(np.r_[column[distinct], column[at]], use_na_sentinel=False)[0] for column in columns
    ]
    n, own = len(distinct), np.isin(rows.records[at], rows.records[distinct])
    z = (
        pd.DataFrame(np.column_stack([column[distinct] for column in columns]))
        .rank()
        .fillna(n / 2)
        .to_numpy()
    )
    z = (z - z.mean(axis=0)) / (z.std(axis=0) + 1e-9)
    link = np.abs(z.T @ z) / n

    def pairs(keys: Ints) -> float:
        counts = np.unique(keys, return_counts=True)[1]
        return float((counts * (counts - 1)).sum())

    matches = [pairs(code[:n]) for code in codes]
    order, surprise = np.argsort(matches, kind="stable").tolist(), np.zeros(len(at))
    for place, column in enumerate(order[:12]):
        code = codes[column]
        chance = (np.bincount(code[:n], minlength=code.max() + 1)[code[n:]] - own + 0.5) / n
        for other in order[:place]:
            both = pairs(code[:n].astype(np.int64) * len(code) + codes[other][:n])
            usual = (matches[column] + 1) / n**2
            chance = np.maximum(chance, both / (matches[other] + 2))
            chance = np.maximum(chance, np.minimum(usual / max(1 - link[column, other] ** 2, 1e-9) ** 0.5, 1))
        surprise -= np.log(np.minimum(chance, 1))
    return surprise


@dataclass(frozen=True, eq=False)
class Twice(Check):
    kind = "entered twice"
    rank = 90

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        return cls()

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        evidence, copies = Evidence.none(rows), np.bincount(rows.records)[rows.records]
        if len(at := np.flatnonzero((copies > 1) & ~rows.empty)):
            chances = _surprise(rows, at) - np.log(len(rows) ** 2 / 2)
            at = at[chances > 3]
            evidence.add(
                at, rows.cutoff + (0.2 if len(at) <= max(PATTERN[0] * len(rows), PATTERN[1]) else -0.2), 0
            )
        return evidence

    def remarks(self, rows: Rows, evidence: Evidence) -> list[Remark]:
        at = np.flatnonzero((evidence.strength > 0) & (evidence.strength < rows.cutoff))
        records = count(len(np.unique(rows.records[at])), "record")
        text = f"{len(at):,} rows are exact copies of each other, of {records} in all: too many to be slips."
        return [Remark(at, text, "many exact copies", [])]

    def reasons(self, rows: Rows, at: Ints, evidence: Evidence) -> list[Reason]:
        columns, others = len(set(rows.feature_names)), np.bincount(rows.records)[rows.records[at]] - 1
        return [
            Reason(
                f"It is the same as {count(other, 'other row')} in all {columns:,} columns that are judged, "
                "which chance would hardly give.",
                "entered twice",
                [],
                "an exact twin, as if entered twice",
                is_error=True,
            )
            for other in others.tolist()
        ]

    def picture(self, rows: Rows, row: int, subject: int, at: Ints) -> Picture:
        known = np.flatnonzero(~rows.blank[row])
        y = quantity_coordinate(rows, known[0], at) if len(known) else category_coordinate(rows, 0, at)
        return Picture(f"{y.title} down the table: twins lie level", {}, Coordinate("Row", at + 1.0), y)
