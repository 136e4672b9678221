import numpy as np
import pytest
from numpy.testing import assert_allclose

from mdv_dash.backend.prepare.curve import Curve
from mdv_dash.backend.prepare.spread import centre_and_spread, quantiles, typical


def test_the_robust_spread_is_the_standard_deviation_and_ignores_a_gross_error():
    values = np.r_[np.random.default_rng(0).normal(50, 4, 20_000), 1e12]
    assert_allclose(centre_and_spread(values), (50, 4), rtol=0.02)


def test_a_column_of_nearly_one_value_is_scaled_by_its_usual_step():
    assert centre_and_spread(np.r_[np.zeros(97), 7, 7, 700]) == (0, 7)


def test_quantiles_are_median_unbiased():
    values, shares = np.sort(np.random.default_rng(0).normal(size=37)), [0, 0.05, 0.5, 0.9, 1]
    assert_allclose(quantiles(values, shares), np.quantile(values, shares, method="median_unbiased"))


def test_typical_values_are_values_that_occur():
    assert typical(np.r_[np.nan, np.zeros(50), np.full(49, 10.0)]).tolist() == [0, 0, 10]


@pytest.mark.parametrize("log", [None, False, True])
@pytest.mark.parametrize("shift", [0, -1])
def test_a_curve_keeps_the_order_and_can_be_undone(log, shift):
    values = np.sort(np.random.default_rng(1).lognormal(size=120)) + shift
    curve = Curve.fit(values, log)
    assert (np.diff(curve.forward(values)) > 0).all()
    assert_allclose(curve.back(curve.forward(values)), values)


@pytest.mark.parametrize("skew", [0.5, 1.0, -1.0])
def test_a_log_normal_column_is_turned_back_into_its_normal_scores(skew):
    normal = np.random.default_rng(0).normal(size=20_000)
    values, inner = (
        (7 * (skew < 0)) + 3 * np.exp(skew * normal) * np.sign(skew),
        np.abs(normal - np.sign(skew)) < 2,
    )
    assert_allclose(Curve.fit(values).forward(values)[inner], normal[inner], atol=0.2)


@pytest.mark.parametrize("share", [0.05, 0.2, 0.4])
def test_a_far_group_is_no_skew_and_does_not_stretch_the_scale(share):
    values = np.random.default_rng(3).normal(20, 1, 500)
    values[: int(share * 500)] += 12
    curve = Curve.fit(values)
    assert not curve.side and curve.spread == pytest.approx(1, rel=0.15)


def test_only_a_long_tail_is_evened_out():
    normal = np.random.default_rng(2).normal(size=500)
    columns = [np.exp(1.5 * normal), normal + 10, (normal > 1) * 1.0]
    assert [bool(Curve.fit(column).side) for column in columns] == [True, False, False]
