import numpy as np
import pytest
from numpy.testing import assert_allclose

from mdv_dash import MDV
from mdv_dash.backend.errors import SettingsError
from mdv_dash.backend.mdv.fit import MDVFit
from tests.backend.mdv import naive


def exact(X, **settings):
    return MDV(algorithm="exact", **settings).fit(X)


def assert_same_z(ours, theirs):
    assert_allclose(np.arcsinh(ours), np.arcsinh(theirs), atol=1e-6)


@pytest.mark.parametrize(("n", "d"), [(41, 2), (130, 1), (128, 3), (90, 30)])
def test_scores_and_profile_match_the_definition(n, d):
    X = np.random.default_rng(n).normal(size=(n, d))
    model, z = exact(X), naive.z_by_scale(X)
    assert_same_z(model.scores_, z.max(axis=1))
    assert_same_z(model.profile(n - 1)["z"], z[-1])


@pytest.mark.parametrize(
    ("k_min", "k_max", "k_step", "trim"), [(5, 69, 7, 0.0), (8, 31, 1, 0.3), (19, 19, 2, 0.45)]
)
def test_any_range_of_scales_and_trim(k_min, k_max, k_step, trim):
    X = np.random.default_rng(1).normal(size=(70, 3))
    z = naive.z_by_scale(X, range(k_min, k_max + 1, k_step), trim)
    scores = exact(X, k_min=k_min, k_max=k_max, k_step=k_step, trim=trim).scores_
    # Two kept volumes can be those of mutual neighbours: equal, and σ = 0 by the definition.
    defined = np.abs(z).max(axis=1) < 1e9
    assert defined.mean() > 0.8
    assert_same_z(scores[defined], z.max(axis=1)[defined])


@pytest.mark.parametrize("copies", [0, 35])
def test_scores_match_the_twin_when_distances_tie(copies):
    X = np.random.default_rng(2).normal(0, 2, size=(80, 2)).round()
    X = np.r_[X, X[[0] * copies]]
    assert_same_z(exact(X).scores_, naive.z_by_scale(X).max(axis=1))


def test_profile_gives_the_volume_of_the_ball():
    X = np.random.default_rng(3).normal(size=(60, 3))
    profile = exact(X).profile(5)
    volumes = 10 ** profile[["log10_v", "log10_mu", "log10_sigma"]].to_numpy().T
    assert_allclose(volumes, 4 / 3 * np.pi * naive.profiles(X)[:, 5])
    assert_allclose(volumes[0], 4 / 3 * np.pi * profile["radius"] ** 3)


def test_a_tight_group_far_away_loses_no_digits():
    rng = np.random.default_rng(4)
    X = np.r_[rng.normal(size=(60, 2)), rng.normal(50, 0.01, size=(24, 2))]
    assert_allclose(exact(X, k_min=48, k_max=48).scores_, naive.z_by_scale(X, [48])[:, 0], atol=1e-6)


def test_volumes_beyond_the_float_range_match_exact_arithmetic():
    rng = np.random.default_rng(5)
    X = rng.normal(size=(30, 200)) * np.geomspace(1e-2, 1e2, 30)[:, None]
    log_z = naive.log_z_in_fractions(X, 14)
    ours, saturated = np.log(np.abs(exact(X, k_min=14, k_max=14).scores_)), log_z > np.log(1e150)
    assert_allclose(ours[~saturated], log_z[~saturated], atol=1e-6)
    assert log_z.max() > np.log(np.finfo(float).max)
    assert list(np.argsort(ours[saturated])) == list(np.argsort(log_z[saturated]))


def test_a_table_too_large_is_refused():
    with pytest.raises(SettingsError, match=r"GB for 50,000 rows.*'fast'"):
        exact(np.zeros((50_000, 1)))


def test_the_engine_gives_a_profile_without_scoring_every_row():
    X = np.random.default_rng(6).normal(size=(70, 2)).round(1)
    assert_same_z(MDVFit(X).profile(3)["z"], naive.z_by_scale(X)[3])
