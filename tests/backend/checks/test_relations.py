import numpy as np
import pandas as pd
import pytest

from mdv_dash import analyze
from mdv_dash.backend import model
from mdv_dash.backend.checks.room import Room
from tests.backend.made import normal, only, put

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "curve", [lambda x: 10 * x / (1 + x), lambda x: 5 + 4 * np.sin(x), lambda x: (x - 5) ** 2 / 2]
)
def test_a_curve_is_learnt_and_only_the_row_off_it_is_flagged(curve):
    rng = np.random.default_rng(0)
    dose = rng.uniform(0, 10, 500)
    table = pd.DataFrame({"dose": dose, "effect": rng.normal(curve(dose), 0.1)})
    why = only(put(table, 0, dose=4.7, effect=5), [0]).explain(0)
    assert set(why.columns) == {"dose", "effect"}


def test_the_allowed_miss_follows_a_spread_that_grows():
    rng = np.random.default_rng(0)
    load = rng.uniform(0, 100, 800)
    table = pd.DataFrame({"load": load, "strain": rng.normal(200 + 2 * load, 0.3 + load / 8)})
    result = only(put(table, [0, 1], load=[5, 95], strain=[210 + 18, 390 + 18]), [0])
    assert not result.is_outlier[1]


def test_without_mdv_a_small_group_and_its_size_are_lost(monkeypatch):
    """No cell of the group is far out, and its rows are each other's witnesses."""
    table = normal(n=600, width=2) + 20 * np.resize([[0, 0], [0, 1], [1, 0], [1, 1]], (600, 2))
    table.iloc[:12] = np.random.default_rng(1).normal(10, 0.3, (12, 2))
    why = only(table, range(12)).explain(0)
    assert (why.kind, why.group_size, why.scales.jump_k) == ("small group", 12, 24)
    monkeypatch.setattr(model, "CHECKS", [check for check in model.CHECKS if check is not Room])
    without = analyze(table)
    assert not without.groups and without.is_outlier[:12].sum() < 6
