import numpy as np
import pytest
from numpy.testing import assert_allclose

from mdv_dash import MDVDashError, separation_index
from tests.backend.robust.reference import expected

CASES = expected("separation")
Z = 1.959963984540054


@pytest.mark.parametrize("name", CASES)
def test_against_r(name):
    case = CASES[name]
    gap = separation_index(*(case[key] for key in ("mu1", "V1", "mu2", "V2", "alpha")))
    assert gap.index == pytest.approx(case["index"], abs=1e-8)
    assert_allclose(gap.direction, case["direction"], atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_no_direction_does_better_and_units_do_not_matter(seed):
    rng = np.random.default_rng(seed)
    A, B, delta = np.cov(rng.normal(size=(3, 5))), np.cov(rng.normal(size=(3, 5))), rng.normal(0, 4, 3)
    gap = separation_index(np.zeros(3), A, delta, B)
    tried = np.r_[[gap.direction], rng.normal(size=(5000, 3))]
    reach = Z * sum(np.sqrt((tried @ V * tried).sum(axis=1)) for V in (A, B))
    index = (np.abs(tried @ delta) - reach) / (np.abs(tried @ delta) + reach)
    assert gap.index == pytest.approx(index[0])
    assert index.argmax() == 0
    units = np.array([1e-8, 1, 1e9])
    square = np.outer(units, units)
    assert separation_index(np.zeros(3), A * square, delta * units, B * square).index == pytest.approx(
        gap.index
    )


def test_degenerate_clusters():
    assert separation_index(0, 1, 1, 1e200).direction == [1]
    none, flat = np.zeros((2, 2)), np.diag([1.0, 0])
    assert separation_index([1, 1], np.eye(2), [1, 1], np.eye(2)).index == -1
    assert separation_index([0, 0], np.eye(2), [6, 0], none).index == pytest.approx(
        (6 - Z) / (6 + Z), abs=1e-6
    )
    assert separation_index([0, 0], flat, [0, 1], flat).index == pytest.approx(1, abs=1e-5)
    assert separation_index([0, 0], flat, [6, 0], flat).index == pytest.approx((6 - 2 * Z) / (6 + 2 * Z))


@pytest.mark.parametrize(
    "arguments",
    [
        ([0], [[1]], [1], [[1]], 1.5),
        ([0, 0], [[1]], [1], [[1]]),
        ([np.nan], [[1]], [1], [[1]]),
        (0, -2, 1, 1),
    ],
)
def test_bad_input_is_refused(arguments):
    with pytest.raises(MDVDashError):
        separation_index(*arguments)
