import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mdv_dash import MDVDashError, robust_fit
from mdv_dash.backend import progress
from mdv_dash.backend.errors import Cancelled, NotApplicable
from mdv_dash.backend.robust import fqn
from mdv_dash.backend.settings import ESTIMATORS

pytestmark = pytest.mark.filterwarnings("error")
every_method = pytest.mark.parametrize("method", ESTIMATORS)
every_robust_method = pytest.mark.parametrize("method", ["mcd", "mve", "s", "fqn"])


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def awkward_tables():
    base, rng = normal(200, 4), np.random.default_rng(1)
    return {
        "8 rows": normal(8, 3),
        "one column": normal(50, 1),
        "wide": normal(30, 100),
        "nearly square": normal(30, 20),
        "sampled": normal(5000, 3),
        "rounded": base.round(),
        "total": np.c_[base, base.sum(axis=1), np.ones(200)],
        "yes/no": np.c_[base, rng.random(200) < 0.2],
        "binary": (rng.random((200, 8)) < 0.2) * 1.0,
        "mostly zero": base * (rng.random((200, 4)) < 0.2),
        "often zero": np.abs(base) * (rng.random((200, 4)) < 0.55),
        "copies": np.r_[base, base[[0] * 300]],
    }


@every_method
@pytest.mark.parametrize("name", awkward_tables())
def test_neither_row_order_nor_units_matter(name, method):
    X, rng = awkward_tables()[name], np.random.default_rng(2)
    order, units = rng.permutation(len(X)), 10.0 ** rng.uniform(-6, 9, X.shape[1])
    fit, other = robust_fit(X, method), robust_fit((X[order] + 7) * units, method)
    assert_allclose(other.distances, fit.distances[order], rtol=1e-7, atol=1e-7)
    assert_array_equal(other.is_outlier, fit.is_outlier[order])
    assert_allclose(other.location / units - 7, fit.location, atol=1e-7)
    assert_allclose(other.covariance / units / units[:, None], fit.covariance, atol=1e-7)


@every_robust_method
@pytest.mark.parametrize("name", awkward_tables())
def test_a_far_row_comes_first_and_few_others_are_flagged(name, method):
    X = awkward_tables()[name]
    fit = robust_fit(np.r_[X, 30 + 5 * normal(1, X.shape[1])], method)
    assert fit.distances.argmax() == len(X)
    assert fit.is_outlier[-1]
    assert fit.is_outlier[:-1].mean() <= 0.25  # Skew alone flags some; a collapsed fit would flag half.


@every_method
def test_distances_follow_from_location_and_covariance(method):
    X = awkward_tables()["total"]
    fit, points = robust_fit(X, method), np.r_[X, normal(5, 6)]
    offsets = (points - fit.location)[:, fit.used]
    squared = (offsets @ np.linalg.inv(fit.covariance[np.ix_(fit.used, fit.used)]) * offsets).sum(axis=1)
    assert_allclose(fit.distances**2, squared[: len(X)])
    assert_allclose(fit.distances_of(points) ** 2, squared)
    assert_allclose((fit.sphered(points) ** 2).sum(axis=1), squared)


def test_constant_and_collinear_columns_are_named_and_still_described():
    X = awkward_tables()["total"]
    fit = robust_fit(X, "classical", names=["a", "b", "c", "d", "total", "same"])
    assert fit.used.tolist() == [0, 1, 2, 3]
    assert "same: the same in every row" in fit.notes[0]
    assert "total: fixed by the other columns" in fit.notes[1]
    assert_allclose(fit.location, X.mean(axis=0))
    assert_allclose(fit.covariance, np.cov(X.T), atol=1e-12)


@every_robust_method
def test_rows_off_an_exact_fit_rank_highest(method):
    X = normal(300, 3)
    X[:, 2] = X[:, 0] + X[:, 1] + np.r_[np.full(20, 0.3), np.zeros(280)]
    fit = robust_fit(X, method)
    assert set(np.argsort(-fit.distances)[:20]) == set(range(20))
    assert fit.is_outlier[:20].all()


def test_an_exact_fit_is_reported():
    X = normal(300, 3)
    X[20:, 2] = X[20:, 0] + X[20:, 1]
    assert "280 rows obey one linear relation exactly and 20 do not" in robust_fit(X).notes[0]


def test_a_rare_value_in_a_tied_column_is_far_and_a_common_one_is_not():
    X = np.c_[normal(400, 3), np.arange(400) < 80, np.arange(400) == 399]
    fit = robust_fit(X, names=["a", "b", "c", "smoker", "twin"])
    assert fit.distances.argmax() == 399
    assert fit.is_outlier[:80].mean() < 0.15
    assert "One value fills much of smoker, twin" in fit.notes[0]


@every_method
@pytest.mark.parametrize("wild", [1e12, 1e300])
def test_a_wild_row_fakes_no_relation_and_overflows_nothing(method, wild):
    X = normal(100, 3)
    X[0, :2] = wild
    fit = robust_fit(X, method)
    assert len(fit.used) == 3
    assert np.isfinite(fit.distances).all()
    assert fit.distances.argmax() == 0


@every_method
@pytest.mark.parametrize("X", [np.ones((9, 2)), [[1.0], [2.0]], [1.0, 2.0, 4.0], np.eye(4), normal(4, 1)])
def test_the_smallest_tables_give_finite_distances(X, method):
    fit = robust_fit(X, method)
    assert np.isfinite(fit.distances).all()
    assert np.isfinite(fit.covariance).all()
    assert not fit.is_outlier.all()


def test_wild_cells_in_many_rows_of_a_wide_table_rank_by_their_size():
    X = normal(20, 50)
    X[np.arange(8), np.arange(8)] = 10.0 ** np.arange(40, 0, -5)
    assert np.argsort(-robust_fit(X).distances)[:8].tolist() == list(range(8))


def test_wide_distances_are_to_the_fit_without_the_row():
    X = normal(40, 300)
    fit = robust_fit(X)
    assert np.median(fit.distances) == pytest.approx(
        np.median(fit.distances_of(normal(40, 300, seed=1))), rel=0.15
    )
    assert "too few" in fit.notes[0]


@pytest.mark.parametrize(("method", "repeats"), [("mcd", 30), ("mve", 10), ("s", 5), ("fqn", 30)])
def test_clean_small_tables_are_flagged_at_about_the_stated_rate(method, repeats):
    rate = np.mean([robust_fit(normal(100, 10, seed=seed), method).is_outlier for seed in range(repeats)])
    assert 0.005 < rate < 0.04


@every_method
def test_the_estimate_is_consistent_for_normal_data(method):
    mixing = np.array([[1, 0.8, 0], [0, 0.6, 1], [0, 0, 2]])
    fit = robust_fit(normal(50_000, 3) @ mixing + 5, method)
    assert_allclose(fit.location, 5, atol=0.05)
    assert_allclose(fit.covariance, mixing.T @ mixing, rtol=0.04, atol=0.04)
    assert fit.is_outlier.mean() == pytest.approx(0.025, abs=0.004)


@pytest.mark.parametrize("method", ["mcd", "mve"])
@pytest.mark.parametrize(("n", "p", "share"), [(200, 5, 0.4), (5000, 10, 0.4), (1000, 30, 0.3)])
def test_a_large_distant_cluster_is_found(method, n, p, share):
    far = np.arange(n) < share * n
    assert robust_fit(normal(n, p) + 10 * far[:, None], method).is_outlier[far].all()


@pytest.mark.parametrize(
    ("X", "method", "message"),
    [
        (normal(9, 2), "best", "must be one of"),
        ([[1.0, np.nan], [2, 3]], "mcd", "finite"),
        ([["a"], ["b"]], "mcd", "numbers"),
        (normal(1, 3), "mcd", "at least 2 rows"),
    ],
)
def test_bad_input_is_refused_with_the_reason(X, method, message):
    with pytest.raises(MDVDashError, match=message):
        robust_fit(X, method)


def test_fqn_refuses_too_many_columns(monkeypatch):
    monkeypatch.setattr(fqn, "MAX_COLUMNS", 3)
    with pytest.raises(NotApplicable, match="Choose MCD"):
        robust_fit(normal(50, 4), "fqn")


@every_robust_method
def test_a_fit_can_be_cancelled_midway(method):
    def listener(fraction, label):
        if 0.2 < fraction < 0.7:
            raise Cancelled

    with pytest.raises(Cancelled), progress.listening(listener):
        robust_fit(normal(500, 4), method)
