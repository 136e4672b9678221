"""How wide the gap between two clusters is (Qiu and Joe's separation index)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.errors import SettingsError, TableError
from mdv_dash.backend.robust.cutoffs import root


class Separation(NamedTuple):
    index: float  # type: ignore[assignment]
    """From -1 to 1: positive means a gap, zero means touching, negative means overlap."""
    direction: Floats
    """The unit vector along which the gap is widest, pointing from the first cluster to the second."""


def separation_index(
    mu1: ArrayLike, V1: ArrayLike, mu2: ArrayLike, V2: ArrayLike, alpha: float = 0.05
) -> Separation:
    """The gap between the central 1 - alpha of two normal clusters, relative to their joint extent.

    >>> round(separation_index([0, 0], np.eye(2), [6, 0], np.eye(2)).index, 3)
    0.21
    """
    if not 0 < alpha < 1:
        raise SettingsError(f"alpha must lie between 0 and 1; it is {alpha!r}.")
    first, second = (np.atleast_1d(np.asarray(mu, float)) for mu in (mu1, mu2))
    A, B = (np.atleast_2d(np.asarray(V, float)) for V in (V1, V2))
    p = len(first)
    if (first.shape, second.shape, A.shape, B.shape) != ((p,), (p,), (p, p), (p, p)):
        raise TableError("The separation index needs two centres of length p and two p × p covariances.")
    if not all(np.isfinite(part).all() for part in (first, second, A, B)):
        raise TableError("The separation index needs finite centres and covariances.")
    if np.array_equal(first, second):
        return Separation(-1.0, np.eye(p)[0])

    basis, shares = _diagonalise(A, B, second - first)
    delta = basis.T @ (second - first)

    def along(t: float) -> tuple[Floats, float, float]:
        a = delta / np.abs(delta).max() / (t * shares + (1 - t) * (1 - shares))
        return a, np.sqrt(a**2 @ shares), np.sqrt(a**2 @ (1 - shares))

    def imbalance(t: float) -> float:
        _, s1, s2 = along(t)
        return t * s1 - (1 - t) * s2

    a, s1, s2 = along(root(imbalance, 0, 1))
    gap, reach, direction = a @ delta, ndtri(1 - alpha / 2) * (s1 + s2), basis @ a
    direction /= np.abs(direction).max()
    return Separation(float((gap - reach) / (gap + reach)), direction / np.linalg.norm(direction))


def _diagonalise(A: Floats, B: Floats, delta: Floats) -> tuple[Floats, Floats]:
    """A basis in which A is diag(shares) and B is diag(1 - shares), for singular matrices too."""
    tiny = 1e-14
    units = np.sqrt(np.abs(A.diagonal() + B.diagonal()))
    units = np.where(units > 0, units, np.where(delta != 0, np.abs(delta), 1))
    variances, axes = np.linalg.eigh((A + B) / units / units[:, None])
    if variances[0] < -1e-8:
        raise TableError("The separation index needs covariances with no negative variance.")
    sphering = axes / np.sqrt(np.maximum(variances, tiny)) / units[:, None]
    shares, rotation = np.linalg.eigh(sphering.T @ A @ sphering)
    return sphering @ rotation, np.clip(shares, tiny, 1 - tiny)
