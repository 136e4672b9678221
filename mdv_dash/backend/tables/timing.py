"""Find the one column that orders the records, and the columns that only repeat or refine it."""

import re
from dataclasses import dataclass, field
from itertools import combinations, islice

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.tables.calendar_parts import (
    CLOCK,
    bare_name,
    find_parts,
    is_even,
    joined_parts,
    lies_in,
    with_clock,
)
from mdv_dash.backend.tables.cells import levels_of
from mdv_dash.backend.tables.dates import Dates, month_number
from mdv_dash.backend.tables.numbers import Reading
from mdv_dash.backend.tables.times import Times

_ATTRIBUTE = re.compile(r"birth|\bborn|\bdob\b|bday|geburt|built|founded|death|expir|\bdue\b|hire|version")
_STEP = re.compile(r"(time ?)?step|time ?point|year|visit|wave|occasion|iteration|timestamp")
_MAYBE_STEP = re.compile(
    r"(elapsed )?(time|t|zeit|period|year|yr|quarter|month|week|wk|day|hour|minute|second|date|cycle|epoch"
    r"|round|session|trial|frame|elapsed)s?"
    r"( (in )?(m?s|secs?|seconds|min|minutes|h|hrs?|hours|d|days|weeks|months))?"
)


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
    timing, parts = Timing(), find_parts(cells, words, readings, dates)
    timing.parts = {name: part for part, (name, _) in parts.items()}
    for name, found in dates.items():
        times = Times(name, found.seconds, True, offsets=found.offsets)
        timing.candidates[name], timing.joined[name] = with_clock(times, parts)
    if from_parts := joined_parts(parts):
        timing.candidates[from_parts[0].name], timing.joined[from_parts[0].name] = from_parts
    joined = {name for names in timing.joined.values() for name in names}
    steps = {}
    for name, reading in readings.items():
        if name in timing.candidates or name in joined or reading.yes_no:
            continue
        plain = bare_name(words[name])
        if plain in ("date", "time", "season") and lies_in(reading.values, 1500, 2200):
            if plain != "time" or _is_schedule(reading.values, cells, name, keys):
                timing.candidates[name] = Times(name, reading.values, False, "year")
        elif timing.parts.get(name) == "time of day":
            if CLOCK.fullmatch(words[name]):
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
    if lies_in(reading.values, 1500, 2200) and not reading.unit:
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


def _worth(times: Times, words: str) -> float:
    """How finely it orders the rows; 0 if it does not."""
    filled = times.values[np.isfinite(times.values)]
    distinct = len(pd.unique(filled))
    if distinct < 3 or len(filled) < len(times.values) / 2 or _ATTRIBUTE.search(words):
        return 0
    return distinct * (len(filled) / len(times.values)) ** 2


def _is_schedule(values: Floats, cells: pd.DataFrame, name: str, keys: list[str]) -> bool:
    """Whether rows were taken at these times, as against times that were measured, such as survival.

    Then they tick evenly, or come equally often, or come once in each of several series.
    """
    filled = np.isfinite(values)
    steps, codes, counts = np.unique(values[filled], return_inverse=True, return_counts=True)
    if len(steps) < 3 or filled.mean() < 0.9:
        return False
    if np.median(counts) == 1:
        return len(steps) >= 0.95 * len(codes) and is_even(steps)
    if np.mean(counts == np.median(counts)) >= 0.8:
        return True
    series = [pd.factorize(cells[key])[0][filled] + 1 for key in islice((k for k in keys if k != name), 8)]
    pairs = (first * (second.max() + 1) + second for first, second in combinations(series, 2))
    return any(_once_in_each(key, codes, len(steps)) for group in (series, pairs) for key in group)


def _once_in_each(series: Ints, codes: Ints, steps: int) -> bool:
    full = len(codes) / (len(pd.unique(series)) * steps)
    return 0.4 <= full <= 1.05 and len(pd.unique(series * steps + codes)) >= 0.97 * len(codes)
