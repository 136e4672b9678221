"""When each row was recorded, and how to say it."""

import datetime
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdv_dash.backend.arrays import Bools, Floats
from mdv_dash.backend.tables.dates import DAY

_MONTHS = "January February March April May June July August September October November December"


@dataclass(frozen=True, eq=False)
class Times:
    name: str
    values: Floats
    """Seconds since 1970 for dates, else the number itself. NaN where blank."""
    is_date: bool
    form: str = "{}"
    """How a number is said, such as "week {}"; or "year", "clock", or for dates "no year"."""
    offsets: Floats | None = None
    """Seconds from each instant to the clock time that was written, where there is a time zone."""
    labels: tuple[str, ...] = ()
    """The texts that the numbers 0, 1, 2 … stand for, if the column holds neither dates nor numbers."""

    def of_rows(self, kept: Bools) -> "Times":
        values = np.where(np.isfinite(self.values), self.values, np.nan)[kept]
        values.flags.writeable = False
        return replace(self, values=values, offsets=None if self.offsets is None else self.offsets[kept])

    def text(self, value: float) -> str:
        """As a person would say it: "September 2010", "8 May 2013, 22:00", "1987" or "week 12"."""
        if not np.isfinite(value):
            return "an unknown time"
        if self.labels:
            return self.labels[int(np.clip(round(value), 0, len(self.labels) - 1))]
        if self.form == "clock":
            return self._clock(value)
        if self.is_date:
            return self._date(value)
        if self.form == "year" and self._months:
            month = int(value % 1 * 12 + 0.1)
            return _month(int(value) + month // 12, month % 12 + 1, self._months)
        if self.form == "year":
            return f"{value:g}"
        return self.form.replace("{}", f"{value:.10g}")

    @cached_property
    def _written(self) -> Floats:
        written = self.values if self.offsets is None else self.values + self.offsets
        return written[np.isfinite(written)]

    @cached_property
    def _tick(self) -> float:
        """The coarsest of a day, a minute, a second and a millisecond that nearly all values keep to."""
        return next((tick for tick in (DAY, 60, 1) if _nearly_all(self._written % tick == 0)), 0.001)

    @cached_property
    def _months(self) -> int:
        """12, 3 or 1 if the values are years, quarters or months. Else 0."""
        if not self.is_date:
            months = np.unique(self._written) % 1 * 12
            if not months.any() or not _nearly_all(np.abs(months - months.round()) < 0.1):
                return 0
            return 3 if (months.round() % 3 == 0).all() else 1
        days = np.unique(self._written // DAY).astype(np.int64).astype("datetime64[D]")
        months = days.astype("datetime64[M]")
        if self._tick < DAY or self.form == "no year" or not _nearly_all(days == months):
            return 0
        return next(size for size in (12, 3, 1) if (months.astype(np.int64) % size == 0).all())

    def _clock(self, seconds: float) -> str:
        time = (datetime.datetime.min + datetime.timedelta(seconds=round(seconds, 3) % DAY)).time()
        return time.isoformat(
            "minutes" if self._tick >= 60 else "seconds" if self._tick == 1 else "milliseconds"
        )

    def _date(self, value: float) -> str:
        if self.offsets is not None:
            value += self.offsets[np.nanargmin(np.abs(self.values - value))]
        days = int(np.clip(value // DAY + 719_163, 1, datetime.date.max.toordinal()))
        date = datetime.date.fromordinal(days)
        if self._months and date.day == 1:
            return _month(date.year, date.month, self._months)
        day = f"{date.day} {_month(date.year, date.month, 1)}"
        day = day.rpartition(" ")[0] if self.form == "no year" else day
        return day if self._tick == DAY else f"{day}, {self._clock(value)}"


def _nearly_all(holds: Bools) -> bool:
    return bool(holds.sum() >= 0.98 * len(holds))


def _month(year: int, month: int, size: int) -> str:
    if size == 12:
        return str(year)
    return f"Q{(month + 2) // 3} {year}" if size == 3 else f"{_MONTHS.split()[month - 1]} {year}"
