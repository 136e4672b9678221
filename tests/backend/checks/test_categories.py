import numpy as np
import pandas as pd
import pytest

from mdv_dash import analyze
from tests.backend.made import customers, finding, long_format, only, put, samples

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "typed", ["Harbor", "Harbourr", "Habrour", "Harbiur", "harbour", "HARBOUR", "arbour"]
)
def test_a_typo_is_corrected(typed):
    why = only(put(customers().assign(Site=samples().site), 5, Site=typed), [5]).explain(5)
    assert (why.kind, why.correction) == ("misspelt level", {"Site": "Harbour"})


@pytest.mark.parametrize("mark", ["*", "17"])
def test_a_stray_level_is_flagged_with_no_guess(mark):
    why = only(put(samples(), 5, site=mark), [5]).explain(5)
    assert why.text.startswith(f"site is “{mark}”, which is unlike its other values")
    assert why.correction == {"site": None}


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        (["North", "South"], "Airport"),
        (["Plot A", "Plot B"], "Plot C"),
        (["Line 11", "Line 12"], "Line 1"),
        (["Austria", "Germany"], "Australia"),
    ],
)
def test_a_level_that_is_merely_rare_is_no_finding(common, rare):
    assert not analyze(put(samples().assign(site=common * 200), 5, site=rare)).is_outlier[5]


def test_a_table_of_only_categories_is_judged():
    assert analyze(customers()).summary.startswith("Nothing unusual here. That covers 3 columns")
    result = only(put(put(customers(), 2, Country="France"), 9, Plan="Premum"), [2, 9])
    assert [found.rows.tolist() for found in result.findings] in ([[2], [9]], [[9], [2]])
    assert np.isfinite(result.scores).all(axis=None)


def test_a_number_that_is_a_code_gets_no_arithmetic_expectation():
    rng, sex = np.random.default_rng(0), np.arange(400) % 2 + 1
    table = pd.DataFrame({"sex": sex, "hormone": rng.normal(20 * sex, 1), "pitch": rng.normal(100 * sex, 8)})
    why = only(put(table, 0, sex=2), [0]).explain(0)
    assert "sex" in why.columns[:2] and "sex" not in [cell.column for cell in why.cells]


def test_each_value_of_a_long_table_is_judged_for_its_parameter():
    wrong = {10: 42, 100: 5.5, 200: 2.3}
    result = only(put(long_format(), list(wrong), Result=list(wrong.values())), wrong)
    for row, analyte in zip(wrong, ["Calcium", "Sodium", "Glucose"], strict=True):
        assert result.explain(row).columns == ["Result", "Analyte"] and analyte in result.explain(row).text


def test_a_visit_is_judged_against_its_own_subject():
    rng = np.random.default_rng(0)
    usual = np.r_[160, rng.normal(170, 9, 59)]
    table = pd.DataFrame(
        {"Patient": np.repeat([f"P{i:02}" for i in range(60)], 6), "Visit": [*range(1, 7)] * 60}
    )
    table["Height"] = rng.normal(np.repeat(usual, 6), 0.5).round(1)
    why = only(put(table, 2, Height=175), [2]).explain(2)
    assert why.columns[:2] == ["Height", "Patient"] and why.cells[0].expected == pytest.approx(160, abs=1)


def test_a_whole_group_that_is_off_is_said_once():
    rng, group = np.random.default_rng(0), np.arange(480) // 20
    table = pd.DataFrame({"Depot": [f"Depot {g + 1}" for g in group], "Wage": rng.normal(20, 2, 480)})
    table["Fuel"] = rng.normal(rng.normal(50, 2, 24)[group] + 40 * (group == 0), 0.7)
    result = analyze(table)
    (said,) = [found for found in result.findings if len(set(found.rows) & set(range(20))) > 1]
    assert sorted(said.rows) == list(range(20)) and "Depot 1" in said.text and "Fuel" in said.text
    assert not result.is_outlier[:20].any() and result.is_outlier.mean() <= 0.015


@pytest.mark.parametrize("within", [("Line", "Shift"), "Line,Shift"])
def test_within_takes_several_columns(within):
    line, shift = np.arange(400) % 2, np.arange(400) // 2 % 2
    table = pd.DataFrame(
        {"Line": np.array(["east", "west"])[line], "Shift": np.array(["day", "night"])[shift]}
    )
    table["Speed"] = np.random.default_rng(0).normal(50 + 10 * (line ^ shift), 0.5)
    why = only(put(table, 0, Speed=60), [0], within=within).explain(0)
    assert why.columns == ["Speed", "Line", "Shift"] and why.cells[0].expected == pytest.approx(50, abs=0.3)
    assert "among the 100 rows" in why.text and "east" in why.text and "day" in why.text


def test_one_misspelling_in_several_rows_is_one_finding():
    assert len(finding(only(put(samples(), range(4), site="Suoth"), range(4)), range(4)).rows) == 4


def trial():
    """Every variety once in every block at every site."""
    plots = pd.MultiIndex.from_product(
        [["Hill", "Marsh", "Coast", "Plain"], list("ABCD"), [f"V{n}" for n in range(8)]],
        names=["Site", "Block", "Variety"],
    ).to_frame(index=False)
    return plots.assign(Yield=np.random.default_rng(0).normal(30, 3, len(plots)))


def test_a_combination_twice_in_a_complete_design_names_the_one_that_is_missing():
    result = only(put(trial(), 0, Site="Marsh"), [0])
    assert result.explain(0).columns[0] == "Site"
    assert "Site “Hill” has no row for that Block and Variety" in result.explain(0).text


def test_combinations_that_repeat_by_chance_are_no_finding():
    table = trial().apply(lambda column: np.random.default_rng(len(column.name)).choice(column, len(column)))
    assert table.duplicated(["Site", "Block", "Variety"]).any()
    assert not any("Another row has" in found.text for found in analyze(table).findings)


def test_what_a_tenth_of_a_group_does_is_typical_of_it():
    rng, works = np.random.default_rng(0), np.arange(2000) % 2 == 0
    pay = rng.lognormal(6, 0.4, 2000) * (works | (rng.random(2000) < 0.12))
    result = analyze(pd.DataFrame({"Employed": np.where(works, "yes", "no"), "Pay": pay}))
    assert result.is_outlier.mean() <= 0.005


def test_categories_are_judged_beside_a_number_that_never_varies():
    assert only(put(customers().assign(Count=1), 3, Plan="Basik"), [3]).explain(3).kind == "misspelt level"
