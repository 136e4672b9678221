import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mdv_dash import analyze
from mdv_dash.backend.errors import SettingsError
from mdv_dash.export.corrections import NOT_APPLIED, changes_of, suggested, understood, write_log
from mdv_dash.export.table import write_csv, write_excel
from tests import planted
from tests.planted import CODED, SLIPPED


@pytest.fixture(scope="module")
def german():
    """Semicolons and decimal commas, a unit, codes, dates and durations. Line 4 is set aside."""
    rows = [
        f"{n:03};{10 + n % 7},{n % 10} mg;{n % 28 + 1:02}.{n // 28 + 1:02}.2024;1:{n:02}:30;{'ab'[n % 2]}"
        for n in range(40)
    ]
    return analyze(io.BytesIO("\n".join(["Id;Lead;Day;Took;Site", *rows]).encode()), exclude=[4])


@pytest.mark.parametrize(
    ("column", "typed", "kept"),
    [
        ("Lead", " 12,50 ", "12.5"),
        ("Lead", "12.5", "12.5"),
        ("Lead", "1.250", "1250"),
        ("Lead", "3 mg", "3"),
        ("Lead", "<0,5", "<0,5"),
        ("Lead", "", ""),
        ("Took", "0:02:30", "150"),
        ("Day", "31.01.2024", "31.01.2024"),
        ("Id", "007", "007"),
        ("Site", "=c", "=c"),
    ],
)
def test_a_typed_value_is_read_as_the_file_is(german, column, typed, kept):
    assert understood(german.table, column, typed) == kept


@pytest.mark.parametrize(
    ("column", "typed"),
    [("Lead", text) for text in ("ten", "3 g", "inf", "yes", "1:00:00", "1,2,3")]
    + [("Day", "soon"), ("Day", "32.01.2024"), ("Tin", "1")],
)
def test_a_value_that_the_column_cannot_hold_is_refused(german, column, typed):
    with pytest.raises(SettingsError, match=column):
        understood(german.table, column, typed)


def test_the_table_and_the_log_hold_every_correction_in_the_file_s_own_form(german):
    corrections = {
        (2, "Lead"): "12.5",
        (3, "Site"): "=c",
        (3, "Took"): "150",
        (4, "Lead"): "",
        (5, "Tin"): "1",
    }
    table, log = io.BytesIO(), io.BytesIO()
    write_csv(german, table, None, True, as_it_came=True, changes=changes_of(german.table, corrections))
    assert table.getvalue().decode("utf-8-sig").splitlines()[1:4] == [
        "000;12,5;01.01.2024;1:00:30;a",
        "001;11,1 mg;02.01.2024;0:02:30;'=c",
        "002;;03.01.2024;1:02:30;a",
    ]
    write_log(german.table, log, corrections, {2: ("", "retested")}, as_it_came=True)
    assert log.getvalue().decode("utf-8-sig").splitlines() == [
        "row;line;column;old;new;note",
        "000;2;Lead;10,0 mg;12,5;retested",
        "001;3;Site;b;'=c;",
        "001;3;Took;1:01:30;0:02:30;",
        "002;4;Lead;12,2 mg;;",
        f";5;Tin;;1;{NOT_APPLIED}",
    ]


def test_a_corrected_date_stays_a_date_in_excel():
    analysis = analyze(planted.assays().assign(Day=pd.date_range("2024-01-01", periods=300)))
    corrections, file = {(analysis.table.lines[0], "Day"): "2023-12-31"}, io.BytesIO()
    write_excel(analysis, file, None, True, changes=changes_of(analysis.table, corrections))
    days = [cell.value for cell in openpyxl.load_workbook(file).active["G"][1:3]]
    assert days == [datetime.datetime(2023, 12, 31), datetime.datetime(2024, 1, 2)]


def test_suggestions_undo_the_planted_slips_and_exports_name_their_finding():
    analysis, file = analyze(planted.slips()), io.BytesIO()
    changes = changes_of(analysis.table, suggested(analysis, np.array([0, CODED, *SLIPPED])))
    assert changes == {(CODED, "pH"): None} | {
        (row, "Lead"): planted.assays()["Lead"][row] for row in SLIPPED
    }
    write_csv(analysis, file)
    named = pd.read_csv(io.BytesIO(file.getvalue()))["mdv_finding"]
    place = analysis.finding_of[SLIPPED[0]]
    assert set(named[SLIPPED]) == {f"{place + 1}. {analysis.findings[place].brief}"}
    assert named.notna().tolist() == analysis.is_outlier.tolist()
