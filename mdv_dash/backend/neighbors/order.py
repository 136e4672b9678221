"""An order of the rows that depends on their values alone."""

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints


def canonical_order(X: Floats) -> Ints:
    """Indices that sort the rows by the first column, then the second, and so on.

    Ties are broken and samples are drawn in this order, so no result depends on how the rows came.
    It survives a change of units, and it puts copies side by side.
    """
    order = np.arange(len(X))
    tied = order.copy()  # Positions that the columns so far have not settled.
    run = np.zeros(len(X), np.int64)
    for column in X.T:
        if not len(tied):
            break
        values = column[order[tied]]
        if not ((values[1:] != values[:-1]) & (run[1:] == run[:-1])).any():
            continue
        key = run * len(X) + np.unique(values, return_inverse=True)[1]
        by_key = np.argsort(key)
        order[tied] = order[tied[by_key]]
        starts = np.r_[True, np.diff(key[by_key]) != 0, True]
        still = ~(starts[:-1] & starts[1:])
        tied, run = tied[still], np.cumsum(starts[:-1])[still]
    order[tied] = np.sort(run * len(X) + order[tied]) % len(X)  # Copies stay as they came.
    return order


def copy_counts(X: Floats) -> tuple[Ints, Ints]:
    """Where each distinct row starts, and how many times it stands, for rows in canonical order."""
    starts = np.flatnonzero(np.r_[True, (X[1:] != X[:-1]).any(axis=1)])
    return starts, np.diff(starts, append=len(X))
