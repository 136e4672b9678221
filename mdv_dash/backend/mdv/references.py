"""The work of fast MDV on one block of rows at one level."""

from dataclasses import dataclass, replace

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import Shared
from mdv_dash.backend.mdv.deviation import Profile, log_volume, moments, z_scores
from mdv_dash.backend.mdv.levels import Level
from mdv_dash.backend.mdv.scales import trimmed_count
from mdv_dash.backend.mdv.ties import Heaps, count_ties, log_slack
from mdv_dash.backend.neighbors.kernel import search
from mdv_dash.backend.neighbors.tree import Tree
from mdv_dash.backend.simd import WIDTH, kernel, load, splat, total, where

# Squared distances this close are tied: single precision blurs a grid by about so much.
TIE_TOLERANCE = 1e-5
# No radius is trusted to more than this share of itself.
RADIUS_ERROR = 1e-6


@dataclass(frozen=True)
class References(Shared):
    """A level's sample, with what `measure` found for each of its rows at each scale."""

    level: Level
    trim: float
    tree: Tree
    rows: Ints
    radii: Floats
    tied: Ints
    most_tied: Floats  # at each scale, as a share of j
    heaps: Heaps

    def searched_exactly(self) -> "References":
        return replace(self, tree=self.tree.exact or self.tree)


def measure(tree: Tree, queries: Floats, j: Ints, reach: int, keep: bool) -> tuple[Floats, Ints, Ints | None]:
    """Each query's distance to its j-th nearest other reference, and how many more share it: (len(j), m).

    With `keep`, also the places of its `reach` nearest references.
    """
    # Otherwise search only a little further than j, to see the ties.
    squared, places = search(tree, queries, reach if keep else min(j[-1] + j[-1] // 8 + 2, reach))
    tied = count_ties(squared, _ranks_of_others(squared, j), TIE_TOLERANCE)
    return (
        _radii(squared, j).astype(queries.dtype),
        np.minimum(tied, np.minimum(j, 255)[:, None]).astype(np.uint8),
        places if keep else None,
    )


def look_around(references: References, queries: Floats) -> tuple[Floats, Ints]:
    """Each query's radius at each scale, and the places of its nearest references."""
    sizes = references.level.sizes
    squared, places = search(references.tree, queries, references.level.reach)
    return _radii(squared, sizes // 2).astype(queries.dtype), places


def score(references: References, queries: Floats, seen: tuple[Floats, Ints] | None) -> Floats:
    """Each query's largest z, last z and last radius at this level. `seen` is `look_around`, if known."""
    radii, places = seen or look_around(references, queries)
    z = z_scores(*compare(references, radii, places))
    return np.array([z.max(axis=0), z[-1], radii[-1]])


def compare(references: References, radii: Floats, places: Ints) -> Profile:
    """V, μ and σ, as (scales, queries)."""
    sizes, m, d = references.level.sizes, len(places), references.tree.low.shape[1]
    cuts = trimmed_count(sizes + 1, references.trim)
    found = np.empty((4, len(sizes), m))
    for s, (size, cut) in enumerate(zip(sizes + 1, cuts, strict=True)):
        flat = _gather(references.radii[s], places, size)
        flat[:-WIDTH].reshape(m, size).view(f"i{flat.itemsize}").sort()  # The same order, and quicker.
        found[:, s] = _trimmed_sums(flat, size, cut, d)
    bottoms, tops, totals, squares = found
    log_top, kept = log_volume(tops, d), (sizes + 1 - 2 * cuts)[:, None]
    log_floor = log_top + np.log(RADIUS_ERROR * d)

    # The slack of the two ends of a trimmed neighbourhood is looked up only where it could exceed σ.
    variance = (squares - totals**2 / kept) / (kept - 1)
    doubtful = (bottoms == 0) | (12 * variance < references.most_tied[:, None] ** 2)
    for s in np.flatnonzero(doubtful.any(axis=1)).tolist():
        queries = np.flatnonzero(doubtful[s])
        ends = np.column_stack([bottoms[s, queries], tops[s, queries]])
        members = _members_with(references.radii[s], places, queries, ends)
        steps = references.heaps.log_step(references.level.scales[s] // 2, references.rows[members])
        slack = log_slack(log_volume(ends, d), references.tied[s, members] / (sizes[s] // 2), steps)
        log_floor[s, queries] = np.maximum(log_floor[s, queries], np.maximum(*slack.T))
    return Profile(log_volume(radii, d), *moments(log_top, totals, squares, kept, log_floor))


def _ranks_of_others(squared: Floats, j: Ints) -> Ints:
    """A query that is itself a reference comes first among its neighbours, and does not count."""
    return j[:, None] - (squared[:, 0] > 0)


def _radii(squared: Floats, j: Ints) -> Floats:
    return np.sqrt(squared[np.arange(len(squared)), _ranks_of_others(squared, j)])


@kernel
def _gather(radii: Floats, places: Ints, size: int) -> Floats:
    """The radii of each query's `size` nearest references, end to end, with room for a last vector."""
    flat = np.empty(len(places) * size + WIDTH, radii.dtype)
    for query in range(len(places)):
        for i in range(size):
            flat[np.uint64(query * size + i)] = radii[np.uint64(places[query, i])]
    return flat


@kernel
def _members_with(radii: Floats, places: Ints, queries: Ints, ends: Floats) -> Ints:
    """The nearest reference that has each of these radii."""
    members = np.empty(ends.shape, np.int64)
    for i in range(len(queries)):
        for end in range(2):
            at = 0
            while radii[places[queries[i], at]] != ends[i, end]:
                at += 1
            members[i, end] = places[queries[i], at]
    return members


@kernel
def _trimmed_sums(flat: Floats, size: int, cut: int, d: int) -> Floats:
    """Of each query's sorted and kept radii: the least, the top, Σx and Σx² for x = (r / top) ** d - 1."""
    real, m = flat.dtype.type, (len(flat) - WIDTH) // size
    sums, lanes = np.zeros((4, m)), np.empty(WIDTH, flat.dtype)
    for lane in range(WIDTH):
        lanes[lane] = lane
    zero, one = splat(real(0)), splat(real(1))
    least = splat(real(1e-15 ** (1 / d)))  # Smaller ratios add nothing, and underflow is slow.
    for query in range(m):
        start, stop = query * size + cut, (query + 1) * size - cut
        sums[0, query], sums[1, query] = flat[start], flat[stop - 1]
        if flat[stop - 1] == 0:
            continue
        inverse, first, second = splat(real(1) / flat[stop - 1]), zero, zero
        for at in range(start, stop, WIDTH):
            ratio = where(load(lanes, 0) < splat(real(stop - at)), load(flat, at) * inverse, one)
            ratio = where(ratio < least, least, ratio)
            power, exponent = one, d
            while exponent > 1:
                if exponent & 1:
                    power = power * ratio
                ratio, exponent = ratio * ratio, exponent >> 1
            x = power * ratio - one
            first, second = first + x, second + x * x
        sums[2, query], sums[3, query] = total(first), total(second)
    return sums
