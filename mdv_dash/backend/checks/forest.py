"""Which fitted rows are like a given one, by extremely randomised trees (Geurts, Ernst and Wehenkel).

Trees come in pairs, each shaped by one half of the rows. A fitted row asks only the trees that it did not
shape, and never counts itself, so it is judged just as a new row would be. All of it is plain arrays.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import njit

from mdv_dash.backend.arrays import Floats, Ints

PAIRS = 16
SHAPING = 1500
"""The most rows that shape one tree."""
TRIED = 8
"""The cuts tried at each node."""


@dataclass(frozen=True)
class Forest:
    """`feature`, `cut` and `child` have one entry a node, tree after tree. A leaf has no child."""

    feature: Ints
    cut: Floats
    child: Ints
    roots: Ints
    importance: Floats
    """Each feature's share of what the cuts gained."""

    @classmethod
    def fit(cls, features: Floats, target: Floats, leaf: int, classes: bool = False) -> Self:
        """Rows whose `target` is NaN take no part. With `classes`, it holds whole numbers from 0."""
        features = np.asfortranarray(features, np.float32)
        pairs = PAIRS if len(target) < 4 * SHAPING else PAIRS // 2
        feature, cut, child, roots, gains = _grow(features, target.astype(float), leaf, classes, pairs)
        return cls(feature, cut, child, roots, gains / (gains.sum() or 1))

    def leaves(self, features: Floats, seats: Ints | None = None) -> Ints:
        """(n, pairs): the leaves that each row asks. Without `seats`, (n, trees): its leaf in every tree."""
        features = np.ascontiguousarray(features, np.float32)
        asking = np.zeros(len(features), np.int32) if seats is None else seats.astype(np.int32)
        return _leaves(self.feature, self.cut, self.child, self.roots, features, asking, seats is None)


@dataclass(frozen=True)
class Smoother:
    """The mean of a target among the fitted rows that are like a row."""

    forest: Forest
    sums: Floats
    counts: Floats
    own: Floats
    """The fitted rows' targets, to take each out of its own mean."""

    @classmethod
    def fit(cls, features: Floats, target: Floats, leaf: int) -> Self:
        forest, known = Forest.fit(features, target, leaf), ~np.isnan(target)
        leaves, nodes = forest.leaves(features[known]), len(forest.cut)
        sums = np.bincount(leaves.ravel(), np.repeat(target[known], leaves.shape[1]), nodes)
        counts = np.bincount(leaves.ravel(), minlength=nodes)
        return cls(forest, sums.astype(np.float32), counts.astype(np.float32), target.astype(np.float32))

    def predict(self, features: Floats, seats: Ints) -> tuple[Floats, Floats]:
        """The mean over the trees, and by how much they disagree."""
        own = np.where(seats >= 0, self.own[seats], np.nan)
        return _means(self.forest.leaves(features, seats), self.sums, self.counts, own)


@njit(nogil=True, cache=True, inline="always")
def _mixed(number: int) -> int:
    """SplitMix64's finaliser: the trees' only source of chance."""
    x = np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((x ^ (x >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@njit(nogil=True, cache=True, inline="always")
def _goes_right(value: Any, cut: Any, node: int) -> bool:
    # A blank goes either way, so that the trees disagree about its row.
    return (value > cut) | ((value != value) & (node & 2 == 0))


@njit(nogil=True, cache=True)
def _grow(
    X: Floats, y: Floats, leaf: int, classes: bool, pairs: int
) -> tuple[Ints, Floats, Ints, Ints, Floats]:
    n, width = X.shape
    most = 2 * pairs * (2 * min(n, SHAPING) // leaf + 1)
    feature, cut, child = np.zeros(most, np.int16), np.zeros(most, np.float32), np.zeros(most, np.int32)
    starts, ends = np.zeros(most, np.int32), np.zeros(most, np.int32)
    roots, gains = np.zeros(2 * pairs, np.int32), np.zeros(width)
    rows, target, count, draws = np.empty(n, np.int32), np.empty(n), 0, 0
    for tree in range(2 * pairs):
        size = 0
        for row in range(n):
            if y[row] == y[row] and (_mixed(row + 1) >> (tree // 2)) & 1 == tree % 2:
                rows[size], size = row, size + 1
        for i in range(SHAPING if size > SHAPING else 0):
            rows[i] = rows[i * size // SHAPING]
        node = roots[tree] = count
        starts[node], ends[node], count = 0, min(size, SHAPING), count + 1
        while node < count:
            start, size = starts[node], ends[node] - starts[node]
            own, best = rows[start : start + size], 1e-12
            total = 0.0
            for i in range(size):
                # Classes are told apart two random halves at a time.
                target[i] = _mixed(int(y[own[i]]) + 7919 * node + 1) & 1 if classes else y[own[i]]
                total += target[i]
            if classes and size and (total == 0 or total == size):
                total = 0.0
                for i in range(size):
                    target[i] = y[own[i]] == y[own[0]]
                    total += target[i]
            for _ in range(
                max(TRIED, min(width, 3 * TRIED))
                * (2 if classes else 1)
                * (size >= 2 * leaf and not (classes and total == size))
            ):
                draws += 3
                f = _mixed(draws) % width
                column = X[:, f]
                one, other = column[own[_mixed(draws + 1) % size]], column[own[_mixed(draws + 2) % size]]
                at = np.float32(0.4142 * one + 0.5858 * other) if one != other else one
                right, part = 0, 0.0
                for i in range(size):
                    goes = _goes_right(column[own[i]], at, node)
                    right += goes
                    part += goes * target[i]
                if leaf <= right <= size - leaf and at == at:
                    gain = (part - total * right / size) ** 2 * size / (right * (size - right))
                    if gain > best * (1 + 1e-6):
                        best, feature[node], cut[node] = gain, f, at
            if best > 1e-12:
                left = 0
                for i in range(size):
                    if not _goes_right(X[own[i], feature[node]], cut[node], node):
                        own[left], own[i], left = own[i], own[left], left + 1
                child[node] = count
                starts[count], ends[count] = start, start + left
                starts[count + 1], ends[count + 1] = start + left, start + size
                gains[feature[node]] += best
                count += 2
            node += 1
    return feature[:count].copy(), cut[:count].copy(), child[:count].copy(), roots, gains


@njit(nogil=True, cache=True)
def _leaves(
    feature: Ints, cut: Floats, child: Ints, roots: Ints, X: Floats, seats: Ints, every: bool
) -> Ints:
    leaves = np.empty((len(X), len(roots) if every else len(roots) // 2), np.int32)
    for row in range(len(X)):
        nodes, values, halves = leaves[row], X[row], _mixed(seats[row] + 1)
        for i in range(len(nodes)):
            nodes[i] = roots[i if every else 2 * i + 1 - ((halves >> i) & 1)]
        moved = True
        while moved:  # All trees a step at a time, so that the processor need not wait for any one.
            moved = False
            for i in range(len(nodes)):
                node = nodes[i]
                below = child[node]
                nodes[i] = below + _goes_right(values[feature[node]], cut[node], node) if below else node
                moved |= below != 0
    return leaves


@njit(nogil=True, cache=True)
def _means(leaves: Ints, sums: Floats, counts: Floats, own: Floats) -> tuple[Floats, Floats]:
    mean, doubt = np.empty(len(leaves)), np.empty(len(leaves))
    for row in range(len(leaves)):
        fitted, total, squares = own[row] == own[row], 0.0, 0.0
        for leaf in leaves[row]:
            value = (sums[leaf] - (own[row] if fitted else 0)) / max(counts[leaf] - fitted, 1)
            total, squares = total + value, squares + value * value
        mean[row] = total / leaves.shape[1]
        doubt[row] = np.sqrt(max(squares / leaves.shape[1] - mean[row] ** 2, 0))
    return mean, doubt
