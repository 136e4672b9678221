"""A sensor that repeats one reading for longer than chance would."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri_exp

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.checks.cell import each_column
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

SHORTEST = 6


def _runs(rows: Rows, column: int) -> tuple[Ints, Ints, Ints]:
    """A column's readings in order, and where each run of one value starts and how long it is."""
    order, ids = rows.readings(column)
    starts = np.flatnonzero(
        np.r_[True, (np.diff(rows.values[order, column]) != 0) | (np.diff(ids) != 0)][: len(order)]
    )
    return order, starts, np.diff(starts, append=len(order))


def _usual_repeats(rows: Rows, column: int) -> float | None:
    """The chance that a run goes on, if the column is one that keeps moving."""
    lengths = np.sort(_runs(rows, column)[2])
    if len(lengths) < 30 or lengths[len(lengths) // 2] > 1:
        return None
    # Runs that have begun to last often last long, so those count apart. The very longest may be stuck.
    usual = lengths[: len(lengths) - 1 - len(lengths) // 500]
    begins, more = 1 - len(usual) / (usual.sum() + 1), usual[usual > 1] - 2
    return float(max((more.sum() + 3 * np.sqrt(begins)) / (more.sum() + len(more) + 3), begins))


@dataclass(frozen=True, eq=False)
class Stuck(Check):
    kind = "stuck reading"
    rank = 35
    repeats: dict[int, float]

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        return cls(repeats) if rows.has_series and (repeats := each_column(_usual_repeats, rows)) else None

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        evidence = Evidence.none(rows)
        for column, repeat in self.repeats.items():
            order, starts, lengths = _runs(rows, column)
            values, (least, *_, most) = rows.values[order[starts], column], rows.quantities[column].marks
            _, same, returns = np.unique(values, return_inverse=True, return_counts=True)
            elsewhere, series = np.bincount(same, lengths)[same] - lengths, rows.readings(column).ids
            # A reading may rest at a floor or a ceiling, at its usual value, or throughout its series.
            rests = (values == 0) | (((values <= least) | (values >= most)) & (returns[same] > 2))
            rests |= (returns[same] > 3) & (elsewhere > 0.05 * len(order))
            rests |= lengths > 0.8 * np.bincount(series)[series[starts]]
            chance = (lengths - 2) * np.log(repeat) / 2 + np.log(len(self.repeats) * lengths)
            strength = np.where((lengths >= SHORTEST) & ~rests, -ndtri_exp(np.minimum(chance, -0.7)), 0)
            evidence.add(order, np.repeat(strength, lengths), column)
        return evidence

    def reasons(self, rows: Rows, at: Ints, evidence: Evidence) -> list[Reason]:
        assert rows.time is not None
        runs, found = {column: _runs(rows, column) for column in set(evidence.subject[at].tolist())}, []
        for row, column in zip(at.tolist(), evidence.subject[at].tolist(), strict=True):
            order, starts, lengths = runs[column]
            run = np.searchsorted(starts, rows.turns(column)[row], "right") - 1
            name = rows.quantities[column].name
            first, last = map(rows.say_time, rows.time[order[[starts[run], starts[run] + lengths[run] - 1]]])
            text = (
                f"{name} stays at {rows.say(row, column)} for {lengths[run]:,} readings in a row, "
                f"from {first} to {last}; {rows.in_series(row)}it otherwise keeps moving."
            )
            found.append(Reason(text, f"{name} stuck", [name], f"{name} stuck at one value", is_error=True))
        return found

    def peers(self, rows: Rows, row: int, subject: int) -> Ints | None:
        """However long the run, most of them lie outside it."""
        _, starts, lengths = _runs(rows, subject)
        run = np.searchsorted(starts, rows.turns(subject)[row], side="right") - 1
        return rows.stretch(row, subject, max(400, 4 * int(lengths[run])))

    def picture(self, rows: Rows, row: int, subject: int, at: Ints) -> Picture:
        order, _, lengths = _runs(rows, subject)
        held = np.zeros(len(rows))
        held[order] = np.repeat(lengths, lengths)
        title = f"{rows.quantities[subject].name}: for how many readings it stays the same"
        return Picture(
            title, {title: held[at]}, time_coordinate(rows, at), quantity_coordinate(rows, subject, at)
        )
