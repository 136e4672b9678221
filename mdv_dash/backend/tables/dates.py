"""Read dates as people write them: 2024-03-15, 15.03.24 9:30, March 15, 2024, 2024-03 or 2024Q1."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.tables.cells import captured, matches, texts_of

DAY = 86_400
_MONTHS = [
    "jan(uary?|vier)?|jän(ner)?|ene(ro)?",
    "feb(ruary?|rero)?|f[ée]vr?(ier)?",
    "mar(ch|s|zo)?|mär(z)?|mrz",
    "apr(il)?|avr(il)?|abr(il)?",
    "ma[yi]|mayo",
    "jun[eio]*|juin",
    "jul[yio]*|juil(let)?",
    "aug(ust)?|ao[uû]t|ago(sto)?",
    "sept?(ember|embre|iembre)?",
    "o[ck]t(ober|obre|ubre)?",
    "nov(ember|embre|iembre)?",
    "d[eé][cz](ember|embre)?|dic(iembre)?",
]
_NAME = r"(?P<name>[a-zäéû]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR, _SHORT_YEAR = r"(?P<year>\d{4})", r"'?(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mo|tu|we|th|fr|sa|su|di|mi|do|so)[a-z]*\.?,? )?"
_CLOCK = (
    r"(?:(?:t|[ ,_:]+(?:at |- )?)(?P<hour>\d\d?)[:.h]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?:[a-z]{1,4})? ?(?:(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_FORMS = [
    rf"^{_WEEKDAY}{form}$"
    for form in (
        rf"{_YEAR}[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?{_CLOCK}",
        rf"(?P<a>\d\d?)(?P<mark>[-/.]) ?(?P<b>\d\d?)[-/.] ?{_SHORT_YEAR}{_CLOCK}",
        rf"{_DAY}[-/ ]?(?:of |de )?{_NAME}[-/, ]*(?:de )?{_SHORT_YEAR}{_CLOCK}",
        rf"{_NAME}[-/ ]{_DAY}[-/, ]+{_SHORT_YEAR}{_CLOCK}",
        rf"{_YEAR}[-/ ]{_NAME}(?:[-/ ]{_DAY}{_CLOCK})?",
        rf"{_NAME}[-/, ]*{_SHORT_YEAR}",
        r"(?P<year>[12]\d{3})[-/m](?P<month>\d\d?)",
        r"(?P<month>\d\d?)[-/](?P<year>[12]\d{3})",
        rf"{_YEAR}[-/ ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-/ ]{_SHORT_YEAR}",
        rf"{_YEAR}[- ]?w(?P<week>[0-5]?\d)",
        rf"(?P<year>[12]\d{{3}})(?P<month>\d\d)(?P<day>\d\d){_CLOCK}",
    )
]
_ANY_FORM = re.compile("|".join(re.sub(r"\?P<\w+>", "?:", form) for form in _FORMS))
_ISO = r"^\d{4}-\d\d-\d\d"


class Dates(NamedTuple):
    seconds: Floats
    """Since 1970, NaN where blank or no date."""
    offsets: Floats | None = None
    """Seconds to add to get the clock time that was written, where there is a time zone."""
    order: str = ""
    """How dates such as 03/04/2024 were read, if there are any."""
    doubt: int | None = None
    """The position of a cell that nothing in the column tells how to read."""


def month_number(name: str) -> float:
    return next((n for n, month in enumerate(_MONTHS, 1) if re.fullmatch(month, name.lower())), np.nan)


def seconds_of(year: Floats, month: Floats | float = 1, day: Floats | float = 1) -> Floats:
    """Midnight of each day, NaN where the calendar has no such day."""
    valid = (year >= 1) & (year <= 9999) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("datetime64[M]")
    starts = months, months + np.timedelta64(1, "M")
    first, following = (start.astype("datetime64[D]").astype(np.float64) for start in starts)
    return np.where(valid & (day <= following - first), (first + day - 1) * DAY, np.nan)


def read_dates(cells: pd.Series, order: str | None) -> Dates | None:
    """The column as dates, or None if it holds something else. `order` is the setting `date_order`."""
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if cells.dtype.kind == "M" and not isinstance(cells.dtype, pd.ArrowDtype):
        instants = _since_1970(pa.array(cells))
        zoned = cells.dt.tz is not None
        return Dates(
            instants, _since_1970(pa.array(cells.dt.tz_localize(None))) - instants if zoned else None
        )
    text = texts_of(cells)
    filled = text.drop_null()
    glimpse = filled[:: len(filled) // 50 + 1].to_pylist()
    if sum(bool(_ANY_FORM.match(cell.lower())) for cell in glimpse) <= len(glimpse) / 2:
        return None
    if all(re.match(_ISO, cell) for cell in glimpse):
        with suppress(pa.ArrowInvalid):  # the quick way
            return Dates(_since_1970(text.cast(pa.timestamp("us"))))
    encoded = pc.utf8_lower(text).dictionary_encode()
    dates, codes = _from_text(encoded.dictionary, order), encoded.indices.fill_null(-1).to_numpy()
    seconds = np.append(dates.seconds, np.nan)[codes]
    if np.isfinite(seconds).sum() < 0.8 * len(filled):
        return None
    return Dates(
        seconds,
        None if dates.offsets is None else dates.offsets[codes],
        dates.order,
        None if dates.doubt is None else int(np.argmax(codes == dates.doubt)),
    )


def _since_1970(stamps: pa.Array) -> Floats:
    ticks = stamps.cast(pa.int64()).to_numpy(zero_copy_only=False)
    return ticks / {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[stamps.type.unit]


def _from_text(text: pa.Array, order: str | None) -> Dates:
    seconds, offsets = np.full(len(text), np.nan), np.zeros(len(text))
    left, used, doubt = np.arange(len(text)), "", None
    for form in _FORMS:
        fits = matches(text, form)
        if not fits.any():
            continue
        rows, found = left[fits], pc.extract_regex(text.filter(fits), form)
        left, text = left[~fits], text.filter(~fits)
        if "<mark>" in form:
            days, used, unsure = _in_some_order(found, order)
            doubt = None if unsure is None else int(rows[unsure])
        else:
            days = _days(found)
        zone = captured(found, "zone", 0)
        offsets[rows] = zone * 3600 + np.copysign(captured(found, "zone_minute", 0), zone) * 60
        seconds[rows] = days + _time_of_day(found) - offsets[rows]
    return Dates(seconds, offsets if offsets.any() else None, used, doubt)


def _full_year(year: Floats) -> Floats:
    """Two digits mean 1950 to 2049."""
    return np.where(year < 100, 1950 + (year + 50) % 100, year)


def _days(found: pa.StructArray) -> Floats:
    year, groups = _full_year(captured(found, "year")), found.type.names
    if "week" in groups:  # Week 1 is the one with 4 January, and 1 January 1970 was a Thursday.
        fourth = seconds_of(year, 1, 4) / DAY
        return (fourth - (fourth + 3) % 7 + 7 * (captured(found, "week") - 1)) * DAY
    if "name" in groups:
        names = found.field("name").dictionary_encode()
        month = np.array([month_number(name) for name in names.dictionary.to_pylist()])[names.indices]
    else:
        month = captured(found, "quarter") * 3 - 2 if "quarter" in groups else captured(found, "month")
    return seconds_of(year, month, captured(found, "day", 1))


def _time_of_day(found: pa.StructArray) -> Floats:
    hour, minute = captured(found, "hour", 0), captured(found, "minute", 0)
    if "half" in found.type.names:
        half = found.field("half")
        hour = np.where(matches(half, "."), hour % 12 + 12 * matches(half, "p"), hour)
    seconds = hour * 3600 + minute * 60 + captured(found, "second", 0)
    return np.where((hour <= 24) & (minute < 60), seconds, np.nan)


def _in_some_order(found: pa.StructArray, order: str | None) -> tuple[Floats, str, int | None]:
    """Days written as three numbers, their order, and a cell that is in doubt if they do not show it."""
    a, b, c = (captured(found, group) for group in ("a", "b", "year"))
    readings = {
        "day-first": seconds_of(_full_year(c), b, a),
        "month-first": seconds_of(_full_year(c), a, b),
        "year-first": seconds_of(_full_year(a), b, c),
    }
    if order:
        return readings[order], order, None
    if matches(found.field("mark"), r"\.").all():  # No country puts the month first with points.
        del readings["month-first"]
    valid = {name: np.isfinite(days).sum() for name, days in readings.items()}
    possible = [name for name in readings if valid[name] == max(valid.values())]
    # 1 January to 1 December of each year is steady; 1 to 12 January of each year is not.
    gaps = {name: np.diff(np.unique(readings[name][np.isfinite(readings[name])])) for name in possible}
    if "year-first" in possible[1:] and not 10 * gaps["year-first"].sum() < gaps[possible[0]].sum():
        possible.remove("year-first")
    steady = [name for name in possible if len(gaps[name]) > 11 and gaps[name].max() <= 4 * gaps[name].min()]
    possible = ["year-first"] if "year-first" in possible else steady or possible
    days = readings[possible[0]]
    differ = np.flatnonzero(np.abs(days - readings[possible[-1]]) > 0)
    return days, possible[0], int(differ[0]) if len(differ) else None


def dates_in_numbers(values: Floats, words: str, whole: bool) -> Floats | None:
    """20240315 or 20240315093000, seconds to nanoseconds since 1970, or a spreadsheet's days since 1900."""
    named = re.fullmatch(r"(.* )?(date|time|timestamp|datetime|epoch|datum|ts)( .*)?|.* at", words)
    first = values[np.isfinite(values).argmax()]
    if not (named or (whole and first > 1e7)):
        return None
    low, high = np.nanquantile(values, [0.02, 0.98], method="nearest")
    if whole and low >= 1900_01_01 and high <= 2100_12_31:
        seconds = seconds_of(values // 10_000, values // 100 % 100, values % 100)
        return seconds if np.isfinite(seconds).sum() >= 0.98 * np.isfinite(values).sum() else None
    if whole and named and low >= 1900_01_01e6 and high <= 2100_12_31e6:
        day, clock = divmod(values, 1e6)
        seconds = clock // 10_000 * 3600 + clock // 100 % 100 * 60 + clock % 100
        return seconds_of(day // 10_000, day // 100 % 100, day % 100) + seconds
    for unit in (1, 1e3, 1e6, 1e9) if named else ():
        if low >= 6e8 * unit and high <= 4e9 * unit:
            return values / unit
    if re.search("date|datum", words) and low >= 20_000 and high <= 70_000:
        return np.round((values - 25_569) * DAY)
    return None
