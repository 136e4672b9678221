"""Rows as the checks see them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.memo import remembered
from mdv_dash.backend.neighbors import canonical_order, nearest
from mdv_dash.backend.prepare.blanks import fill_blanks
from mdv_dash.backend.prepare.columns import Category, Quantity, Timing
from mdv_dash.backend.wording import quoted

DAY = 86_400
At = Ints | slice
"""Some of the rows, by position."""


def on_sphere(longitude: Floats, latitude: Floats) -> Floats:
    """Degrees as unit vectors, whose straight distances rank as the great-circle ones do."""
    east, north = np.radians(longitude), np.radians(latitude)
    return np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])


@dataclass(frozen=True, eq=False)
class Rows:
    quantities: list[Quantity]
    categories: list[Category]
    timing: Timing | None
    written: Floats
    """(n, quantities), in the user's units. NaN for a blank."""
    limits: Ints | None
    """-1 where the cell says "below this", +1 for "above"."""
    levels: Ints
    """(n, categories), as places in `Category.levels`. -1 for a blank."""
    time: Floats | None
    sample: Ints
    """The rows that the model is fitted to, in an order that depends on their values alone."""
    cutoff: float
    within: tuple[int, ...] = ()
    """The categories that a person chose to compare within."""
    new: int = 0
    """So many of the first rows are new to the model. The others are of the table that it was fitted to."""
    neighbours: int = 8
    """The nearest places that a row is compared with."""
    say_time: Callable[[float], str] = str

    def __len__(self) -> int:
        return len(self.written)

    def take(self, rows: Ints) -> "Rows":
        return replace(
            self,
            written=np.asfortranarray(self.written[rows]),
            limits=None if self.limits is None else self.limits[rows],
            levels=self.levels[rows],
            time=None if self.time is None else self.time[rows],
            sample=np.empty(0, np.intp),
            new=len(rows),
        )

    @cached_property
    def values(self) -> Floats:
        """`written`, with the codes for a missing value made blank."""
        if not any(quantity.codes for quantity in self.quantities):
            return self.written
        values = self.written.copy(order="F")
        for column, quantity in zip(values.T, self.quantities, strict=True):
            column[np.isin(column, quantity.codes)] = np.nan
        return values

    @cached_property
    def z(self) -> Floats:
        """`values` in spreads from each column's centre, with strong skew evened out."""
        z = np.empty(self.written.shape, order="F")
        for place, quantity in enumerate(self.quantities):
            z[:, place] = quantity.curve.forward(self.values[:, place])
        return z

    @cached_property
    def width(self) -> int:
        """How many quantities are measurements. The coordinates of a place follow them."""
        return sum(not quantity.axis for quantity in self.quantities)

    @cached_property
    def blank(self) -> Bools:
        return np.isnan(self.z[:, : self.width])

    @cached_property
    def empty(self) -> Bools:
        """Rows without a measurement."""
        return np.asarray(self.blank.all(axis=1) & bool(self.width))

    @cached_property
    def points(self) -> Floats:
        """The measurements of `z`, with blanks filled: the space of MDV and of every distance."""
        points = np.array(self.z[:, : self.width], order="C")
        fill_blanks(points)
        return points

    @cached_property
    def steps(self) -> Floats:
        """The rounding step of each measurement, in spreads."""
        return np.array([np.max(q.curve.grain(q.marks[1:4])) for q in self.quantities[: self.width]])

    @cached_property
    def seats(self) -> Ints:
        """Each row's place in `sample`, or -1. A fitted row is judged as if it had been left out."""
        seats = np.full(len(self), -1, np.int32)
        if len(self.sample):  # Exact copies share a seat, or their order in the table would matter.
            seats[self.records[self.sample[::-1]]] = np.arange(len(self.sample))[::-1]
            seats = seats[self.records]
            seats[: self.new] = -1
        return seats

    @cached_property
    def records(self) -> Ints:
        """A number for each row, equal for rows that are the same in every column."""
        digest = np.zeros(len(self), np.uint64)
        for column in (*self.written.T, *self.levels.T, *([] if self.time is None else [self.time])):
            digest = digest * np.uint64(1_000_003) + pd.util.hash_array(column + 0)
        return pd.factorize(digest)[0]

    @cached_property
    def places(self) -> Ints | None:
        """(n, k): each row's nearest other places; -1 without coordinates. `None` if the table has none."""
        axes = {quantity.axis: self.values[:, column] for column, quantity in enumerate(self.quantities)}
        if {"longitude", "latitude"} <= axes.keys():
            where = on_sphere(axes["longitude"], axes["latitude"])
        elif {"x", "y"} <= axes.keys():
            where = np.c_[axes["x"], axes["y"]]
        else:
            return None
        # Rows at one place tie, so they go in an order that the table's own does not affect.
        order = canonical_order(self.z)
        order = order[~np.isnan(where[order]).any(axis=1)]
        if len(order) <= self.neighbours:
            return None
        near = np.full((len(self), self.neighbours), -1, np.int32)
        near[order] = order[nearest(where[order], self.neighbours).indices]
        return near

    def is_fitted(self, at: At) -> Bools:
        return (np.arange(len(self))[at] if isinstance(at, slice) else at) >= self.new

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        names = [quantity.name for quantity in self.quantities] + [c.name for c in self.categories]
        return *names, *([self.timing.name] * (3 if self.timing.is_date else 1) if self.timing else [])

    def features(self, at: At) -> Floats:
        """All that is known of these rows as numbers, for trees to cut: a date also as month and weekday."""
        levels = self.levels[at]
        features = np.empty((len(levels), len(self.feature_names)), np.float32)
        first, last = len(self.quantities), len(self.quantities) + len(self.categories)
        features[:, :first], features[:, first:last] = self.z[at], np.where(levels < 0, np.nan, levels)
        if self.timing and self.time is not None:
            features[:, last] = self.time[at] - self.timing.start
            if self.timing.is_date:
                days = self.time[at] // DAY
                features[:, last + 1], features[:, last + 2] = days % 365.2425, days % 7
        return features

    def quantity(self, name: str) -> Quantity:
        return self.quantities[self.feature_names.index(name)]

    def column(self, name: str) -> Floats:
        """Any of `feature_names` as numbers, with NaN for a blank."""
        place = self.feature_names.index(name)
        if place < len(self.quantities):
            return self.values[:, place]
        if (place := place - len(self.quantities)) < len(self.categories):
            return np.where(self.levels[:, place] < 0, np.nan, self.levels[:, place])
        assert self.time is not None
        return self.time

    def grouped(self, categories: tuple[int, ...], at: At = slice(None)) -> Ints:
        """One number for each combination of levels, the same in any table; -1 if a level is blank or new."""
        groups = np.zeros(len(self.seats[at]), np.int64)
        known = np.ones(len(groups), bool)
        for place in categories:
            levels, count = self.levels[at, place], len(self.categories[place].counts)
            groups = groups * count + levels
            known &= (levels >= 0) & (levels < count)
        return np.where(known, groups, -1)

    def whole_groups(self, category: int) -> Ints:
        """About as many rows as the sample has. Of a category with small groups, all rows of some groups."""
        step, levels = len(self) // len(self.sample), self.levels[:, category]
        if step < 2 or len(self.categories[category].counts) < len(self.sample) / 30:
            return self.sample
        return np.flatnonzero(levels % step == 0)

    def size_of_group(self, row: int, categories: tuple[int, ...]) -> int:
        return int(self._sizes(categories)[self.grouped(categories, np.array([row]))[0]])

    @remembered
    def _sizes(self, categories: tuple[int, ...]) -> pd.Series:
        return pd.Series(self.grouped(categories)).value_counts()

    def level(self, row: int, category: int) -> str:
        place = self.levels[row, category]
        return self.categories[category].levels[place] if place >= 0 else ""

    def whose(self, row: int, categories: tuple[int, ...]) -> str:
        """As in "the rows whose Site is “North”"."""
        return " and ".join(f"{self.categories[c].name} is {quoted(self.level(row, c))}" for c in categories)

    def say(self, row: int, column: int, beside: float = np.nan) -> str:
        limit = 0 if self.limits is None else self.limits[row, column]
        return ("", "over ", "under ")[limit] + self.quantities[column].say(self.written[row, column], beside)

    def say_cell(self, row: int, name: str) -> str:
        """Any of `feature_names` with its value in this row."""
        place = self.feature_names.index(name)
        if place < len(self.quantities):
            return f"{name} {self.say(row, place)}"
        if (place := place - len(self.quantities)) < len(self.categories):
            return f"{name} {quoted(self.level(row, place))}"
        assert self.time is not None
        when = self.say_time(self.time[row])
        return when if when.lower().startswith(name.lower()) else f"{name} {when}"

    @property
    def has_series(self) -> bool:
        return self.timing is not None and self.timing.key is not None

    @cached_property
    def filled(self) -> float:
        """The share of all pairs of a series and a time that have a row."""
        assert self.time is not None
        sizes = np.bincount(self.series.ids)
        return len(self) / (np.count_nonzero(sizes > 1) * len(pd.unique(self.time)))

    @property
    def key_names(self) -> list[str]:
        return [self.categories[c].name for c in (self.timing and self.timing.key) or ()]

    def in_series(self, row: int) -> str:
        key = self.timing.key if self.timing else None
        return f"where {self.whose(row, key)}, " if key else ""

    @remembered
    def readings(self, column: int) -> "Series":
        return self.series.where(~np.isnan(self.z[:, column]))

    @remembered
    def turns(self, column: int) -> Ints:
        """Each row's place in `readings(column)`."""
        turns, order = np.zeros(len(self), np.int32), self.readings(column).order
        turns[order] = np.arange(len(order))
        return turns

    def stretch(self, row: int, column: int, count: int) -> Ints:
        """The readings nearest to a row's in its series. A short one comes with the series next to it."""
        order, ids = self.readings(column)
        place = int(self.turns(column)[row])
        start, end = np.searchsorted(ids, [ids[place], ids[place] + 1])
        if end - start < 30:
            start, end = 0, len(order)
        first = max(start, min(place - count // 2, end - count))
        return order[first : min(end, first + count)]

    @cached_property
    def series(self) -> "Series":
        assert self.timing is not None
        return self.series_by(self.timing.key or ())

    def series_by(self, key: tuple[int, ...]) -> "Series":
        assert self.time is not None
        order = canonical_order(np.column_stack([*self.levels[:, key].T, self.time, *self.z.T[:3]]))
        order = order[~np.isnan(self.time[order])]
        changes = np.diff(self.levels[order][:, key], axis=0).any(axis=1)
        return Series(order, np.r_[0, np.cumsum(changes)][: len(order)])


class Series(NamedTuple):
    """The rows that have a time, series after series, each from early to late."""

    order: Ints
    ids: Ints
    """The series of each row of `order`."""

    def where(self, kept: Bools) -> "Series":
        """Only the rows that `kept`, which has an entry for every row of the table, allows."""
        kept = kept[self.order]
        return self if kept.all() else Series(self.order[kept], self.ids[kept])
