"""Seeded random tables and random bytes."""

import csv
import gzip
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mdv_dash import Settings, read_table
from mdv_dash.backend.errors import TableError
from tests.backend.tables.samples import NAMES, measured, rows, text, workbook

WORDS = ["north", "Zürich", "O'Neil", "a, b", "c; d", 'say "hi"', "two\nlines", "x|y", "=1+1", "New York"]


def random_file(rng):
    """A file in a random dialect, with the names, numbers and words that were written."""

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    n, d = pick(8, 30, 400), rng.integers(2, 7)
    places = pick(1, 2, 4)
    values = (rng.normal(size=(n, d)) * 10.0 ** rng.integers(0, 7, d)).round(places)
    values[1:, 1:][rng.random((n - 1, d - 1)) < pick(0, 0.1)] = np.nan
    marks = str.maketrans(".,", pick(".,", ",.", ", ", ".'"))
    grouping, blank = pick("", ","), pick("", "NA", "n/a", "-")
    names = [pick("x", "Größe ", "Lead (mg/L) ") + str(j) for j in range(d)] + ["note"]
    words = [pick(*WORDS) for _ in range(n)]
    body = [
        [blank if np.isnan(v) else f"{v:{grouping}.{places}f}".translate(marks) for v in row] + [word]
        for row, word in zip(values, words, strict=True)
    ]
    title = pick([], [["Results"]], [["Report of May 3, 2025"], ["Runs", "12"], []])
    units = pick([], [["mg"] * d + [""]])
    quoting = pick(csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    content = text([*title, names, *units, *body], pick(*",;\t|"), "\r\n", quoting=quoting)
    content = content.replace("\r\n", pick("\n", "\r\n", "\r")).encode(
        pick("utf-8", "utf-8-sig", "utf-16", "cp1252")
    )
    return pick(content, gzip.compress(content)), names, values, words


@pytest.mark.parametrize("seed", range(120))
def test_a_table_in_any_dialect_reads_back_equal(seed):
    content, names, values, words = random_file(np.random.default_rng(seed))
    table = read_table(content)
    assert list(table.columns) == names
    assert_array_equal(measured(table), values)
    assert table.cells["note"].tolist() == words
    assert_array_equal(measured(read_table(content, Settings(**table.assumed))), values)


FRAME = pd.DataFrame(rows(float), columns=NAMES)
WHOLE = [
    text().encode(),
    text().encode("utf-16"),
    FRAME.to_json(orient="records").encode(),
    FRAME.to_parquet(),
]
PIECES = [
    *'0123456789.,;\t|"\n\n\r -+eE%$()[]{}:#\0',
    "1.5",
    "1,234",
    "Total",
    "NA",
    "é",
    "٣",
    "inf",
    "1e999",
    "null",
]


def random_bytes(rng):
    """Noise, a jumble of what tables are made of, or a real file with some damage."""
    kind = rng.integers(5)
    if kind == 0:
        return rng.bytes(rng.integers(200))
    if kind < 3:
        some = rng.choice(len(PIECES), rng.integers(2, 12))
        return "".join(PIECES[i] for i in rng.choice(some, rng.integers(120))).encode()
    return damaged(WHOLE[rng.integers(len(WHOLE))], rng)


def damaged(content, rng):
    content = bytearray(content)
    for at in rng.integers(len(content), size=rng.integers(1, 6)):
        content[at : at + rng.choice([0, 1, 1, 1, 40])] = PIECES[rng.integers(len(PIECES))].encode()
    return bytes(content)


def assert_table_or_clear_error(content):
    try:
        with warnings.catch_warnings(action="error"):
            table = read_table(content)
    except TableError as error:
        assert str(error).endswith(".")
    else:
        assert (
            len(table) == len(table.cells) == len(measured(table)) == len(table.row_names(range(len(table))))
        )
        assert not np.isinf(measured(table)).any()


@pytest.mark.parametrize("seed", range(10))
def test_arbitrary_bytes_give_a_table_or_a_clear_error(seed):
    rng = np.random.default_rng(seed)
    for _ in range(40):
        assert_table_or_clear_error(random_bytes(rng))
    assert_table_or_clear_error(damaged(workbook(Data=[NAMES, *rows(float)]), rng))
    assert_table_or_clear_error(damaged(gzip.compress(WHOLE[0]), rng))
