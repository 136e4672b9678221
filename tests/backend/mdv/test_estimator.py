import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.utils.estimator_checks import parametrize_with_checks

from mdv_dash import MDV
from mdv_dash.backend.errors import SettingsError, TableError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
both = pytest.mark.parametrize("algorithm", ["exact", "fast"])


def normal(n, d, seed=0):
    return np.random.default_rng(seed).normal(size=(n, d))


def awkward(name):
    X = normal(1200, 4)
    return {
        "60 copies": np.r_[X, X[[0] * 60]],
        "90% copies": np.r_[X[:120], X[[0] * 1080]],
        "whole numbers": X.round(),
        "tenths": X[:, :2].round(1),
        "yes or no": (X > 1).astype(float),
        "all the same": np.ones((300, 2)),
    }[name]


AWKWARD = ["60 copies", "90% copies", "whole numbers", "tenths", "yes or no", "all the same"]


@parametrize_with_checks([MDV()])
def test_scikit_learn_conventions(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


@both
@pytest.mark.parametrize("name", AWKWARD)
def test_ties_neither_hide_an_outlier_nor_make_many(algorithm, name):
    X = awkward(name)
    model = MDV(algorithm=algorithm).fit(np.r_[X, np.full((1, X.shape[1]), 15)])
    assert model.scores_.argmax() == len(X)
    assert model.is_outlier_[-1]
    assert model.is_outlier_.mean() < 0.03
    assert model.scores_[:-1].max() < 1e4


@both
@pytest.mark.parametrize("name", AWKWARD)
def test_copies_score_alike_in_any_row_order_and_as_their_profiles_say(algorithm, name):
    X = awkward(name)
    model, order = MDV(algorithm=algorithm).fit(X), np.random.default_rng(1).permutation(len(X))
    assert_array_equal(MDV(algorithm=algorithm, n_jobs=1).fit(X[order]).scores_, model.scores_[order])
    _, first, same = np.unique(X, axis=0, return_index=True, return_inverse=True)
    assert_array_equal(model.scores_, model.scores_[first][same])
    assert [model.profile(row)["z"].max() for row in order[:8]] == list(model.scores_[order[:8]])


@both
@pytest.mark.parametrize("name", ["90% copies", "yes or no", "all the same"])
def test_a_profile_is_finite_but_for_the_logarithm_of_zero(algorithm, name):
    X = awkward(name)[::4]
    profile = MDV(algorithm=algorithm).fit(X).profile(len(X) - 1)
    assert np.isfinite(profile[["z", "radius"]]).all(axis=None)
    assert np.isfinite(10 ** profile.filter(like="log10")).all(axis=None)
    assert_array_equal(np.isneginf(profile["log10_v"]), profile["radius"] == 0)


@both
def test_a_thousand_columns_stay_finite_and_in_order(algorithm):
    X = normal(200, 1000) * 1e3
    X[-3:] *= [[3], [10], [100]]
    model = MDV(algorithm=algorithm).fit(X)
    assert np.isfinite(model.scores_).all()
    assert list(np.argsort(model.scores_)[-3:]) == [197, 198, 199]
    assert np.isfinite(model.profile(199).to_numpy()).all()


@both
@pytest.mark.parametrize("unit", [1e-250, 1e-30, 1e30, 1e250])
def test_the_common_unit_does_not_matter(algorithm, unit):
    X = normal(150, 3)
    plain, scaled = MDV(algorithm=algorithm).fit(X), MDV(algorithm=algorithm).fit(X * unit)
    assert_allclose(scaled.scores_, plain.scores_, rtol=1e-3, atol=1e-3)
    assert_allclose(scaled.profile(0)["log10_v"], plain.profile(0)["log10_v"] + 3 * np.log10(unit), atol=1e-4)
    assert_allclose(scaled.profile(0)["radius"] / unit, plain.profile(0)["radius"], rtol=1e-4)


@both
@pytest.mark.parametrize("n", [3, 4, 7, 8, 13, 25, 39])
def test_a_small_table_shrinks_k_min_and_says_so(algorithm, n):
    X = normal(n, 2)
    X[-1] = 30
    model = MDV(algorithm=algorithm).fit(X)
    assert model.scores_.argmax() == n - 1
    assert model.is_outlier_[-1] == (n >= 7)
    assert f"used k = {model.scales_[0]}" in model.notes_[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"k_max": 50}, "needs at least 51 rows; this table has 50"),
        ({"k_max": 10}, "below k_min"),
        ({"k_min": 1}, "k_min must be"),
        ({"trim": 0.5}, "trim must be"),
        ({"algorithm": "quick"}, "auto, exact, fast"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(SettingsError, match=message):
        MDV(**settings).fit(normal(50, 2))


def test_two_rows_are_refused():
    with pytest.raises(TableError, match="at least 3 rows"):
        MDV().fit(normal(2, 2))


def test_auto_goes_by_rows_and_scales():
    X = normal(5000, 2)
    assert MDV().fit(X[:500]).algorithm_ == "exact"
    assert MDV().fit(X).algorithm_ == "fast"
    assert MDV(k_max=30).fit(X).algorithm_ == "exact"


def test_the_fence_flags_little_of_clean_data_and_the_papers_cutoff_much():
    models = [MDV().fit(normal(600, d)) for d in (1, 2, 5, 10, 30)]
    assert np.mean([model.is_outlier_ for model in models]) < 0.02
    assert np.mean([model.mdv3_ for model in models]) > 0.2


def test_exact_radii_are_the_distances_to_the_jth_neighbour():
    X = normal(100, 3)
    model, true = MDV().fit(X), np.sort(cdist(X, X))
    assert_allclose(model.profile(13)["radius"], true[13, model.scales_ // 2])


@both
def test_a_stored_fit_reopens_the_same(algorithm):
    X, file = awkward("60 copies"), io.BytesIO()
    model = MDV(k_step=6, trim=0.1, algorithm=algorithm).fit(X)
    np.savez(file, **model.to_arrays())
    again = MDV.from_arrays(X, dict(np.load(io.BytesIO(file.getvalue()), allow_pickle=False)))
    assert_array_equal(again.is_outlier_, model.is_outlier_)
    for row in (0, 9):
        assert again.profile(row).equals(model.profile(row))
