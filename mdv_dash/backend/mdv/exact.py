"""MDV at every scale, as defined (Hu and Sung, section 3.2). Cubic in the number of rows.

Each row's distances are sorted once, into a matrix of ranks. At each scale the volumes are sorted once
for all rows and walked in ascending order, with a block of rows in the vector lanes: a volume belongs
to a row's neighbourhood if its rank is at most k, and a running count says whether it survives the trim.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import spans, stream_blocks
from mdv_dash.backend.errors import SettingsError
from mdv_dash.backend.mdv.deviation import Profile, log_volume, moments, z_scores
from mdv_dash.backend.mdv.scales import trimmed_count
from mdv_dash.backend.mdv.ties import Heaps, count_ties, log_slack
from mdv_dash.backend.simd import WIDTH, aligned, kernel, load, splat, store, where

MAX_BYTES = 1.5e9
# A sort key is a squared distance with its last 16 bits replaced by the row: ties fall in canonical order.
ROW_MASK = np.uint64(0xFFFF)
# The kernel holds a volume as its ratio to a base, which moves in steps that a float can span.
BASE_STEP = 512.0
CELLS_PER_TASK = 6e7
STEPS_PER_TASK = 1e8


def seconds(n: int, d: int, n_scales: int) -> tuple[float, float]:
    """Rough time for ranking and for scoring on two cores. A formula, so that "auto" is repeatable."""
    return n * n * (3e-9 + 4e-11 * d), n * n_scales * (5e-8 + 6e-11 * n)


def check_size(n: int, n_scales: int) -> None:
    needed = 2 * n * n + 34 * n * n_scales
    if needed > MAX_BYTES:
        raise SettingsError(
            f"Exact MDV would need {needed / 1e9:,.1f} GB for {n:,} rows at {n_scales:,} scales; the limit "
            f"is {MAX_BYTES / 1e9} GB. Choose the algorithm 'auto' or 'fast'."
        )


class Exact:
    """The volumes of all rows at all scales. `X` is in canonical order."""

    def __init__(self, X: Floats, scales: Ints, trim: float) -> None:
        self.X, self.scales, self.cuts = X, scales, trimmed_count(scales + 1, trim)
        n, j = len(X), scales // 2
        self.ranks = aligned((-(-n // WIDTH), n, WIDTH), np.int16)
        self.log_v, self.ratios, self.log_slack = np.empty((3, len(scales), n))
        keys = np.empty((len(scales), n), np.uint64)
        columns, heaps = np.ascontiguousarray(X.T), Heaps(X, j[0])
        parts = spans(n, WIDTH * int(np.clip(CELLS_PER_TASK // (n * (X.shape[1] + 100) * WIDTH), 1, 16)))
        tasks = [(columns, start, stop, j, heaps) for start, stop in parts]
        for part, tables in enumerate(stream_blocks(_rank_rows, tasks)):
            start, stop = parts[part]
            self.ranks[start // WIDTH : -(-stop // WIDTH)] = tables[0]
            for table, values in zip(
                (keys, self.log_v, self.ratios, self.log_slack), tables[1:], strict=True
            ):
                table[:, start:stop] = values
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
        ranks = np.repeat(self.ranks[row // WIDTH, :, row % WIDTH], WIDTH).reshape(1, -1, WIDTH)
        log_mu, log_sigma = _moments(ranks, *self._at(slice(None)))
        return Profile(self.log_v[:, row], log_mu[:, 0], log_sigma[:, 0])

    def _at(self, part: slice) -> list[NDArray[Any]]:
        tables = (self.scales, self.cuts, self.ascending, self.log_v, self.ratios, self.log_slack)
        return [table[part] for table in tables]


@register_jitable
def _log_base(log_v: Any) -> Any:
    return np.rint(log_v / BASE_STEP) * BASE_STEP


def _rank_rows(columns: Floats, start: int, stop: int, j: Ints, heaps: Heaps) -> tuple[NDArray[Any], ...]:
    """For these rows: the ranks of all rows, and at each scale a sort key, log V, V / base and log slack."""
    d, n = columns.shape
    keys = _squared_distances(columns, start, stop).view(np.uint64)
    keys += np.uint64(0x8000)  # Round to nearest: distances that differ by rounding error become ties.
    keys &= ~ROW_MASK
    keys |= np.arange(n, dtype=np.uint64)
    keys.sort()
    ranks = _ranks_in_lanes(keys.astype(np.uint16))
    keys &= ~ROW_MASK
    tied = count_ties(keys.view(np.float64), np.repeat(j[:, None], stop - start, axis=1), 0.0)
    keys = keys.T[j]
    log_v = log_volume(np.sqrt(keys.view(np.float64)), d)
    slack = log_slack(log_v, tied / j[:, None], heaps.log_step(j[:, None], slice(start, stop)))
    return (
        ranks,
        keys | np.arange(start, stop, dtype=np.uint64),
        log_v,
        np.exp(log_v - _log_base(log_v)),
        slack,
    )


@kernel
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


@kernel
def _ranks_in_lanes(nearest_first: Ints) -> Ints:
    m, n = nearest_first.shape
    ranks = np.empty(((m + WIDTH - 1) // WIDTH, n, WIDTH), np.int16)
    for block in range(len(ranks)):
        for lane in range(WIDTH):
            source = min(block * WIDTH + lane, m - 1)  # Spare lanes repeat the last row.
            for rank in range(n):
                ranks[block, nearest_first[source, rank], lane] = rank
    return ranks


def _best_z(
    ranks: Ints, scales: Ints, cuts: Ints, ascending: Ints, log_v: Floats, ratios: Floats, slack: Floats
) -> Floats:
    log_mu, log_sigma = _moments(ranks, scales, cuts, ascending, log_v, ratios, slack)
    n = log_v.shape[1]
    return z_scores(log_v, log_mu[:, :n], log_sigma[:, :n]).max(axis=0)


def _moments(
    ranks: Ints, scales: Ints, cuts: Ints, ascending: Ints, log_v: Floats, ratios: Floats, slack: Floats
) -> tuple[Floats, Floats]:
    sums = _trimmed_sums(ranks, ranks.min(axis=2), scales, cuts, ascending, log_v, ratios, slack)
    log_top, total, squares, log_floor = sums.reshape(4, len(scales), -1)
    return moments(log_top, total, squares, (scales + 1 - 2 * cuts)[:, None], log_floor)


@kernel
def _trimmed_sums(
    ranks: Ints,
    least_ranks: Ints,
    scales: Ints,
    cuts: Ints,
    ascending: Ints,
    log_v: Floats,
    ratios: Floats,
    slack: Floats,
) -> Floats:
    """What `moments` takes, for each scale and lane. `least_ranks` is the least of `ranks` in each block."""
    blocks, n, _ = ranks.shape
    sums = np.empty((4, len(scales), blocks, WIDTH))
    rows, ends, factors = np.empty(n, np.uint32), np.empty((2, WIDTH), np.int16), np.empty(WIDTH)
    zero, one = splat(np.int16(0)), splat(np.int16(1))
    for block in range(blocks):
        rank = ranks[block]
        for s in range(len(scales)):
            k, members = splat(np.int16(scales[s])), 0
            for row in ascending[s]:  # Leave out the rows that are in no lane's neighbourhood.
                rows[np.uint32(members)] = row
                members += least_ranks[block, row] <= scales[s]

            # First walk: the positions of the lowest and the highest volume that each lane keeps.
            below, up_to = splat(np.int16(cuts[s])), splat(np.int16(scales[s] - cuts[s]))
            seen = low = high = zero
            for i in range(members):
                seen = where(load(rank, rows[i] * WIDTH) <= k, seen + one, seen)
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
                base, stop = _log_base(log_v[s, rows[start]]), end
                if _log_base(log_v[s, rows[end - 1]]) > base:
                    stop = start + 1
                    while _log_base(log_v[s, rows[stop]]) == base:
                        stop += 1
                for lane in range(WIDTH):
                    factors[lane] = np.exp(min(base - sums[0, s, block, lane], BASE_STEP))
                factor, at = load(factors, 0), splat(np.int16(start))
                for i in range(start, stop):
                    kept = (load(rank, rows[i] * WIDTH) <= k) & (low <= at) & (at <= high)
                    x = splat(ratios[s, rows[i]]) * factor - splat(1.0)
                    total, squares = where(kept, total + x, total), where(kept, squares + x * x, squares)
                    at = at + one
                start = stop
            store(sums[1, s, block], 0, total)
            store(sums[2, s, block], 0, squares)
    return sums
