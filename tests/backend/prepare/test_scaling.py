import numpy as np
import pytest
from numpy.testing import assert_allclose

from mdv_dash.backend.prepare.scaling import Scale, centre_and_spread, is_strongly_skewed


def test_the_robust_spread_is_the_standard_deviation_and_ignores_a_gross_error():
    values = np.r_[np.random.default_rng(0).normal(50, 4, 20_000), 1e12]
    assert_allclose(centre_and_spread(values), (50, 4), rtol=0.02)


def test_a_column_of_nearly_one_value_is_scaled_by_its_usual_step():
    assert centre_and_spread(np.r_[np.zeros(97), 7, 7, 700]) == (0, 7)


@pytest.mark.parametrize("method", ["robust", "standard", "none"])
@pytest.mark.parametrize(("log", "shift"), [(False, 0), (True, 0), (True, -1)])
def test_scaling_can_be_undone(method, log, shift):
    rng = np.random.default_rng(1)
    values, batches = rng.lognormal(size=120) + shift, np.repeat([0, 1, 2], [100, 17, 3])
    scale = Scale.fit(values, method, log, batches)
    assert_allclose(scale.back(scale.forward(values, batches), batches), values)


def test_a_log_is_offered_only_for_a_long_tail_of_positive_values():
    normal = np.random.default_rng(2).normal(size=500)
    columns = [np.exp(1.5 * normal), normal + 10, np.exp(1.5 * normal) - 5, (normal > 1) * 1.0]
    assert [is_strongly_skewed(column) for column in columns] == [True, False, False, False]
