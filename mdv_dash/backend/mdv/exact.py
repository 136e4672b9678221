"""MDV at every scale, as defined (Hu and Sung, section 3.2). Cubic in the number of rows.

Each row's distances are sorted once, into a matrix of ranks. At each scale the volumes are sorted once
for all rows and walked in ascending order, with a block of rows in the vector lanes: a volume belongs
to a row's neighbourhood if its rank is at most k, and a running count says whether it survives the trim.
"""

import numpy as np
from numba import njit

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import spans, stream_blocks
from mdv_dash.backend.errors import SettingsError
from mdv_dash.backend.mdv.deviation import BASE_STEP, Profile, log_base, log_volume, moments, z_scores
from mdv_dash.backend.mdv.scales import trimmed_count
from mdv_dash.backend.mdv.ties import Heaps, log_slack
from mdv_dash.backend.simd import WIDTH, load, splat, store, where

MAX_BYTES = 1.5e9
# A sort key is a squared distance with its last 16 bits replaced by the row: ties fall in canonical order.
ROW_MASK = np.uint64(0xFFFF)
STEPS_PER_TASK = 1e8


def seconds(n: int, d: int, n_scales: int) -> tuple[float, float]:
    """Rough time for ranking and for scoring on two cores. A formula, so that "auto" is repeatable."""
    return n * n * (3e-9 + 4e-11 * d), n * n_scales * (5e-8 + 6e-11 * n)


def check_size(n: int, n_scales: int) -> None:
    needed = 2 * n * n + 30 * n * n_scales
    if needed > MAX_BYTES:
        raise SettingsError(
            f"Exact MDV would need {needed / 1e9:,.1f} GB for {n:,} rows at {n_scales:,} scales; the limit "
            f"is {MAX_BYTES / 1e9} GB. Choose the algorithm 'auto' or 'fast'."
        )


class Exact:
    """The volumes of all rows at all scales, and their distances at `radius_ranks`.

    `X` is in canonical order.
    """

    def __init__(self, X: Floats, scales: Ints, trim: float, radius_ranks: Ints) -> None:
        n, d = X.shape
        self.scales, self.cuts = scales, trimmed_count(scales + 1, trim)
        self.ranks = np.empty((-(-n // WIDTH), n, WIDTH), np.int16)
        self.radii = np.empty((len(radius_ranks), n))
        self.log_v, self.log_slack, self.ratios = np.empty((3, len(scales), n))
        keys = np.empty((len(scales), n), np.uint64)
        j, heaps = scales // 2, Heaps(X, scales[0] // 2)
        columns, blocks = np.ascontiguousarray(X.T), spans(n, WIDTH)
        tasks = [(columns, start, stop, j, radius_ranks) for start, stop in blocks]
        for block, (ranks, radii, squared, tied) in enumerate(stream_blocks(_rank_block, tasks)):
            rows = slice(*blocks[block])
            self.ranks[block], self.radii[:, rows] = ranks, radii
            keys[:, rows] = squared.view(np.uint64) | np.arange(*blocks[block], dtype=np.uint64)
            self.log_v[:, rows] = log_v = log_volume(np.sqrt(squared), d)
            self.ratios[:, rows] = np.exp(log_v - log_base(log_v))
            self.log_slack[:, rows] = log_slack(log_v, tied / j[:, None], heaps.log_step(j[:, None], rows))
        keys.sort()
        self.ascending = keys.astype(np.uint16)

    def scores(self) -> Floats:
        n = self.log_v.shape[1]
        size = int(np.clip(STEPS_PER_TASK // n**2, 4, 128))
        tasks = [(self.ranks, *self._at(slice(*span))) for span in spans(len(self.scales), size)]
        best = np.full(n, -np.inf)
        for scores in stream_blocks(_best_z, tasks):
            np.maximum(best, scores, out=best)
        return best

    def profile(self, row: int) -> Profile:
        ranks = self.ranks[row // WIDTH][None]
        log_mu, log_sigma = _moments(ranks, *self._at(slice(None)))
        return Profile(self.log_v[:, row], log_mu[:, row % WIDTH], log_sigma[:, row % WIDTH])

    def _at(self, part: slice) -> list[Floats | Ints]:
        tables = (self.scales, self.cuts, self.ascending, self.log_v, self.ratios, self.log_slack)
        return [table[part] for table in tables]


def _rank_block(
    columns: Floats, start: int, stop: int, j: Ints, radius_ranks: Ints
) -> tuple[Ints, Floats, Floats, Ints]:
    squared = _squared_distances(columns, start, stop)
    # Rounding to the nearest key makes ties of distances that differ by rounding error alone.
    keys = (squared.view(np.uint64) + np.uint64(0x8000)) & ~ROW_MASK
    keys |= np.arange(keys.shape[1], dtype=np.uint64)
    keys.sort()
    rows, ordered = keys.astype(np.uint16), (keys & ~ROW_MASK).view(np.float64)
    ranks, tied = _ranks_and_ties(rows, ordered, j)
    radii = np.sqrt(np.take_along_axis(squared, rows[:, radius_ranks], axis=1))
    return ranks, radii.T, np.ascontiguousarray(ordered[:, j].T), tied


@njit(nogil=True, cache=True)
def _squared_distances(columns: Floats, start: int, stop: int) -> Floats:
    d, n = columns.shape
    squared = np.zeros((stop - start, n))
    for first in range(0, d, 16):  # A few columns at a time stay in cache for the whole block.
        for i in range(stop - start):
            for c in range(first, min(first + 16, d)):
                own = columns[c, start + i]
                for other in range(n):
                    squared[i, other] += (columns[c, other] - own) ** 2
    return squared


@njit(nogil=True, cache=True)
def _ranks_and_ties(rows: Ints, ordered: Floats, j: Ints) -> tuple[Ints, Ints]:
    """Each row's rank seen from each lane, and how many other ranks share the radius at each `j`."""
    lanes, n = rows.shape
    ranks = np.empty((n, WIDTH), np.int16)
    tied = np.empty((len(j), lanes), np.int16)
    for lane in range(WIDTH):
        source = min(lane, lanes - 1)  # Spare lanes repeat the last row.
        for rank in range(n):
            ranks[rows[source, rank], lane] = rank
    for lane in range(lanes):
        first = last = -1
        for s in range(len(j)):
            if j[s] > last:
                first = last = j[s]
                while first > 0 and ordered[lane, first - 1] == ordered[lane, last]:
                    first -= 1
                while last < n - 1 and ordered[lane, last + 1] == ordered[lane, first]:
                    last += 1
            tied[s, lane] = last - first
    return ranks, tied


def _best_z(
    ranks: Ints, scales: Ints, cuts: Ints, ascending: Ints, log_v: Floats, ratios: Floats, slack: Floats
) -> Floats:
    log_mu, log_sigma = _moments(ranks, scales, cuts, ascending, log_v, ratios, slack)
    n = log_v.shape[1]
    return z_scores(log_v, log_mu[:, :n], log_sigma[:, :n]).max(axis=0)


def _moments(
    ranks: Ints, scales: Ints, cuts: Ints, ascending: Ints, log_v: Floats, ratios: Floats, slack: Floats
) -> tuple[Floats, Floats]:
    sums = _trimmed_sums(ranks, scales, cuts, ascending, log_v, ratios, slack)
    log_top, total, squares, log_floor = sums.reshape(4, len(scales), -1)
    return moments(log_top, total, squares, (scales + 1 - 2 * cuts)[:, None], log_floor)


@njit(nogil=True, cache=True)
def _trimmed_sums(
    ranks: Ints, scales: Ints, cuts: Ints, ascending: Ints, log_v: Floats, ratios: Floats, slack: Floats
) -> Floats:
    """What `moments` takes, for each scale and lane."""
    blocks, n, _ = ranks.shape
    sums = np.empty((4, len(scales), blocks, WIDTH))
    ends, factors = np.empty((2, WIDTH), np.int16), np.empty(WIDTH)
    zero, one = splat(np.int16(0)), splat(np.int16(1))
    for block in range(blocks):
        rank = ranks[block]
        for s in range(len(scales)):
            rows, k = ascending[s], splat(np.int16(scales[s]))

            # First walk: the positions of the lowest and the highest volume that each lane keeps.
            below, up_to = splat(np.int16(cuts[s])), splat(np.int16(scales[s] - cuts[s]))
            seen = low = high = zero
            for i in range(n):
                seen = where(load(rank, np.int64(rows[i]) * WIDTH) <= k, seen + one, seen)
                low = where(seen <= below, low + one, low)
                high = where(seen <= up_to, high + one, high)
            store(ends, 0, low)
            store(ends, WIDTH, high)
            start, end = n, 0
            for lane in range(WIDTH):
                start, end = min(start, ends[0, lane]), max(end, ends[1, lane] + 1)
                bottom, top = rows[ends[0, lane]], rows[ends[1, lane]]
                sums[0, s, block, lane] = log_v[s, top]
                sums[3, s, block, lane] = max(slack[s, bottom], slack[s, top])

            # Second walk: the sums between them, one stretch of volumes with a common base at a time.
            total = squares = splat(0.0)
            while start < end:
                base, stop = log_base(log_v[s, rows[start]]), end
                if log_base(log_v[s, rows[end - 1]]) > base:
                    stop = start + 1
                    while log_base(log_v[s, rows[stop]]) == base:
                        stop += 1
                for lane in range(WIDTH):
                    factors[lane] = np.exp(min(base - sums[0, s, block, lane], BASE_STEP))
                factor, at = load(factors, 0), splat(np.int16(start))
                for i in range(start, stop):
                    kept = (load(rank, np.int64(rows[i]) * WIDTH) <= k) & (low <= at) & (at <= high)
                    x = splat(ratios[s, rows[i]]) * factor - splat(1.0)
                    total, squares = where(kept, total + x, total), where(kept, squares + x * x, squares)
                    at = at + one
                start = stop
            store(sums[1, s, block], 0, total)
            store(sums[2, s, block], 0, squares)
    return sums
