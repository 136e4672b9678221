"""The z-score of a volume (Hu and Sung, Eq. 4), in logarithms so that no number of columns overflows."""

import math
from typing import NamedTuple

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints

# Stands for log 0: far below any real volume, yet safe to add and subtract.
LOG_ZERO = -1e9
# Past this score only its logarithm counts, which keeps it finite and keeps the order of the rows.
LOG_SATURATION = math.log(1e150)
# A spread below this share of the mean is rounding error.
LOG_LEAST_SPREAD = math.log(1e-10)


class Profile(NamedTuple):
    """One row at each scale. Volumes are natural logarithms of radius ** d."""

    log_v: Floats
    log_mu: Floats
    log_sigma: Floats


def safe_log(values: Floats) -> Floats:
    return np.log(values, out=np.full(values.shape, LOG_ZERO), where=values > 0)


def log_volume(radii: Floats, d: int) -> Floats:
    """log(radius ** d). The constant of the sphere cancels in z."""
    return np.maximum(d * safe_log(radii.astype(np.float64, copy=False)), LOG_ZERO)


def moments(
    log_top: Floats, total: Floats, squares: Floats, kept: Ints, log_floor: Floats
) -> tuple[Floats, Floats]:
    """log μ and log σ (Eqs. 2 and 3) from the sums of x = V / top - 1 and of x² over `kept` volumes.

    Measuring from the largest kept volume avoids both overflow and cancellation.
    """
    log_mu = log_top + np.log1p(total / kept)
    log_sigma = log_top + safe_log((squares - total**2 / kept) / (kept - 1)) / 2
    return log_mu, np.maximum(np.maximum(log_sigma, log_floor), log_mu + LOG_LEAST_SPREAD)


def z_scores(log_v: Floats, log_mu: Floats, log_sigma: Floats) -> Floats:
    """(V - μ) / σ."""
    gap = log_v - log_mu
    log_z = safe_log(-np.expm1(-np.abs(gap))) + np.maximum(log_v, log_mu) - log_sigma
    excess = np.maximum(log_z - LOG_SATURATION, 0)
    size = np.exp(np.minimum(log_z, LOG_SATURATION)) * (1 + excess)
    return np.where(gap == 0, 0.0, np.copysign(size, gap))
