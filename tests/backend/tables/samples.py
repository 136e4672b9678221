"""One small table, and ways to write it that do not use the reader's code."""

import csv
import io

import numpy as np
import openpyxl
from numpy.testing import assert_allclose

from mdv_dash.backend.settings import Role

NAMES = ["Sample", "Größe (µm)", "Cost", "Change", "Site"]
_rng = np.random.default_rng(0)
VALUES = np.c_[_rng.normal(7, 1, 30), _rng.uniform(800, 9000, 30), _rng.normal(0, 3, 30)].round(2)
IDS = [f"S-{n:02}" for n in range(30)]
SITES = ["Köln", "Ash; upper", 'the "pit"', "Bay, east", "Ash"] * 6


def rows(spell=lambda value: f"{value:.2f}"):
    return [[name, *map(spell, values), site] for name, values, site in zip(IDS, VALUES, SITES, strict=True)]


def text(table=None, separator=",", end="\n", **options):
    def line(row):
        csv.writer(out := io.StringIO(), delimiter=separator, **options).writerow(row)
        return out.getvalue().removesuffix("\r\n") + end

    return "".join(map(line, [NAMES, *rows()] if table is None else table))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, table in sheets.items():
        sheet = book.create_sheet(name)
        for row in table:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def measured(table):
    return np.column_stack([table.numbers(name) for name in table.named(Role.MEASUREMENT)])


def assert_is_the_sample(table, names=NAMES):
    assert list(table.columns) == names
    assert_allclose(measured(table), VALUES, rtol=1e-15)
    assert table.row_names(range(30)) == IDS
    assert [site.strip() for site in table.cells[names[-1]]] == SITES
