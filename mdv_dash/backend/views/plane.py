"""Rows placed on two axes: the ground under each scatter plot, and what a click or a lasso hits."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.checks.check import Coordinate
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.prepare.rows import Rows

Box = Sequence[float]
"""Left, right, bottom and top, in drawn coordinates."""

MARGIN = 0.06
LONG_TAIL = 8
SQUEEZED = 0.15
"""The share of a straight axis that is too little for half of the rows."""
SAMPLE = 5_000


@dataclass(frozen=True, eq=False)
class Axis:
    title: str
    values: Floats
    bend: float | None = None
    """If set, the axis is linear up to about this far from `centre`, and logarithmic beyond."""
    lines: tuple[float, ...] = ()
    """Values that must be in view, such as a cutoff."""
    centre: float = 0.0
    names: Sequence[str] = ()
    """For a category, the levels at 0, 1, 2 …"""
    is_date: bool = False
    """The values are seconds since 1970."""

    @classmethod
    def of(cls, rows: Rows, coordinate: Coordinate) -> "Axis":
        """In the user's units, and logarithmic for a skewed column that a straight axis would squeeze."""
        title, values = coordinate.title, np.asarray(coordinate.values, float)
        if np.isnan(values).all():
            raise NotApplicable(f"{title} holds no numbers to draw. Choose another column.")
        if coordinate.names:
            return cls(title, values, lines=(-0.4, len(coordinate.names) - 0.6), names=coordinate.names)
        if coordinate.is_date:
            return cls(title, values, is_date=True)
        if coordinate.column is not None:
            quantity = rows.quantities[coordinate.column]
            title = f"{title} ({quantity.unit})" if quantity.unit and quantity.unit not in title else title
            least, _, median, _, greatest = quantity.marks
            if quantity.curve.side > 0 and median - least < SQUEEZED * (greatest - least):
                origin, knee = quantity.curve.origin, quantity.curve.knee
                return cls(f"{title}, log{'-like' if origin else ''} scale", values, knee / 2, centre=origin)
        return cls.of_values(title, values)

    @classmethod
    def of_values(cls, title: str, values: Floats) -> "Axis":
        """An axis that bends only when a wild value, such as -999, would flatten all the others."""
        known = values[~np.isnan(values)]
        sample = known[:: len(known) // SAMPLE + 1]
        centre = float(np.median(sample))
        usual = float(np.quantile(np.abs(sample - centre), 0.95))
        if usual > 0 and np.abs(known - centre).max() / LONG_TAIL > usual:
            return cls(f"{title}, far values drawn closer", values, usual / 2, centre=centre)
        return cls(title, values)

    @classmethod
    def with_cutoff(cls, title: str, values: Floats, cutoff: float) -> "Axis":
        """An axis that bends when far rows would squeeze the rest, and the cutoff, into a corner."""
        usual = float(np.median(np.abs(values[:: len(values) // SAMPLE + 1]))) or abs(cutoff)
        near = max(2 * usual, min(abs(cutoff) / 2, 4 * usual))
        long_tail = usual > 0 and np.abs(values).max() / LONG_TAIL > near
        return cls(title, values, usual if long_tail else None, (cutoff,))

    def place(self, values: ArrayLike) -> Floats:
        """Where values are drawn."""
        values = np.asarray(values, dtype=float)
        return (
            values
            if self.bend is None
            else np.arcsinh((values - self.centre).clip(-1e200, 1e200) / self.bend)
        )

    def read(self, drawn: ArrayLike) -> Floats:
        """The values at drawn positions."""
        drawn = np.asarray(drawn, dtype=float)
        return drawn if self.bend is None else np.sinh(np.clip(drawn, -600, 600)) * self.bend + self.centre

    @cached_property
    def drawn(self) -> Floats:
        return self.place(self.values)

    @cached_property
    def span(self) -> tuple[float, float]:
        ends = np.r_[np.nanmin(self.drawn), np.nanmax(self.drawn), self.place(self.lines)]
        margin = MARGIN * (np.ptp(ends) or abs(ends[0]) or 1)
        return float(ends.min() - margin), float(ends.max() + margin)


@dataclass(frozen=True)
class Band:
    """The values of y that a check expects."""

    name: str
    limits: Callable[[Ints], Floats]
    """(3, places): the least, the expected and the greatest, for these places of the plane."""
    middle: str = "expected"
    """What the line in it is called."""
    flags: bool = True
    """Whether a row outside its limits is flagged, and not just untypical."""
    MOST: ClassVar[int] = 10_000
    """It is worked out for so many rows at a time, and no more."""


@dataclass(frozen=True, eq=False)
class Plane:
    """Its arrays have an entry for each of its rows. An index into them is a place."""

    key: str
    """Equal for planes of one analysis that place the rows alike."""
    x: Axis
    y: Axis
    subset: Ints | None = None
    """Its rows, ascending, unless they are simply the first so many."""
    alike: Bools | None = None
    """In the view of a reason, the rows that are flagged for it."""
    band: Band | None = None
    is_series: bool = False
    """Whether the rows are the readings of one series, with time along x."""

    def __len__(self) -> int:
        return len(self.x.values)

    @cached_property
    def rows(self) -> Ints:
        return np.arange(len(self)) if self.subset is None else self.subset

    @property
    def box(self) -> Box:
        return (*self.x.span, *self.y.span)

    def places(self, rows: ArrayLike) -> Ints:
        """Of those of the rows that are drawn on the plane, in the order given."""
        rows = np.asarray(rows, dtype=np.intp)
        places = np.minimum(self.rows.searchsorted(rows), len(self) - 1)
        return places[(self.rows[places] == rows) & ~np.isnan(self.x.drawn[places] + self.y.drawn[places])]

    def positions(self, rows: ArrayLike) -> Floats:
        """(n, 2), for those of the rows that are drawn on the plane."""
        places = self.places(rows)
        return np.column_stack([self.x.drawn[places], self.y.drawn[places]])

    def whisker(self, row: int) -> list[float]:
        """The row's x and its own least, expected and greatest y, as drawn; empty if it has none."""
        if self.band is None or not len(places := self.places([row])):
            return []
        found = np.r_[self.x.drawn[places], self.y.place(self.band.limits(places)[:, 0])]
        return found.tolist() if np.isfinite(found).all() else []

    def within(self, box: Box) -> Ints:
        """The places inside a box."""
        x, y = self.x.drawn, self.y.drawn
        return np.flatnonzero((x >= box[0]) & (x <= box[1]) & (y >= box[2]) & (y <= box[3]))

    def nearest(self, x: float, y: float, reach: Sequence[float], before: float = np.inf) -> int | None:
        """The row closest to a click, drawn or not, if one `before` that position lies within `reach`."""
        rows = self.rows[self.within((x - reach[0], x + reach[0], y - reach[1], y + reach[1]))]
        if not len(rows := rows[rows < before]):
            return None
        return int(rows[np.square((self.positions(rows) - (x, y)) / reach).sum(axis=1).argmin()])

    def enclosed(self, xs: Sequence[float], ys: Sequence[float]) -> Ints:
        """The places inside a polygon, drawn or not, by the even-odd rule."""
        places = self.within((min(xs), max(xs), min(ys), max(ys)))
        places = places[np.argsort(self.y.drawn[places])]
        x, y = self.x.drawn[places], self.y.drawn[places]
        inside = np.zeros(len(places), dtype=bool)
        for x0, y0, x1, y1 in zip(xs, ys, np.roll(xs, 1), np.roll(ys, 1), strict=True):
            level = slice(*np.searchsorted(y, sorted((y0, y1))))
            inside[level] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0 or 1)
        return np.sort(places[inside])

    def selected(self, outlines: Iterable[Iterable[Sequence[Sequence[float]]]]) -> Ints:
        """The rows inside any outline. Each is a list of loops of corners, and a loop in a loop is a hole."""
        chosen = np.zeros(len(self), dtype=bool)
        for loops in outlines:
            inside = np.zeros_like(chosen)
            for corners in loops:
                inside[self.enclosed(*zip(*corners, strict=True))] ^= True
            chosen |= inside
        return self.rows[chosen]
