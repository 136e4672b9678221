"""Time that is spread over several columns, such as a year, a month and a time of day."""

import re

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.tables.cells import levels_of
from mdv_dash.backend.tables.dates import DAY, Dates, month_number, seconds_of
from mdv_dash.backend.tables.numbers import Reading
from mdv_dash.backend.tables.times import Times

_PARTS = {
    "year": ("year|yr|yyyy|jahr|année|annee|año|ano|anno", 1000, 2200),
    "quarter": ("quarter|qtr|quartal", 1, 4),
    "month": ("month|mon|mo|mnth|monat|mois|mes", 1, 12),
    "week": ("week|wk|woche|kw|week year", 0, 53),
    "day": ("day|dy|tag|jour|d[ií]a|day month", 1, 31),
    "day of the year": ("day|doy|yday|day year|julian day", 1, 366),
    "weekday": ("weekday|wday|dow|week day|day week|dayofweek|wochentag", 0, 7),
    "hour": ("hour|hr|stunde|hour day", 0, 24),
    "minute": ("minute|min", 0, 59),
}
# Words that leave a year the record's own. Any other, as in "year built", makes it an attribute.
_OF_THE_RECORD = re.compile(
    r"\b(of|the|no|num|number|fiscal|financial|calendar|academic|school|tax|crop|water|survey|census|sales?"
    r"|sold|sampl\w+|report\w*|obs\w*|record\w*|collect\w+|interview|visit|study|data|election|event|decimal"
    r"|ref|reference)\b"
)
CLOCK = re.compile(r"time|zeit|uhrzeit|heure|hora|hour|clock|timestamp|time (of day|utc|local)")
_DURATION = re.compile(r"durat|dauer|elapsed|finish|total|sleep|hours|length|spent|work|net\b|chip|lap|pace")
_OF_A_YEAR: tuple[str, ...] = ("day of the year", "day", "week", "quarter")
_COARSER = {"day": "month", "day of the year": "year", "week": "year", "minute": "hour"}
_LEAP_YEAR = 2000

Parts = dict[str, tuple[str, Floats]]
"""For each part of the calendar or the clock, the first column that holds it, with its numbers."""


def find_parts(
    cells: pd.DataFrame, words: dict[str, str], readings: dict[str, Reading], dates: dict[str, Dates]
) -> Parts:
    parts: Parts = {}
    for name in (name for name in words if name not in dates):
        reading, plain = readings.get(name), bare_name(words[name])
        if reading is not None and reading.duration:
            if is_time_of_day(reading, words[name]) and (not dates or CLOCK.search(words[name])):
                parts.setdefault("time of day", (name, _since_midnight(reading)))
            continue
        for part, (pattern, low, high) in _PARTS.items():
            if part in parts or not re.fullmatch(pattern, plain):
                continue
            values = reading.values if reading is not None else _named_parts(cells[name], part)
            if lies_in(values, low, high) and (part == "year" or not (values % 1 > 0).any()):
                parts[part] = name, values
                break
    # Without the coarser part, a day may be a count of days, and "min" a minimum.
    for part, coarser in _COARSER.items():
        if part in parts and coarser not in parts and (part == "minute" or not dates):
            del parts[part]
    return parts


def _named_parts(cells: pd.Series, part: str) -> Floats:
    """The numbers of "March" or "Q1"."""
    levels = levels_of(cells)
    quarters = {f"Q{n}": n for n in range(1, 5)}
    numbers = [
        month_number(text) if part == "month" else quarters.get(text, np.nan) if part == "quarter" else np.nan
        for text in levels.categories
    ]
    return np.array([*numbers, np.nan])[levels.codes]


def joined_parts(parts: Parts) -> tuple[Times, list[str]] | None:
    values = {part: numbers for part, (_, numbers) in parts.items()}
    if "year" not in parts:
        if "month" not in parts or "day" not in parts:
            return None
        seconds = seconds_of(np.full(len(values["day"]), _LEAP_YEAR), values["month"], values["day"])
        times, clock = with_clock(Times(parts["month"][0], seconds, True, "no year"), parts)
        return times, [parts["day"][0], *clock]
    name, year = parts["year"]
    used: list[str] = [part for part in ("month", "day") if part in parts]
    if (year % 1 > 0).any():
        used = []
    elif "month" in used:
        seconds = seconds_of(year, values["month"], values.get("day", 1))
    elif used := [part for part in _OF_A_YEAR if part in parts][:1]:
        count = values[used[0]] - 1
        days = {"week": 7, "quarter": 0}.get(used[0], 1)
        seconds = seconds_of(year) + count * days * DAY if days else seconds_of(year, 3 * count + 1)
    if not used:
        return Times(name, year, False, "year"), []
    times, clock = Times(name, seconds, True), list[str]()
    if used[-1].startswith("day"):
        times, clock = with_clock(times, parts)
    return times, [*(parts[part][0] for part in used), *clock]


def with_clock(days: Times, parts: Parts) -> tuple[Times, list[str]]:
    """Days with the time of day added, if other columns hold it."""
    sizes = {"time of day": 1} if "time of day" in parts else {"hour": 3600, "minute": 60}
    used = [part for part in sizes if part in parts]
    if not used or days.offsets is not None or (days.values % DAY > 0).any():
        return days, []
    seconds = days.values + sum(np.nan_to_num(parts[part][1]) * sizes[part] for part in used)
    return Times(days.name, seconds, True, days.form), [parts[part][0] for part in used]


def is_time_of_day(reading: Reading, words: str) -> bool:
    """Whether cells such as 14:30 tell when, and not how long."""
    if reading.duration in ("", "clock"):
        return bool(reading.duration)
    seconds = _since_midnight(reading)
    if _DURATION.search(words) or not lies_in(seconds, 0, DAY):
        return False
    steps = np.unique(seconds[np.isfinite(seconds)])
    return bool(np.nanmedian(seconds) >= 6 * 3600 or (CLOCK.fullmatch(words) and is_even(steps)))


def _since_midnight(reading: Reading) -> Floats:
    return np.round(reading.values * 3600) if reading.duration == "sixtieths" else reading.values


def bare_name(words: str) -> str:
    """The "year" of "fiscal year", and the "visit" of "visit no"."""
    return " ".join(_OF_THE_RECORD.sub("", words).split()) or re.sub(" (no|num|number)$", "", words)


def lies_in(values: Floats, low: float, high: float) -> bool:
    """But for a few cells, which must not outvote the column."""
    inside, filled = np.count_nonzero((values >= low) & (values <= high)), np.isfinite(values).sum()
    return bool(inside and filled - inside <= max(0.02 * filled, filled >= 20))


def is_even(steps: Floats) -> bool:
    gaps = np.diff(steps)
    return len(gaps) >= 4 and bool(np.mean(np.abs(gaps / np.median(gaps) - 1) < 0.3) >= 0.85)
