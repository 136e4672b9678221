"""What the detectors built on distances between rows share: the search, a sample and a cutoff."""

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.neighbors import Neighbours, canonical_order
from mdv_dash.backend.prepare.spread import centre_and_spread
from mdv_dash.backend.space import Space

NEIGHBOURS = 10
MOST_CELLS = 1e13
"""Cells that a search may compare: some minutes of one core."""
MOST_KEPT = 2e8


def neighbours(space: Space) -> Neighbours:
    """The shared search at the k of the settings, or a refusal before a search that would not end."""
    n, d = space.points.shape
    k = min(space.settings.neighbours or min(NEIGHBOURS, (n - 1) // 2), n - 1)
    check_memory(n, k)
    # A tree rules out most rows only while there are far more of them than corners to a cube.
    if n * min(n, 6 * k * 2 ** min(d, 30)) * d > MOST_CELLS:
        raise NotApplicable(
            f"An exact neighbour search in {n:,} rows of {d:,} columns would take too long. "
            "Measure fewer columns, or score by Overall, MDV or DB."
        )
    return space.neighbours(k)


def check_memory(n: int, k: int) -> None:
    if n * k > MOST_KEPT:
        raise NotApplicable(f"{k:,} neighbours for each of {n:,} rows would not fit in memory. Choose fewer.")


def sample_rows(X: Floats, size: int) -> Ints:
    """At most `size` rows, chosen by their values and not by their place in the table."""
    order = canonical_order(X)
    return order if len(X) <= size else order[np.random.default_rng(0).choice(len(X), size, replace=False)]


def far_fence(scores: Floats) -> float:
    """Tukey's fence for "far out"."""
    low, high = np.quantile(scores, [0.25, 0.75])
    return float(high + 3 * (high - low))


def distance_cutoff(distances: Floats, X: Floats, spreads: float = 1.25) -> float:
    """Far out among `distances`, with room for the ordinary tails of bell-shaped and skewed tables."""
    spread = np.sqrt(np.mean([centre_and_spread(column)[1] ** 2 for column in X.T]))
    low, middle, high = np.quantile(distances, [0.25, 0.5, 0.75])
    # A fence on the logarithms allows for skew, but need not pass the distance between two random rows.
    skewed = min(high * (high / low) ** 2 if low > 1e-6 * high else 0, spread * np.sqrt(2 * X.shape[1]))
    return float(max(far_fence(distances), middle + spreads * spread, skewed))
