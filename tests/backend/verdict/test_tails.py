import numpy as np
import pytest
from numpy.testing import assert_allclose

from mdv_dash.backend.verdict.tails import Tails, resolution


@pytest.mark.parametrize("skew", [0.5, 1.0, -1.0])
def test_a_log_normal_column_is_turned_back_into_its_normal_scores(skew):
    normal = np.random.default_rng(0).normal(size=(20_000, 1))
    values = 7 + 3 * np.exp(skew * normal) * np.sign(skew)
    curve, inner = Tails.fit(values).straight, np.abs(normal[:, 0] - np.sign(skew)) < 2
    assert_allclose(curve.deviations(values)[inner], normal[inner], atol=0.2)
    assert_allclose(curve.points(curve.deviations(values)), values)


def test_a_tenth_of_outliers_does_not_pass_for_a_long_tail():
    rng = np.random.default_rng(1)
    values = np.r_[rng.normal(size=900), rng.uniform(5, 10, 100)][:, None]
    assert Tails.fit(values).cautious.deviations(values)[900:].min() > 4


def test_the_resolution_is_found_only_where_values_are_rounded():
    values = np.random.default_rng(2).normal(size=500)
    assert resolution(values) == 0
    assert resolution(np.r_[(values * 4).round() / 4, -999]) == 0.25
