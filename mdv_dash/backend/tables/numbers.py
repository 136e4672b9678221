"""Read numbers as people write them: 1.234,5 or 1,234.5 or 12 % or ($40) or n/a."""

import re
import statistics
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.tables.cells import as_text, is_real, matches
from mdv_dash.backend.tables.durations import DURATION, read_durations
from mdv_dash.backend.tables.spellings import (
    GAP,
    INFINITE,
    LIMIT,
    MISSING,
    NO_READING,
    NUMBER,
    SIGN,
    YES_NO,
    is_value,
    unit_in,
)

_BLANKS = pa.array(
    {"NaN", "NaT", "k.A."} | {case(m) for m in MISSING for case in (str, str.upper, str.title)}
)
_NO_TEXTS = pd.Series([], dtype=str)


@dataclass
class Reading:
    """A column's cells as numbers."""

    values: Floats
    whole: bool
    """Written as integers, as ids and counters are."""
    unit: str = ""
    yes_no: bool = False
    padded: bool = False
    """Written with leading zeros."""
    unreadable: pd.Series = field(default_factory=lambda: _NO_TEXTS)
    """The texts that are neither numbers nor blanks, indexed by position."""
    marks: Counter[str] = field(default_factory=Counter)
    """How many cells make sense with only this decimal mark, leaving out a lone one."""
    hasty: bool = False
    """Points were taken for decimal points without a look at the doubtful cells."""
    doubtful: Bools | None = None
    """Cells such as 1.234 or 1,234, which `values` holds as fractions until `settle` is called."""
    with_comma: Bools | None = None
    limits: Ints | None = None
    """-1 for cells such as "<5" and +1 for ">5", if there are any."""
    duration: str = ""
    """The `form` of `Durations`, if the cells are written as in 1:56:40."""
    shows: dict[str, Bools] = field(default_factory=dict)
    """The cells that make sense with only this decimal mark, where each cell was looked at."""

    @property
    def mark(self) -> str | None:
        """The decimal mark that the column itself shows, if it shows only one."""
        return next(iter(self.marks)) if len(self.marks) == 1 else None

    def unreadable_in(self, kept: Bools) -> pd.Series:
        return self.unreadable[kept[self.unreadable.index]] if len(self.unreadable) else self.unreadable

    def of_rows(self, kept: Bools) -> "Reading":
        """Once the decimal mark is settled."""
        texts = self.unreadable_in(kept)
        return replace(
            self,
            values=self.values[kept],
            unreadable=texts.set_axis(kept.cumsum()[texts.index] - 1) if len(texts) else texts,
            limits=None if self.limits is None else self.limits[kept],
        )

    def first_doubt(self, point_is_decimal: bool) -> int | None:
        """The position of the first cell that could be read in two ways."""
        if self.doubtful is None or self.with_comma is None:
            return None
        doubtful = self.doubtful & self.with_comma if point_is_decimal else self.doubtful
        return int(doubtful.argmax()) if doubtful.any() else None

    def settle(self, decimal: str) -> None:
        """Read the doubtful cells with this decimal mark."""
        if self.doubtful is not None and self.with_comma is not None:
            grouped = self.doubtful & (self.with_comma != (decimal == ","))
            self.values = np.where(grouped, np.round(self.values * 1000), self.values)
            self.whole = bool(self.whole or (grouped.any() and not self.marks))


def read_numbers(cells: pd.Series, careful: bool = False) -> Reading | None:
    """The column as numbers, or None if it holds something else.

    Unless `careful`, a column of nothing but plain numbers is not searched for cells such as 1.234.
    """
    kind = cells.dtype.kind
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return read_numbers(cells.astype(object), careful)
    if kind in "biuf":
        return Reading(cells.to_numpy(np.float64, na_value=np.nan), whole=kind != "f", yes_no=kind == "b")
    if kind == "m":
        seconds = cells.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
        return Reading(seconds, whole=False, unit="s", duration="seconds")
    if isinstance(cells.dtype, pd.StringDtype):
        return _from_text(pa.chunked_array(pa.array(cells)), careful)
    return _from_objects(cells, careful) if kind in "OUS" else None


def _from_objects(cells: pd.Series, careful: bool) -> Reading | None:
    """Spreadsheets and JSON mix real numbers with text in one column."""
    objects = cells.to_numpy(object)
    kind = pd.api.types.infer_dtype(objects)
    if kind in ("floating", "integer", "mixed-integer-float", "decimal"):
        return Reading(cells.to_numpy(np.float64, na_value=np.nan), whole=kind == "integer")
    if kind == "string":
        return read_numbers(cells.astype(str), careful)
    real = np.array([is_real(cell) for cell in objects], dtype=bool)
    # A stand-in keeps the real numbers counted, and out of the question of the decimal mark.
    texts = ["0" if stand_in else as_text(c) for c, stand_in in zip(objects, real, strict=True)]
    reading = _from_text(pa.chunked_array([texts], pa.large_string()), careful)
    if reading is not None:
        reading.values = reading.values.copy()
        reading.values[real] = objects[real].astype(np.float64)
        reading.whole = reading.whole and all(isinstance(c, int) or c != c for c in objects[real])
    return reading


def _from_text(text: pa.ChunkedArray, careful: bool) -> Reading | None:
    glimpse = _glimpse(text)
    if glimpse and all(cell.lower() in YES_NO for cell in glimpse):
        answers = pc.utf8_lower(pc.utf8_trim_whitespace(text)).to_pandas().map(YES_NO).to_numpy(np.float64)
        return Reading(answers, whole=True, yes_no=True, unreadable=_others(_trimmed(text), answers >= 0))
    if sum(bool(DURATION.match(cell)) and unit_in(cell) != "days" for cell in glimpse) > len(glimpse) / 2:
        text = _trimmed(text)
        values, form = read_durations(text.combine_chunks())
        unit = "" if form == "sixtieths" else "s"
        return Reading(values, False, unit, unreadable=_others(text, np.isfinite(values)), duration=form)
    if sum(is_value(re.sub(LIMIT, "", cell)) or is_value(cell) for cell in glimpse) < len(glimpse) / 4:
        return None
    if not careful:
        # Each try costs little when it fails, and many times less than the last when it works.
        for tidied in (lambda cells: cells, _without_na, _without_blanks, _trimmed):
            with suppress(pa.ArrowInvalid):
                return _from_plain(tidied(text), glimpse)
    return _from_spelled(_trimmed(text), glimpse)


def _without_na(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.equal(text, "NA"), None, text)


def _without_blanks(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.is_in(text, _BLANKS), None, text)


def _trimmed(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return _without_blanks(pc.utf8_trim_whitespace(text))


def _glimpse(text: pa.ChunkedArray) -> list[str]:
    """Up to 50 filled cells from all over the column."""
    filled = np.flatnonzero(text.is_valid()) if text.null_count else range(len(text))
    cells = (text[int(at)].as_py().strip() for at in filled[:: len(filled) // 50 + 1])
    return [cell for cell in cells if cell.lower() not in MISSING]


def _from_plain(text: pa.ChunkedArray, glimpse: list[str]) -> Reading:
    """The quick way, for digits and one decimal mark. Raises `ArrowInvalid` at anything else."""
    if all(cell.lstrip("-").isdigit() for cell in glimpse):
        with suppress(pa.ArrowInvalid):
            values = pc.cast(text, pa.int64()).to_numpy().astype(np.float64)
            return Reading(values, whole=True, padded=_is_padded(text))
    shown = _mark_shown(glimpse)
    if shown == "," and not pc.any(pc.match_substring(text, ".")).as_py():
        text = pc.replace_substring(text, ",", ".")
    values = pc.cast(text, pa.float64()).to_numpy()
    if shown:
        return Reading(values, whole=False, marks=Counter({shown: len(text)}))
    whole = not any("." in cell for cell in glimpse) and not matches(text, "[.eE]").any()
    return Reading(values, whole, padded=whole and _is_padded(text), hasty=not whole)


def _mark_shown(glimpse: list[str]) -> str | None:
    """The decimal mark, if enough cells make no sense with the other."""
    for mark, other in (".,", ",."):
        telling = sum(mark in cell and not re.fullmatch(NUMBER[other], cell) for cell in glimpse)
        if telling > max(len(glimpse) / 8, 1):
            return mark
    return None


def _from_spelled(text: pa.ChunkedArray, glimpse: list[str]) -> Reading | None:
    limited = matches(text, LIMIT)
    bare, unit = _without_signs(
        pc.replace_substring_regex(text, LIMIT, "") if limited.any() else text, glimpse
    )
    point, comma = (matches(bare, f"^(?:{NUMBER[mark]})$") for mark in ".,")
    number, infinite = point | comma, matches(bare, INFINITE)
    unreadable, limited = _others(text, number | infinite), limited & number
    limits = np.where(matches(text, "^[<≤]"), -1, 1).astype(np.int8) * limited if limited.any() else None
    # "<18", "18-65" and ">65" are classes, so limits vouch for a column only if they all point one way.
    vouching = limited.sum() // 20 + 1 if limits is not None and np.ptp(limits[limited]) == 0 else 0
    if not _mostly_numbers(int((number & ~limited).sum() + infinite.sum() + vouching), unreadable):
        return None

    with_comma = matches(bare, ",")
    doubtful = point & comma & (with_comma | matches(bare, r"\."))
    comma_is_mark = (comma & ~point) | (doubtful & with_comma)
    plain = pc.if_else(
        comma_is_mark,
        pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", "."),
        pc.replace_substring(bare, ",", ""),
    )
    if matches(plain, GAP).any():
        plain = pc.replace_substring_regex(plain, GAP, "")
    values = pc.cast(pc.if_else(number, plain, None), pa.float64()).to_numpy()
    shows = {".": point & ~comma, ",": comma & ~point}
    return Reading(
        np.where(infinite, np.inf, values),
        whole=not unit and not (number & matches(plain, "[.eE]")).any(),
        unit=unit,
        padded=_is_padded(text),
        unreadable=unreadable,
        marks=Counter(
            {mark: int(cells.sum()) for mark, cells in shows.items() if _is_habit(bare, cells, doubtful)}
        ),
        shows=shows,
        doubtful=doubtful,
        with_comma=with_comma,
        limits=limits,
    )


def _is_habit(text: pa.ChunkedArray, showing: Bools, doubtful: Bools) -> bool:
    """One 1120.5 says nothing about a column of 1.178, while 0.987 or 1.000.000 is written like the rest."""
    if not showing.any() or doubtful.sum() < 8 or showing.sum() > 1 + doubtful.sum() / 100:
        return bool(showing.any())
    return bool(matches(text.filter(showing), r"[.,]\d{3}$").any())


def _others(text: pa.ChunkedArray, understood: Bools) -> pd.Series:
    other = ~understood & text.is_valid().to_numpy()
    return text.filter(other).to_pandas().set_axis(np.flatnonzero(other))


def _without_signs(text: pa.ChunkedArray, glimpse: list[str]) -> tuple[pa.ChunkedArray, str]:
    """Take off the column's unit and percent or currency signs, and spell every minus in the plain way."""
    if not matches(text, r"[^-+\d.,]|-$").any():
        return text, ""
    # Only the usual unit: "2 g" among milligrams must stay unreadable.
    unit = statistics.mode(map(unit_in, glimpse)) if glimpse else ""
    if unit:
        text = pc.replace_substring_regex(text, rf"([\d.]){GAP}*{unit}$", r"\1")
    if (signed := matches(text, SIGN)).any():
        found = pc.extract_regex(text.filter(signed), f"(?P<sign>{SIGN})").combine_chunks().field("sign")
        unit = unit or " or ".join(sorted(pc.unique(found).to_pylist()))
        text = pc.replace_substring_regex(text, f"{GAP}*(?:{SIGN}){GAP}*", "")
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "[−–]", "-")
    if matches(text, r"^\(|-$|^- ").any():
        text = pc.replace_substring_regex(text, r"^\((.+)\)$|^([\d.,]+)-$|^- (.+)$", r"-\1\2\3")
    return text, unit


def _mostly_numbers(numbers: int, others: pd.Series) -> bool:
    """Numbers with a few remarks among them, as against codes of which some happen to be digits."""
    words = others[~others.str.match(NO_READING)]
    return numbers > len(words) and words.nunique() <= max(5, numbers / 5)


def _is_padded(text: pa.ChunkedArray) -> bool:
    """Whether whole numbers have leading zeros as a habit, not as one slip among counts."""
    lengths = pc.binary_length(text)
    padded = pc.and_(pc.starts_with(text, "0"), pc.greater(lengths, 1)).fill_null(False).to_numpy()
    return bool(padded.any() and (padded.mean() > 0.1 or pc.count_distinct(lengths).as_py() == 1))
