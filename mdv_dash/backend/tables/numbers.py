"""Read numbers as people write them: 1.234,5 or 1,234.5 or 12 % or ($40) or n/a."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mdv_dash.backend.arrays import Bools, Floats
from mdv_dash.backend.tables.table import as_text

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)", "none"}
    | {"nil", "missing", "unknown", "(blank)", "k.a.", "\\n", "-", "--", "---", "–", "—", ".", "..", "?"}
)
_YES_NO = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}

# These patterns mean the same to Python's `re` and to Arrow's RE2.
_SIGN = r"[%‰°$€£¥₹₩₽₺₪¢]"
_UNIT = rf"(?:US|R|A|C|NZ|HK)\$|{_SIGN}|\b(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|kr)\b|zł|Kč"
_GAP = "[ '’\u00a0\u202f\u2009]"
_SPELLING = {
    mark: rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:[{group}]|{_GAP})\d{{3}})+"
    rf"|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}})"  # 12,34,567 as in India
    rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    for mark, group in (".,", ",.")
}
_INFINITE = r"(?i)^[-+]?(?:inf|infinity|∞)$"
# What instruments and spreadsheets write where a number should be.
_NO_READING = r"(?i)^(?:[<>≤≥]=?\s*(?:[-+\d.,e]+|lo[dq]|[dr]l)\s*%?|n\.?\s?d\.?|b\.?d\.?l\.?|#[a-z/0]+[!?])$"
_NUMBER = re.compile(rf"\(?(?:{_SPELLING['.']}|{_SPELLING[',']})\)?")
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
    """How many cells make sense with only this decimal mark."""
    doubtful: Bools | None = None
    """Cells such as 1.234 or 1,234, which `values` holds as fractions until `settle` is called."""
    with_comma: Bools | None = None

    def head(self, rows: int) -> "Reading":
        return replace(self, values=self.values[:rows], unreadable=self.unreadable.loc[: rows - 1])

    def first_doubt(self, point_is_decimal: bool) -> int | None:
        """The position of the first cell that could be read in two ways."""
        if self.doubtful is None or self.with_comma is None:
            return None
        doubtful = self.doubtful & self.with_comma if point_is_decimal else self.doubtful
        return int(doubtful.argmax()) if doubtful.any() else None

    def settle(self, decimal: str) -> None:
        """Read the doubtful cells by the column's own decimal mark if it shows one, else by `decimal`."""
        if self.doubtful is not None and self.with_comma is not None:
            own = next(iter(self.marks)) if len(self.marks) == 1 else decimal
            grouped = self.doubtful & (self.with_comma != (own == ","))
            self.values = np.where(grouped, np.round(self.values * 1000), self.values)
            self.whole = bool(self.whole or (grouped.any() and not self.marks))


def is_number(cell: object) -> bool:
    text = re.sub(_UNIT, "", as_text(cell)).replace("−", "-").strip()
    return bool(_NUMBER.fullmatch(text))


def is_value(cell: object) -> bool:
    """Whether the cell could stand in a column of numbers."""
    text = as_text(cell)
    return (
        is_number(text) or text.lower() in MISSING or any(re.match(p, text) for p in (_NO_READING, _INFINITE))
    )


def is_word(cell: object) -> bool:
    return isinstance(cell, str) and not is_value(cell)


def read_numbers(cells: pd.Series) -> Reading | None:
    """The column as numbers, or None if it holds something else."""
    kind = cells.dtype.kind
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return read_numbers(cells.astype(object))
    if kind in "biuf":
        return Reading(cells.to_numpy(np.float64, na_value=np.nan), whole=kind != "f", yes_no=kind == "b")
    if isinstance(cells.dtype, pd.StringDtype):
        return _from_text(pa.chunked_array(pa.array(cells)))
    return _from_objects(cells) if kind in "OUS" else None


def _from_objects(cells: pd.Series) -> Reading | None:
    """Spreadsheets and JSON mix real numbers with text in one column."""
    objects = cells.to_numpy(object)
    kind = pd.api.types.infer_dtype(objects)
    if kind in ("floating", "integer", "mixed-integer-float", "decimal"):
        return Reading(cells.to_numpy(np.float64, na_value=np.nan), whole=kind == "integer")
    if kind == "string":
        return read_numbers(cells.astype(str))
    real = np.array([isinstance(c, Real | Decimal) and not isinstance(c, bool) for c in objects], dtype=bool)
    # A stand-in keeps the real numbers counted, and out of the question of the decimal mark.
    texts = ["0" if stand_in else as_text(c) for c, stand_in in zip(objects, real, strict=True)]
    reading = _from_text(pa.chunked_array([texts], pa.large_string()))
    if reading is not None:
        reading.values = reading.values.copy()
        reading.values[real] = objects[real].astype(np.float64)
        reading.whole = reading.whole and all(isinstance(c, int) or c != c for c in objects[real])
    return reading


def _from_text(text: pa.ChunkedArray) -> Reading | None:
    glimpse = _glimpse(text)
    if glimpse and all(cell.lower() in _YES_NO for cell in glimpse):
        answers = pc.utf8_lower(pc.utf8_trim_whitespace(text)).to_pandas().map(_YES_NO)
        return Reading(answers.to_numpy(np.float64), whole=True, yes_no=True)
    if sum(map(is_value, glimpse)) < len(glimpse) / 4:
        return None
    try:
        return _from_plain(text, glimpse)
    except pa.ArrowInvalid:
        return _from_spelled(pc.utf8_trim_whitespace(text))


def _glimpse(text: pa.ChunkedArray) -> list[str]:
    """Up to 50 filled cells from all over the column."""
    filled = pc.drop_null(text)
    picks = np.unique(np.linspace(0, len(filled) - 1, min(len(filled), 50)).astype(np.int64))
    return [cell for pick in picks if (cell := filled[pick].as_py().strip()).lower() not in MISSING]


def _from_plain(text: pa.ChunkedArray, glimpse: list[str]) -> Reading:
    """The quick way, for numbers as programs write them."""
    values = pc.cast(text, pa.float64()).to_numpy()
    if any("." in cell and not re.fullmatch(_SPELLING[","], cell) for cell in glimpse):
        return Reading(values, whole=False, marks=Counter({".": len(text)}))
    if not pc.any(pc.match_substring(text, ".")).as_py():
        return Reading(values, whole=_all_whole(values), padded=_is_padded(text))
    return _from_spelled(text) or Reading(values, whole=False)


def _from_spelled(text: pa.ChunkedArray) -> Reading | None:
    bare, unit = _without_signs(text)
    point, comma = (_matches(bare, f"^(?:{_SPELLING[mark]})$") for mark in ".,")
    number, infinite = point | comma, _matches(bare, _INFINITE)
    blank = pc.is_in(pc.utf8_lower(text.fill_null("")), pa.array(MISSING, text.type)).to_numpy()
    other = ~(number | infinite | blank)
    unreadable = text.filter(other).to_pandas().set_axis(np.flatnonzero(other))
    if not _mostly_numbers(int(number.sum() + infinite.sum()), unreadable):
        return None

    with_comma = _matches(bare, ",")
    doubtful = point & comma & (with_comma | _matches(bare, r"\."))
    comma_is_mark = (comma & ~point) | (doubtful & with_comma)
    plain = pc.if_else(
        comma_is_mark,
        pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", "."),
        pc.replace_substring(bare, ",", ""),
    )
    if _matches(plain, _GAP).any():
        plain = pc.replace_substring_regex(plain, _GAP, "")
    values = pc.cast(pc.if_else(number, plain, None), pa.float64()).to_numpy()
    return Reading(
        np.where(infinite, np.inf, values),
        whole=not unit and _all_whole(values) and not (number & _matches(plain, r"\.")).any(),
        unit=unit,
        padded=_is_padded(text),
        unreadable=unreadable,
        marks=+Counter({".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())}),
        doubtful=doubtful,
        with_comma=with_comma,
    )


def _without_signs(text: pa.ChunkedArray) -> tuple[pa.ChunkedArray, str]:
    """Take off percent and currency signs, and spell every minus in the plain way."""
    marked = _matches(text, r"[^-+\d.,]|-$")
    if not marked.any():
        return text, ""
    found = pc.extract_regex(text.filter(marked), f"(?P<unit>{_UNIT})").drop_null().combine_chunks()
    unit = " or ".join(sorted(pc.unique(found.field("unit")).to_pylist()))
    bare = pc.replace_substring_regex(text, rf"{_GAP}*(?:{_UNIT}){_GAP}*|^'", "") if unit else text
    bare = pc.replace_substring_regex(bare, r"^\((.+)\)$|^([\d.,]+)-$|^[−–] ?(.+)$", r"-\1\2\3")
    return pc.replace_substring(bare, "−", "-"), unit


def _mostly_numbers(numbers: int, others: pd.Series) -> bool:
    """Numbers with a few remarks among them, as against codes of which some happen to be digits."""
    words = others[~others.str.match(_NO_READING)]
    return numbers > len(words) and words.nunique() <= max(4, numbers / 10)


def _matches(text: pa.ChunkedArray, pattern: str) -> Bools:
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy()


def _is_padded(text: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.starts_with(text, "0")).as_py() and _matches(text, r"^0\d+$").any())


def _all_whole(values: Floats) -> bool:
    return not (np.floor(values) < values).any()
