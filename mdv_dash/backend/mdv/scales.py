"""Which neighbourhood sizes a table is judged at."""

import numpy as np

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.errors import SettingsError, TableError

# Seven values are the fewest of which the default trim leaves one out at each end.
FEWEST_TO_TRIM = 6


def choose_scales(n: int, k_min: int, k_max: int | None, k_step: int) -> tuple[Ints, list[str]]:
    """The values of k for `n` rows, and a note if a small table changed them."""
    if n < 3:
        raise TableError(f"MDV needs at least 3 rows; this table has {n} (n_samples={n}). Add rows.")
    if k_max is not None:
        if k_max >= n:
            raise SettingsError(
                f"k_max={k_max} needs at least {k_max + 1} rows; this table has {n}. "
                f"Lower k_max to {n - 1} or less, or leave it out."
            )
        return np.arange(k_min, k_max + 1, k_step), []
    if k_min <= n // 2:
        return np.arange(k_min, n // 2 + 1, k_step), []
    first = min(max(n // 8 * 2, FEWEST_TO_TRIM), k_min, n - 1)
    scales = np.arange(first, max(n // 2, first) + 1, k_step)
    used = f"k = {first}" + (f" to {scales[-1]}" if len(scales) > 1 else "")
    return scales, [f"k_min={k_min} needs {2 * k_min} rows and this table has {n}, so MDV used {used}."]


def trimmed_count(size: Ints, trim: float) -> Ints:
    """How many of `size` values are left out at each end. At least two always stay.

    The paper prints ⌊pn⌋, but its own reading of Fig. 1(c) shows that ⌊p(k + 1)⌋ is meant.
    """
    return np.minimum((trim * size + 1e-9).astype(np.int64), (size - 2) // 2)
