"""Every form in which people save a table gives the table of the clean file."""

import csv
import datetime
import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mdv_dash import Settings, read_table
from mdv_dash.backend.tables import delimited
from tests.backend.tables.samples import NAMES, VALUES, assert_is_the_sample, measured, rows, text, workbook

TITLE = [["Water report, May"], ["Operator", "Kim"], ["Samples", "30"], []]
UNITS = ["", "µm", "€", "%", ""]
TOTAL = ["Total", *VALUES.sum(axis=0).round(2), ""]
FRAME = pd.DataFrame(rows(float), columns=NAMES)
RECORDS = FRAME.to_dict("records")


def german(value):
    return f"{value:,.2f}".translate(str.maketrans(".,", ",."))


def spelled(spell, separator=","):
    return text([NAMES, *rows(spell)], separator)


TEXTS = {
    "clean": text(),
    "semicolons": text(separator=";"),
    "tabs": text(separator="\t"),
    "bars": text(separator="|"),
    "spaces": text(separator=" "),
    "aligned with spaces": text([NAMES, *rows(lambda v: f"~~{v:~>9.2f}")], " ").replace("~", " "),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "space after the separator": text(separator="\t", quoting=csv.QUOTE_ALL).replace("\t", ", "),
    "CRLF": text(end="\r\n"),
    "CR": text(end="\r"),
    "doubled line ends": text(end="\r\r\n"),
    "no last line end": text().rstrip(),
    "trailing separator": text(end=",\n"),
    "trailing separator below the header": text([NAMES]) + text(rows(), end=",\n"),
    "Excel's sep line": "sep=;\n" + text(separator=";"),
    "decimal commas": spelled(lambda v: f"{v:.2f}".replace(".", ","), ";"),
    "quoted decimal commas": spelled(german),
    "decimal commas between spaces": spelled(german, " "),
    "thousands points": spelled(german, ";"),
    "thousands commas": spelled(lambda v: f"{v:,.2f}"),
    "thousands spaces": spelled(lambda v: german(v).replace(".", "\u202f"), ";"),
    "thousands apostrophes": spelled(lambda v: f"{v:,.2f}".replace(",", "'"), ";"),
    "exponents": spelled(lambda v: f"{v:.6E}"),
    "percent": spelled(lambda v: f"{v} %"),
    "dollars": spelled(lambda v: f"${v:,.2f}" if v > 0 else f"(${-v:,.2f})"),
    "euros": spelled(lambda v: german(v) + "\u00a0€", ";"),
    "units in the cells": spelled(lambda v: f"{v} mg/L"),
    "typeset minus": spelled(lambda v: str(v).replace("-", "−")),
    "trailing minus": spelled(lambda v: f"{abs(v)}{'-' * int(v < 0)}"),
    "full-width digits": text().replace(".1", "．１"),
    "spaces around values": text([[f" {name} " for name in NAMES], *rows(lambda v: f"  {v} ")]),
    "title": text([*TITLE, NAMES, *rows()]),
    "padded title": text([*[(row + [""] * 5)[:5] for row in TITLE], NAMES, *rows()]),
    "long preamble of numbers": text([*[[f"Gain {n}", n] for n in range(40)], NAMES, *rows()]),
    "title with many commas": "a, b, c, d, e, f, g, h\n" + text(),
    "comments": "# made today\n" + text([NAMES, *rows()[:9], ["# after lunch"], *rows()[9:]]),
    "two header rows": text([["", "Shape", "Money", "", ""], NAMES, *rows()]),
    "units row": text([NAMES, UNITS, *rows()]),
    "units in brackets": text([NAMES, ["[-]", "[µm]", "[€]", "[%]", "[-]"], *rows()]),
    "empty rows": text([[], NAMES, [], *rows()[:9], [""] * 5, ["  "], *rows()[9:], [], []]),
    "empty columns": text([["", *row[:2], "", *row[2:], ""] for row in [NAMES, *rows()]]),
    "a rule under the header": text([NAMES, ["-----"] * 5, *rows()]),
    "joined files": text([NAMES, *rows()[:9], NAMES, *rows()[9:]]),
    "totals": text([NAMES, *rows(), TOTAL]),
    "footnotes": text([NAMES, *rows(), [], TOTAL]) + "\nSource: a, b, c, d, e, f, g\n* provisional",
    "code fence": f"```csv\n{text()}```",
    "JSON": json.dumps(RECORDS, indent=1),
    "JSON lines": "\n".join(map(json.dumps, RECORDS)),
    "JSON in a wrapper": json.dumps({"count": 30, "results": RECORDS}),
    "JSON with numbers as text": json.dumps([dict(zip(NAMES, row, strict=True)) for row in rows()]),
    "JSON rows": json.dumps([NAMES, *rows(float)]),
    "JSON columns": json.dumps(FRAME.to_dict("list")),
    **{f"JSON, pandas' {orient}": FRAME.to_json(orient=orient) for orient in ("columns", "split")},
}
FILES = {
    **{name: content.encode() for name, content in TEXTS.items()},
    **{name: text().encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")},
    "JSON in UTF-16": TEXTS["JSON"].encode("utf-16"),
    "gzip": gzip.compress(text().encode("cp1252")),
    "Parquet": FRAME.to_parquet(),
    "Excel": workbook(Data=[NAMES, *rows(float)]),
    "Excel with numbers as text": workbook(Data=[NAMES, *rows(german)[:9], *rows(float)[9:]]),
    "Excel as people lay it out": workbook(
        Cover=[["Report"], ["Year", 2025]],
        Data=[
            [None, *row] for row in [[], *TITLE, NAMES, UNITS, *rows(float), TOTAL, [], ["Checked by Kim"]]
        ],
    ),
}


@pytest.mark.parametrize("form", FILES)
def test_every_form_gives_the_clean_table(form):
    assert_is_the_sample(read_table(FILES[form]))


@pytest.mark.parametrize("form", ["thousands points", "footnotes", "utf-16", "Excel as people lay it out"])
def test_the_assumptions_passed_back_read_the_same_table(form):
    first = read_table(FILES[form])
    again = read_table(FILES[form], Settings(**first.assumed))
    assert_is_the_sample(again)
    assert (again.assumed, again.notes) == (first.assumed, first.notes)


@pytest.mark.parametrize("form", [name for name in TEXTS if not name.startswith("JSON")])
def test_rows_past_the_opening_are_read_alike(form, monkeypatch):
    """Long files take another path: blocks, most of them parsed by Arrow."""
    whole = read_table(FILES[form])
    monkeypatch.setattr(delimited, "head_size", lambda settings: settings.header + 4)
    monkeypatch.setattr(delimited, "_BLOCK", 700)
    table = read_table(FILES[form], Settings(**whole.assumed))
    assert_is_the_sample(table)
    assert_array_equal(table.lines, whole.lines)


def test_every_assumption_is_told():
    content = text([*TITLE, NAMES, UNITS, *rows(german), [], ["Sum", *map(german, TOTAL[1:4]), ""]], ";")
    table = read_table(content.encode("cp1252"))
    assert table.assumed == {
        "encoding": "cp1252",
        "separator": ";",
        "decimal": ",",
        "header": 5,
        "header_rows": 1,
        "units": 6,
        "start": 7,
        "totals": "totals",
    }
    assert table.notes == [
        "The text is read as cp1252. If letters look wrong, set another encoding.",
        "Skipped as a title or notes above the table: lines 1, 2 and 3.",
        "Line 6 is read as the columns' units.",
        "Skipped 1 empty row.",
        "The comma is read as the decimal mark.",
        "Line 38 ('Sum') sums up the rows above it and is set aside.",
        "Categories: Site.",
        "Not measured: Sample (names the rows).",
    ]
    assert [column.unit for column in table.columns.values()] == UNITS
    assert table.lines.tolist() == list(range(7, 37))


def test_every_kind_of_source(tmp_path):
    class Pipe(io.RawIOBase):
        read = io.BytesIO(FILES["gzip"]).read

    path = tmp_path / "wrongly named.xlsx"
    path.write_bytes(FILES["clean"])
    with path.open("rb") as file:
        for source in (path, str(path), file, Pipe(), io.StringIO(text()), FRAME, FRAME.astype(str), RECORDS):
            assert_is_the_sample(read_table(source))
        assert not file.closed
    assert read_table(path).name == "wrongly named.xlsx"


@pytest.mark.parametrize("content", [text(rows()).encode(), workbook(Data=[["A title"], *rows(float)])])
def test_no_header(content):
    table = read_table(content)
    assert_is_the_sample(table, [f"Column {n}" for n in range(1, 6)])
    assert table.assumed["header"] == 0


@pytest.mark.parametrize(
    "names",
    ["0,1,2", "2021,2022,2023", "a,10,2.5", "Na,K,Ca", "m,s,g", "400,410,420,430", "0", "Lead (mg/L)"],
)
def test_names_that_look_like_numbers_blanks_or_units(names):
    values = np.random.default_rng(0).normal(size=(20, names.count(",") + 1))
    table = read_table((names + "\n" + text(values)).encode())
    assert list(table.columns) == names.split(",")
    assert_array_equal(measured(table), values)


@pytest.mark.parametrize("header", ["", "a b c"])
def test_numpy_savetxt(header):
    np.savetxt(file := io.BytesIO(), VALUES, header=header)
    table = read_table(file.getvalue())
    assert_array_equal(measured(table), VALUES)
    assert list(table.columns) == (header.split() or ["Column 1", "Column 2", "Column 3"])


@pytest.mark.parametrize(
    "content",
    [
        FRAME.to_csv().encode(),
        FRAME.set_axis(np.arange(30) * 7).to_csv().encode(),
        FRAME.set_axis([n * n for n in range(30)]).to_parquet(),
        text([NAMES, *[[n + 1, *row] for n, row in enumerate(rows())]], " ").encode(),
    ],
    ids=["pandas", "filtered", "Parquet", "R"],
)
def test_a_saved_index_is_not_measured(content):
    assert read_table(content).named("measurement") == NAMES[1:4]


def test_the_header_tells_one_column_with_decimal_commas_from_two():
    assert measured(read_table(b"pH\n7,5\n6,25\n8\n7,1\n")).tolist() == [[7.5], [6.25], [8], [7.1]]
    assert measured(read_table(b"a,b\n7,5\n6,25\n")).tolist() == [[7, 5], [6, 25]]


@pytest.mark.parametrize(
    "opening", ["S-98,error,error", "Blank,error,fail", "S-98,1.5,2.5\nblank,error,failed"]
)
def test_an_early_row_that_failed_is_not_the_header(opening):
    table = read_table(f"id,a,b\n{opening}\n{text([row[:3] for row in rows()])}".encode())
    assert (list(table.columns), table.lines[0]) == (["id", "a", "b"], 2)
    assert table.columns["a"].unreadable == {"error": 1}


def test_a_binary_column_of_parquet_is_a_label():
    assert read_table(FRAME.assign(shape=b"\xff\x01").to_parquet()).cells["shape"][0] == "ff01"


def test_repeated_and_empty_names():
    table = read_table(text([["a", "a", "", "a (2)", "b"], *rows()]).encode())
    assert_is_the_sample(table, ["a", "a (3)", "Column 3", "a (2)", "b"])


def test_a_letter_far_into_the_file_decides_the_encoding():
    content = "x,site\n" + "1.5,plain\n" * 20_000 + "2.5,Köln\n"
    for encoding in ("utf-8", "cp1252"):
        assert read_table(content.encode(encoding)).cells["site"].iloc[-1] == "Köln"


def test_settings_override_every_guess():
    content = text([["x", "y"], ["Имя", "Вес"], *[[f"н{n}", f"{n + 1}.100"] for n in range(9)]], ":")
    settings = Settings(encoding="cp1251", separator=":", header=2, decimal=",", totals="totals")
    table = read_table(content.encode("cp1251"), settings)
    assert table.numbers("Вес").tolist() == list(range(1100, 9000, 1000))


def test_choice_of_sheet():
    content = workbook(Notes=[["Read me"]], May=[NAMES, *rows(float)], June=[["a"], [1.5], [2.5]])
    table = read_table(content)
    assert (table.sheets, table.assumed["sheet"]) == (["Notes", "May", "June"], "May")
    assert table.notes[0] == "The sheet 'May' is read, and not Notes and June."
    assert read_table(content, Settings(sheet="June")).numbers("a").tolist() == [1.5, 2.5]


def test_a_sheet_keeps_its_dates_codes_errors_and_row_numbers():
    day = datetime.datetime(2025, 3, 1, 9, 30)
    data = [[f"00{n}", day, n * 1.5] for n in range(8)] + [["008", day, "#DIV/0!"]]
    table = read_table(workbook(Data=[[], [], ["Code", "When", "Value"], *data]))
    assert table.cells.iloc[1].tolist() == ["001", day, 1.5]
    assert table.columns["Value"].unreadable == {"#DIV/0!": 1}
    assert (table.named("measurement"), table.lines[0]) == (["Value"], 4)


def test_nested_json_is_flattened():
    table = read_table(b'[{"a": {"b": 1.5}, "tags": [1]}, {"a": {"b": 2.5}, "c": 3}]')
    assert list(table.columns) == ["a.b", "tags", "c"]
    assert_array_equal(measured(table), [[1.5, np.nan], [2.5, 3]])


def test_a_cell_may_span_lines_and_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 5000)
    table = read_table(text([["x", "note"], *[[n / 4, "one,\ntwo\nthree"] for n in range(2000)]]).encode())
    assert set(table.cells["note"]) == {"one,\ntwo\nthree"}
    assert table.lines.tolist() == list(range(2, 2002))


def test_short_rows_are_kept_and_named():
    table = read_table(text([NAMES, *rows()[:9], rows()[9][:2], *rows()[10:]]).encode())
    assert (len(table), table.columns["Cost"].missing) == (30, 1)
    assert "Cells are lacking in line 11; the last columns are taken as blank." in table.notes


@pytest.mark.parametrize(
    ("names", "line"),
    [
        ("Sample,0,5,30", lambda n, x: f"S{n},{x[0]:.0f},{x[1]:.0f},{x[2]:.0f}"),
        ("Plot,0,5,30", lambda n, x: f"{chr(65 + n)},{x[0]:.2f},{x[1]:.2f},{x[2]:.2f}"),
        ("Country,2018,2019,2020", lambda n, x: f"{chr(65 + n)}," + ",".join(f"{v * 200:.0f}" for v in x)),
    ],
)
def test_times_and_years_can_be_names(names, line):
    values = np.random.default_rng(0).normal(10, 6, (25, 3))
    table = read_table("\n".join([names, *(line(n, x) for n, x in enumerate(values))]).encode())
    assert (",".join(table.columns), len(table)) == (names, 25)


def test_ids_with_a_hash_are_no_comments_and_dashes_can_be_units():
    table = read_table(
        text([NAMES[:3], ["", "-", "-"], *[[f"# {n}", *row[1:3]] for n, row in enumerate(rows())]]).encode()
    )
    assert (len(table), table.lines[0]) == (30, 3)


@pytest.mark.parametrize("boundary", [1 << 16, 200_000])
def test_a_first_accent_may_lie_anywhere(boundary):
    content = ("x,site\n" + "1.5,plain\n" * 21_000)[: boundary - 30].rpartition("\n")[0] + "\n2.5,"
    site = "K" * (boundary - len(content) - 1) + "öln"
    assert read_table(f"{content}{site}\n".encode()).cells["site"].iloc[-1] == site
