"""MDV over the whole range of k, in linear memory and about n log n time.

Two things depart from the paper. The scales grow by a share instead of by a step. And a large
neighbourhood is judged from a sample of it (see `levels`); the smallest scales use every row and are exact.
Each level has two passes: one gives the references their volumes, the other compares every row with them.

Large tables take two shortcuts more: in few columns close rows share their z (see `stand_ins`), and in many
the search is approximate (see `neighbors.approximate`).
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import run_blocks, spans, stream_blocks
from mdv_dash.backend.mdv.deviation import Profile
from mdv_dash.backend.mdv.levels import Level, plan_levels, search_cost
from mdv_dash.backend.mdv.references import References, compare, look_around, measure, score
from mdv_dash.backend.mdv.stand_ins import Asked
from mdv_dash.backend.mdv.ties import Heaps
from mdv_dash.backend.neighbors import copy_counts
from mdv_dash.backend.neighbors.approximate import quickest_tree
from mdv_dash.backend.neighbors.kernel import group_size, query_tasks
from mdv_dash.backend.neighbors.tree import Tree, build_tree, tree_order
from mdv_dash.backend.progress import report, stage

# The tree order is refined to cells as small as the first thinning, so that samples are even.
CELL = 4
# With more copies than this, a row has a heap whatever the first scale.
HEAP = 20
KEPT_NEIGHBOURS = 70_000_000
# A row whose near neighbours an approximate search missed looks like an outlier. So the rows that score
# highest at the level are searched again exactly, and more of them if even the last were ten times too high.
RECHECKED = 0.005, 0.02, 0.08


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

        with stage(1, 1):
            self.references = [
                self._references(level, self._tree(level), stored[f"radii_{i}"], stored[f"tied_{i}"])
                for i, level in enumerate(self.levels if stored else [])
            ]
        self.rechecked = [stored.get(f"rechecked_{i}", np.arange(0)) for i in range(len(self.levels))]
        self.asked = [Asked(np.arange(len(asked), dtype=np.int32))]
        for i in range(1, len(self.references)):
            self.asked.append(
                Asked(stored.get(f"asked_{i}", self.asked[-1].points), stored.get(f"places_{i}"))
            )

    def scores(self) -> Floats:
        (m, d), n = self.points.shape, len(self.order)
        costs = []
        for level in self.levels:
            measured, cost = min(n / level.stride, m), search_cost(n, level, d)
            kept = self._kept(level)
            scored = min(m, m * 2 * d / level.stride) if level.shortcuts and d <= 3 else m  # Stand-ins.
            costs += [measured * cost, scored + (scored - kept) * cost]
        done = np.cumsum([0, *costs]) / sum(costs)
        best, places = np.full(m, -np.inf), np.arange(m)
        for i, level in enumerate(self.levels):
            with stage(done[2 * i], done[2 * i + 1]):
                seen = self._measure_level(level)
            asked = self.asked[i]
            points = self.points if len(asked.points) == m else self.points[asked.points]
            with stage(done[2 * i + 1], done[2 * i + 2]):
                z, last_z, radii = self._score_level(i, points, seen)
            places = asked.of(places)
            np.maximum(best, z[places], out=best)
            if level is not self.levels[-1]:
                self.asked.append(asked.fewer(points, radii, last_z) if level.shortcuts else asked)
        return best[self.query]

    def profile(self, row: int) -> Profile:
        place, parts = self.query[row], []
        for references, asked, rechecked in zip(self.references, self.asked, self.rechecked, strict=True):
            place = asked.of(place)
            points, at = asked.points, place
            if place in rechecked:
                references, points, at = (
                    references.searched_exactly(),
                    points[rechecked],
                    rechecked.searchsorted(place),
                )
            # With the query that steered its search in the fit, ties fall as they did then.
            steering = at - at % group_size(references.tree, references.level.reach)
            parts.append(compare(references, *look_around(references, self.points[points[[steering, at]]])))
        return Profile(*np.concatenate(parts, axis=1)[:, :, 1])

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays: dict[str, NDArray[Any]] = {"order": self.order}
        for i, references in enumerate(self.references):
            arrays |= {f"radii_{i}": references.radii, f"tied_{i}": references.tied}
            arrays[f"rechecked_{i}"] = self.rechecked[i]
            if (places := self.asked[i].places) is not None:
                arrays |= {f"asked_{i}": self.asked[i].points, f"places_{i}": places}
        return arrays

    def _rows(self, level: Level) -> Ints:
        return self.order[level.references(len(self.order))]

    def _tree(self, level: Level) -> Tree:
        points = self.points[self.query[self._rows(level)]]
        return quickest_tree(points, level.reach, level.probes) if level.shortcuts else build_tree(points)

    def _references(self, level: Level, tree: Tree, radii: Floats, tied: Ints) -> References:
        most_tied = tied.max(axis=1) / (level.sizes // 2)
        return References(level, self.trim, tree, self._rows(level), radii, tied, most_tied, self.heaps)

    def _kept(self, level: Level) -> int:
        """At the first level both passes ask about every row. For so many, memory allows one search to do."""
        return min(len(self.points), KEPT_NEIGHBOURS // level.reach) if level.stride == 1 else 0

    def _measure_level(self, level: Level) -> list[tuple[Floats, Ints]]:
        """Add the level's references. Returns the radii and neighbours of the tasks that keep them."""
        with stage(0, 0.1):
            tree, kept, j = self._tree(level), self._kept(level), level.sizes // 2
        asked, each = np.unique(self.query[self._rows(level)], return_inverse=True)
        queries, parts, seen = self.points[asked], query_tasks(len(asked), tree, level.reach), []
        radii, tied = (np.empty((len(j), len(asked)), dtype) for dtype in (queries.dtype, np.uint8))
        tasks = [(tree, queries[part], j, level.reach, part.stop <= kept) for part in parts]
        with stage(0.1, 1):
            for i, (found, ties, places) in enumerate(stream_blocks(measure, tasks)):
                radii[:, parts[i]], tied[:, parts[i]] = found, ties
                if places is not None:
                    seen.append((found, places))
        self.references.append(self._references(level, tree, radii.take(each, 1), tied.take(each, 1)))
        return seen

    def _score_level(self, i: int, points: Floats, seen: list[tuple[Floats, Ints]]) -> Floats:
        references = self.references[i]
        with stage(0, 0.9):
            found = _score_all(references, points, seen)
        if references.tree.exact:
            rough, suspects = found[0].copy(), np.argsort(-found[0], kind="stable")
            for share in RECHECKED:
                batch = suspects[: math.ceil(share * len(points))]
                top = self.rechecked[i] = np.sort(batch)
                with stage(0.9, 0.9):
                    found[:, top] = _score_all(references.searched_exactly(), points[top], [])
                last = batch[len(batch) * 9 // 10 :]
                if np.median(np.arcsinh(rough[last]) - np.arcsinh(found[0, last])) < math.log(10):
                    break
        return found


def _score_all(references: References, points: Floats, seen: list[tuple[Floats, Ints]]) -> Floats:
    parts = query_tasks(len(points), references.tree, references.level.reach)
    tasks = [(references, points[part], seen[i] if i < len(seen) else None) for i, part in enumerate(parts)]
    return np.concatenate(run_blocks(score, tasks), axis=1)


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
