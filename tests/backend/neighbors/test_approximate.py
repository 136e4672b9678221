import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from mdv_dash.backend.neighbors import approximate
from mdv_dash.backend.neighbors.kernel import search
from mdv_dash.backend.neighbors.tree import tree_order


@pytest.fixture(autouse=True)
def small_tables_count_as_large(monkeypatch):
    monkeypatch.setattr(approximate, "CHEAP", 16)


def searched(X, k, most):
    """The tree, and the share of the true neighbours that each of some rows finds."""
    points = X[tree_order(X, np.arange(len(X)))].astype(np.float32)
    tree = approximate.quickest_tree(points, k, most)
    (squared, places), true = search(tree, points[::20], k), cdist(points[::20], points, "sqeuclidean")
    assert_allclose(squared, np.take_along_axis(true, places, axis=1), rtol=1e-5)
    assert (np.diff(np.sort(places)) > 0).all()
    return tree, (squared <= np.sort(true)[:, k - 1, None] * (1 + 1e-5)).mean(axis=1)


def test_few_columns_are_searched_exactly():
    tree, recall = searched(np.random.default_rng(0).normal(size=(5000, 2)), 30, 8)
    assert tree.centres is None
    assert recall.min() == 1


def test_tight_groups_in_many_columns_are_found_in_a_few_leaves():
    rng = np.random.default_rng(1)
    tree, recall = searched(rng.normal(rng.normal(size=(100, 30)).repeat(80, axis=0), 0.4), 30, 24)
    assert 0 < tree.probes < 12
    assert recall.mean() > 0.93


def test_no_more_leaves_are_visited_than_allowed():
    tree, recall = searched(np.random.default_rng(2).normal(size=(8000, 25)), 30, 40)
    assert tree.probes == 40
    assert 0.7 < recall.mean() < 1


def test_far_rows_and_a_heap_of_copies_still_get_their_neighbours():
    X = np.random.default_rng(3).standard_t(3, size=(8000, 25))
    X[:1000] = 0
    tree, recall = searched(X, 64, 1)
    assert tree.probes == 8
    assert recall.mean() > 0.5
