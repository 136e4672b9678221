"""MDV over the whole range of k, in linear memory and, for few columns, about n log n time.

Two things depart from the paper. The scales grow by a share instead of by a step. And a large
neighbourhood is judged from a sample of it (see `levels`); the smallest scales use every row and are exact.
Each level has two passes: one gives the references their volumes, the other compares every row with them.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import spans, stream_blocks
from mdv_dash.backend.mdv.deviation import Profile
from mdv_dash.backend.mdv.levels import Level, level_for, plan_levels, search_cost
from mdv_dash.backend.mdv.references import References, compare, look_around, measure, score
from mdv_dash.backend.mdv.ties import Heaps
from mdv_dash.backend.neighbors import copy_counts
from mdv_dash.backend.neighbors.kernel import group_size, query_tasks
from mdv_dash.backend.neighbors.tree import Tree, build_tree, tree_order
from mdv_dash.backend.progress import report, stage

# The tree order is refined to cells as small as the first thinning, so that samples are even.
CELL = 4
# `radii` is exact up to this rank. The usual choices among them are kept from the fit.
EXACT_RANKS = 20
KEPT_RANKS = np.array([1, 2, 3, 4, 5, 10, 15, 20])
KEPT_NEIGHBOURS = 70_000_000


class Fast:
    """The references of every level. `X` is in canonical order; `stored` is an earlier `to_arrays`."""

    def __init__(self, X: Floats, scales: Ints, trim: float, stored: Mapping[str, NDArray[Any]]) -> None:
        n = len(X)
        self.levels, self.trim = plan_levels(n, scales), trim
        self.scales = np.concatenate([level.scales for level in self.levels])
        with stage(0, 0.6):
            self.order = stored["order"] if stored else tree_order(X, np.arange(n), CELL).astype(np.int32)
        with stage(0.6, 0.8):
            self.heaps = Heaps(X, min(scales[0] // 2, EXACT_RANKS))

        # Copies are asked about once, which also gives them equal scores. `query` maps rows to `points`.
        starts, counts = copy_counts(X)
        is_first = np.zeros(n, bool)
        is_first[starts] = True
        asked = self.order[is_first[self.order]]
        query = np.empty(n, np.int32)
        query[asked] = np.arange(len(asked))
        self.query = np.repeat(query[starts], counts)
        with stage(0.8, 1):
            self.points = _narrowed(X, asked)

        self.known_radii: dict[tuple[int, int], Floats] = {}  # By stride and rank among references.
        self.references = [
            self._references(level, self._tree(level), stored[f"radii_{i}"], stored[f"tied_{i}"])
            for i, level in enumerate(self.levels if stored else [])
        ]

    def scores(self) -> Floats:
        (m, d), n = self.points.shape, len(self.order)
        costs = []
        for level in self.levels:
            measured, cost = min(n / level.stride, m), search_cost(n // level.stride, d)
            costs += [measured * cost, m] if self._keeps(level) else [0.7 * measured * cost, m * (cost + 1)]
        done = np.cumsum([0, *costs]) / sum(costs)
        best = np.full(m, -np.inf)
        for i, level in enumerate(self.levels):
            with stage(done[2 * i], done[2 * i + 1]):
                seen = self._measure_level(level)
            with stage(done[2 * i + 1], done[2 * i + 2]):
                self._score_level(self.references[i], seen, best)
        return best[self.query]

    def profile(self, row: int) -> Profile:
        query, parts = self.query[row], []
        for references in self.references:
            # With the query that steered its search in the fit, ties fall as they did then.
            leader = query - query % group_size(references.tree, references.level.reach)
            parts.append(compare(references, *look_around(references, self.points[[leader, query]])))
        return Profile(*np.concatenate(parts, axis=1)[:, :, 1])

    def radii(self, j: int) -> Floats:
        """Distances at the nearest rank that the fit measured, if one is close; else by a new search."""
        options = [(level, int(at)) for level in self.levels for at in level.sizes // 2]
        level, at = min(options, key=lambda option: abs(math.log(option[1] * option[0].stride / j)))
        if j <= EXACT_RANKS or abs(math.log(at * level.stride / j)) > 0.2:
            level = level_for(len(self.order), np.array([j]))
            at = int(level.sizes[0])
        if (level.stride, at) not in self.known_radii:
            radii = self._measure(self._tree(level), self.points, np.array([at]), at + 1, keep=False)[0]
            self.known_radii[level.stride, at] = radii[0]
        return self.known_radii[level.stride, at][self.query].astype(np.float64)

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

    def _keeps(self, level: Level) -> bool:
        """At the first level both passes ask about every row, so one will do if memory allows."""
        return level.stride == 1 and len(self.points) * level.reach <= KEPT_NEIGHBOURS

    def _measure(
        self, tree: Tree, queries: Floats, j: Ints, k: int, keep: bool
    ) -> tuple[Floats, Ints, list[Ints | None]]:
        parts, places = query_tasks(len(queries), tree, k), []
        radii, tied = (np.empty((len(j), len(queries)), dtype) for dtype in (queries.dtype, np.uint8))
        for i, found in enumerate(stream_blocks(measure, [(tree, queries[p], j, k, keep) for p in parts])):
            radii[:, parts[i]], tied[:, parts[i]] = found[:2]
            places.append(found[2])
        return radii, tied, places

    def _measure_level(self, level: Level) -> list[Ints | None]:
        """Add the level's references. Returns each task's neighbours, if they are kept."""
        tree, keep, j = self._tree(level), self._keeps(level), level.sizes // 2
        report(0)
        asked, each = np.unique(self.query[self._rows(level)], return_inverse=True)
        ranks = np.union1d(j, KEPT_RANKS[level.reach > KEPT_RANKS]) if level.stride == 1 else j
        # Without `keep`, search only a little further than j, to see the ties.
        k = level.reach if keep else min(ranks[-1] + ranks[-1] // 8 + 2, level.reach)
        radii, tied, places = self._measure(tree, self.points[asked], ranks, k, keep)
        if level.stride == 1:
            self.known_radii |= {(1, rank): values for rank, values in zip(ranks, radii, strict=True)}
        at_scales = np.ix_(np.searchsorted(ranks, j), each)
        self.references.append(self._references(level, tree, radii[at_scales], tied[at_scales]))
        return places if keep else []

    def _score_level(self, references: References, places: list[Ints | None], best: Floats) -> None:
        level, m = references.level, len(best)
        parts = query_tasks(m, references.tree, level.reach)
        keys = [(level.stride, j) for j in level.sizes // 2]
        radii = [self.known_radii.setdefault(key, np.empty(m, self.points.dtype)) for key in keys]
        tasks = [
            (
                references,
                self.points[part],
                (np.array([r[part] for r in radii]), places[i]) if places else None,
            )
            for i, part in enumerate(parts)
        ]
        for i, (z, found) in enumerate(stream_blocks(score, tasks)):
            np.maximum(best[parts[i]], z, out=best[parts[i]])
            for known, values in zip(radii, found, strict=True):
                known[parts[i]] = values


def _narrowed(X: Floats, rows: Ints) -> Floats:
    """`X[rows]` in single precision, which is twice as fast, if that still tells close rows apart."""
    centre = np.median(X[rows[:: len(rows) // 1000 + 1]], axis=0)
    narrow = np.empty((len(rows), X.shape[1]), np.float32)
    for start, stop in spans(len(rows), 4096):
        report(start / len(rows))
        centred = X[rows[start:stop]] - centre
        # Eight rows side by side in the tree order are near one another.
        cells = centred[: len(centred) // 8 * 8].reshape(-1, 8, X.shape[1])
        extent = np.abs(cells - cells[:, :1]).max(axis=(1, 2))
        blur = np.finfo(np.float32).eps * np.abs(cells[:, 0]).max(axis=1)
        if len(rows) < 8 or np.abs(centred).max() > 1e15 or (extent < 1000 * blur + 1e-15).any():
            return X[rows]
        narrow[start:stop] = centred
    return narrow
