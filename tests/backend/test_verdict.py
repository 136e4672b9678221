import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks.tables import CLEAN, PLANTED
from mdv_dash import analyze


@pytest.mark.parametrize("name", CLEAN)
def test_clean_tables_raise_next_to_no_alarm(name):
    assert analyze(CLEAN[name](np.random.default_rng(0), 500)).is_outlier.mean() <= 0.01


@pytest.mark.parametrize("name", PLANTED)
def test_planted_rows_are_found_and_little_else(name):
    X, truth = PLANTED[name](np.random.default_rng(1), 500)
    flagged = analyze(X).is_outlier
    assert flagged[truth].mean() >= 0.95
    assert flagged[~truth].mean() <= 0.02


def test_a_large_clean_table_has_nothing_unusual():
    result = analyze(np.random.default_rng(2).lognormal(0, [0.01, 0.5, 1], (20_000, 3)))
    assert result.summary.startswith("Nothing unusual here.")


@pytest.mark.parametrize("blanks", [0, 0.1])
def test_neither_row_order_nor_units_change_a_score(blanks):
    rng = np.random.default_rng(3)
    X = np.c_[rng.normal(size=(300, 2)), rng.lognormal(size=300)]
    X[-5:] += 9
    X[rng.random(X.shape) < blanks] = np.nan
    order = rng.permutation(300)

    def overall(table):
        return analyze(table).scores["overall"].to_numpy()

    assert_allclose(overall(X.round(1)[order]), overall(X.round(1))[order], atol=1e-9)
    assert_allclose(overall(X * [1e-6, 1e9, 7] + [1e-3, 5, 0]), overall(X), atol=1e-5)


@pytest.mark.parametrize("rows", [10, 25])
def test_a_small_table_still_shows_its_outlier(rows):
    X = np.random.default_rng(4).normal(size=(rows, 4))
    X[3, 1] = 15
    result = analyze(X)
    assert result.scores["overall"].argmax() == 3
    assert result.is_outlier[3]
    assert result.is_outlier.sum() <= 2


@pytest.mark.parametrize("place", [0, 8])
def test_a_row_repeated_nine_times_in_ten_flags_neither_itself_nor_the_rest(place):
    X = np.random.default_rng(5).normal(size=(1500, 3))
    X[150:] = place
    assert analyze(X).is_outlier.sum() <= 2


@pytest.mark.parametrize("scaling", ["robust", "none"])
def test_a_wild_cell_overflows_nothing(scaling):
    X = np.random.default_rng(6).normal(size=(100, 3))
    X[[7, 8], [0, 1]] = 1e300, 9
    X[9, 2] = np.nan
    result = analyze(X, scaling=scaling)
    assert np.isfinite(result.scores).all(axis=None)
    assert result.is_outlier[[7, 8]].all()
    assert "1e300" in result.explain(7).text


def test_comparing_within_batches_finds_a_row_that_belongs_to_the_other_batch():
    rng = np.random.default_rng(7)
    table = pd.DataFrame({"site": ["a", "b"] * 150, "pH": np.tile([6, 8], 150) + rng.normal(0, 0.1, 300)})
    table.loc[0, "pH"] = 8
    for within in (None, "site"):
        why = analyze(table, within=within).explain(0)
        assert why.kind == "odd in its group"
        assert 5.7 < why.cells[0].low < why.cells[0].high < 6.3
        assert "rows whose site is “a”" in why.text


def test_a_log_scale_finds_a_value_far_too_small():
    table = pd.DataFrame({"lead": np.random.default_rng(8).lognormal(3, 0.8, 400)})
    table.loc[0, "lead"] = 0.02
    for log in ([], ["lead"]):
        why = analyze(table, log=log).explain(0)
        assert why.is_outlier and why.brief in ("lead low", "lead ÷ 1,000")


def test_thousands_of_heavy_tailed_columns_do_not_flag_every_row():
    X = np.random.default_rng(9).standard_t(4, (60, 1500))
    X[7, 3] = 400
    flagged = analyze(X).is_outlier
    assert flagged[7] and flagged.sum() <= 6
