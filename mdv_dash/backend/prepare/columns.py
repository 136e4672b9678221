"""What the preparation knows of each column."""

from dataclasses import dataclass

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.prepare.curve import Curve
from mdv_dash.backend.prepare.spread import quantiles
from mdv_dash.backend.wording import number_near


def dial_of(ordered: Floats) -> float:
    """Where values go round and start again: 360 for compass degrees, 2400 for times such as 2359; else 0."""
    least, low, high, most = quantiles(ordered, [0.005, 0.05, 0.95, 0.995])
    if 0 <= least <= low < 60 and 300 < high <= most <= 360 and most >= 350:
        return 360
    minutes = np.unique(ordered % 100)
    sixty = 12 <= len(minutes) <= 60 and minutes[-1] < 60
    return 2400 if sixty and least >= 0 and 1200 < high <= most <= 2400 else 0


@dataclass(frozen=True)
class Quantity:
    name: str
    unit: str
    curve: Curve
    marks: Floats
    """The least value, the low end of the typical range, the median, the high end and the greatest."""
    whole: bool
    is_linear: bool
    """Whether arithmetic is expected of it: not of a handful of values, which may be codes, or of a dial."""
    codes: list[float]
    """Values that stand for a missing one."""
    valid: tuple[float | None, float | None]
    """The range that a person declared."""
    axis: str = ""
    """For a coordinate, its role."""
    dial: float = 0
    """For values that go round, a full turn."""

    def possible(self, values: Floats) -> Floats:
        """Within the range that occurs, and whole if all values are: what a sentence may quote."""
        values = np.clip(values, self.marks[0], self.marks[-1])
        return np.rint(values) if self.whole else values

    def is_like(self, other: "Quantity") -> bool:
        """Whether the two could hold the same kind of thing: in one unit, with much the same range."""
        (_, low, _, high, _), (_, other_low, _, other_high, _) = self.marks, other.marks
        shared = min(high, other_high) - max(low, other_low)
        return bool(self.unit == other.unit and shared >= 0.6 * max(high - low, other_high - other_low))

    def say(self, value: float, beside: float = np.nan, unit: bool = True) -> str:
        """With digits enough to tell it from the value `beside` it in the sentence."""
        steps = [(self.marks[3] - self.marks[1]) / 3, abs(value - beside)]
        step = min((step for step in steps if step > 0), default=0.0)
        text = number_near(0.0 if abs(value) < np.fmax(1e-6 * steps[1], 1e-13 * step) else float(value), step)
        if self.whole and self.marks[1] >= 1500 and self.marks[3] <= 2100 and 0 < value < 10_000:
            text = text.replace(",", "")  # Years, most likely.
        suffix = self.unit if unit else ""
        if suffix in ("$", "£", "€", "¥"):
            return suffix + text
        return text + (suffix if suffix in ("", "%") else f" {suffix}")

    def say_against(self, value: float, expected: float) -> str:
        return f"{self.name} ({self.say(value, expected)}, against about {self.say(expected, value)})"

    def say_range(self, low: float, high: float) -> str:
        if low == high:
            return f"nearly always {self.say(low)}"
        return f"typically {self.say(low, high, unit=False)} to {self.say(high, low)}"


@dataclass(frozen=True)
class Category:
    name: str
    levels: list[str]
    """Those that were fitted, then any that only new rows have."""
    counts: Ints
    """How many of the fitted table's rows have each of the former."""


@dataclass(frozen=True)
class Timing:
    name: str
    is_date: bool
    start: float
    key: tuple[int, ...] | None
    """The categories that tell one series from another; `None` if the rows form no series."""
