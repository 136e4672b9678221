import numpy as np
import pandas as pd
import pytest

from benchmarks.tables import PLANTED
from mdv_dash import analyze
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.explain.difference import difference
from mdv_dash.examples import EXAMPLES
from tests.backend.made import samples


@pytest.fixture
def table():
    return samples().assign(
        site=lambda t: t.site.map({"North": "A", "South": "B", "Harbour": "C", "Old Town": "D"})
    )


@pytest.mark.parametrize("name", PLANTED)
def test_correcting_the_named_cells_makes_the_row_ordinary(name):
    X, _ = PLANTED[name](np.random.default_rng(2), 400)
    table = pd.DataFrame(X).add_prefix("c")
    why = analyze(table).explain(-1)
    corrections = {cell.column: cell.expected for cell in why.cells if cell.responsible}
    assert why.is_outlier and corrections
    table.loc[399, list(corrections)] = list(corrections.values())
    assert not analyze(table).is_outlier[-1]


def test_a_broken_relation_names_the_pair_and_the_expected_value(table):
    table.loc[0, ["radius", "area"]] = 14.5, 400
    why = analyze(table).explain(0)
    assert why.kind == "broken relation"
    assert set(why.columns) == {"radius", "area"}
    truth = {"radius": (400 / np.pi) ** 0.5, "area": np.pi * 14.5**2}
    assert why.cells[0].expected == pytest.approx(truth[why.columns[0]], rel=0.02)


def test_a_total_that_does_not_add_up_is_named_with_its_parts():
    table = pd.DataFrame(np.random.default_rng(1).poisson(20, (200, 3)), columns=["a", "b", "c"])
    table["total"] = table.sum(axis=1)
    right = table.loc[5, "total"]
    table.loc[5, "total"] += 2
    why = analyze(table).explain(5)
    assert why.kind == "broken relation"
    assert why.columns[0] == "total" and set(why.columns) == set(table)
    assert why.text.startswith(f"total is {right + 2}; with ") and f"about {right} is expected." in why.text


@pytest.mark.parametrize(
    ("spoil", "brief"),
    [
        (lambda row: {"lead": row.lead * 10}, "lead × 10"),
        (lambda row: {"lead": row.lead * 1000}, "lead × 1,000"),
        (lambda row: {"pH": row.pH / 10}, "pH ÷ 10"),
        (lambda row: {"area": row.area / 10}, "area ÷ 10"),
        (lambda row: {"pH": -row.pH}, "pH sign"),
        (lambda row: {"drift": -999}, "drift is -999"),
        (lambda row: {"pH": row.lead, "lead": row.pH}, "pH and lead swapped"),
    ],
)
def test_a_slip_is_recognised(table, spoil, brief):
    for column, value in spoil(table.iloc[0]).items():
        table.loc[0, column] = value
    assert analyze(table).explain(0).brief == brief


@pytest.mark.parametrize(("column", "value"), [("pH", 25), ("drift", 9), ("lead", 350_000)])
def test_no_slip_is_suggested_when_undoing_it_would_prove_nothing(table, column, value):
    table.loc[0, column] = value
    why = analyze(table).explain(0)
    assert (why.kind, why.brief) == ("extreme value", f"{column} high")
    assert not why.correction


def test_a_group_is_described_by_its_columns_and_a_shared_label(table):
    table = table[["pH", "drift", "site"]].copy()
    table.loc[:14, "pH"] -= 3
    table.loc[:14, "site"] = ["B"] * 14 + ["A"]
    why = analyze(table).explain(3)
    assert (why.kind, why.group_size, why.columns) == ("small group", 15, ["pH"])
    assert why.members.tolist() == list(range(15))
    assert why.text.startswith("One of 15 rows that sit together") and "14 of 15 have site “B”" in why.text
    assert why.scales.jump_k == 30
    assert why.nearest.min() >= 15


def test_a_row_that_is_out_in_many_columns_says_so():
    X = np.random.default_rng(3).normal(size=(300, 12))
    X[0, :8] = 7
    assert "in 8 of 12 columns" in analyze(X).explain(0).text


def test_blanks_are_named_and_never_blamed(table):
    table.loc[0, ["area", "pH"]] = np.nan, 11
    table.iloc[1, :5] = np.nan
    result = analyze(table)
    assert (result.explain(0).columns, result.explain(0).missing) == (["pH"], ["area"])
    assert "Blank, and not counted: area." in result.explain(0).text
    assert not result.is_outlier[1] and "cannot be judged" in result.explain(1).text


def test_an_ordinary_row_in_a_long_tail_is_told_why_it_is_not_flagged():
    values = np.random.default_rng(4).lognormal(0, 1, (1000, 1))
    why = analyze(values).explain(int(np.argsort(values[:, 0])[-5]))
    assert (
        why.kind == "ordinary"
        and why.text.startswith("Not unusual enough")
        and "milder values lead up" in why.text
    )


@pytest.mark.parametrize(("cutoff", "whose"), [(1.0, "your cutoff"), ("paper", "the paper's cutoff")])
def test_a_row_flagged_only_by_another_cutoff_says_so(table, cutoff, whose):
    calibrated = analyze(table)
    result = calibrated.rejudge(cutoff=cutoff)
    why = result.explain(int(np.flatnonzero(result.is_outlier & ~calibrated.is_outlier)[0]))
    assert f"is above {whose}" in why.text and "the calibrated cutoff would not flag it" in why.text


def test_the_plot_shows_a_reason_that_all_columns_would_hide():
    rng = np.random.default_rng(5)
    X = rng.normal(size=(400, 8))
    X[:, 1] = X[:, 0] + rng.normal(0, 0.05, 400)
    X[0] = [0.5, -0.5, 0, 0, 0, 0, 0, 0]
    why = analyze(X).explain(0)
    assert why.scales.caption.startswith("V passes the line") and why.view.shape[1] <= 3
    assert why.scales_in(True).higher_than < 0.9


@pytest.mark.parametrize("key", ["lab", "cancer"])
def test_reasons_for_many_rows_are_those_of_each_row(key):
    result = analyze(EXAMPLES[key].load(), EXAMPLES[key].settings)
    rows = np.argsort(-result.scores["overall"].to_numpy())[:30]
    singly = [(why.text, why.brief, why.columns) for why in map(result.explain, rows)]
    assert [(why.text, why.brief, why.columns) for why in result.reasons(rows)] == singly


def test_chosen_rows_are_compared_with_the_rest(table):
    result = analyze(table)
    chosen = np.flatnonzero(table.lead > 80)
    found = difference(result.judgement, chosen)
    assert found.text.startswith("They differ most in lead") and "site" not in found.text
    assert found.cells[0].observed == pytest.approx(table.lead[chosen].median(), rel=0.02)
    with pytest.raises(NotApplicable):
        difference(result.judgement, range(400))
