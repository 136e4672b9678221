import numpy as np
import pytest

from mdv_dash import robust_fit
from mdv_dash.backend.robust import fqn, mcd, s_estimator
from tests.backend.robust.reference import TABLES, assert_close, expected, flagged, table

every_table = pytest.mark.parametrize("name", TABLES)


@every_table
def test_classical(name):
    fit, r = robust_fit(table(name), "classical"), expected(name)["classical"]
    assert_close(fit.location, r["center"], 1e-9)
    assert_close(fit.covariance, r["cov"], 1e-9)
    assert_close(fit.distances**2, r["d2"], 1e-9)
    assert flagged(fit.is_outlier) == r["flagged_beta"]


@every_table
def test_mcd_finds_the_best_subset(name):
    X, r = table(name), expected(name)["mcd"]
    subset = X[robust_fit(X).support]
    assert len(subset) == r["h"]
    assert np.linalg.slogdet(np.cov(subset.T))[1] <= r["logdet"] + 0.01


@every_table
def test_mcd_calibration_given_the_subset(name):
    X, r = table(name), expected(name)
    raw = mcd.from_subset(X, np.array(r["mcd"]["best_subset"]), np.zeros(X.shape[1]))
    assert raw.cutoff == pytest.approx(r["mcd_calibrated"]["raw_cutoff"], rel=1e-8)


@every_table
def test_mcd_refit_and_flags(name):
    fit, r = robust_fit(table(name)), expected(name)["mcd_calibrated"]
    assert_close(fit.location, r["center"], 1e-8)
    assert_close(fit.covariance, r["cov"], 1e-8)
    assert_close(fit.distances**2, r["d2"], 1e-8)
    assert flagged(fit.is_outlier) == r["flagged"]


@every_table
def test_mve(name):
    X, r = table(name), expected(name)["mve"]
    fit = robust_fit(X, "mve")
    V, offsets = np.cov(X[fit.support].T), X - X[fit.support].mean(axis=0)
    squared = (offsets @ np.linalg.inv(V) * offsets).sum(axis=1)
    assert np.median(squared) * np.linalg.det(V) ** (1 / len(V)) <= 1.25 * r["objective"]
    # R's uncalibrated cutoff also flags row 10 of wood, which is not a planted one.
    certain = set(r["flagged_in_every_run"]) - ({10} if name == "wood" else set())
    assert certain <= set(flagged(fit.is_outlier)) <= set(r["flagged_in_any_run"])


@every_table
def test_s(name):
    X, r = table(name), expected(name)["s"]
    fit, p = robust_fit(X, "s"), X.shape[1]
    assert np.sqrt(s_estimator.squared_reach(p)) == pytest.approx(r["c"], rel=1e-6)
    assert np.linalg.det(fit.covariance) ** (1 / (2 * p)) == pytest.approx(r["objective"], rel=1e-6)
    assert_close(fit.distances**2, r["d2"], 1e-3)


@every_table
def test_fqn(name):
    X, r = table(name), expected(name)["fqn"]
    centre, covariance = fqn.ogk(X)
    np.testing.assert_allclose(fqn.fqn_scale(X.T), r["scale"], rtol=1e-9)
    assert_close(centre, r["ogk_center"], 1e-7)
    assert_close(covariance, r["ogk_cov"], 1e-7)


@pytest.mark.parametrize("method", ["mcd", "mve", "s", "fqn"])
def test_hbk_shows_the_planted_rows_that_the_classical_fit_masks(method):
    assert flagged(robust_fit(table("hbk"), method).is_outlier) == list(range(14))
    assert flagged(robust_fit(table("hbk"), "classical").is_outlier) == [11, 13]


def test_spectra_with_more_columns_than_rows_show_the_six_with_alcohol():
    assert flagged(robust_fit(table("octane")).is_outlier) == [24, 25, 35, 36, 37, 38]
