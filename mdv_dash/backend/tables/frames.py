"""Tables that already have rows and columns: DataFrames, arrays and lists."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mdv_dash.backend.errors import TableError
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables.cells import as_text
from mdv_dash.backend.tables.limits import check_shape
from mdv_dash.backend.tables.notes import TURNED
from mdv_dash.backend.tables.spellings import is_word
from mdv_dash.backend.tables.table import Draft


def from_frame(frame: pd.DataFrame) -> Draft:
    check_shape(*frame.shape)
    levels = [name if isinstance(name, tuple) else (name,) for name in frame.columns]
    headings = [" ".join(filter(None, map(as_text, parts))) for parts in levels]
    return Draft(frame, np.arange(1, len(frame) + 1), headings, np.zeros(len(frame), dtype=bool))


def oriented(draft: Draft, settings: Settings) -> Draft:
    """Turn the table if its samples are in columns. An index or a first column of text gives the names."""
    if settings.orientation == "rows" or draft.cells.empty:
        return draft
    frame = draft.cells.set_axis(draft.headings, axis=1)
    check_shape(*frame.shape[::-1])
    if frame.index.equals(pd.RangeIndex(len(frame))):
        at = min(draft.unmeasured, default=0)
        if at in draft.unmeasured or is_word(frame.iloc[0, at]):
            frame = frame.iloc[:, np.arange(frame.shape[1]) != at].set_axis(frame.iloc[:, at])
        else:
            frame = frame.set_axis([f"Column {n + 1}" for n in range(len(frame))])
    turned = frame.T.infer_objects()
    turned = (
        turned.reset_index(drop=True)
        if draft.plain
        else turned.reset_index(names="key", allow_duplicates=True)
    )
    return replace(from_frame(turned), plain=draft.plain, notes=[*draft.notes, TURNED])


def from_memory(source: Any) -> Draft:
    if callable(getattr(source, "to_pandas", None)):
        source = source.to_pandas()
    if isinstance(source, pd.DataFrame | pd.Series):
        return from_frame(pd.DataFrame(source))
    if sparse.issparse(source):
        check_shape(*source.shape)
        source = source.toarray()
    try:
        frame = pd.DataFrame(source)
    except (TypeError, ValueError) as error:
        shape = f" of shape {source.shape}" if hasattr(source, "shape") else ""
        raise TableError(
            f"A table has rows and columns, and this {type(source).__name__}{shape} does not. "
            "Pass a DataFrame, a two-dimensional array or the path of a file."
        ) from error
    if isinstance(frame.columns, pd.RangeIndex):
        frame.columns = [f"Column {place + 1}" for place in frame.columns]
        return replace(from_frame(frame), plain=all(kind.kind in "iuf" for kind in frame.dtypes))
    return from_frame(frame)
