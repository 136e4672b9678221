"""A column's role by its own name and cells: a measurement, a category, an id or a label."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.settings import Role
from mdv_dash.backend.tables import names
from mdv_dash.backend.tables.cells import texts_of
from mdv_dash.backend.tables.numbers import Reading
from mdv_dash.backend.tables.table import SAVED_INDEX

_FEW_LEVELS = 12
_BAND = re.compile(r"\d ?(-|–|to) ?\d")
_NO_ANSWER = (-999, -99, -9, -8, -1, 7, 8, 9, 77, 88, 97, 98, 99, 999)


class Choice(NamedTuple):
    role: Role
    why: str


EMPTY = Choice(Role.LABEL, "empty")
MEASURED = Choice(Role.MEASUREMENT, "numbers")
REPEATS = Choice(Role.CATEGORY, "text that repeats")
TWO_VALUES = Choice(Role.CATEGORY, "two values")


def of_text(cells: pd.Series, words: str) -> Choice:
    text = texts_of(cells).drop_null()
    if not len(text):
        return EMPTY
    counts = pc.value_counts(text).field("counts").to_numpy()
    if names.REMARK.fullmatch(words):
        return Choice(Role.LABEL, "free text")
    if repeat(counts):
        return REPEATS
    if len(counts) >= 0.8 * len(cells) and np.median(pc.utf8_length(text)) <= 40:
        return Choice(Role.ID, "names the rows")
    return Choice(Role.LABEL, "text")


def of_numbers(reading: Reading, words: str, first: bool, categorical: bool, plain: bool) -> Choice:
    """`categorical` is the column's type in a DataFrame. In a `plain` array, no column is a code."""
    finite = np.isfinite(reading.values)
    values = reading.values if finite.all() else reading.values[finite]
    if not len(values):
        return EMPTY
    if reading.yes_no:
        return Choice(Role.CATEGORY, "yes or no")
    if reading.duration == "sixtieths" and len(counts := counts_of(values)) <= _FEW_LEVELS and repeat(counts):
        return REPEATS  # more likely ratios, such as 1:10 and 1:20
    if reading.duration:
        return Choice(Role.MEASUREMENT, "durations")
    bands = sum(bool(_BAND.search(str(text))) for text in reading.unreadable)
    if bands > len(values) / 10 and len(pd.unique(values)) <= _FEW_LEVELS:
        return Choice(Role.CATEGORY, "bands, such as 9-11")
    if reading.limits is not None:
        return MEASURED
    if not (plain or reading.unit) and (why := _why_codes(reading, values, words, first)):
        counts = counts_of(values)
        distinct = len(counts) >= 0.8 * len(reading.values)
        return Choice(Role.ID if distinct else Role.CATEGORY if repeat(counts) else Role.LABEL, why)
    if categorical and repeat(counts := counts_of(values)) and (len(counts) <= _FEW_LEVELS or _whole(values)):
        return Choice(Role.CATEGORY, "stored as categories")
    return TWO_VALUES if _has_two_values(values, strictly=plain) else MEASURED


def unmeasured(reading: Reading, why: str) -> Choice:
    distinct = len(counts_of(reading.values)) >= 0.8 * len(reading.values)
    return Choice(Role.ID if distinct else Role.LABEL, why)


def counts_of(values: Floats) -> Ints:
    return pd.Series(values).value_counts(sort=False).to_numpy()


def repeat(counts: Ints) -> bool:
    """Whether most rows share their level with another."""
    return bool(counts.sum() >= 4 and counts[counts > 1].sum() >= 0.75 * counts.sum())


def _whole(values: Floats) -> bool:
    return bool((np.floor(values) == values).all())


def _why_codes(reading: Reading, values: Floats, words: str, first: bool) -> str:
    named, kind = bool(names.CODE.fullmatch(words)), bool(names.KIND.fullmatch(words))
    if not (reading.whole or ((named or kind) and _whole(values))):
        return ""
    low, high = values.min(), values.max()
    if reading.padded:
        return "codes with leading zeros"
    if low >= 1e11 and int(np.log10(low)) == int(np.log10(high)):
        return "long codes"
    if (named or kind) and np.mean(values < 0) <= 0.05:
        # A price repeats too, but some of its values come only once.
        counts = counts_of(values)
        if named or (repeat(counts) and np.mean(counts == 1) <= max(0.2, 2 / len(counts))):
            return "named like a code"
    index = (names.INDEX if first else names.PANDAS_INDEX).fullmatch(words)
    by_pandas = words.startswith(("unnamed", "index level"))
    if index and low >= 0 and (by_pandas or len(pd.unique(values)) >= 0.8 * len(values)):
        return SAVED_INDEX
    return "a running number" if _is_counter(values, first) else ""


def _is_counter(values: Floats, first: bool) -> bool:
    """Every integer of a range once, which measurements next to never are.

    A long table may have lost or repeated a few rows. A short run that starts anywhere, such as
    heights from 58 to 72, may well be measured.
    """
    rows, low = len(values), values.min()
    span, share = values.max() - low + 1, 0.85 if rows >= 50 else 1.0
    starts_well = low in (0, 1) or (low > 0 and (rows >= 100 or (first and low % 1000 in (0, 1))))
    return bool(
        rows >= 5
        and starts_well
        and span >= share * rows
        and len(pd.unique(values)) >= share * max(rows, span)
    )


def _has_two_values(values: Floats, strictly: bool) -> bool:
    """Two values, but for a few stray cells and codes for no answer."""
    rows = len(values)
    if rows < 8 or len(pd.unique(values[: 2000 + rows // 40])) > 2 + max(rows // 50, 10):
        return False
    counts = pd.Series(values).value_counts().sort_index().sort_values(ascending=False, kind="stable")
    if len(counts) < 2:
        return False
    (low, high), rarer, others = sorted(counts.index[:2]), counts.iloc[1], counts.iloc[2:]
    codes = high - low == 1 and low in (0, 1)
    if others.empty:  # One value with a few slips is a measurement.
        return bool(codes or rarer > max(0.02 * rows, 1))
    strays = others[~others.index.isin(_NO_ANSWER)].sum() if codes else others.sum()
    counts_on = others.get(high + 1, 0) > 1
    return (
        not strictly and not counts_on and strays <= min(max(rows / 50, 1), rarer / 10) and len(others) <= 6
    )
