import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mdv_dash import analyze
from tests.backend.made import finding, normal, only, put, samples

pytestmark = pytest.mark.filterwarnings("error")


def test_one_slip_in_many_rows_is_one_finding_that_names_their_site():
    table = samples()
    rows = np.flatnonzero(table.site == "Harbour")[:12]
    table.loc[rows, "pH"] *= 100
    found = finding(only(table, rows), rows)
    assert found.text.startswith("12 rows have pH 100 times too large") and found.sort == "probable error"
    assert "All have site “Harbour”" in found.text


def test_unrelated_errors_stay_apart():
    table = put(put(put(samples(), 0, pH=70), 1, site="Nroth"), 2, lead=-999)
    assert sorted(only(table, range(3)).finding_of[:3]) == [0, 1, 2]


def test_a_shared_label_is_counted_over_every_row():
    table = samples(n=3000)[["pH", "drift", "site"]]
    table = put(put(table, range(120), pH=-999, site="North"), range(113, 120), site="South")
    text = finding(analyze(table), range(120)).text
    assert f"113 of 120 have site “North” ({(table.site == 'North').mean():.0%} of all rows do)" in text


def test_many_wild_values_in_a_few_columns_make_a_short_list():
    table = normal(n=2000, width=5)
    for row in range(25):
        table.iloc[row, row % 5] = (-1) ** row * 1.1**row * 8
    assert len(only(table, range(25)).findings) <= 10


def test_a_clean_table_has_no_findings():
    assert analyze(np.random.default_rng(0).random((300, 3))).findings == []


def test_population_counts_follow_the_cutoff():
    table = normal(n=600)
    table.iloc[:200] += 15
    calibrated = analyze(table)
    for result in (calibrated, calibrated.rejudge(cutoff=1.0)):
        calm = ~result.is_outlier
        assert f"2 separate populations, of {calm[200:].sum()} and {calm[:200].sum()} rows" in result.summary
        assert_array_equal(result.populations[0].rows, np.flatnonzero(calm[:200]))
    assert result.is_outlier.sum() > 20


@pytest.mark.parametrize("liked", [0, 1])
def test_marks_raise_rows_like_the_confirmed_and_sink_those_like_the_dismissed(liked):
    table, sets = normal(n=600), [np.arange(15), np.arange(15, 30)]
    table.iloc[:15, 0] += 7
    table.iloc[15:30, 1] -= 7
    result = analyze(table)
    before, good, bad = result.is_outlier.copy(), sets[liked], sets[1 - liked]
    scores = result.rerank(confirmed=good[:3], dismissed=bad[:3])
    assert scores[good[3:]].mean() > scores[bad[3:]].mean() + 0.3
    assert np.isin(np.argsort(-scores)[:15], good).sum() >= 11
    assert_array_equal(result.is_outlier, before)


def test_without_marks_the_order_is_that_of_the_scores():
    result = analyze(normal())
    assert_array_equal(np.argsort(result.rerank()), np.argsort(result.scores["overall"]))
    with pytest.raises(IndexError, match="by position"):
        result.rerank(confirmed=[400])
