"""Two different rows for one series and one time, in a table that otherwise has one of each."""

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
    time_coordinate,
)
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.wording import quoted


@dataclass(frozen=True, eq=False)
class Clash(Check):
    kind = "entered twice"
    rank = 28

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        if not rows.has_series or rows.time is None or rows.filled < 0.4:
            return None
        # Readings keep to a schedule. Events do not, and two may well fall on one day.
        order, ids = rows.series
        ticks = np.unique(rows.time[order], return_inverse=True)[1]
        waits = np.diff(ticks if ids[-1] else rows.time[order])[np.diff(ids) == 0]
        return cls() if np.mean(np.abs(waits - np.median(waits)) <= 0.1 * np.median(waits)) > 0.8 else None

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        """The subject is the other row. Of the two, the one that fits its context worse is flagged."""
        assert rows.time is not None
        evidence, (order, ids) = Evidence.none(rows), rows.series
        twice = np.flatnonzero((np.diff(ids) == 0) & (np.diff(rows.time[order]) == 0))
        pairs = np.c_[order[twice], order[twice + 1]]
        pairs = pairs[rows.records[pairs[:, 0]] != rows.records[pairs[:, 1]]] if len(pairs) else pairs
        misfit = sum(
            (np.nansum(e.cells[pairs] ** 2, axis=2) for e in earlier.values() if e.cells is not None),
            0 * pairs,
        )
        worse = np.argmax(misfit + np.where(pairs < rows.new, np.inf, 0), axis=1)
        evidence.add(
            pairs[np.arange(len(pairs)), worse], rows.cutoff + 1, pairs[np.arange(len(pairs)), 1 - worse]
        )
        return evidence

    def reasons(self, rows: Rows, at: Ints, evidence: Evidence) -> list[Reason]:
        assert rows.time is not None and rows.timing is not None
        key, found = rows.timing.key or (), []
        for row in at.tolist():
            when, names = rows.say_time(rows.time[row]), [*rows.key_names, rows.timing.name]
            text = f"Another row{f' whose {rows.whose(row, key)}' if key else ''} is for {when} too, where there is otherwise one for each time."
            if len(gaps := self._gaps(rows, row)) == 1:
                name, level = gaps[0]
                text, names = f"{text} {name} {quoted(level)} has none for that time.", [name, *names]
            names = list(dict.fromkeys([*(name for name, _ in gaps), *names]))
            found.append(
                Reason(
                    text,
                    f"second row for {when}",
                    names,
                    "the same series and time as another row",
                    is_error=True,
                )
            )
        return found

    def _gaps(self, rows: Rows, row: int) -> list[tuple[str, str]]:
        """The series one level away that lack this time, though they have the times before and after it."""
        assert rows.time is not None and rows.timing is not None
        key, now, gaps = list(rows.timing.key or ()), rows.time[row], []
        beside = [
            rows.time[side].max() if i else rows.time[side].min()
            for i, side in enumerate((rows.time > now, rows.time < now))
            if side.any()
        ]
        near = np.flatnonzero(np.isin(rows.time, [now, *beside]))
        differs = rows.levels[near][:, key] != rows.levels[row, key]
        for place, category in enumerate(key):
            own = near[differs[:, place] & (differs.sum(axis=1) == 1)]
            levels, counts = np.unique(rows.levels[own[rows.time[own] != now], category], return_counts=True)
            lacking = np.setdiff1d(
                levels[(counts >= len(beside)) & (levels >= 0)],
                rows.levels[own[rows.time[own] == now], category],
            )
            gaps += [
                (rows.categories[category].name, rows.categories[category].levels[level]) for level in lacking
            ]
        return gaps

    def peers(self, rows: Rows, row: int, subject: int) -> Ints | None:
        return rows.stretch(row, 0, 60)

    def picture(self, rows: Rows, row: int, subject: int, at: Ints) -> Picture:
        return Picture(
            "two rows at one time", {}, time_coordinate(rows, at), quantity_coordinate(rows, 0, at)
        )
