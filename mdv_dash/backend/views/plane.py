"""Every row placed on two axes: the ground under each scatter plot, and what a click or a lasso hits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mdv_dash.backend.arrays import Floats, Ints

Box = Sequence[float]
"""Left, right, bottom and top, in drawn coordinates."""

MARGIN = 0.06
LONG_TAIL = 8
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


@dataclass(frozen=True, eq=False)
class Plane:
    key: str
    """Equal for planes of one analysis that place the rows alike."""
    x: Axis
    y: Axis

    @property
    def box(self) -> Box:
        return (*self.x.span, *self.y.span)

    def positions(self, rows: ArrayLike) -> Floats:
        rows = np.asarray(rows, dtype=np.intp)
        return np.column_stack([self.x.drawn[rows], self.y.drawn[rows]])

    def within(self, box: Box) -> Ints:
        x, y = self.x.drawn, self.y.drawn
        return np.flatnonzero((x >= box[0]) & (x <= box[1]) & (y >= box[2]) & (y <= box[3]))

    def nearest(self, x: float, y: float, reach: Sequence[float]) -> int | None:
        """The row closest to a click, drawn or not, if one lies within `reach` along each axis."""
        rows = self.within((x - reach[0], x + reach[0], y - reach[1], y + reach[1]))
        if not len(rows):
            return None
        return int(rows[np.square((self.positions(rows) - (x, y)) / reach).sum(axis=1).argmin()])

    def enclosed(self, xs: Sequence[float], ys: Sequence[float]) -> Ints:
        """The rows inside a polygon, drawn or not, by the even-odd rule."""
        rows = self.within((min(xs), max(xs), min(ys), max(ys)))
        rows = rows[np.argsort(self.y.drawn[rows])]
        x, y = self.positions(rows).T
        inside = np.zeros(len(rows), dtype=bool)
        for x0, y0, x1, y1 in zip(xs, ys, np.roll(xs, 1), np.roll(ys, 1), strict=True):
            level = slice(*np.searchsorted(y, sorted((y0, y1))))
            inside[level] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0 or 1)
        return np.sort(rows[inside])

    def selected(self, outlines: Iterable[Iterable[Sequence[Sequence[float]]]]) -> Ints:
        """The rows inside any outline. Each is a list of loops of corners, and a loop in a loop is a hole."""
        chosen = np.zeros(len(self.x.values), dtype=bool)
        for loops in outlines:
            inside = np.zeros_like(chosen)
            for corners in loops:
                inside[self.enclosed(*zip(*corners, strict=True))] ^= True
            chosen |= inside
        return np.flatnonzero(chosen)
