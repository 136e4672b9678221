import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from scipy.stats import spearmanr

from mdv_dash import MDV
from mdv_dash.backend.mdv import fast, levels
from mdv_dash.backend.mdv.stand_ins import VOLUME_ERROR, Asked
from mdv_dash.backend.neighbors import approximate
from tests.backend.mdv import naive


def fit(X, **settings):
    return MDV(algorithm="fast", **settings).fit(X)


@pytest.fixture(scope="module")
def mixture():
    rng = np.random.default_rng(0)
    return np.r_[rng.normal(size=(2000, 6)), rng.standard_t(4, size=(1000, 6)) / 2 + 4]


@pytest.mark.parametrize("offset", [0, 1e9], ids=["single precision", "double precision"])
def test_the_first_level_matches_the_definition(offset):
    X = np.random.default_rng(1).normal(size=(100, 3))
    X[60:] += offset
    model = fit(X, k_max=36)
    assert_allclose(model.scores_, naive.z_by_scale(X, model.scales_).max(axis=1), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("effort", levels.EFFORTS.values())
def test_ranking_follows_exact(mixture, effort, monkeypatch):
    monkeypatch.setattr(levels, "effort_for", lambda n: effort)
    ours, exact = fit(mixture).scores_, MDV(algorithm="exact", k_step=10).fit(mixture).scores_
    assert spearmanr(ours, exact)[0] > 0.97
    assert np.isin(np.argsort(-ours)[:150], np.argsort(-exact)[:150]).mean() > 0.88


def test_searching_twice_to_save_memory_changes_nothing(mixture, monkeypatch):
    once = fit(mixture).scores_
    monkeypatch.setattr(fast, "KEPT_NEIGHBOURS", 1_000_000)
    assert_allclose(fit(mixture).scores_, once)


def test_a_lone_row_and_groups_of_any_size_outscore_every_other_row():
    rng = np.random.default_rng(2)
    sizes = (1, 15, 500, 5000)
    groups = [rng.normal(12 * np.eye(4)[i], 0.25, (size, 4)) for i, size in enumerate(sizes)]
    model = fit(np.vstack([*groups, rng.normal(size=(100_000, 4))]))
    assert model.scores_[: sum(sizes)].min() > model.scores_[sum(sizes) :].max()
    assert model.scales_[-1] == (100_000 + sum(sizes)) // 2
    for row, size in zip(np.cumsum(sizes)[1:] - 1, sizes[1:], strict=True):
        profile = model.profile(row)
        jump = profile["radius"].diff().argmax()
        assert profile["k"][jump - 1] < 2 * size <= profile["k"][jump]


@pytest.mark.parametrize(("k_min", "k_max", "k_step"), [(3, 2999, 1), (1001, 1001, 2), (700, 2000, 500)])
def test_scales_are_taken_from_the_range_asked_for(mixture, k_min, k_max, k_step):
    model, asked = fit(mixture, k_min=k_min, k_max=k_max, k_step=k_step), range(k_min, k_max + 1, k_step)
    assert set(model.scales_) <= set(asked)
    assert (model.scales_[0], model.scales_[-1]) == (asked[0], asked[-1])
    assert np.isfinite(model.scores_).all()


def test_radii_are_exact_nearby_and_close_far_out(mixture):
    model = fit(mixture)
    profiles = [model.profile(row) for row in range(0, 200, 10)]
    j = profiles[0]["k"].to_numpy() // 2
    true = KDTree(mixture).query(mixture[:200:10], j[-1] + 1)[0][:, j]
    error = np.abs(np.array([profile["radius"] for profile in profiles]) / true - 1)
    assert error[:, j <= 20].max() < 1e-4
    assert np.median(error[:, -1]) < 0.05


@pytest.fixture(params=[2, 20], ids=["stand-ins", "approximate search"])
def with_shortcuts(request, monkeypatch):
    """A small table with ties, a lone row and a group of ten, treated as a large one is."""
    monkeypatch.setattr(levels, "effort_for", lambda n: levels.EFFORTS[np.inf])
    monkeypatch.setattr(approximate, "CHEAP", 16)
    monkeypatch.setattr(levels.Level, "probes", 30)
    X = np.random.default_rng(3).normal(size=(4000, request.param)).round(2)
    X[0, 0], X[1:11] = 9, X[1:11] / 10 - 9 * np.eye(request.param)[1]
    model = fit(X)
    assert "places_2" in model.to_arrays() or model._fit._engine.references[0].tree.probes
    return X, model


def test_the_shortcuts_keep_the_ranking(with_shortcuts):
    X, model = with_shortcuts
    ours, exact = model.scores_, MDV(algorithm="exact", k_step=20).fit(X).scores_
    assert spearmanr(ours, exact)[0] > 0.92
    assert np.isin(np.argsort(-ours)[:200], np.argsort(-exact)[:200]).mean() > 0.85
    assert model.is_outlier_[:11].all()


def test_the_shortcuts_survive_row_order_and_storing(with_shortcuts):
    X, model = with_shortcuts
    assert_array_equal(fit(X[::-1]).scores_, model.scores_[::-1])
    again, rows = MDV.from_arrays(X, model.to_arrays()), range(0, 4000, 200)
    assert [again.profile(row)["z"].max() for row in rows] == list(model.scores_[rows])


def test_a_missed_neighbour_makes_no_outlier(monkeypatch):
    rng = np.random.default_rng(5)
    X = rng.normal(rng.normal(size=(320, 25)).repeat(25, axis=0), 0.2)
    highest = fit(X, k_max=40).scores_.max()
    monkeypatch.setattr(levels, "effort_for", lambda n: levels.EFFORTS[np.inf])
    monkeypatch.setattr(approximate, "CHEAP", 16)
    monkeypatch.setattr(levels.Level, "probes", 6)
    assert fit(X, k_max=40).scores_.max() < 3 * highest
    monkeypatch.setattr(fast, "RECHECKED", fast.RECHECKED[:1])
    assert fit(X, k_max=40).scores_.max() > 100 * highest


def test_a_stand_in_is_within_reach_and_stands_for_itself():
    rng = np.random.default_rng(4)
    points, radii, z = np.sort(rng.random((500, 1)), axis=0), rng.random(500) / 5, rng.normal(size=500) * 3
    asked = Asked(np.arange(500)).fewer(points, radii, z)
    stand_ins = asked.points[asked.places]
    assert len(asked.points) < 300
    assert_array_equal(stand_ins[asked.points], asked.points)
    assert (np.abs(points - points[stand_ins])[:, 0] <= VOLUME_ERROR * radii / np.maximum(z, 1)).all()
