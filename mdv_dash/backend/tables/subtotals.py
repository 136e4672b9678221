"""Find the rows in mid-table that sum up a block of their neighbours."""

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.tables.cells import matches, texts_of
from mdv_dash.backend.tables.numbers import Reading
from mdv_dash.backend.tables.totals import MEAN, MOST_ROWS, TOTAL

_LABEL = rf"(?i)(?:^|[\s(])(?:{TOTAL}|{MEAN}|ergebnis)(?:$|[\s:).])"
_MOST_TRIED = 200
_MOST_BLOCKS = 30
"""A total of totals may reach back over this many."""


def find_subtotals(cells: pd.DataFrame, readings: dict[str, Reading]) -> Bools:
    """Rows that are labelled as totals, or lack the others' label, if the numbers bear that out."""
    labelled, bare = np.zeros((2, len(cells)), dtype=bool)
    for name, column in cells.items():
        if name in readings:
            if len(texts := readings[name].unreadable):
                labelled[texts.index[matches(texts_of(texts), _LABEL)]] = True
        elif column.dtype.kind == "O":
            text = texts_of(column)
            labelled |= matches(text, _LABEL)
            if text.null_count <= len(text) / 3:
                bare |= text.is_null().to_numpy(zero_copy_only=False)
    columns = [reading.values for reading in readings.values() if not reading.yes_no][:50]
    for suspects in (labelled, bare) if columns else ():
        rows = np.flatnonzero(suspects)
        # Those at the very bottom are left to `totals`, unless others come before them.
        bottom = max(len(cells) - MOST_ROWS, len(cells) / 2)
        if not len(rows) or rows[0] >= bottom or len(rows) > len(cells) / 2:
            continue
        tried = rows[:_MOST_TRIED]
        end = rows[_MOST_TRIED] if len(rows) > _MOST_TRIED else len(cells)
        holds = _sum_up(tried, np.column_stack([column[:end] for column in columns]), suspects is labelled)
        if holds.mean() >= 0.7 and holds.sum() >= 2:  # the rest have gone stale
            return suspects
        if suspects is labelled and holds.mean() >= 0.5 and len(tried) == len(rows):
            return np.isin(np.arange(len(cells)), tried[holds])
    return np.zeros(len(cells), dtype=bool)


def _sum_up(rows: Ints, values: Floats, labelled: bool) -> Bools:
    """Whether each of these rows is the sum, or if labelled the mean, of the rows above or below it."""
    data = np.isfinite(values)
    data[rows] = False
    edges = np.r_[0, rows, len(values)]
    with np.errstate(all="ignore"):
        sums, counts = (
            np.vstack([np.zeros(values.shape[1]), part.cumsum(axis=0)])[edges]
            for part in (np.where(data, values, 0), data)
        )
        holds = np.zeros(len(rows), dtype=bool)
        for at, cells in enumerate(values[rows], 1):
            others = [0, *range(max(at - _MOST_BLOCKS, 1), at), at + 1]
            size = np.abs(counts[others] - counts[at])
            total = (sums[others] - sums[at]) * np.sign(counts[others] - counts[at])
            telling = np.isfinite(cells) & (cells != 0)
            fits = np.isclose(total, cells, rtol=1e-3, atol=0) & (size >= 2 - labelled)
            # A year or a price among the columns is not summed. Means come near by chance, so all must fit.
            summed = (fits & telling).sum(axis=1) >= max(telling.sum() / 2, 1)
            fits_mean = np.isclose(total / size, cells, rtol=2e-3, atol=0) & (size >= 2)
            averaged = (fits_mean & telling).sum(axis=1)
            holds[at - 1] = summed.any() or (labelled and averaged.max() == telling.sum() >= 2)
    return holds
