"""The batch is judged first: each change is one finding, and hides no odd row."""

import numpy as np
import pandas as pd
import pytest

from mdv_dash import Baseline
from mdv_dash.examples.tables import sensors
from tests import planted
from tests.backend import made
from tests.backend.checks.test_every_check import CASES

ODD, WARMTH = 5, "Temperature (°C)"


@pytest.fixture(scope="module")
def baseline():
    return Baseline().fit(planted.accepted())


@pytest.fixture
def batch():
    table = planted.accepted(100, seed=1)
    table.loc[ODD, "pH"] = 90
    return table


def changes(analysis):
    return [(change.kind, change.column) for change in analysis.changes]


@pytest.mark.parametrize("rows", [1, 7, 40, 1000])
def test_more_of_the_same_is_no_change(baseline, rows):
    judged = [baseline.judge(planted.accepted(rows, seed)) for seed in range(1, 6)]
    assert [changes(analysis) for analysis in judged] == [[]] * 5
    assert np.mean([analysis.is_outlier for analysis in judged]) < 0.01


@pytest.mark.parametrize(
    ("spoil", "kind", "column", "words"),
    [
        (lambda t: t.assign(Lead=t.Lead * 100), "other units", "Lead", "× 100"),
        (lambda t: t.assign(Zinc=t.Zinc / 1000), "other units", "Zinc", "÷ 1,000"),
        (lambda t: t.assign(Lead=t.Lead * 2.20462), "other units", "Lead", "pounds for kilograms"),
        (lambda t: t.assign(Lead=t.Lead * 1.8 + 32), "other units", "Lead", "°F for °C"),
        (lambda t: t.assign(Lead=t.Lead + 1.2), "shifted level", "Lead", "higher throughout"),
        (lambda t: t.assign(Site=t.Site.mask(t.index > 70, "east")), "new category", "Site", "29 rows"),
        (lambda t: t.assign(Lead=t.Lead.mask(t.index >= 60)), "more blanks", "Lead", "40%"),
        (lambda t: t.assign(Lead="pending"), "more blanks", "Lead", "100%"),
        (lambda t: t.drop(columns="Lead"), "missing column", "Lead", "is missing"),
        (lambda t: t.drop(columns="Site"), "missing column", "Site", "is missing"),
        (lambda t: t.rename(columns={"Lead": "Pb"}), "renamed column", "Pb", "Lead seems to be called Pb"),
        (lambda t: t.rename(columns={"Site": "SITE"}), "renamed column", "SITE", "called SITE"),
        (lambda t: pd.concat([t, planted.accepted().tail(30)]), "rows sent again", "", "30 rows"),
    ],
)
def test_a_change_is_the_first_finding_and_the_odd_row_the_second(
    baseline, batch, spoil, kind, column, words
):
    analysis = baseline.judge(spoil(batch))
    assert changes(analysis) == [(kind, column)]
    first, second = analysis.findings
    assert words in first.text
    assert second.rows.tolist() == np.flatnonzero(analysis.is_outlier).tolist() == [ODD]
    assert analysis.finding_of[ODD] == 1


def test_related_columns_that_shift_together_break_no_relation(baseline):
    batch = planted.accepted(150, seed=1)
    batch[["Zinc", "Iron"]] += 1
    analysis = baseline.judge(batch)
    assert {column for _, column in changes(analysis)} == {"Zinc", "Iron"}
    assert not analysis.is_outlier.any()


def test_many_odd_rows_are_no_shift_and_leave_the_others_ordinary(baseline):
    batch = planted.accepted(300, seed=1)
    batch.loc[:119, "Lead"] += 15
    analysis = baseline.judge(batch)
    assert changes(analysis) == []
    assert np.flatnonzero(analysis.is_outlier).tolist() == list(range(120))


def test_far_values_do_not_hide_each_other_in_a_large_batch():
    baseline, batch = Baseline().fit(made.normal(0, 2000)), made.normal(1, 1000)
    batch["c0"] += 3 * (batch["c0"] - batch["c0"].mean())
    far = np.abs(batch["c0"] - batch["c0"].mean()) > 7 * made.normal(0)["c0"].std()
    assert far.sum() > 50
    assert baseline.judge(batch).is_outlier[far].all()


def test_reasons_say_what_was_undone_and_correct_in_the_files_own_units(baseline, batch):
    batch.loc[9, "Lead"] = 105
    analysis = baseline.judge(batch.assign(Lead=batch["Lead"] * 1000))
    slip, ordinary = analysis.explain(9), analysis.explain(0)
    assert ("former units" in slip.text, slip.correction) == (True, {"Lead": 10_500})
    assert "former units" in analysis.findings[analysis.finding_of[9]].text
    assert "Lead × 1,000" in ordinary.text
    assert [reason.text for reason in analysis.reasons([9, 0])] == [slip.text, ordinary.text]


def test_a_code_that_the_history_never_had_is_one_finding(baseline, batch):
    batch.loc[10:39, "Iron"] = -999
    analysis = baseline.judge(batch)
    found = sorted((len(finding.rows), finding.kind) for finding in analysis.findings)
    assert found == [(1, "extreme value"), (30, "missing-value code")]


def test_a_misspelling_is_a_finding_of_its_row_and_an_extra_column_a_note(baseline, batch):
    batch.loc[9, "Site"] = "nortth"
    analysis = baseline.judge(batch.assign(Copper=np.arange(100) ** 0.5))
    assert changes(analysis) == []
    assert "did you mean “north”" in analysis.explain(9).text
    assert any("no such column: Copper" in note for note in analysis.notes)


@pytest.fixture(scope="module")
def log():
    """A baseline of a log, and the days that follow."""
    table = sensors()
    late = table["Time"] >= "2025-05-26"
    return Baseline().fit(table[~late]), table[late].reset_index(drop=True)


@pytest.mark.parametrize(
    ("spoil", "change"),
    [
        (lambda t: sensors().query("Time >= '2025-05-23'"), ("rows sent again", "")),
        (lambda t: t.drop(columns="Station"), ("missing column", "Station")),
        (lambda t: t.assign(Station=t.Station + " II"), ("new category", "Station")),
        (lambda t: t.assign(**{WARMTH: t[WARMTH] * 1.8 + 32}), ("other units", WARMTH)),
        (lambda t: t.assign(**{WARMTH: t[WARMTH] * 4}), ("shifted level", WARMTH)),
        (lambda t: t.assign(Time="soon"), ("more blanks", "Time")),
    ],
)
def test_a_change_that_upsets_the_series_flags_no_reading(log, spoil, change):
    analysis = log[0].judge(spoil(log[1]))
    assert changes(analysis) == [change]
    assert analysis.is_outlier.mean() < 0.025


def test_a_log_goes_on_from_its_history_and_its_trend_is_no_change(log):
    baseline, batch = log[0], log[1].copy()
    analysis = baseline.judge(batch)
    assert (changes(analysis), analysis.is_outlier.mean() < 0.025) == ([], True)
    batch.loc[0, "Pressure (hPa)"] += 4
    alone = baseline.judge(batch.head(1)).explain(0)
    assert (alone.kind, "just before" in alone.text) == ("spike", True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CASES)
def test_every_check_finds_its_fault_in_a_batch_even_under_other_names(name):
    case = CASES[name]
    history, batch = case.clean(1), case.spoil(case.clean(0))
    baseline = Baseline().fit(history)
    plain, renamed = (baseline.judge(table) for table in (batch, batch.rename(columns=str.swapcase)))
    assert plain.is_outlier[case.row]
    np.testing.assert_array_equal(renamed.detect("overall").scores, plain.detect("overall").scores)
    assert renamed.explain(case.row).columns == [name.swapcase() for name in plain.explain(case.row).columns]
