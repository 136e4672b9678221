"""Two different rows for one key, such as a station and a day, in a table that otherwise has one for each."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, islice
from math import prod
from typing import Self

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.checks.cell import PATTERN
from mdv_dash.backend.checks.check import Check, Evidence, Picture, Reason, feature_coordinate
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.prepare.series import REPEATED
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.wording import listed, quoted

FILLED = 0.4
"""The share of all possible keys that must occur. Chance would then repeat one in six."""
FEWEST_ROWS = 50
MOST_COLUMNS, MOST_TRIED = 12, 30
WORSE = 4.0
"""Of two rows, one is spared if its squared misses add up to so much less than the other's."""


def _schedule(rows: Rows) -> tuple[str, ...] | None:
    """Readings keep to a schedule. Events do not, and two may well fall on one day."""
    if not (rows.timing and rows.has_series) or rows.time is None or rows.filled < FILLED:
        return None
    order, ids = rows.series
    ticks = np.unique(rows.time[order], return_inverse=True)[1]
    waits = np.diff(ticks if ids[-1] else rows.time[order])[np.diff(ids) == 0]
    regular = np.mean(np.abs(waits - np.median(waits)) <= 0.1 * np.median(waits)) > 0.8
    return (*rows.key_names, rows.timing.name) if regular else None


def _design(rows: Rows) -> tuple[str, ...] | None:
    """The fewest columns of which the table holds each combination once, as a trial or a tally does."""
    names = [category.name for category in rows.categories]
    names += [quantity.name for quantity in rows.quantities if quantity.whole]
    sizes = {name: len(pd.unique(rows.column(name)[rows.sample])) for name in names[:MOST_COLUMNS]}
    usable = [name for name, size in sizes.items() if size <= len(rows) / 4]
    keys = (
        key
        for count in range(2, 6)
        for key in combinations(usable, count)
        if 1 - REPEATED <= prod(sizes[name] for name in key) / len(rows) <= 1 / FILLED
    )
    return next((key for key in islice(keys, MOST_TRIED) if _is_key(_cells(rows, key))), None)


def _cells(rows: Rows, key: tuple[str, ...]) -> pd.DataFrame:
    return pd.DataFrame({name: rows.column(name) for name in key})


def _is_key(cells: pd.DataFrame) -> bool:
    return bool(cells.duplicated().mean() <= REPEATED)


@dataclass(frozen=True, eq=False)
class Clash(Check):
    kind = "entered twice"
    rank = 28
    key: tuple[str, ...]
    is_timed: bool
    """Whether the key ends in the time. If not, a new batch may repeat the keys of its history."""

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        if key := _schedule(rows):
            return cls(key, True)
        return cls(key, False) if len(rows) >= FEWEST_ROWS and (key := _design(rows)) else None

    def _rivals(self, rows: Rows) -> Bools:
        return np.arange(len(rows)) < (len(rows) if self.is_timed else rows.new or len(rows))

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        """The subject is the other row."""
        evidence, cells = Evidence.none(rows), _cells(rows, self.key)[self._rivals(rows)].dropna()
        shared = cells[cells.duplicated(keep=False)].sort_values(list(self.key))
        second = np.flatnonzero(shared.duplicated())
        pairs = shared.index.to_numpy()[np.c_[second - 1, second]]
        if not 0 < len(pairs) <= max(PATTERN[0] * len(rows), PATTERN[1] / 2):
            return evidence
        pairs = pairs[rows.records[pairs[:, 0]] != rows.records[pairs[:, 1]]]
        misfit: Floats = np.where(pairs < rows.new, 1e9, 0)  # The history is accepted.
        for found in earlier.values():
            misfit += 0 if found.cells is None else np.nansum(found.cells[pairs] ** 2, axis=2)
        for own, other in ((0, 1), (1, 0)):
            doubted = pairs[misfit[:, own] > misfit[:, other] - WORSE]
            evidence.add(doubted[:, own], rows.cutoff + 1, doubted[:, other])
        return evidence

    def reasons(self, rows: Rows, at: Ints, evidence: Evidence) -> list[Reason]:
        cells = _cells(rows, self.key)[self._rivals(rows)]
        return [self._reason(rows, row, self._gaps(rows, cells, row)) for row in at.tolist()]

    def _reason(self, rows: Rows, row: int, gaps: list[tuple[str, str]]) -> Reason:
        own = listed([rows.say_cell(row, name) for name in self.key])
        text = f"Another row has {own} too, where there is otherwise one row for each."
        if len(gaps) == 1:
            rest = listed([name for name in self.key if name != gaps[0][0]])
            text += f" {gaps[0][0]} {quoted(gaps[0][1])} has no row for that {rest}."
        names = list(dict.fromkeys([*(name for name, _ in gaps), *self.key]))
        cause = f"the same {listed(self.key)} as another row"
        return Reason(text, f"same {listed(self.key)} twice", names, cause, is_error=True)

    def _gaps(self, rows: Rows, cells: pd.DataFrame, row: int) -> list[tuple[str, str]]:
        """The keys that differ from the row's in one level, and that no row has."""
        differs = cells.to_numpy() != cells.iloc[row].to_numpy()
        gaps = []
        for category in (category for category in rows.categories if category.name in self.key):
            place, levels = self.key.index(category.name), cells[category.name]
            elsewhere = np.delete(differs, place, axis=1)
            possible = levels
            if self.is_timed:  # Only series that were running then.
                times = cells.iloc[:, -1][~elsewhere[:, :-1].any(axis=1)].groupby(levels)
                running = (times.min() <= cells.iloc[row, -1]) & (times.max() >= cells.iloc[row, -1])
                possible = running.index[running]
            lacking = np.setdiff1d(possible.dropna(), levels[~elsewhere.any(axis=1)])
            gaps += [(category.name, category.levels[int(level)]) for level in lacking]
        return gaps

    def peers(self, rows: Rows, row: int, subject: int) -> Ints | None:
        if self.is_timed:
            return np.union1d(rows.stretch(row, 0, 60), [row, subject])
        cells = _cells(rows, self.key[2:]).to_numpy()
        return np.flatnonzero((cells == cells[row]).all(axis=1)) if self.key[2:] else None

    def picture(self, rows: Rows, row: int, subject: int, at: Ints) -> Picture:
        names = (self.key[-1], rows.quantities[0].name) if self.is_timed else self.key[:2]
        x, y = (feature_coordinate(rows, name, at) for name in names)
        return Picture(f"two rows for one {listed(self.key)}", {}, x, y)
