"""Find the one column that orders the records, and the columns that only repeat or refine it."""

import re
from dataclasses import dataclass, field
from itertools import combinations, islice

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Floats, Ints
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
_ATTRIBUTE = re.compile(r"birth|\bborn|\bdob\b|bday|geburt|built|founded|death|expir|\bdue\b|hire|version")
_STEP = re.compile(r"(time ?)?step|time ?point|year|visit|wave|occasion|iteration|timestamp")
_MAYBE_STEP = re.compile(
    r"(elapsed )?(time|t|zeit|period|year|yr|quarter|month|week|wk|day|hour|minute|second|date|cycle|epoch"
    r"|round|session|trial|frame|elapsed)s?"
    r"( (in )?(m?s|secs?|seconds|min|minutes|h|hrs?|hours|d|days|weeks|months))?"
)
_CLOCK = re.compile(r"time|zeit|uhrzeit|heure|hora|hour|clock|timestamp|time (of day|utc|local)")
_DURATION = re.compile(r"durat|dauer|elapsed|finish|total|sleep|hours|length|spent|work|net\b|chip|lap|pace")
_OF_A_YEAR: tuple[str, ...] = ("day of the year", "day", "week", "quarter")
_LEAP_YEAR = 2000


@dataclass
class Timing:
    candidates: dict[str, Times] = field(default_factory=dict)
    """Every column that could order the records, combined with its finer parts."""
    best: str | None = None
    parts: dict[str, str] = field(default_factory=dict)
    """The columns that hold a part of the calendar or the clock, and which part."""
    joined: dict[str, list[str]] = field(default_factory=dict)
    """The parts that went into a candidate."""


def find_timing(
    cells: pd.DataFrame,
    words: dict[str, str],
    readings: dict[str, Reading],
    dates: dict[str, Dates],
    keys: list[str],
) -> Timing:
    """`keys` are the categories, which may tell series apart."""
    timing, parts = Timing(), _parts(cells, words, readings, dates)
    timing.parts = {name: part for part, (name, _) in parts.items()}
    for name, found in dates.items():
        times = Times(name, found.seconds, True, offsets=found.offsets)
        timing.candidates[name], timing.joined[name] = _with_clock(times, parts)
    if from_parts := _from_parts(parts):
        timing.candidates[from_parts[0].name], timing.joined[from_parts[0].name] = from_parts
    joined = {name for names in timing.joined.values() for name in names}
    steps = {}
    for name, reading in readings.items():
        if name in timing.candidates or name in joined or reading.yes_no:
            continue
        plain = _plain(words[name])
        if plain in ("date", "time", "season") and _lies_in(reading.values, 1500, 2200):
            if plain != "time" or _is_schedule(reading.values, cells, name, keys):
                timing.candidates[name] = Times(name, reading.values, False, "year")
        elif timing.parts.get(name) == "time of day":
            if _CLOCK.fullmatch(words[name]):
                steps[name] = Times(name, parts["time of day"][1], False, "clock")
        elif _STEP.fullmatch(plain) or (
            _MAYBE_STEP.fullmatch(plain) and _is_schedule(reading.values, cells, name, keys)
        ):
            steps[name] = numbered(name, reading)
    worth = {name: _worth(times, words[name]) for name, times in timing.candidates.items()}
    # A stamp beats its parts, and a step that is not much finer.
    stamped = any(worth[name] for name in dates)
    worth |= {name: _worth(times, words[name]) / 3 for name, times in steps.items()}
    worth = {name: 0 if stamped and name in timing.parts else value for name, value in worth.items()}
    timing.candidates |= steps
    if most := max(worth.values(), default=0):
        timing.best = next(name for name in worth if worth[name] >= 0.7 * most)
    return timing


def numbered(name: str, reading: Reading) -> Times:
    """A column of numbers as time: "week 12", "Time 30" or "30 s"."""
    if _lies_in(reading.values, 1500, 2200) and not reading.unit:
        return Times(name, reading.values, False, "year")
    word = name.lower() if name.isalpha() and len(name) > 1 else name
    return Times(name, reading.values, False, f"{{}} {reading.unit}" if reading.unit else f"{word} {{}}")


def in_natural_order(cells: pd.Series) -> Times:
    """Text as time, for a role given by hand: "V2" comes before "V10", and March before April."""
    levels = levels_of(cells)

    def key(text: str) -> list[object]:
        pieces = re.split(r"(\d+)", text.lower())
        return [np.nan_to_num(month_number(text)), *(int(p) if p.isdecimal() else p for p in pieces)]

    labels = sorted(levels.categories, key=key)
    codes = levels.reorder_categories(labels).codes
    return Times(str(cells.name), np.where(codes < 0, np.nan, codes), False, labels=tuple(labels))


def _plain(words: str) -> str:
    """The "year" of "fiscal year", and the "visit" of "visit no"."""
    return " ".join(_OF_THE_RECORD.sub("", words).split()) or re.sub(" (no|num|number)$", "", words)


def _lies_in(values: Floats, low: float, high: float) -> bool:
    """But for a few cells, which must not outvote the column."""
    inside, filled = np.count_nonzero((values >= low) & (values <= high)), np.isfinite(values).sum()
    return bool(inside and filled - inside <= max(0.02 * filled, filled >= 20))


def _worth(times: Times, words: str) -> float:
    """How finely it orders the rows; 0 if it does not."""
    filled = times.values[np.isfinite(times.values)]
    distinct = len(pd.unique(filled))
    if distinct < 3 or len(filled) < len(times.values) / 2 or _ATTRIBUTE.search(words):
        return 0
    return distinct * (len(filled) / len(times.values)) ** 2


def _parts(
    cells: pd.DataFrame, words: dict[str, str], readings: dict[str, Reading], dates: dict[str, Dates]
) -> dict[str, tuple[str, Floats]]:
    """For each part of the calendar or the clock, the first column that holds it, with its numbers."""
    parts: dict[str, tuple[str, Floats]] = {}
    for name in (name for name in words if name not in dates):
        reading, plain = readings.get(name), _plain(words[name])
        if reading is not None and reading.duration:
            if is_time_of_day(reading, words[name]) and (not dates or _CLOCK.search(words[name])):
                parts.setdefault("time of day", (name, _since_midnight(reading)))
            continue
        for part, (pattern, low, high) in _PARTS.items():
            if part in parts or not re.fullmatch(pattern, plain):
                continue
            values = reading.values if reading is not None else _named_parts(cells[name], part)
            if _lies_in(values, low, high) and (part == "year" or not (values % 1 > 0).any()):
                parts[part] = name, values
                break
    # Without the coarser part, a day may be a count of days, and "min" a minimum.
    for part, coarser in (
        ("day", "month"),
        ("day of the year", "year"),
        ("week", "year"),
        ("minute", "hour"),
    ):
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


def _since_midnight(reading: Reading) -> Floats:
    return np.round(reading.values * 3600) if reading.duration == "sixtieths" else reading.values


def is_time_of_day(reading: Reading, words: str) -> bool:
    """Whether cells such as 14:30 tell when, and not how long."""
    if reading.duration in ("", "clock"):
        return bool(reading.duration)
    seconds = _since_midnight(reading)
    if _DURATION.search(words) or not _lies_in(seconds, 0, DAY):
        return False
    steps = np.unique(seconds[np.isfinite(seconds)])
    return bool(np.nanmedian(seconds) >= 6 * 3600 or (_CLOCK.fullmatch(words) and _is_even(steps)))


def _from_parts(parts: dict[str, tuple[str, Floats]]) -> tuple[Times, list[str]] | None:
    values = {part: numbers for part, (_, numbers) in parts.items()}
    if "year" not in parts:
        if "month" not in parts or "day" not in parts:
            return None
        seconds = seconds_of(np.full(len(values["day"]), _LEAP_YEAR), values["month"], values["day"])
        times, clock = _with_clock(Times(parts["month"][0], seconds, True, "no year"), parts)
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
        times, clock = _with_clock(times, parts)
    return times, [*(parts[part][0] for part in used), *clock]


def _with_clock(days: Times, parts: dict[str, tuple[str, Floats]]) -> tuple[Times, list[str]]:
    """Days with the time of day added, if other columns hold it."""
    sizes = {"time of day": 1} if "time of day" in parts else {"hour": 3600, "minute": 60}
    used = [part for part in sizes if part in parts]
    if not used or days.offsets is not None or (days.values % DAY > 0).any():
        return days, []
    seconds = days.values + sum(np.nan_to_num(parts[part][1]) * sizes[part] for part in used)
    return Times(days.name, seconds, True, days.form), [parts[part][0] for part in used]


def _is_even(steps: Floats) -> bool:
    gaps = np.diff(steps)
    return len(gaps) >= 4 and bool(np.mean(np.abs(gaps / np.median(gaps) - 1) < 0.3) >= 0.85)


def _is_schedule(values: Floats, cells: pd.DataFrame, name: str, keys: list[str]) -> bool:
    """Whether rows were taken at these times, as against times that were measured, such as survival.

    Then they tick evenly, or come equally often, or come once in each of several series.
    """
    filled = np.isfinite(values)
    steps, codes, counts = np.unique(values[filled], return_inverse=True, return_counts=True)
    if len(steps) < 3 or filled.mean() < 0.9:
        return False
    if np.median(counts) == 1:
        return len(steps) >= 0.95 * len(codes) and _is_even(steps)
    if np.mean(counts == np.median(counts)) >= 0.8:
        return True
    series = [pd.factorize(cells[key])[0][filled] + 1 for key in islice((k for k in keys if k != name), 8)]
    pairs = (first * (second.max() + 1) + second for first, second in combinations(series, 2))
    return any(_once_in_each(key, codes, len(steps)) for group in (series, pairs) for key in group)


def _once_in_each(series: Ints, codes: Ints, steps: int) -> bool:
    full = len(codes) / (len(pd.unique(series)) * steps)
    return 0.4 <= full <= 1.05 and len(pd.unique(series * steps + codes)) >= 0.97 * len(codes)
