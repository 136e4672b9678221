"""The readings of Fig. 1 (b), (c) and (d) in Hu and Sung, section 4.1."""

import numpy as np
import pytest

from mdv_dash import MDV


@pytest.fixture(scope="module", params=range(3))
def model(request):
    rng = np.random.default_rng(request.param)
    cluster, group = rng.random((400, 2)) * 10, rng.random((15, 2)) * 0.8 + [15, 8]
    return MDV().fit(np.r_[[[-5, 1]], group, [[5, 5]], cluster])


def curves(model, row):
    profile = model.profile(row).set_index("k")
    return (10 ** profile[name] for name in ("log10_v", "log10_mu", "log10_sigma"))


def test_b_the_lone_row_is_far_above_the_band_at_every_scale(model):
    v, mu, sigma = curves(model, 0)
    assert (v > mu + 15 * sigma).all()


def test_c_the_group_jumps_at_twice_its_size_and_is_then_trimmed_off(model):
    v, mu, sigma = curves(model, 1)
    assert (v / v.shift()).idxmax() == 30
    assert v[30] > 20 * v[28]
    assert (np.abs(v - mu) < 3 * sigma).loc[:28].all()
    assert sigma[100] < sigma[60] / 3
    assert sigma.loc[100:].min() > 0.6 * sigma[100]
    assert sigma[200] > sigma[130]
    assert (v > mu + 3 * sigma).loc[100:].all()


def test_d_an_inner_row_follows_a_mean_that_is_linear_in_k(model):
    v, mu, _ = curves(model, 16)
    assert np.median(np.abs(v / mu - 1)) < 0.2
    # μ ≈ k / 2λ, with λ = 4 rows per unit of area.
    assert np.median(np.abs(mu / (mu.index / 8) - 1)) < 0.2


def test_all_sixteen_are_flagged(model):
    assert model.is_outlier_[:16].all()
    assert model.is_outlier_[16:].mean() < 0.02
