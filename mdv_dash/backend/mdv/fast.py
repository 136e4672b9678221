"""MDV over the whole range of k, in linear memory and, for few columns, about n log n time.

Two things depart from the paper. The scales grow by a share instead of by a step. And a large
neighbourhood is judged from a sample of it (see `levels`); the smallest scales use every row and are exact.
Each level has two passes: one gives the references their volumes, the other compares every row with them.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import spans, stream_blocks
from mdv_dash.backend.mdv.deviation import Profile
from mdv_dash.backend.mdv.levels import Level, plan_levels, search_cost
from mdv_dash.backend.mdv.references import References, compare, look_around, measure, score
from mdv_dash.backend.mdv.ties import Heaps
from mdv_dash.backend.neighbors import copy_counts
from mdv_dash.backend.neighbors.kernel import group_size, query_tasks
from mdv_dash.backend.neighbors.tree import Tree, build_tree, tree_order
from mdv_dash.backend.progress import report, stage

# The tree order is refined to cells as small as the first thinning, so that samples are even.
CELL = 4
# With more copies than this, a row has a heap whatever the first scale.
HEAP = 20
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
            self.heaps = Heaps(X, min(scales[0] // 2, HEAP))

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

    def _measure_level(self, level: Level) -> list[tuple[Floats, Ints]]:
        """Add the level's references. Returns each task's radii and neighbours, if they are kept."""
        tree, keep, j = self._tree(level), self._keeps(level), level.sizes // 2
        report(0)
        asked, each = np.unique(self.query[self._rows(level)], return_inverse=True)
        # Without `keep`, search only a little further than j, to see the ties.
        k = level.reach if keep else min(j[-1] + j[-1] // 8 + 2, level.reach)
        queries, parts, seen = self.points[asked], query_tasks(len(asked), tree, k), []
        radii, tied = (np.empty((len(j), len(asked)), dtype) for dtype in (queries.dtype, np.uint8))
        tasks = [(tree, queries[part], j, k, keep) for part in parts]
        for i, (found, ties, places) in enumerate(stream_blocks(measure, tasks)):
            radii[:, parts[i]], tied[:, parts[i]] = found, ties
            if places is not None:
                seen.append((found, places))
        self.references.append(self._references(level, tree, radii.take(each, 1), tied.take(each, 1)))
        return seen

    def _score_level(self, references: References, seen: list[tuple[Floats, Ints]], best: Floats) -> None:
        parts = query_tasks(len(best), references.tree, references.level.reach)
        tasks = [(references, self.points[part], seen[i] if seen else None) for i, part in enumerate(parts)]
        for i, z in enumerate(stream_blocks(score, tasks)):
            np.maximum(best[parts[i]], z, out=best[parts[i]])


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
