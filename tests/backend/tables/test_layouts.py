"""Headers of several lines, merged and hidden cells, turned tables, and the settings that decide them."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mdv_dash import Settings, read_table
from mdv_dash.backend.tables.table import UnclearTable
from tests.backend.tables.samples import (
    IDS,
    NAMES,
    SITES,
    VALUES,
    assert_is_the_sample,
    measured,
    rows,
    text,
    workbook,
)

QUESTIONS = [
    "Which sample is this?",
    "How large was the grain?",
    "What did it cost you?",
    "Change",
    "Site name",
]
HEADERS = {
    "units in words": ([["Report"], NAMES, ["No.", "microns", "euros", "percent", "Place"]], 3),
    "logger": (
        [
            ["TOA5", "Mast", "CR300", "7", "a", "b"],
            NAMES,
            ["TS", "Deg C", "m/s", "%", ""],
            ["", "Avg", "Smp", "Max", ""],
        ],
        3,
    ),
    "survey": ([NAMES, QUESTIONS, [f'{{"ImportId":"QID{n}"}}' for n in range(5)]], 0),
}


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("write", [lambda table: text(table).encode(), lambda table: workbook(Data=table)])
@pytest.mark.parametrize("kind", HEADERS)
def test_the_names_are_found_in_a_header_of_several_lines(kind, write):
    header, units = HEADERS[kind]
    table = read_table(content := write([*header, *rows()]))
    assert_is_the_sample(table)
    assert table.assumed["units"] == units
    assert read_table(content, Settings(**table.assumed)).notes == table.notes


@pytest.mark.parametrize(
    "header",
    [
        [["Site", "Lead", "", "Zinc"], ["", "before", "after", "before"]],
        [["Report"], ["", "Lead", "", "Zinc"], ["Site", "before", "after", "before"]],
        [["", "Lead", "Lead", "Zinc"], ["", "before", "after", "before"], ["Site", "", "", ""]],
    ],
)
def test_names_under_groups_are_joined(header):
    content = text([*header, *[[site, *values] for site, values in zip(SITES, VALUES, strict=True)]]).encode()
    table = read_table(content)
    assert list(table.columns) == ["Site", "Lead before", "Lead after", "Zinc before"]
    assert_array_equal(measured(table), VALUES)
    assert list(read_table(content, Settings(**table.assumed)).columns) == list(table.columns)


@pytest.mark.parametrize("failed", ["n/d", "n.b.", "a/o"])
def test_a_first_sample_with_no_results_is_no_row_of_units(failed):
    data = [[site, *values] for site, values in zip(SITES, VALUES, strict=True)]
    table = read_table(text([["Site", "a", "b", "c"], ["Ash", *[failed] * 3], *data]).encode())
    assert (len(table), table.written_units, table.columns["a"].unit) == (31, [], "")


@pytest.mark.parametrize(
    ("settings", "names", "unit", "size"),
    [
        ({"units": 2}, ["id", "a", "b"], "foo", 31),
        ({"units": 2, "start": 4}, ["id", "a", "b"], "foo", 30),
        ({"header": 1, "units": 0}, ["id", "a", "b"], "", 32),
        ({"header": 1, "units": 3}, ["id", "a", "b"], "kg", 30),
        ({"header": 1, "header_rows": 2}, ["id x", "a foo", "b bar"], "kg", 30),
        ({"header": 3}, ["y", "kg", "m"], "", 30),
        ({"header": 0, "start": 14}, ["Column 1", "Column 2", "Column 3"], "", 20),
    ],
)
def test_lines_set_by_hand_win(settings, names, unit, size):
    content = text([["id", "a", "b"], ["x", "foo", "bar"], ["y", "kg", "m"], *[row[:3] for row in rows()]])
    table = read_table(content.encode(), Settings(**settings))
    assert (list(table.columns), table.columns[names[1]].unit) == (names, unit)
    assert len(table) == size - (settings == {"units": 2})


def test_data_cannot_begin_inside_the_header():
    with pytest.raises(UnclearTable, match="cannot begin in line 1") as caught:
        read_table(text().encode(), Settings(header=1, start=1))
    assert caught.value.setting == "start"


def test_merged_and_hidden_cells():
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [
        ["Survey"],
        ["Site", "Lead", None, "Depth"],
        [None, "before", "after"],
        *[[None, *v] for v in VALUES],
    ]:
        sheet.append([None, *row])
    for block in range(3):
        sheet[f"B{4 + 10 * block}"] = f"Site {'ABC'[block]}"
        sheet.merge_cells(f"B{4 + 10 * block}:B{13 + 10 * block}")
    for cells in ("B1:E1", "B2:B3", "C2:D2", "E2:E3"):
        sheet.merge_cells(cells)
    sheet.row_dimensions[9].hidden = sheet.column_dimensions["E"].hidden = True
    table = read_table(saved(book))
    assert list(table.columns) == ["Site", "Lead before", "Lead after", "Depth"]
    assert table.cells["Site"].tolist() == np.repeat(["Site A", "Site B", "Site C"], 10).tolist()
    assert_array_equal(measured(table), VALUES)
    assert "Rows that are hidden in the sheet are read too: line 9." in table.notes
    assert "Columns that are hidden in the sheet are read too: Depth." in table.notes


def test_names_that_stand_by_themselves_keep_no_merged_heading():
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=[["About", None, "Money"], NAMES, *rows(float)])))
    for cells in ("A1:B1", "C1:E1"):
        book.active.merge_cells(cells)
    assert_is_the_sample(read_table(saved(book)))


def test_a_table_with_its_samples_in_columns_can_be_turned():
    turned = [list(line) for line in zip(NAMES, ["", "µm", "€", "%", ""], *rows(float), strict=True)]
    settings = Settings(orientation="columns")
    for source in (
        text([["Report"], *turned, ["Source: us"]]).encode(),
        workbook(Data=[["Report"], *turned]),
    ):
        assert_is_the_sample(table := read_table(source, settings))
        assert table.columns["Cost"].unit == "€"
    frame = pd.DataFrame(VALUES.T, index=["a", "b", "c"], columns=IDS)
    for source in (frame, frame.reset_index(), frame.to_parquet()):
        table = read_table(source, settings)
        assert (table.named("measurement"), table.row_names(range(30))) == (["a", "b", "c"], IDS)
        assert_array_equal(measured(table), VALUES)
    assert_array_equal(measured(read_table(VALUES.T, settings)), VALUES)


@pytest.mark.parametrize("label", ["Subtotal", "Block {} Total", "Zwischensumme", "", "Mean"])
@pytest.mark.parametrize("on_top", [False, True])
@pytest.mark.parametrize("grand", [False, True])
def test_subtotals_are_set_aside(label, on_top, grand):
    table = [NAMES]
    for start in range(0, 30, 10):
        block, summary = rows()[start : start + 10], np.mean if label == "Mean" else np.sum
        subtotal = [label.format(start), *summary(VALUES[start : start + 10], axis=0).round(4), ""]
        table += [subtotal, *block] if on_top else [*block, subtotal]
    content = text([*table, *[["Grand total", *VALUES.sum(axis=0), ""]] * grand]).encode()
    assert_is_the_sample(first := read_table(content))
    assert len(first.aside) == 3 + grand
    assert_is_the_sample(read_table(content, Settings(**first.assumed)))
    assert len(read_table(content, Settings(remarks="data", totals="data"))) == 33 + grand


def test_rows_that_are_only_called_total_stay():
    frame = pd.DataFrame(
        {"what": ["Nitrate", "Total N", "Total P"] * 10, "a": VALUES[:, 0], "b": VALUES[:, 1]}
    )
    assert len(read_table(frame)) == 30


def test_a_file_of_words_loses_no_row_to_footnotes():
    answers = [["Site", "Answer"], *[[site, "ok"] for site in ["Ash by the sea", "Bay of the east"] * 15]]
    table = read_table(text(answers).encode())
    assert (len(table), table.named("category")) == (30, ["Site", "Answer"])
