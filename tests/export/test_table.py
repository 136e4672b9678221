"""Exports are read back with other libraries than wrote them."""

import csv
import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from mdv_dash import analyze
from mdv_dash.backend import progress
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.export import table_columns, table_excel
from mdv_dash.export.table import write_csv, write_excel
from tests import planted
from tests.backend.tables.samples import text

OURS = ["mdv_score", "mdv_overall", "mdv_outlier", "mdv_kind", "mdv_reason", "mdv_finding"]
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", " =A1", "\t=A1", "-A1", '=HYPERLINK("a,b")']
TEXTS = [
    "plain",
    'a "b", c',
    "two\nlines",
    "Köln",
    "-",
    "<r>&</r>",
    "http://example.invalid",
    "_x000D_\x07",
    "",
]
NAMES = ["id", "Lead", "Change", "Share", "=note"]

VALUES = np.random.default_rng(0).normal([10, 0, 50], [1, 1, 5], (100, 3)).round(2)
VALUES[40, 0] = 1000
ROWS = [
    [
        f"{n:04}",
        f"{a:.3f}".replace(".", ","),
        f"{b:.2f}".replace(".", ","),
        f"{c:.0f} %",
        (FORMULAS + TEXTS)[n % 17],
    ]
    for n, (a, b, c) in enumerate(VALUES)
]
ROWS[7][1] = "<0,5"
TOTAL = ["Total", f"{VALUES[:, 0].sum():.0f}", "", "", ""]
MARKS = {42: ("confirmed", "=typo"), 5: ("confirmed", ""), 9: ("dismissed", "fine, checked")}


@pytest.fixture(scope="module")
def analysis():
    """Row 40 is on line 42, and the row on line 5 is excluded."""
    return analyze(text([NAMES, *ROWS, TOTAL], ";").encode(), exclude=(5,))


def written(write, analysis, **options):
    write(analysis, file := io.BytesIO(), **options)
    return file.getvalue()


def csv_rows(analysis, as_it_came=True, **options):
    content = written(write_csv, analysis, as_it_came=as_it_came, **options).decode("utf-8-sig")
    separator = analysis.table.assumed["separator"] if as_it_came else ","
    return list(csv.reader(io.StringIO(content, newline=""), delimiter=separator))


def sheet_rows(analysis, **options):
    return list(openpyxl.load_workbook(io.BytesIO(written(write_excel, analysis, **options))).active.rows)


def guarded(row):
    return ["'" + cell if cell in FORMULAS else cell for cell in row]


@pytest.mark.parametrize("batch", [70, 500_000])
def test_csv_has_every_row_and_value_as_it_was(analysis, batch, monkeypatch):
    monkeypatch.setattr(table_columns, "_CELLS_AT_ONCE", batch)
    header, *rows = csv_rows(analysis)
    assert header == [*NAMES[:4], "'=note", *OURS]
    assert [row[:5] for row in rows] == [*map(guarded, ROWS), TOTAL]
    assert rows[3][5:] == ["", "", "", "set aside", "Not scored: excluded.", ""]
    assert rows[-1][5:] == ["", "", "", "set aside", "Not scored: a totals row.", ""]


def test_csv_has_the_findings_of_the_library(analysis):
    content = written(write_csv, analysis, also=["lof", "mdv"])
    back = pd.read_csv(io.BytesIO(content)).drop([3, 100])
    assert back["mdv_score"].tolist() == analysis.scores["mdv"].tolist()
    assert back["mdv_overall"].tolist() == analysis.scores["overall"].tolist()
    assert back["mdv_lof"].tolist() == analysis.detect("lof").scores.tolist()
    assert back["mdv_outlier"].tolist() == back["mdv_reason"].notna().tolist() == analysis.is_outlier.tolist()
    why = analysis.explain(39)
    assert back.loc[40, OURS[3:]].tolist() == [why.kind, why.text, f"1. {analysis.findings[0].brief}"]


def test_plain_csv_has_numbers_that_pandas_reads(analysis):
    back = pd.read_csv(io.BytesIO(written(write_csv, analysis)), dtype={"id": str})[:100]
    assert back["Change"].tolist() == VALUES[:, 1].tolist()
    assert back["Share"].tolist() == VALUES[:, 2].round().tolist()
    assert (back["id"][7], back["Lead"][7], float(back["Lead"][8])) == ("0007", "<0.5", VALUES[8, 0])


def test_cells_can_be_overridden(analysis):
    changes = {(39, "Lead"): 10.5, (0, "=note"): "=mended", (1, "Change"): None}
    assert csv_rows(analysis, changes=changes)[41][1] == "10,5"
    plain = csv_rows(analysis, as_it_came=False, changes=changes)
    assert [plain[41][1], plain[1][4], plain[2][2]] == ["10.5", "'=mended", ""]
    rows = sheet_rows(analysis, changes=changes)
    assert [rows[41][1].value, rows[1][4].value, rows[2][2].value] == [10.5, "=mended", None]
    assert rows[1][4].fill.patternType
    assert analysis.table.numbers("Lead")[39] == 1000


def test_marks_and_notes_stay_with_their_rows(analysis):
    header, *rows = csv_rows(analysis, marks=MARKS)
    assert header[-2:] == ["mdv_mark", "mdv_note"]
    assert {row[0]: row[-2:] for row in rows if any(row[-2:])} == {
        "0003": ["confirmed", ""],
        "0007": ["dismissed", "fine, checked"],
        "0040": ["confirmed", "'=typo"],
    }
    assert {tuple(row[-2:]) for row in csv_rows(analysis, marks={})[1:]} == {("", "")}


def test_the_table_without_the_confirmed_rows(analysis):
    kept = [row for row in [*ROWS, TOTAL] if row[0] not in ("0003", "0040")]
    assert csv_rows(analysis, marks=MARKS, without_confirmed=True)[1:] == list(map(guarded, kept))
    rows = sheet_rows(analysis, marks=MARKS, without_confirmed=True)[1:]
    assert [row[0].value for row in rows] == [row[0] for row in kept]
    assert rows[39][2].value == VALUES[41, 1]


def test_a_record_entered_twice_is_left_once_when_both_copies_are_confirmed():
    table = planted.assays()
    analysis = analyze(pd.concat([table, table.iloc[[30, 31, planted.EXTREME]]], ignore_index=True))
    confirmed = analysis.table.lines[[30, 300, 301, planted.EXTREME, 302]]
    marks = dict.fromkeys(confirmed.tolist(), ("confirmed", ""))
    left = pd.read_csv(io.BytesIO(written(write_csv, analysis, marks=marks, without_confirmed=True)))
    assert left["Sample"].tolist() == table["Sample"].drop(planted.EXTREME).tolist()


def test_our_columns_never_overwrite_theirs():
    again = analyze(written(write_csv, analyze(pd.DataFrame(VALUES, columns=list("abc")))))
    assert csv_rows(again)[0] == [*"abc", *OURS, *[name + "_2" for name in OURS]]
    assert again.table.named("measurement") + again.table.named("category") == list("abc")


def test_excel_has_real_numbers_text_as_text_and_highlights(analysis):
    header, *rows = sheet_rows(analysis, marks=MARKS)
    assert [cell.value for cell in header] == [*NAMES, *OURS, "mdv_mark", "mdv_note"]
    expected = [[row[0], a, b, round(c), row[4] or None] for row, (a, b, c) in zip(ROWS, VALUES, strict=True)]
    expected[7][1] = "<0,5"
    book = CalamineWorkbook.from_filelike(io.BytesIO(written(write_excel, analysis)))
    found = book.get_sheet_by_index(0, load_merged_cells=False)
    assert [row[:5] for row in found.to_python(empty_as_none=True)[1:101]] == expected
    assert rows[100][1].value == int(TOTAL[1])
    assert rows[0][3].number_format == 'General" %"'
    assert not any(cell.data_type == "f" or cell.hyperlink for row in (header, *rows) for cell in row)
    assert [cell.value for cell in rows[40] if cell.fill.patternType] == [1000]
    assert not any(cell.fill.patternType for row in rows if not row[7].value for cell in row)
    assert [cell.value for cell in rows[40][-2:]] == ["confirmed", "=typo"]


def test_a_frame_keeps_its_types():
    days = pd.date_range("2025-01-01 09:30", periods=100)
    frame = pd.DataFrame({"x": VALUES[:, 1] / 3, "day": days, "zoned": days.tz_localize("UTC"), "ok": True})
    frame = frame.assign(code=10**17 + np.arange(100), kind=pd.Categorical(["-a"] * 100))
    frame.loc[1, ["x", "day"]] = np.inf, pd.NaT
    analysis = analyze(frame)

    back = pd.read_csv(io.BytesIO(written(write_csv, analysis)), parse_dates=[1, 2])
    pd.testing.assert_frame_equal(back.iloc[:, :5], frame.iloc[:, :5], check_exact=True)
    assert set(back["kind"]) == {"'-a"}
    _, first, second, *_ = ([cell.value for cell in row[:6]] for row in sheet_rows(analysis))
    assert first[1:] == [
        datetime.datetime(2025, 1, 1, 9, 30),
        str(frame["zoned"][0]),
        True,
        str(10**17),
        "-a",
    ]
    assert second[:2] == ["inf", None]


def test_a_units_row_is_kept_for_people_and_left_out_for_programs():
    analysis = analyze(text([["a", "b", "c"], ["mg", "s", "%"], *VALUES]).encode())
    assert [cell.value for cell in sheet_rows(analysis)[1][:3]] == ["mg", "s", "%"]
    assert csv_rows(analysis)[1][:4] == ["mg", "s", "%", ""]
    assert len(csv_rows(analysis, as_it_came=False)) == 101


@pytest.mark.parametrize("limit", [50, 101])
def test_excel_refuses_more_rows_than_it_holds(analysis, limit, monkeypatch):
    monkeypatch.setattr(table_excel, "MAX_ROWS", limit)
    with pytest.raises(NotApplicable, match=f"holds {limit} rows.*as CSV"):
        write_excel(analysis, file := io.BytesIO())
    assert not file.getvalue()


@pytest.mark.parametrize("write", [write_csv, write_excel])
def test_progress_runs_from_start_to_end(analysis, write):
    seen = []
    with progress.listening(lambda fraction, label: seen.append(round(fraction, 9))):
        written(write, analysis)
    assert seen == sorted(seen)
    assert len(set(seen)) > 2


def test_an_export_of_a_table_with_decimal_commas_gives_the_same_analysis_again():
    lines = [f"{a:.1f}".replace(".", ",") + f";{c * 20:,.0f}".replace(",", ".") for a, _, c in VALUES]
    first, file = analyze("\n".join(["Lead;Count", *lines]).encode()), io.BytesIO()
    write_csv(first, file)
    assert pd.read_csv(io.BytesIO(file.getvalue()))["Count"].tolist() == first.table.numbers("Count").tolist()
    pd.testing.assert_frame_equal(analyze(file.getvalue()).scores, first.scores)
