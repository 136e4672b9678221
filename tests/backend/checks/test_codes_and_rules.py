import numpy as np
import pandas as pd
import pytest

from mdv_dash import analyze
from tests.backend.made import battery, finding, only, put, samples

pytestmark = pytest.mark.filterwarnings("error")
CODED = range(20, 400, 20)


def survey():
    rng = np.random.default_rng(0)
    answers = np.rint(rng.normal(3 + rng.normal(0, 0.8, (400, 1)), 0.7, (400, 6))).clip(1, 5)
    return pd.DataFrame(answers.astype(int)).add_prefix("Q")


@pytest.mark.parametrize("code", [-999, 9999, -1])
def test_a_repeated_code_is_one_finding_and_hides_nothing(code):
    result = only(put(put(samples(), CODED, pH=code), 3, pH=9), [3, *CODED])
    found = finding(result, CODED)
    assert sorted(found.rows) == list(CODED) and f"19 rows have {code} in pH" in found.text
    assert found.sort == "probable error"
    assert result.explain(3).kind == "extreme value"


def test_nine_is_a_code_on_a_scale_of_one_to_five():
    found = finding(only(put(survey(), CODED, Q2=9), CODED), CODED)
    assert found.kind == "missing-value code" and found.columns == ["Q2"]


def test_one_code_in_several_columns_is_one_finding():
    table = put(put(put(samples(), range(5), pH=-999), range(5, 10), lead=-999), range(10, 15), drift=-999)
    assert "-999 in 3 columns" in finding(only(table, range(15)), range(15)).text


@pytest.mark.parametrize(("centre", "spread"), [(0, 3), (9, 3), (99, 5), (999, 20)])
def test_a_number_among_its_neighbours_is_no_code(centre, spread):
    table = samples().assign(reading=np.random.default_rng(1).normal(centre, spread, 400).round())
    assert "missing-value code" not in set(analyze(table).kinds)


def test_a_declared_code_is_a_blank():
    result = analyze(put(samples(), CODED, pH=77), missing={"pH": [77]})
    assert not result.is_outlier[CODED].any() and result.explain(20).missing == ["pH"]


def test_a_value_under_a_floor_breaks_a_rule():
    table = battery().assign(Charge=lambda t: (100 - t.Charge).round(1))
    why = only(put(table, 7, Charge=-2), [7]).explain(7)
    assert why.kind == "broken rule" and "never go below 0" in why.text


def test_a_tail_that_thins_out_past_zero_breaks_none():
    table = samples().assign(margin=np.random.default_rng(1).normal(2.4, 1, 400))
    assert (table.margin < 0).any() and "broken rule" not in set(analyze(table).kinds)


def test_one_column_is_never_below_another():
    rng = np.random.default_rng(0)
    listed = rng.normal(200, 30, 400)
    table = pd.DataFrame({"Bid": listed, "Ask": listed + rng.exponential(8, 400)}).round(2)
    why = only(put(table, 7, Bid=200, Ask=197), [7]).explain(7)
    assert (why.kind, why.columns) == ("broken rule", ["Ask", "Bid"])
    assert why.text == "Ask is 197, below Bid at 200; in 399 of 400 rows it is never below."


def test_a_declared_range_flags_exactly_the_rows_outside_it():
    table = samples()
    outside = np.flatnonzero(table.pH > 7.4)
    result = only(table, outside, ranges={"pH": (None, 7.4)})
    assert sorted(finding(result, outside).rows) == list(outside)
    assert "above the valid range that you gave, which ends at 7.4" in result.explain(outside[0]).text


@pytest.mark.parametrize(("mark", "wild"), [("<5", "9000"), (">100", "0.004")])
def test_results_beyond_a_limit_are_judged_and_ordinary(mark, wild):
    values = np.random.default_rng(0).lognormal(1.8 if mark == "<5" else 4.3, 0.5, 300)
    beyond = values < 5 if mark == "<5" else values > 100
    cells = np.where(beyond, mark, values.round(2).astype(str))
    cells[0], beyond[0] = wild, False
    result = only(pd.DataFrame({"Nitrate": cells}), [0])
    assert not result.is_outlier[beyond].any()
    assert not result.explain(np.flatnonzero(beyond)[0]).missing
    assert " -" not in result.explain(0).text


def test_records_entered_again_under_new_ids_are_one_finding():
    table = pd.concat([samples(), samples().iloc[30:36]], ignore_index=True)
    table.insert(0, "Sample", [f"S-{row:03}" for row in range(406)])
    twins = [*range(30, 36), *range(400, 406)]
    found = finding(only(table, twins), twins)
    assert (found.kind, len(found.rows)) == ("entered twice", 12)


def test_coarse_answers_repeat_by_chance():
    assert survey().duplicated().any() and "entered twice" not in set(analyze(survey()).kinds)


def test_a_table_pasted_twice_gets_a_remark_and_no_flood_of_flags():
    result = analyze(pd.concat([samples(n=100)] * 2, ignore_index=True))
    assert result.is_outlier.mean() <= 0.02
    assert result.findings[-1].sort == "remark" and "200 rows are exact copies" in result.findings[-1].text


def test_rounding_in_the_last_digit_breaks_no_rule():
    rng = np.random.default_rng(0)
    start = rng.normal(20, 3, 400)
    table = pd.DataFrame({"Start": start, "End": start + rng.exponential(0.8, 400) * (rng.random(400) < 0.7)})
    assert not analyze(put(table, 7, Start=20.3, End=20.3 - 4e-15)).is_outlier[7]


def test_a_hundredth_of_the_usual_is_extreme_though_it_is_few_spreads_off():
    table = samples().assign(Mass=np.random.default_rng(1).uniform(20, 100, 400))
    assert only(put(table, 7, Mass=0.6), [7]).explain(7).columns == ["Mass"]


def test_a_whole_number_in_a_thinning_tail_is_no_floor():
    rng = np.random.default_rng(0)
    width = rng.gamma(12, 0.65, 4000) + 50
    table = pd.DataFrame({"Width": np.where(rng.random(4000) < 0.97, width.round(), width.round(1))})
    assert "broken rule" not in set(analyze(table).kinds)
