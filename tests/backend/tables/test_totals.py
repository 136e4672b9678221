import numpy as np
import pandas as pd
import pytest

from mdv_dash import Settings, read_table
from tests.backend.tables.samples import NAMES, VALUES, assert_is_the_sample, rows, text

SUM, MEAN, SD = VALUES.sum(axis=0), VALUES.mean(axis=0), VALUES.std(axis=0, ddof=1)


def ending_with(*last, **settings):
    extra = [[label, *np.round(values, 2), ""] for label, values in last]
    return read_table(text([NAMES, *rows(), *extra]).encode(), Settings(**settings))


@pytest.mark.parametrize(
    "last",
    [
        [("Total", SUM)],
        [("Gesamt:", SUM)],
        [("", SUM)],
        [("All samples", SUM)],
        [("Grand total", SUM * 1.1)],
        [("Average", MEAN)],
        [("Sum", SUM), ("Mean", MEAN), ("SD", SD)],
        [("Total", SUM), ("Mean", MEAN), ("Skewness", SD / 7)],
        [("Mean", MEAN), ("SD", VALUES.std(axis=0)), ("CV %", 100 * SD / MEAN)],
    ],
)
def test_summary_rows_are_set_aside_and_named(last):
    table = ending_with(*last)
    assert_is_the_sample(table)
    assert table.aside.why == ["a totals row"] * len(last)
    assert table.notes[0].startswith("Line 32 ")


@pytest.mark.parametrize(
    "last", [("Total", VALUES[3]), ("Max", VALUES[3]), ("SD", VALUES[3]), ("S-30", SUM / 2)]
)
def test_a_name_or_an_outlier_is_not_a_summary(last):
    assert len(ending_with(last)) == 31


def test_the_setting_decides():
    assert len(ending_with(("Total", SUM), totals="data")) == 31
    assert len(ending_with(("odd", MEAN), totals="totals")) == 30


def test_a_label_under_numeric_ids_leaves_them_ids():
    content = text([["n", "x"], *[[n + 1, x] for n, x in enumerate(VALUES[:, 0])], ["Total", SUM[0]]])
    table = read_table(content.encode())
    assert (table.named("id"), len(table), table.columns["n"].unreadable) == (["n"], 30, {})


def test_a_long_table_with_an_unlabelled_total():
    values = np.random.default_rng(0).normal(size=(20_000, 2))
    assert len(read_table(values)) == len(read_table(np.vstack([values, values.sum(axis=0)]))) == 20_000


def test_chance_makes_no_totals():
    rng = np.random.default_rng(0)
    for _ in range(150):
        shape = rng.integers(8, 40), rng.integers(1, 4)
        for values in (
            rng.normal(size=shape).round(),
            rng.poisson(0.3, shape),
            rng.normal(0, 3, shape).round(1),
        ):
            assert len(read_table(pd.DataFrame(values))) == len(values)
