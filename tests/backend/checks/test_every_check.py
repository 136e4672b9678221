"""What every check owes: one planted case told rightly, and silence on the same table clean."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from mdv_dash import analyze
from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.checks.registry import CHECKS
from tests.backend import made
from tests.backend.made import put

pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.parametrize("name", [check.__name__ for check in CHECKS]),
]


class Case(NamedTuple):
    clean: Callable[[int], pd.DataFrame]
    spoil: Callable[[pd.DataFrame], pd.DataFrame]
    row: int
    kind: str
    column: str | None
    sentence: str
    expected: object = None
    correction: dict | None = None


def wide(seed):
    return made.normal(seed, width=20)


def corners(seed):
    """Four clouds of rows, at the corners of a square."""
    return made.normal(seed, width=2) + 20 * np.resize([[0, 0], [0, 1], [1, 0], [1, 1]], (400, 2))


def with_remote_rows(table):
    """A twentieth of the rows twice as scattered as the rest, so that no clear gap surrounds the first."""
    table = table.copy()
    table.iloc[1:20] *= 1.7
    table.iloc[0] = np.resize([2.3, -2.3], 20)
    return table


CASES = {
    "Code": Case(
        made.samples,
        lambda t: put(t, range(10, 22), pH=-999),
        10,
        "missing-value code",
        "pH",
        r"pH is -999, which looks like a code for a missing value",
        pytest.approx(7, abs=0.05),
        {"pH": None},
    ),
    "Spelling": Case(
        made.samples,
        lambda t: put(t, 10, site="Nort"),
        10,
        "misspelt level",
        "site",
        r"site is “Nort”; did you mean “North”\?",
        correction={"site": "North"},
    ),
    "Combination": Case(
        made.customers,
        lambda t: put(t, 10, Country="Italy"),
        10,
        "odd combination",
        "Country",
        r"Country is “Italy”; 79 of the 80 rows whose City is “?Lyon”? have “France”",
    ),
    "Level": Case(
        made.animals,
        lambda t: put(t.assign(Mass=t.Mass + 100), 9, Species="goat"),
        9,
        "wrong category",
        "Species",
        r"Species is “goat”; rows like it, .* have “cat”",
        correction={"Species": "cat"},
    ),
    "Bound": Case(
        made.battery,
        lambda t: put(t, 10, Charge=103),
        10,
        "broken rule",
        "Charge",
        r"Charge is 103; 499 of 500 rows never go above 100",
        100,
    ),
    "Twice": Case(
        made.samples,
        lambda t: pd.concat([t, t.iloc[[10]]], ignore_index=True),
        400,
        "entered twice",
        None,
        r"It is the same as 1 other row in all 6 columns",
    ),
    "Peers": Case(
        made.long_format,
        lambda t: put(t, 10, Result=5.5),
        10,
        "odd in its group",
        "Result",
        r"Result is 5.5; among the 80 rows whose Analyte is “?Calcium”?, it is typically 2\.\d+ to 2\.\d+",
        pytest.approx(2.3, abs=0.05),
    ),
    "Spike": Case(
        made.hourly,
        lambda t: put(t, 47, Level=20),
        47,
        "spike",
        "Level",
        r"Level is 20; it is 2[45]\S* just before and 2[45]\S* just after, so about 2[45]\S* is expected",
        pytest.approx(25, abs=0.3),
    ),
    "Place": Case(
        made.field,
        lambda t: put(t, 10, Longitude=10, Latitude=56, Heat=26),
        10,
        "odd in its place",
        "Heat",
        r"Heat is 26; in the 8 nearest places it is about 1[34]",
        pytest.approx(14, abs=1),
    ),
    "Step": Case(
        made.hourly,
        lambda t: t.assign(Level=t.Level + 4 * (t.index >= 330)),
        330,
        "step",
        "Level",
        r"Level is 1[89]\S*; it was 1[45]\S* until .*14.*17:00, then stepped up at once",
    ),
    "Stuck": Case(
        made.hourly,
        lambda t: put(t, range(40, 60), Level=24.7),
        50,
        "stuck reading",
        "Level",
        r"Level stays at 24.7 for 20 readings in a row, from .*16:00 to .*11:00",
    ),
    "Extreme": Case(
        made.samples,
        lambda t: put(t, 10, pH=9.5),
        10,
        "extreme value",
        "pH",
        r"pH is 9.5; it is typically 6\.[67]\d* to 7\.[34]",
        pytest.approx(7, abs=0.05),
    ),
    "Relation": Case(
        lambda seed: made.normal(seed).assign(total=lambda t: t.sum(axis=1)),
        lambda t: put(t, 10, c0=0.1, c1=0.1, c2=0.1, total=2.5),
        10,
        "broken relation",
        "total",
        r"total is 2.5; with c\d .*, c\d .* and c\d .*, about 0.3 is expected",
        pytest.approx(0.3, abs=0.01),
    ),
    "Clash": Case(
        made.stations,
        lambda t: put(t, 72, Station="Bridge"),
        72,
        "entered twice",
        "Station",
        r"Another row has Station “Bridge” and Date .* too.* Station “Weir” has no row for that Date",
    ),
    "Remote": Case(
        wide,
        with_remote_rows,
        0,
        "isolated",
        None,
        r"No other rows are close to this one.* of 20 columns",
    ),
    "Room": Case(
        corners,
        lambda t: put(t, 10, c0=10, c1=10),
        10,
        "isolated",
        None,
        r"No other rows are close to this one. It differs from the nearest most in c\d \(10,",
    ),
}


@cache
def planted(name):
    return analyze(CASES[name].spoil(CASES[name].clean(0)))


@cache
def clean(make, seed):
    return analyze(make(seed))


def fired(result, name):
    """The rows for which this check has evidence enough, whichever check gives the reason."""
    found = [e.strength for check, e in result.judgement.evidence.items() if type(check).__name__ == name]
    return np.flatnonzero(found[0] > result.cutoff) if found else []


def test_the_planted_row_gets_its_kind_column_expectation_and_sentence(name):
    case, result = CASES[name], planted(name)
    why = result.explain(case.row)
    assert why.is_outlier and why.kind == case.kind, why
    assert case.row in fired(result, name)
    assert re.match(case.sentence, why.text), why.text
    assert case.column is None or why.columns[0] == case.column
    assert case.expected is None or why.cells[0].expected == case.expected
    assert case.correction is None or why.correction == case.correction


def test_it_is_all_but_silent_on_the_same_table_clean(name):
    assert sum(len(fired(clean(CASES[name].clean, seed), name)) for seed in (1, 2, 3)) <= 3


def test_the_plots_show_a_numeric_reason(name):
    why = planted(name).explain(CASES[name].row)
    if name in ("Spelling", "Combination", "Level", "Twice", "Clash"):
        assert why.view is None
    else:
        assert why.row in why.view.index and np.isfinite(why.view).all(axis=None)
        assert why.scales.higher_than >= 0.98


def test_it_survives_being_stored(name):
    result, row = planted(name), CASES[name].row
    again = Analysis.from_arrays(result.table, result.settings, result.to_arrays())
    assert again.explain(row).text == result.explain(row).text
    assert again.summary == result.summary
