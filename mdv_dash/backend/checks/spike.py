"""A reading that jumps away from its neighbours in time, with trend and season allowed for."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.checks.cell import (
    GAIN,
    Allowance,
    CellCheck,
    Guess,
    each_column,
    fit_tail,
    grain,
    misses,
    size_of,
)
from mdv_dash.backend.checks.check import Cell, Coordinate, time_coordinate
from mdv_dash.backend.checks.tail import Tail
from mdv_dash.backend.prepare.rows import At, Rows, Series
from mdv_dash.backend.prepare.series import around
from mdv_dash.backend.settings import Settings

SEASONS = (4, 5, 7, 12, 24, 48, 52, 96)
"""In readings: quarters, working days, weekdays, months, hours, half hours, weeks, quarter hours."""
NEARBY = 8
"""The readings on either side that tell how restless the series is there."""
FINEST = 0.005
"""In spreads. However smooth a series is, a miss too small to see is no spike."""
LOOKED_AT = 20_000
DRAWN = 150


@dataclass(frozen=True)
class Neighbours:
    season: int
    allowance: Allowance = Allowance(1.0, None)  # noqa: RUF009
    tail: Tail | None = None

    @classmethod
    def fit(cls, rows: Rows, column: int) -> Self | None:
        order, ids = (part[:LOOKED_AT] for part in rows.readings(column))
        z = rows.z[order, column]
        if len(z) < 20 or not rows.quantities[column].is_linear:
            return None
        longest = np.bincount(ids, minlength=1).max()
        sizes = {
            season: size_of(z - _centres(z, ids, season)[0]) + 0.1 * bool(season)
            for season in (0, *SEASONS)
            if 5 * season <= longest
        }
        season = min(sizes, key=sizes.__getitem__)
        if sizes[season] > size_of(z - np.median(z)) - GAIN:
            return None
        centre, _, _, features = cls(season)._look(rows, column, rows.sample)
        if np.count_nonzero(~np.isnan(centre)) < 20:
            return None
        fitted = cls(season, Allowance.fit(rows.z[rows.sample, column] - centre, features))
        tail = fit_tail(rows, column, fitted.guess(rows, column, rows.sample))
        return replace(fitted, tail=tail.no_finer_than(0.8))

    def guess(self, rows: Rows, column: int, at: At, mended: Floats | None = None) -> Guess:
        """`mended` stands in for the column, as the neighbours' values."""
        centre, gap, aside, features = self._look(rows, column, at, mended)
        spread = np.hypot(self.allowance.spread(features, rows.seats[at]), grain(rows, column, at))
        spread += aside / 4 * (spread + gap) + FINEST
        # Any value between the neighbours will do, as at a step. At an end, the trend may go on.
        miss = np.nan_to_num(rows.z[at, column] - centre)
        excused = (np.abs(miss) - spread).clip(0, np.maximum(gap * (aside + 0.5) - spread, 0))
        return Guess(centre + np.sign(miss) * excused, spread)

    def _look(
        self, rows: Rows, column: int, at: At, mended: Floats | None = None
    ) -> tuple[Floats, Floats, Floats, Floats]:
        order, ids = _stretches(rows.readings(column), len(rows), at, 4 * self.season + NEARBY + 4)
        z = rows.z[order, column] if mended is None else mended[order]
        centre, gap, aside = _centres(z, ids, self.season)
        roots = np.nan_to_num(np.sqrt(np.abs(z - centre)))
        window = 2 * NEARBY + 1
        restless = (scipy.ndimage.uniform_filter1d(roots, window, mode="constant") * window - roots).round(9)
        assert rows.time is not None
        waits = np.r_[0, np.where(np.diff(ids) == 0, np.diff(rows.time[order]), 0), 0]
        found = np.column_stack([centre, gap, aside, restless, np.maximum(waits[1:], waits[:-1])[: len(z)]])
        place = np.full(len(rows), -1, np.int32)
        place[order] = np.arange(len(order))
        found = np.r_[found, np.full((1, 5), np.nan)][place[at]]
        return found[:, 0], found[:, 1], found[:, 2], found


def _centres(z: Floats, ids: Ints, season: int) -> tuple[Floats, Floats, Floats]:
    centre, gap, aside = around(z, ids, 1)
    if season:
        centre = centre + np.nan_to_num(around(z - centre, ids, season)[0])
    return centre, gap, aside


def _stretches(series: Series, count: int, at: At, margin: int) -> Series:
    """Only the readings that bear on these rows, so that a click in a long series stays quick."""
    if isinstance(at, slice) or len(at) * margin > count / 2:
        return series
    wanted = np.zeros(count, bool)
    wanted[at] = True
    near = scipy.ndimage.maximum_filter1d(wanted[series.order], 2 * margin + 1)
    return Series(series.order[near], series.ids[near])


@dataclass(frozen=True, eq=False)
class Spike(CellCheck):
    kind = "spike"
    rank = 40
    vouches = "its series at that time"

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        return cls.of(each_column(Neighbours.fit, rows), rows) if rows.has_series else None

    def deviates(self, rows: Rows, column: int, at: At = slice(None)) -> Floats | None:
        """On a slope, a spike shifts what is expected beside it. Those readings are judged again."""
        if (deviates := super().deviates(rows, column, at)) is None or not isinstance(at, slice):
            return deviates
        witness, order = self.witnesses[column], rows.readings(column).order
        turns = np.flatnonzero(np.abs(deviates[order]) > rows.cutoff)
        if (np.diff(turns) <= 2).any():
            far, mended, sizes = order[turns], rows.z[:, column].copy(), np.zeros(len(order))
            centre = witness.guess(rows, column, far).centre
            sizes[turns] = np.abs(mended[far] - centre)
            is_peak = (sizes == scipy.ndimage.maximum_filter1d(sizes, 5))[turns]
            mended[far[is_peak]], beside = centre[is_peak], far[~is_peak]
            again = witness.tail.read(
                misses(rows, column, beside, witness.guess(rows, column, beside, mended))
            )
            deviates[beside] = np.where(np.abs(again) < np.abs(deviates[beside]), again, deviates[beside])
        return deviates

    def context(self, rows: Rows, column: int) -> list[str]:
        return [rows.timing.name, *rows.key_names] if rows.timing else []

    def phrases(self, rows: Rows, row: int, column: int, cell: Cell) -> tuple[str, str, list[str]]:
        quantity, (order, ids) = rows.quantities[column], rows.readings(column)
        place = rows.turns(column)[row]
        beside = [
            f"{quantity.say(rows.values[order[other], column], cell.observed)} {word}"
            for other, word in ((place - 1, "just before"), (place + 1, "just after"))
            if 0 <= other < len(order) and ids[other] == ids[place]
        ]
        expected = quantity.say(cell.expected, cell.observed)
        season = " with the season allowed for," if self.witnesses[column].season else ""
        text = f"{rows.in_series(row)}it is {' and '.join(beside)}, so{season} about {expected} is expected"
        return text, f"{cell.side} for its time", rows.key_names

    def peers(self, rows: Rows, row: int, subject: int) -> Ints | None:
        return rows.stretch(row, subject, DRAWN)

    def against(self, rows: Rows, row: int, column: int, at: Ints, guess: Guess) -> tuple[str, Coordinate]:
        return ", against the readings around it", time_coordinate(rows, at)
