"""Accepted rows in the user's units: all that a baseline needs in order to be fitted again."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.prepare.preparation import AXES
from mdv_dash.backend.settings import Role, Settings
from mdv_dash.backend.tables import Table, Times, read_table
from mdv_dash.backend.tables.numbers import read_numbers

NUMERIC = (Role.MEASUREMENT, *AXES)

Corrections = Mapping[tuple[int, str], str]
"""By position and column: a number with a decimal point, a limit as in the file, a text, or "" if blank."""


@dataclass(frozen=True, eq=False)
class History:
    roles: dict[str, Role]
    """Of every column that the table had, in order. Only those that are judged have their values kept."""
    units: dict[str, str]
    within: list[str]
    values: pd.DataFrame
    """Floats for quantities, and categoricals of text."""
    limits: pd.DataFrame
    """For the columns that have any: -1 where the cell says "below this", +1 for "above"."""
    time: Times | None

    def __len__(self) -> int:
        return len(self.values)

    @classmethod
    def of(cls, table: Table) -> Self:
        roles = {name: column.role for name, column in table.columns.items()}
        numeric = [name for name, role in roles.items() if role in NUMERIC]
        values: dict[str, Floats | pd.Categorical] = {name: table.numbers(name) for name in numeric}
        values |= {name: table.levels(name) for name in [*table.within, *table.named(Role.CATEGORY)]}
        limits = {name: own for name in numeric if (own := table.limits(name)) is not None}
        return cls(
            roles,
            {name: table.columns[name].unit for name in numeric},
            table.within,
            pd.DataFrame({name: values[name] for name in roles if name in values}, copy=False),
            pd.DataFrame(limits, pd.RangeIndex(len(table))),
            table.time and replace(table.time, offsets=None),
        )

    def is_numeric(self, name: str) -> bool:
        return bool(self.values[name].dtype.kind == "f")

    def take(self, at: Ints) -> Self:
        return replace(
            self,
            values=self.values.iloc[at].reset_index(drop=True),
            limits=self.limits.iloc[at].reset_index(drop=True),
            time=self.time and replace(self.time, values=self.time.values[at]),
        )

    def corrected(self, corrections: Corrections, decimal: str) -> Self:
        """`decimal` is the file's mark. A time that was wrong becomes blank: it may span several columns."""
        values, limits = self.values.copy(), self.limits.copy()
        time = self.time and replace(self.time, values=self.time.values.copy())
        for (row, name), text in corrections.items():
            if time and self.roles.get(name) == Role.TIME:
                time.values[row] = np.nan
            if name not in values:
                continue
            if self.is_numeric(name):
                values.loc[row, name], side = _number_and_side(text, decimal)
                if side and name not in limits:
                    limits[name] = np.int8(0)
                if name in limits:
                    limits.loc[row, name] = side
            else:
                if text and text not in values[name].cat.categories:
                    values[name] = values[name].cat.add_categories(text)
                values.loc[row, name] = text or np.nan
        return replace(self, values=values, limits=limits, time=time)

    def followed_by(self, later: "History") -> Self:
        """Under this history's columns. One that `later` lacks is blank there."""
        values = pd.concat(
            [self.values, later.values.reindex(columns=self.values.columns)], ignore_index=True
        )
        kinds = {name: float if self.is_numeric(name) else "category" for name in values}
        limits = pd.concat([self.limits, later.limits], ignore_index=True).fillna(0).astype(np.int8)
        time = self.time
        if time:
            added = later.time.values if later.time else np.full(len(later), np.nan)
            time = replace(time, values=np.r_[time.values, added], labels=(later.time or time).labels)
        return replace(self, values=values.astype(kinds), limits=limits, time=time)

    def table(self) -> Table:
        values = self.values.dropna(axis=1, how="all")
        roles = {name: self.roles[name] if self.is_numeric(name) else Role.CATEGORY for name in values}
        table = read_table(values, Settings(roles=roles, remarks="data", totals="data"), "history")
        return replace(
            table,
            columns={name: replace(c, unit=self.units.get(name, "")) for name, c in table.columns.items()},
            time=self.time,
            within=self.within,
            _limits={name: self.limits[name].to_numpy(np.int8) for name in self.limits},
        )


def _number_and_side(text: str, decimal: str) -> tuple[float, int]:
    """ "<0.5" gives 0.5 and -1."""
    with suppress(ValueError):
        return float(text), 0
    if not text or (reading := read_numbers(pd.Series([text], dtype=str), careful=True)) is None:
        return np.nan, 0
    reading.settle(decimal)
    return float(reading.values[0]), 0 if reading.limits is None else int(reading.limits[0])
