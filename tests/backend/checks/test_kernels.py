"""Each fast kernel against a slow, obvious twin."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from mdv_dash.backend.checks import level, lines
from mdv_dash.backend.checks.forest import Forest, Smoother
from mdv_dash.backend.checks.remote import mean_distances
from mdv_dash.backend.checks.tail import Tail
from mdv_dash.backend.prepare.series import around


def compiled_and_not(kernel):
    return pytest.mark.parametrize(
        "kernel", [kernel, getattr(kernel, "py_func", kernel)], ids=["numba", "python"]
    )


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 3)).astype(np.float32)
    return X, np.sign(X[:, 0]) + rng.normal(0, 0.1, 120)


def walk(forest, node, row):
    while forest.child[node]:
        node = forest.child[node] + (row[forest.feature[node]] > forest.cut[node])
    return node


def test_leaves_are_where_a_walk_down_each_tree_ends(data):
    X, y = data
    forest = Forest.fit(X, y, 3)
    assert_array_equal(forest.leaves(X), [[walk(forest, root, row) for root in forest.roots] for row in X])
    assert forest.importance[0] > 0.8


def test_a_row_asks_only_trees_that_it_did_not_shape(data):
    """With every other target unknown, only a tree that this row shaped could be split."""
    X, y = data
    trees = len(Forest.fit(X, y, 1).roots)
    forest = Forest.fit(X, (np.arange(120) == 7) * 1.0, 1)
    split = forest.child[forest.roots] != 0
    assert 0 < split.sum() <= trees / 2
    assert set(forest.leaves(X[[7]], np.array([7]))[0]) <= set(forest.roots[~split])


@pytest.mark.parametrize("fitted", [True, False])
def test_a_mean_is_of_the_other_rows_in_each_leaf(data, fitted):
    X, y = data
    smoother, seats = Smoother.fit(X, y, 3), np.arange(120) if fitted else np.full(120, -1)
    homes, asked = smoother.forest.leaves(X), smoother.forest.leaves(X, seats)
    means = np.array(
        [
            [y[(homes == leaf).any(axis=1) & (np.arange(120) != seat)].mean() for leaf in leaves]
            for seat, leaves in zip(seats, asked, strict=True)
        ]
    )
    assert_allclose(smoother.predict(X, seats), [means.mean(axis=1), means.std(axis=1)], atol=1e-4)


@compiled_and_not(level._count)
def test_votes_are_the_mean_shares_of_each_leaf_without_the_row(kernel):
    rng = np.random.default_rng(0)
    tallies, leaves = rng.integers(1, 30, (6, 3)), rng.integers(6, size=(20, 4))
    own, fitted = rng.integers(3, size=20), rng.random(20) < 0.5
    voters = np.c_[np.tile(np.arange(3), 6), tallies.ravel()].astype(np.int16)
    others = tallies[leaves] - (np.eye(3)[own] * fitted[:, None])[:, None]
    votes = (others / others.sum(axis=2, keepdims=True)).mean(axis=1)
    found = kernel(
        leaves.astype(np.int32), np.arange(0, 19, 3, np.int32), voters, own.astype(np.int32), fitted, 3
    )
    assert_allclose(found, [votes[np.arange(20), own], votes.argmax(axis=1), votes.max(axis=1)])


@compiled_and_not(around)
@pytest.mark.parametrize("stride", [1, 7])
def test_around_is_the_median_of_the_four_nearest_in_the_series(kernel, stride):
    ids = np.repeat(np.arange(4), [60, 4, 5, 31])
    values = np.random.default_rng(0).normal(size=100).round(1)
    naive = np.full((2, 100), np.nan)
    for i in range(100):
        others = [j for j in range(100) if j != i and ids[j] == ids[i] and (j - i) % stride == 0]
        if len(others) >= 4:
            four = np.sort(values[sorted(others, key=lambda j: abs(j - i))[:4]])
            naive[:, i] = np.median(four), four[2] - four[1]
    assert_allclose(kernel(values, ids, stride)[:2], naive)


@compiled_and_not(lines._choose)
def test_the_sweep_chooses_the_true_terms_with_least_squares_weights(kernel):
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(300, 8)), np.ones(300)]
    X[:, 7] = X[:, 2] + X[:, 5] + rng.normal(0, 0.5, 300)  # The best term alone, and needless in the end.
    X[:, 0] = 3 + 2 * X[:, 2] + 2 * X[:, 5] + rng.normal(0, 0.1, 300)
    chosen, weights = kernel(X.T @ X, 0, ~np.isin(np.arange(9), [0, 8]), 300)
    assert chosen.tolist() == [2, 5]
    assert_allclose(weights, np.linalg.lstsq(X[:, [2, 5, 8]], X[:, 0])[0])


@pytest.mark.parametrize("count", [1, 5, 29])
def test_mean_distances_leave_a_reference_out_of_its_own(count):
    points = np.random.default_rng(0).normal(size=(50, 4))
    distances = cdist(points, points[:30])
    np.fill_diagonal(distances, np.inf)
    found = mean_distances(points, points[:30], np.arange(50) < 30, count)
    assert_allclose(found, np.sort(distances)[:, :count].mean(axis=1), atol=1e-6)


def test_a_tail_reads_its_own_misses_back():
    tail = Tail.fit(np.random.default_rng(0).standard_t(4, 2000))
    for deviate in (0.5, 2, 5):
        assert_allclose(tail.read(tail.misses(deviate)), [-deviate, deviate])
