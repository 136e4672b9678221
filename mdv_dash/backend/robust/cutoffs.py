"""Cutoffs on squared distances that flag their stated share of normal data, also in small tables."""

from collections.abc import Callable

import numpy as np
from scipy.special import betaincinv, chdtr, chdtri, fdtri

ALPHA = 0.025


def root(function: Callable[[float], float], low: float, high: float) -> float:
    from scipy.optimize import brentq  # A tenth of a second to import, and most fits never come here.

    return brentq(function, low, high, xtol=1e-14)


def chi_square(p: int, alpha: float = ALPHA) -> float:
    return chdtri(p, alpha)


def consistency(share: float, p: int) -> float:
    """What the covariance of the innermost `share` of a normal sample must be multiplied by."""
    return share / chdtr(p + 2, chi_square(p, 1 - share))


def for_fitted_rows(k: int, p: int, alpha: float = ALPHA) -> float:
    """For one of the k rows whose mean and covariance are used: the exact beta law."""
    return (k - 1) ** 2 / k * betaincinv(p / 2, max(k - p - 1, 1) / 2, 1 - alpha)


def for_other_rows(k: int, p: int, alpha: float = ALPHA) -> float:
    """For a row outside those k: the exact F law."""
    spare = max(k - p, 1)
    return (k * k - 1) * p / (k * spare) * fdtri(p, spare, 1 - alpha)


def for_raw_mcd(n: int, p: int, h: int) -> float:
    """Hardin and Rocke's scaled F law, with Green and Martin's degrees of freedom."""
    if h == n:
        return np.inf
    share = h / n
    q = chi_square(p, 1 - share)
    a, b = chdtr(p + 2, q), chdtr(p + 4, q)
    c, b1, b2 = share / a, b / a, 0.5 - (b + q * (share - a) / p) / (2 * a)
    z = b1 - p * b2
    v = share * b1**2 * ((1 - share) * (c * q / p - 1) ** 2 - 1) + b * c**2 * (
        3 * z**2 + (p + 2) * b2 * (b1 + z)
    )
    m = 2 * n * (share * b1 * z) ** 2 / v
    m *= np.exp((12.746 - 14.546 * share + 0.127 * p) / n ** (0.559 + 0.149 * share))
    spare = max(m - p + 1, 1.0)
    return p * (spare + p - 1) / spare * fdtri(p, spare, 1 - ALPHA)
