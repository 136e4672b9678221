"""MDV over the whole range of k, in linear memory and, for few columns, about n log n time.

Two things depart from the paper. The scales grow by a share instead of by a step. And a large
neighbourhood is judged from a sample of it (see `levels`); the smallest scales use every row and are exact.
Each level takes two searches: one gives the references their volumes, the other compares every row with them.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import stream_blocks
from mdv_dash.backend.mdv.deviation import Profile
from mdv_dash.backend.mdv.levels import Level, level_for, plan_levels, search_cost
from mdv_dash.backend.mdv.references import References, measure, profile, score
from mdv_dash.backend.mdv.ties import Heaps
from mdv_dash.backend.neighbors import copy_counts
from mdv_dash.backend.neighbors.search import query_spans
from mdv_dash.backend.neighbors.tree import Tree, build_tree, tree_order
from mdv_dash.backend.progress import stage
from mdv_dash.backend.simd import WIDTH

# The tree order is refined to cells as small as the first thinning, so that samples are even.
CELL = 4
# `radii` is exact up to this rank. The usual choices among them are kept from the fit.
EXACT_RANKS = 20
KEPT_RANKS = (1, 2, 3, 4, 5, 10, 15, 20)


class Fast:
    """The references of every level. `X` is in canonical order; `stored` is an earlier `to_arrays`."""

    def __init__(self, X: Floats, scales: Ints, trim: float, stored: Mapping[str, NDArray[Any]]) -> None:
        n = len(X)
        self.levels, self.trim = plan_levels(n, scales), trim
        self.scales = np.concatenate([level.scales for level in self.levels])
        with stage(0, 0.8):
            self.order = stored["order"] if stored else tree_order(X, np.arange(n), CELL).astype(np.int32)
        with stage(0.8, 1):
            self.heaps = Heaps(X, min(scales[0] // 2, EXACT_RANKS))

        # Copies are asked about once, which also gives them equal scores. `query` maps rows to `points`.
        starts, counts = copy_counts(X)
        is_first = np.zeros(n, bool)
        is_first[starts] = True
        asked = self.order[is_first[self.order]]
        query = np.empty(n, np.int32)
        query[asked] = np.arange(len(asked))
        self.query = np.repeat(query[starts], counts)
        self.points = _narrowed(X[asked])

        self.known_radii: dict[int, Floats] = {}
        self.references = [
            self._references(level, self._tree(level), stored[f"radii_{i}"], stored[f"tied_{i}"])
            for i, level in enumerate(self.levels if stored else [])
        ]

    def scores(self) -> Floats:
        (m, d), n = self.points.shape, len(self.order)
        # Per level: the search for the references, which is shorter, and the search for all rows.
        costs = [
            search_cost(n // level.stride, d) * queries
            for level in self.levels
            for queries in (0.6 * min(n / level.stride, m), m)
        ]
        done = np.cumsum([0, *costs]) / sum(costs)
        best = np.full(m, -np.inf)
        for i, level in enumerate(self.levels):
            with stage(done[2 * i], done[2 * i + 1]):
                tree = self._tree(level)
                asked, each = np.unique(self.query[self._rows(level)], return_inverse=True)
                radii, tied = self._measure(tree, asked, level.sizes // 2)
                self.references.append(self._references(level, tree, radii.take(each, 1), tied.take(each, 1)))
            with stage(done[2 * i + 1], done[2 * i + 2]):
                self._score_level(self.references[i], best)
        return best[self.query]

    def profile(self, row: int) -> Profile:
        # The row's whole block is searched again, so that ties fall as they did in the fit.
        block, lane = divmod(self.query[row], WIDTH)
        queries = self.points[block * WIDTH : (block + 1) * WIDTH]
        parts = [profile(references, queries)[1] for references in self.references]
        return Profile(*np.concatenate(parts, axis=1)[:, :, lane])

    def radii(self, j: int) -> Floats:
        """Distances at the nearest rank that the fit measured, if one is close; else by a new search."""
        options = [(level, rank, at) for level in self.levels for rank, at in _kept_ranks(level).items()]
        level, rank, at = min(options, key=lambda option: abs(math.log(option[1] / j)))
        if rank != j and (j <= EXACT_RANKS or abs(math.log(rank / j)) > 0.2):
            level, rank = level_for(len(self.order), np.array([j])), j
            at = level.sizes[0]
        if rank not in self.known_radii:
            asked = np.arange(len(self.points))
            self.known_radii[rank] = self._measure(self._tree(level), asked, np.array([at]))[0][0]
        return self.known_radii[rank][self.query].astype(np.float64)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays: dict[str, NDArray[Any]] = {"order": self.order}
        for i, references in enumerate(self.references):
            arrays |= {f"radii_{i}": references.radii, f"tied_{i}": references.tied}
        return arrays

    def _rows(self, level: Level) -> Ints:
        return self.order[level.references(len(self.order))]

    def _tree(self, level: Level) -> Tree:
        return build_tree(self.points[self.query[self._rows(level)]])

    def _references(self, level: Level, tree: Tree, radii: Floats, tied: Ints) -> References:
        most_tied = tied.max(axis=1) / (level.sizes // 2)
        return References(level, self.trim, tree, self._rows(level), radii, tied, most_tied, self.heaps)

    def _measure(self, tree: Tree, asked: Ints, j: Ints) -> tuple[Floats, Ints]:
        parts = [slice(*span) for span in query_spans(len(asked), tree, j[-1])]
        radii, tied = (
            np.empty((len(j), len(asked)), self.points.dtype),
            np.empty((len(j), len(asked)), np.uint8),
        )
        tasks = [(tree, self.points[asked[part]], j) for part in parts]
        for i, found in enumerate(stream_blocks(measure, tasks)):
            radii[:, parts[i]], tied[:, parts[i]] = found
        return radii, tied

    def _score_level(self, references: References, best: Floats) -> None:
        kept = _kept_ranks(references.level)
        parts = [slice(*span) for span in query_spans(len(best), references.tree, references.level.sizes[-1])]
        radii = np.empty((len(kept), len(best)), self.points.dtype)
        tasks = [(references, self.points[part], np.array(list(kept.values()))) for part in parts]
        for i, (z, found) in enumerate(stream_blocks(score, tasks)):
            np.maximum(best[parts[i]], z, out=best[parts[i]])
            radii[:, parts[i]] = found
        self.known_radii |= dict(zip(kept, radii, strict=True))


def _kept_ranks(level: Level) -> dict[int, int]:
    """The ranks whose radii the fit keeps, each with its rank among the level's references."""
    small = [j for j in KEPT_RANKS if level.stride == 1 and j <= level.sizes[-1]]
    return {j: j for j in small} | {int(j) * level.stride: int(j) for j in level.sizes // 2}


def _narrowed(points: Floats) -> Floats:
    """The points in single precision, which is twice as fast, if that still tells close ones apart."""
    centred = points - np.median(points[:: len(points) // 1000 + 1], axis=0)
    if np.abs(centred).max() > 1e15:
        return points
    narrow = centred.astype(np.float32)
    cells = narrow[: len(points) // 8 * 8].reshape(-1, 8, points.shape[1])
    extent = np.abs(cells - cells[:, :1]).max(axis=(1, 2))
    blur = np.finfo(np.float32).eps * np.abs(cells[:, 0]).max(axis=1)
    return narrow if len(cells) and (extent > 1000 * blur + 1e-15).all() else points
