"""Array types used across the backend, and the one even sample."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def evenly(rows: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of the rows, at even steps. In canonical order this is a stratified sample."""
    return rows if len(rows) <= count else rows[((np.arange(count) + 0.5) * len(rows) / count).astype(int)]
