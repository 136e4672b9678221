"""Large parts of a table that lie apart from each other. Each is judged by its own norm."""

from itertools import combinations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.neighbors import nearest
from mdv_dash.backend.prepare.scaling import centre_and_spread
from mdv_dash.backend.verdict.norm import evenly
from mdv_dash.backend.verdict.tails import Curve, resolution

SEARCHED = 1200
LINKS = 12
APART = 2.5
"""Two clusters are separate if their centres differ by this many times the sum of their spreads."""
FEWEST = 8, 15
"""The rows that a population needs: fewer where they are near a quarter of the table."""
MOST = 30
LESSER = 1 / 5
"""A cluster this large, beside the largest, is a population."""
LEFT_OVER = 1 / 4
"""Small groups together never make up more of a table than this."""
STRAY = -1


def components(count: int, first: Ints, second: Ints) -> Ints:
    """A label for each of `count` items, equal for items that the pairs link."""
    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def find_populations(sample: Floats) -> Ints:
    """Each row's population, the largest first, or `STRAY` in a small cluster. Rows in canonical order."""
    centre, spread = np.array([centre_and_spread(column) for column in evenly(sample, SEARCHED).T]).T
    sample = Curve(centre, np.where(spread > 0, spread, 1), np.zeros(1)).deviations(sample)
    searched = evenly(sample, SEARCHED)
    # Rounded values are spread over their step, so that yes and no do not make two populations.
    blur = np.random.default_rng(0).uniform(-0.5, 0.5, searched.shape) * [resolution(c) for c in searched.T]
    with progress.stage(0, 0.5):
        clusters = _clusters(searched + blur)
    sizes = np.bincount(clusters[clusters >= 0], minlength=1)
    ranked = np.argsort(-sizes, kind="stable")
    sizes = sizes[ranked]
    smaller = np.cumsum(sizes[::-1])[::-1]
    large = (sizes >= np.clip(0.22 * len(searched), *FEWEST)) & (
        (sizes >= LESSER * sizes[0]) | (smaller > LEFT_OVER * len(searched))
    )
    count = min(int(large.sum()), MOST)
    if len(sizes) == 1 or not count or sizes[count:].sum() > LEFT_OVER * len(searched):
        return np.zeros(len(sample), int)
    place = np.argsort(ranked)
    placed = clusters >= 0
    labels = np.where(place < count, place, STRAY)[clusters[placed]]
    with progress.stage(0.5, 1):
        return labels[nearest(searched[placed], 1, sample).indices[:, 0]]


def _clusters(points: Floats) -> Ints:
    """Link rows that are among each other's nearest, then join the pieces that have no gap between them."""
    n = len(points)
    k = int(np.clip(n // 10, 4, LINKS))
    found = nearest(points, k)
    first, second = np.repeat(np.arange(n), k), found.indices.ravel()
    mutual = found.distances.ravel() <= found.distances[second, -1] * (1 + 1e-9)
    pieces = components(n, first[mutual], second[mutual])
    kept = np.flatnonzero(np.bincount(pieces) > k)
    if len(kept) < 2:
        return np.zeros(n, int)
    # A loose row joins the piece of its nearest placed row only if that row is one of its neighbours.
    labels = np.where(np.isin(pieces, kept), np.searchsorted(kept, pieces), -1)
    members = [points[labels == label] for label in range(len(kept))]
    touching = [pair for pair in combinations(range(len(kept)), 2) if not _apart(*(members[i] for i in pair))]
    joined = components(len(kept), *np.reshape(touching, (-1, 2)).T.astype(int))
    around = labels[found.indices]
    labels = np.where(labels >= 0, labels, around[np.arange(n), (around >= 0).argmax(axis=1)])
    return np.where(labels >= 0, joined[labels], -1)


def _apart(one: Floats, other: Floats) -> bool:
    """Judged along the direction that separates them best."""
    shift = one.mean(axis=0) - other.mean(axis=0)
    direction = shift
    if len(one) + len(other) > 5 * len(shift):
        both = np.atleast_2d(np.cov(one.T) + np.cov(other.T))
        direction = np.linalg.solve(both + (0.01 * np.diag(both).mean() + 1e-12) * np.eye(len(both)), shift)
    needed = APART + 25 / min(len(one), len(other))  # A few rows clump by chance.
    return bool(shift @ direction > needed * ((one @ direction).std() + (other @ direction).std()))
