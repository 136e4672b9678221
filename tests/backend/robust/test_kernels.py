from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mdv_dash import robust_fit
from mdv_dash.backend.robust import kernels, wide

either_form = pytest.mark.parametrize(
    "form", [lambda f: f, lambda f: getattr(f, "py_func", f)], ids=["compiled", "plain"]
)


@either_form
@pytest.mark.parametrize("levels", [1, 3, 1000])
def test_smallest_matches_a_stable_sort(form, levels):
    rng = np.random.default_rng(levels)
    for n in (1, 2, 7, 200):
        values = rng.integers(levels, size=n).astype(float)
        for h in {1, n // 2 + 1, n}:
            rows = np.empty(h, np.intp)
            assert form(kernels.smallest)(values, rows) == np.sort(values)[h - 1]
            assert rows.tolist() == sorted(np.argsort(values, kind="stable")[:h])


@either_form
def test_moments_whitener_and_distances_match_numpy(form):
    rng = np.random.default_rng(0)
    Z, rows = rng.normal(size=(1300, 3)) @ rng.normal(size=(3, 3)), np.arange(0, 1300, 2)
    centre, whitener, V = np.empty(3), np.empty((3, 3)), np.cov(Z[rows].T)
    assert_allclose(form(kernels.moments)(Z, rows, centre), V)
    assert form(kernels.whiten)(V, np.zeros(3), whitener) == pytest.approx(np.linalg.slogdet(V)[1])
    offsets = Z - Z[rows].mean(axis=0)
    squared = (offsets @ np.linalg.inv(V) * offsets).sum(axis=1)
    assert_allclose(form(kernels.squared_distances)(Z, centre, whitener), squared)


@pytest.mark.parametrize("seed", range(5))
def test_mcd_matches_an_exhaustive_search(seed):
    X = np.random.default_rng(seed).standard_t(3, (11, 2))
    best = min(combinations(range(11), 7), key=lambda rows: np.linalg.det(np.cov(X[list(rows)].T)))
    assert tuple(np.flatnonzero(robust_fit(X).support)) == best


@pytest.mark.parametrize("p", [8, 30])
def test_left_out_distances_match_a_refit_without_the_row(p):
    Z = np.random.default_rng(0).normal(size=(12, p))
    shape = wide.ShrunkEllipsoid.around(Z, np.arange(12))
    others = Z[1:] - Z[1:].mean(axis=0)
    K = shape.rho * np.eye(p) + (1 - shape.rho) * others.T @ others / 11
    offset = Z[0] - Z[1:].mean(axis=0)
    assert shape.left_out(Z)[0] == pytest.approx(offset @ np.linalg.solve(K, offset))


@either_form
@pytest.mark.parametrize("wild", [1, 1e200])
def test_the_biweight_meets_its_constraint_and_weighs_as_numpy_does(form, wild):
    Z = np.random.default_rng(0).normal(size=(50, 2))
    squared = (Z**2).sum(axis=1) * np.where(np.arange(50) < 24, wild, 1)
    reach, centre = form(kernels.biweight_reach)(squared), np.empty(2)
    closeness = np.maximum(1 - squared / reach, 0)
    assert np.mean(closeness**3) == pytest.approx(0.5, abs=1e-10)
    covariance = form(kernels.biweight_moments)(Z, squared, reach, centre)
    assert_allclose(covariance, np.cov(Z.T, aweights=closeness**2, ddof=0))


@either_form
def test_log_volumes_are_those_of_the_ellipsoids_that_cover_half(form):
    Z, axes = np.random.default_rng(0).normal(size=(21, 2)), np.array([2.0, 5.0])
    radius = np.median(np.linalg.norm(Z / axes, axis=1))
    volumes = form(kernels.log_volumes)(Z, np.zeros((1, 2)), np.diag(1 / axes)[None])
    assert_allclose(volumes, np.log(np.prod(radius * axes)))
