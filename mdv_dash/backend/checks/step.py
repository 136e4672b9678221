"""A series that moves to another level at once, and stays there for a while or for good."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.checks.cell import HEAVY, each_column, grain
from mdv_dash.backend.checks.check import (
    Check,
    Evidence,
    Picture,
    Reason,
    quantity_coordinate,
    time_coordinate,
)
from mdv_dash.backend.checks.spike import Spike
from mdv_dash.backend.checks.stuck import Stuck
from mdv_dash.backend.checks.tail import Tail, among
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.settings import Settings

HELD = 5
"""A level is the median of so many readings."""
EPISODE = 0.05
"""Readings that step away and back within this share of the rows are flagged together."""


def _shifts(rows: Rows, column: int) -> tuple[Ints, Ints, Floats, Floats]:
    """The readings in order, their series, the move to each from the last, and the part of it that lasts."""
    order, ids = rows.readings(column)
    z = rows.z[order, column]
    moves, lasting = np.r_[0, np.diff(z)][: len(z)], np.full(len(z), np.nan)
    if len(z) > 2 * HELD:
        levels, inner = scipy.ndimage.median_filter(z, HELD), slice(HELD, len(z) - HELD)
        shift = levels[HELD + 2 : len(z) - HELD + 2] - levels[HELD - 3 : len(z) - HELD - 3]
        size = np.minimum(np.abs(shift), np.abs(moves[inner])) * (shift * moves[inner] > 0)
        lasting[inner] = np.where(ids[: -2 * HELD] == ids[2 * HELD - 1 : -1], np.sign(shift) * size, np.nan)
        assert rows.time is not None
        waits = np.diff(rows.time[order], prepend=np.nan)
        lasting[waits > 3 * np.median(waits[1:])] = np.nan  # Much may happen while nothing is read.
    return order, ids, np.where(np.r_[False, np.diff(ids) == 0][: len(z)], moves, np.nan), lasting


def _restless(rows: Rows, column: int, order: Ints, moves: Floats) -> Floats:
    """The usual move around each reading."""
    sizes = np.nan_to_num(np.abs(moves))
    nearby = scipy.ndimage.median_filter(sizes, 4 * HELD + 1, mode="mirror")
    return np.hypot(nearby + np.median(sizes) / 2, 2 * grain(rows, column, order))


def _fit(rows: Rows, column: int) -> Tail | None:
    order, _, moves, lasting = _shifts(rows, column)
    # Where most moves are none, as with a price or a setting, every change would be a step.
    if (~np.isnan(lasting)).sum() < 30 or np.mean(moves == 0) > 0.5 or not rows.quantities[column].is_linear:
        return None
    return Tail.fit(moves / _restless(rows, column, order, moves), HEAVY)


@dataclass(frozen=True, eq=False)
class Step(Check):
    kind = "step"
    rank = 45
    tails: dict[int, Tail]

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        return cls(tails) if rows.has_series and (tails := each_column(_fit, rows)) else None

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        evidence = Evidence.none(rows)
        for column, (at, strength, before) in each_column(self._steps, rows).items():
            # The way back from a spike or a stuck reading is no step of its own.
            for check, found in earlier.items():
                if isinstance(check, Spike | Stuck):
                    strength[(found.strength[before] > rows.cutoff) & (found.subject[before] == column)] = 0
            evidence.add(at, strength, column)
        return evidence

    def _steps(self, rows: Rows, column: int) -> tuple[Ints, Floats, Ints] | None:
        """The rows at or after a step, the evidence, and for each the reading just before the step."""
        if column not in self.tails:
            return None
        order, ids, moves, lasting = _shifts(rows, column)
        usual = _restless(rows, column, order, moves)
        strength = among(np.abs(self.tails[column].read(lasting / usual)), 2 * len(self.tails)) - 1
        steps, first = np.flatnonzero(strength > rows.cutoff - 1).tolist(), np.full(len(order), -1)
        while steps:
            start = steps.pop(0)
            end = start + 1
            if steps and strength[start] > rows.cutoff and ids[steps[0]] == ids[start]:
                away = (
                    rows.z[order[start : steps[0] + 1], column] - rows.z[order[start - 1], column]
                ) / lasting[start]
                if len(away) <= EPISODE * len(rows) and away[:-1].min() > 0.5 > away[-1]:
                    end = steps.pop(0)
            first[start:end] = start
        at = np.flatnonzero(first >= 0)
        return order[at], strength[first[at]], order[first[at] - 1]

    def reasons(self, rows: Rows, at: Ints, evidence: Evidence) -> list[Reason]:
        assert rows.time is not None
        found = {}
        for column in set(evidence.subject[at].tolist()):
            stepped, _, before = self._steps(rows, column) or (at, at, at)
            name = rows.quantities[column].name
            for row, last in zip(stepped.tolist(), before.tolist(), strict=True):
                old, new = rows.values[[last, row], column]
                way = "up" if new > old else "down"
                text = (
                    f"{name} is {rows.say(row, column, old)}; {rows.in_series(row)}it was "
                    f"{rows.say(last, column, new)} until {rows.say_time(rows.time[last])}, "
                    f"then stepped {way} at once and stayed there."
                )
                found[row, column] = Reason(
                    text, f"{name} steps {way}", [name, *rows.key_names], f"a step in {name}"
                )
        return [found[pair] for pair in zip(at.tolist(), evidence.subject[at].tolist(), strict=True)]

    def peers(self, rows: Rows, row: int, subject: int) -> Ints | None:
        return rows.stretch(row, subject, 300)

    def picture(self, rows: Rows, row: int, subject: int, at: Ints) -> Picture:
        order, _, moves, _ = _shifts(rows, subject)
        shift = np.zeros(len(rows))
        shift[order] = np.nan_to_num(moves)
        stepped, _, before = self._steps(rows, subject) or (at, at, at)
        shift[stepped] = rows.z[stepped, subject] - rows.z[before, subject]
        title = f"{rows.quantities[subject].name}, against its level just before"
        return Picture(
            title, {title: shift[at]}, time_coordinate(rows, at), quantity_coordinate(rows, subject, at)
        )
