"""What must hold of any table."""

import pickle
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mdv_dash import analyze
from tests.backend import made
from tests.backend.made import put

pytestmark = pytest.mark.filterwarnings("error")


def spoilt(table, seed, blanks=0.0):
    """With a few cells out by ten, a few moved to other rows, and blanks."""
    rng, table = np.random.default_rng(seed), table.copy()
    for column in table.columns.difference(["Latitude", "Longitude"]):
        rows = rng.choice(len(table), 6, replace=False)
        table.loc[rows[:2], column] = table.loc[rows[2:4], column].to_numpy()
        if table[column].dtype == float:
            table.loc[rows[4:], column] *= 10
        table[column] = table[column].mask(rng.random(len(table)) < blanks)
    return table


def assays():
    rng = np.random.default_rng(0)
    ore = rng.lognormal(size=(300, 1))
    table = pd.DataFrame(ore * rng.lognormal(0, 0.3, (300, 3)), columns=["Mercury", "Zinc", "Tin"])
    return table.assign(Gold=rng.exponential(size=300) * (rng.random(300) < 0.3))


TABLES = {
    "samples": spoilt(made.samples(n=250), 0),
    "blanks": spoilt(made.samples(n=250), 1, 0.08),
    "skewed": spoilt(assays(), 2),
    "series": spoilt(made.stations(n=100), 3),
    "series with blanks": spoilt(made.stations(n=100), 4, 0.04),
    "long": spoilt(made.long_format(), 5),
    "categories": spoilt(made.customers(), 6, 0.03),
    "places": spoilt(made.field(n=250), 7),
}
every_table = pytest.mark.parametrize("name", TABLES)


@cache
def analysed(name):
    return analyze(TABLES[name])


@every_table
def test_row_order_changes_nothing(name):
    order = np.random.default_rng(0).permutation(len(TABLES[name]))
    one, other = analysed(name), analyze(TABLES[name].iloc[order])
    assert_allclose(other.detect("overall").scores, one.detect("overall").scores[order], atol=1e-6)
    assert list(other.kinds) == list(one.kinds[order])


@every_table
def test_units_change_no_verdict(name):
    table = TABLES[name].copy()
    for place, column in enumerate(table.select_dtypes(float).columns.difference(["Latitude", "Longitude"])):
        table[column] *= [1e-3, 1e6, 2.54][place % 3]
    one, other = analysed(name), analyze(table)
    assert_allclose(other.detect("overall").scores, one.detect("overall").scores, rtol=1e-3, atol=1e-3)
    assert list(other.kinds) == list(one.kinds)


@every_table
@pytest.mark.parametrize("cutoff", ["calibrated", "paper", 1.5, 6.0])
def test_every_flagged_row_is_in_exactly_one_finding(name, cutoff):
    result = analysed(name).rejudge(cutoff=cutoff)
    causes = [found for found in result.findings if found.sort != "remark"]
    assert sorted(row for found in causes for row in found.rows) == list(np.flatnonzero(result.is_outlier))
    assert all((result.finding_of[found.rows] == place).all() for place, found in enumerate(causes))
    assert_array_equal(result.finding_of >= 0, result.is_outlier)
    assert_array_equal(result.kinds != "ordinary", result.is_outlier)
    sorts = [["probable error", "rare", "remark"].index(found.sort) for found in result.findings]
    assert sorts == sorted(sorts)


@every_table
def test_reasons_for_many_rows_are_those_of_each_row(name):
    result = analysed(name)
    rows = np.argsort(-result.detect("overall").scores)[:25]
    together, singly = (
        [(why.text, why.brief, why.columns, why.correction) for why in whys]
        for whys in (result.reasons(rows), map(result.explain, rows))
    )
    assert together == singly


@pytest.mark.parametrize("name", [name for name in TABLES if name != "categories"])
def test_nothing_is_expected_outside_what_the_column_holds(name):
    result, table = analysed(name), TABLES[name]
    assert result.is_outlier.any()
    for why in map(result.explain, np.flatnonzero(result.is_outlier)):
        assert not re.search(r"\b(nan|inf|None)\b|\de-\d", why.text), why.text
        for cell in why.cells:
            least, most = table[cell.column].min() - 1e-9, table[cell.column].max() + 1e-9
            assert least <= cell.low <= cell.high <= most and least <= cell.expected <= most, (why.text, cell)
        if (table.select_dtypes(float).min() >= 0).all():
            assert not re.search(r"[ (]-\d", why.text), why.text


@every_table
def test_a_pickle_gives_the_same_analysis(name):
    result = analysed(name)
    again = pickle.loads(pickle.dumps(result))
    assert again.scores.equals(result.scores)
    assert [found.text for found in again.findings] == [found.text for found in result.findings]
    assert again.explain(3).scales.caption == result.explain(3).scales.caption


def degenerate():
    rng = np.random.default_rng(0)
    wide = rng.normal(size=(200, 5000))
    wide[rng.random(wide.shape) < 0.02] = np.nan
    return {
        "8 rows": made.samples(n=8),
        "8 readings": made.hourly(n=8),
        "8 rows of categories": made.customers(n=8),
        "one column": made.normal(n=60, width=1),
        "one category": made.customers()[["City"]],
        "1e300": put(made.samples(n=100), 3, area=1e300, drift=-1e300),
        "1e300 in a series": put(made.stations(n=40), 30, Flow=1e300),
        "all near 1e300": made.normal(n=100) * 1e300,
        "all near 1e-300": made.normal(n=100) * 1e-300,
        "mostly blank": made.samples(n=200).mask(rng.random((200, 6)) < 0.85),
        "a series mostly blank": made.stations(n=40).mask(rng.random((120, 3)) < [0.1, 0.1, 0.85]),
        "constant within groups": made.customers().assign(Price=[9.5, 12.25, 14.75, 20.5, 31.5] * 80),
        "one time throughout": made.hourly(n=50).assign(Time=pd.Timestamp("2023-03-01")),
        "one place throughout": made.field(n=50).assign(Latitude=50.5, Longitude=3.5),
        "a straight line in time": made.hourly(n=100).assign(Level=np.arange(100) / 4),
        "200 × 5,000 with blanks": pd.DataFrame(wide).add_prefix("c"),
    }


@pytest.mark.parametrize("name", DEGENERATE := degenerate())
def test_a_degenerate_table_gets_finite_scores_few_flags_and_a_reason(name):
    result = analyze(DEGENERATE[name])
    scores = result.detect("overall").scores
    assert np.isfinite(scores).all() and result.summary
    assert result.is_outlier.sum() <= 1 + len(scores) / 50
    assert sum(len(found.rows) for found in result.findings) >= result.is_outlier.sum()
    why = result.explain(int(scores.argmax()))
    assert why.text and why.scales.caption and isinstance(why.record, str)
    assert len(why.cells) <= len(result.table.columns) and not result.is_outlier[why.nearest].any()
