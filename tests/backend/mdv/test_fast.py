import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import KDTree
from scipy.stats import spearmanr

from mdv_dash import MDV
from mdv_dash.backend.mdv import fast, levels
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
    monkeypatch.setattr(fast, "KEPT_NEIGHBOURS", 0)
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
