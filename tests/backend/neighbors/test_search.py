import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from mdv_dash.backend.errors import SettingsError, TableError
from mdv_dash.backend.neighbors import nearest


def assert_nearest(found, distances):
    assert_allclose(found.distances, np.sort(distances)[:, : found.indices.shape[1]], rtol=1e-9)
    assert_allclose(np.take_along_axis(distances, found.indices, axis=1), found.distances, rtol=1e-9)
    assert (np.diff(np.sort(found.indices)) > 0).all()
    assert (np.diff(found.distances) >= 0).all()


@pytest.mark.parametrize(("n", "d", "k"), [(2, 1, 1), (64, 2, 63), (65, 3, 1), (200, 4, 9)])
@pytest.mark.parametrize("decimals", [0, 15])
def test_neighbours_match_brute_force(n, d, k, decimals):
    X = np.random.default_rng(n).normal(size=(n, d)).round(decimals)
    assert_nearest(nearest(X, k), cdist(X, X) + np.diag(np.full(n, np.inf)))


@pytest.mark.parametrize("seed", range(12))
def test_random_shapes_with_mixed_scales_and_copies(seed):
    rng = np.random.default_rng(seed)
    n, d = rng.integers(300, 2500), rng.choice([1, 2, 7, 40])
    X = rng.normal(size=(n, d)) * 10.0 ** rng.integers(-6, 3, (n, 1)) + 1e3 * rng.integers(2, size=(n, 1))
    X[rng.random(n) < rng.random()] = X[0]
    k, queries = rng.choice([1, 5, 70, 300]), np.r_[X[:50], rng.normal(size=(70, d))]
    assert_nearest(nearest(X, k, queries), cdist(queries, X))
    assert_nearest(nearest(X, k - (k > 1)), cdist(X, X) + np.diag(np.full(n, np.inf)))


def test_ties_fall_the_same_way_in_any_row_order():
    X = np.indices((30, 30)).reshape(2, -1).T
    order = np.random.default_rng(0).permutation(len(X))
    assert_array_equal(order[nearest(X[order], 6).indices], nearest(X, 6).indices[order])


@pytest.mark.parametrize("unit", [1e-250, 1e250])
def test_squares_neither_overflow_nor_vanish(unit):
    X = np.random.default_rng(0).normal(size=(100, 2))
    assert_allclose(nearest(X * unit, 3).distances / unit, nearest(X, 3).distances)


def test_no_queries_have_no_neighbours():
    assert nearest(np.eye(3), 2, np.empty((0, 3))).indices.shape == (0, 2)


def test_impossible_searches_are_refused():
    with pytest.raises(SettingsError, match="k from 1 to 2"):
        nearest(np.eye(3), 3)
    for queries in (np.full((1, 3), np.nan), np.ones((1, 2))):
        with pytest.raises(TableError, match="finite numbers, and the same columns"):
            nearest(np.eye(3), 1, queries)
