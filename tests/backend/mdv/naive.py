"""MDV straight from the paper's formulas, one row and one scale at a time, with the rule for ties."""

import math
from fractions import Fraction

import numpy as np
from scipy.spatial.distance import cdist


def profiles(X, scales=None, trim=0.15):
    """V, μ and σ as (rows, scales), where V is radius ** d. Ties fall in lexical order of the rows."""
    n, d = X.shape
    scales = range(20, n // 2 + 1, 2) if scales is None else scales
    distances = cdist(X, X)
    lexical = np.argsort(np.lexsort(X.T[::-1]))
    neighbours = np.array([np.lexsort((lexical, row)) for row in distances])
    out = np.empty((3, n, len(scales)))
    for s, k in enumerate(scales):
        radius = distances[np.arange(n), neighbours[:, k // 2]]
        volume = radius**d
        slack = np.array([_slack(X, row, distances[row], radius[row], k // 2) for row in range(n)])
        cut = min(math.floor(Fraction(str(trim)) * (k + 1)), (k - 1) // 2)
        for row in range(n):
            members = neighbours[row, : k + 1]
            kept = members[np.lexsort((lexical[members], volume[members]))][cut : k + 1 - cut]
            sigma = max(volume[kept].std(ddof=1), slack[kept[0]], slack[kept[-1]])
            out[:, row, s] = volume[row], volume[kept].mean(), sigma
    return out


def z_by_scale(X, scales=None, trim=0.15):
    v, mu, sigma = profiles(X, scales, trim)
    return (v - mu) / sigma


def _slack(X, row, distances, radius, j):
    if radius > 0:
        return radius ** X.shape[1] * min(((distances == radius).sum() - 1) / j, 1) / math.sqrt(12)
    distinct = np.sort(cdist(X[[row]], np.unique(X, axis=0))[0])
    half = len(distinct) // 2
    rank = min(10, half)
    return distinct[rank] ** X.shape[1] / rank * min(j, half) / math.sqrt(12)


def log_z_in_fractions(X, k):
    """log z at one even scale for an even number of columns, in arithmetic that cannot overflow."""
    squared = cdist(X, X, "sqeuclidean")
    neighbours = np.argsort(squared, axis=1)
    volume = [
        Fraction(squared[row, others[k // 2]]) ** (X.shape[1] // 2) for row, others in enumerate(neighbours)
    ]
    cut, logs = 15 * (k + 1) // 100, []
    for row, others in enumerate(neighbours):
        kept = sorted(volume[other] for other in others[: k + 1])[cut : k + 1 - cut]
        mu = sum(kept) / len(kept)
        square = (volume[row] - mu) ** 2 * (len(kept) - 1) / sum((v - mu) ** 2 for v in kept)
        logs.append((math.log(square.numerator) - math.log(square.denominator)) / 2)
    return np.array(logs)
