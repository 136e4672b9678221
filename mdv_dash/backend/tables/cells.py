"""Cells of any type as text, and a column as its distinct texts."""

from decimal import Decimal
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mdv_dash.backend.arrays import Bools

# Fewer than among numbers, and by case: "None", "unknown" and "Na" are levels like any other.
_NO_LEVEL = pa.array(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "null", "NULL", "\\N"])


def as_text(cell: Any) -> str:
    """A cell of any type as trimmed text; nothing for a blank."""
    if pd.isna(cell) is True:
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def is_real(cell: Any) -> bool:
    """Whether the cell is stored as a number."""
    return isinstance(cell, float | int | np.floating | np.integer | Decimal) and not isinstance(cell, bool)


def texts_of(cells: pd.Series) -> pa.Array:
    """`as_text` for a whole column, with nulls for blanks."""
    if cells.dtype.kind in "iuf":
        dense = cells.sparse.to_dense() if isinstance(cells.dtype, pd.SparseDtype) else cells
        text = number_text(unchunked(pa.array(dense)))
    elif cells.dtype == object and pd.api.types.infer_dtype(cells) != "string":
        text = pa.array([as_text(cell) for cell in cells], pa.large_string())
    else:
        text = pa.array(cells.astype(str))
    text = pc.utf8_trim_whitespace(unchunked(text).cast(pa.large_string()))
    return pc.if_else(pc.is_in(text, _NO_LEVEL), None, text)


def number_text(numbers: pa.Array) -> pa.Array:
    """The shortest text that gives the number back. Whole ones are written out, for they may be ids."""
    text = (numbers.cast(pa.float32()) if numbers.type == pa.float16() else numbers).cast(pa.string())
    if numbers.type == pa.float64():
        values = numbers.to_numpy(zero_copy_only=False)
        long = (np.abs(values) >= 1e9) & (np.abs(values) < 1e18) & (np.floor(values) == values)
        if long.any():
            text = pc.if_else(
                long, pa.array(np.where(long, values, 0).astype(np.int64)).cast(pa.string()), text
            )
    return text


def unchunked(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def levels_of(cells: pd.Series, blank: Bools | None = None) -> pd.Categorical:
    """The trimmed texts as sorted levels. For numbers, `blank` marks the cells that stand for none."""
    text = texts_of(cells)
    if blank is not None:
        text = pc.if_else(blank, None, text)
        if cells.dtype.kind not in "iuf":  # 2 and 2.0 are one level
            text = pc.replace_substring_regex(text, r"^(-?\d+)[.,]00?$", r"\1")
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():  # ö has two spellings
        distinct = text.dictionary_encode()
        composed = [normalize("NFC", cell) for cell in distinct.dictionary.to_pylist()]
        text = pa.array(composed, text.type).take(distinct.indices)
    encoded = text.dictionary_encode()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    rank = np.full(len(order) + 1, -1)
    rank[order] = np.arange(len(order))
    names = pd.Index(encoded.dictionary.take(order).to_pandas(), dtype=str)
    return pd.Categorical.from_codes(rank[encoded.indices.fill_null(-1).to_numpy()], names, validate=False)


def matches(text: pa.Array | pa.ChunkedArray, pattern: str) -> Bools:
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def captured(found: pa.StructArray, group: str, default: float = np.nan) -> np.ndarray:
    """One group of `extract_regex` as numbers, with `default` where it is absent."""
    if found.type.get_field_index(group) < 0:
        return np.full(len(found), default)
    text = pc.struct_field(found, group)
    text = pc.if_else(pc.equal(text, ""), None, pc.replace_substring(text, ",", "."))
    return text.cast(pa.float64()).fill_null(default).to_numpy()
