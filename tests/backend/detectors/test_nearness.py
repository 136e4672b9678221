"""The detectors built on distances between rows: kNN, DB, LOF and small clusters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from mdv_dash import analyze
from mdv_dash.backend.detectors import clusters, db, knn, lof, nearness
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.space import Space
from tests.backend.robust.reference import expected, flagged, frame, table

BUSHFIRE = expected("bushfire")


def with_group(n, size):
    rng = np.random.default_rng(0)
    return np.r_[rng.normal(size=(n - size, 3)), rng.normal(9, 0.2, (size, 3))]


def bushfire(**settings):
    return analyze(frame("bushfire") + 0.5, scaling="none", **settings)


@pytest.mark.parametrize("r", BUSHFIRE["neighbours"], ids=lambda r: f"k={r['k']}")
@pytest.mark.parametrize(
    ("function", "key", "name"),
    [
        (knn.kth_distance, "knn", "kth_distance"),
        (knn.mean_distance, "mean_knn", "mean_distance"),
        (lof.local_outlier_factor, "lof", "lof"),
    ],
)
def test_neighbour_scores_against_r(r, function, key, name):
    assert_allclose(function(table("bushfire"), r["k"]), r[name], rtol=1e-9)
    assert_allclose(bushfire(neighbours=r["k"]).detect(key).scores, r[name], rtol=1e-9)


def test_db_against_r():
    r = BUSHFIRE["db"]
    for count in range(1, 38):
        assert_array_equal(
            db.critical_radius(table("bushfire"), count / 38) > r["r"], np.array(r["n_farther"]) >= count
        )
    assert flagged(bushfire(db_share=r["beta"], db_radius=r["r"]).detect("db").is_outlier) == r["flagged"]


def test_db_matches_counts_of_all_pairs_across_blocks(monkeypatch):
    monkeypatch.setattr(db, "CELLS_PER_TASK", 1e6)
    X = with_group(1100, 10)
    assert_array_equal(db.critical_radius(X, 0.9) > 1, (cdist(X, X) > 1).mean(axis=1) >= 0.9)


@pytest.mark.parametrize("key", ["db", "clusters"])
@pytest.mark.parametrize("n", [600, 6000])
def test_a_tight_group_that_neighbour_distances_miss_is_found(key, n, monkeypatch):
    monkeypatch.setattr(db, "EXACT_CELLS", 1e7)
    analysis = analyze(with_group(n, 20))
    detection = analysis.detect(key)
    assert detection.is_outlier[-20:].all()
    assert detection.is_outlier[:-20].mean() < 0.01
    assert ("a sample of" in detection.note) == (n > 600)
    assert not analysis.detect("knn").is_outlier[-20:].any()


@pytest.mark.parametrize("height", [0.3, 0.6, 2.0])
def test_cluster_scores_cut_the_tree_into_small_clusters(height):
    X = with_group(300, 12)
    labels = connected_components(cdist(X, X) <= height)[1]
    assert_array_equal(clusters.gap_to_large_cluster(X) > height, np.bincount(labels)[labels] <= 30)


@pytest.mark.parametrize("jitter", [0, 1e-16])
def test_lof_is_not_upset_by_a_heap_of_copies(jitter):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    scores = lof.local_outlier_factor(np.r_[X, X[0] + jitter * rng.normal(size=(60, 2))])
    assert_allclose(scores[1:200], lof.local_outlier_factor(X)[1:])
    assert (scores[200:] == 1).all()


@pytest.mark.parametrize(
    ("module", "limit", "key"),
    [(nearness, "MOST_CELLS", "knn"), (nearness, "MOST_KEPT", "lof"), (db, "MOST_CELLS", "db")],
)
def test_a_table_too_large_is_refused_before_any_search(module, limit, key, monkeypatch):
    analysis = analyze(with_group(100, 5))
    monkeypatch.setattr(module, limit, 100)
    monkeypatch.setattr(Space, "neighbours", lambda *_: pytest.fail("It searched first."))
    with pytest.raises(NotApplicable, match="100 rows"):
        analysis.detect(key)
