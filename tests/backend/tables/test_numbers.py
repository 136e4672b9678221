from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mdv_dash import Settings, read_table
from mdv_dash.backend.tables.table import UnclearTable


def read(*lines, **settings):
    return read_table("\n".join(["a;b", *lines, ""]).encode(), Settings(**settings))


def test_the_usual_spellings_of_missing_are_blanks():
    spellings = ["", "NA", "n/a", "#N/A", "NaN", "null", "None", "-", "—", ".", "?", " "]
    table = read(*[f"{cell};{n}.5" for n, cell in enumerate(["1.5", "2.5", *spellings])])
    assert (table.columns["a"].missing, table.columns["a"].unreadable) == (len(spellings), {})
    assert np.isnan(table.numbers("a")[2:]).all()


def test_remarks_among_numbers_are_counted_and_shown():
    cells = ["<LOD"] * 12 + ["n.d.", "n.d.", "broken"] + [f"{n}.5" for n in range(10)]
    table = read(*[f"{cell};1.5" for cell in cells])
    assert table.columns["a"].unreadable == {"<LOD": 12, "n.d.": 2, "broken": 1}
    assert (table.columns["a"].role, table.columns["a"].missing) == ("measurement", 0)
    assert table.notes == [
        "Text among the numbers is treated as blank: 15 cells in a ('<LOD', 'n.d.', 'broken')."
    ]


@pytest.mark.parametrize("unit", ["", " mg/L"])
@pytest.mark.parametrize("low", [1, 300])
def test_a_limit_is_its_number_and_its_side(unit, low):
    cells = ["<5"] * low + ["> 100", "≤0,5", ">=1.000,5", "7,5", "12"]
    table = read(*[f"{cell}{unit};1" for cell in cells], ";1")
    assert_array_equal(table.numbers("a")[-7:], [5, 100, 0.5, 1000.5, 7.5, 12, np.nan])
    assert table.limits("a")[-7:].tolist() == [-1, 1, -1, 1, 0, 0, 0]
    assert (table.limits("a").dtype, table.limits("b")) == (np.int8, None)
    assert (table.columns["a"].role, table.columns["a"].unreadable) == ("measurement", {})


def test_classes_with_open_ends_are_no_limits():
    table = read(*[f"{cell};1" for cell in ["<18", "18-65", ">65"] * 20])
    assert (table.columns["a"].role, table.limits("a")) == ("category", None)


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["1:56:40", "0:59:30.5", "26:00:00", "59:30", "DNF"], [7000, 3570.5, 93600, 3570, np.nan]),
        (["0 days 01:56:40", "1 day, 2:00:00", "-1 days +23:00:00"], [7000, 93600, -3600]),
        (["P0DT1H56M40S", "PT90S", "1h 56m 40s", "3 min 20 s"], [7000, 90, 7000, 200]),
        (pd.to_timedelta([7000, None, 93600.5], unit="s"), [7000, np.nan, 93600.5]),
    ],
)
def test_durations_are_measured_in_seconds(cells, seconds):
    table = read_table(pd.DataFrame({"Time": cells}))
    assert_array_equal(table.numbers("Time"), seconds)
    column = table.columns["Time"]
    assert (column.role, column.unit, column.duration) == ("measurement", "s", True)


def test_a_duration_of_two_parts_is_in_the_unit_of_its_first():
    assert read("7:30;1", "45:15;2").numbers("a").tolist() == [7.5, 45.25]


def test_declared_codes_are_blanks():
    table = read("-999;99", "99;2,5", "1,5;-999", "<99;3", missing={"*": [-999], "a": 99})
    assert_array_equal(table.numbers("a"), [np.nan, np.nan, 1.5, 99])
    assert_array_equal(table.numbers("b"), [99, 2.5, np.nan, 3])
    assert table.columns["a"].missing == pd.isna(table.levels("a")).sum() == 2
    assert "2 cells in a (-999, 99) and 1 cell in b (-999)" in " ".join(table.notes)


def test_codes_of_which_some_are_digits_are_not_numbers():
    tickets = [f"PC {n}" if n % 4 == 0 else str(n * 371) for n in range(200)]
    assert not read_table(pd.DataFrame({"ticket": tickets, "fare": 1.5})).columns["ticket"].numeric


@pytest.mark.parametrize("other", ["2.5", "2,5"])
def test_infinite_values_are_reported(other):
    table = read("inf;1", "-Infinity;1", "1e999;1", f"{other};1")
    assert_array_equal(table.numbers("a"), [np.nan, np.nan, np.nan, 2.5])
    assert (table.columns["a"].infinite, table.columns["a"].missing) == (3, 0)
    assert "Infinite values are treated as blank: 3 in a." in table.notes


@pytest.mark.parametrize(("mark", "other"), [".,", ",."])
def test_a_mark_that_could_be_either_is_asked_about(mark, other):
    lines = ["987;5", f"1{mark}234;7", f"12{mark}500;6"]
    with pytest.raises(UnclearTable, match=rf"Line 3 has '1\{mark}234' in column 'a'.*decimal") as caught:
        read(*lines)
    assert caught.value.setting == "decimal"
    assert read(*lines, decimal=mark).numbers("a").tolist() == [987, 1.234, 12.5]
    assert read(*lines, decimal=other).numbers("a").tolist() == [987, 1234, 12500]


@pytest.mark.parametrize(
    ("evidence", "value"),
    [("0.125", 1.234), ("2.5", 1.234), ("1,000.5", 1.234), ("2,5", 1234), ("1.000.000", 1234)],
)
def test_any_other_cell_can_settle_it(evidence, value):
    assert read("1.234;7", f"5.678;{evidence}").numbers("a")[0] == value


def test_points_between_commas_are_decimal_points():
    assert read_table(b"a,b\n1.234,5.678\n2.345,6.789\n").numbers("a").tolist() == [1.234, 2.345]


def test_a_column_with_its_own_habit_keeps_it():
    table = read("1.234;1,5", "0.5;2,5", "2.345;1.234")
    assert table.numbers("a").tolist() == [1.234, 0.5, 2.345]
    assert table.numbers("b").tolist() == [1.5, 2.5, 1234]


def test_dates_with_points_are_not_thousands():
    assert not read("01.02.2024;1.234,5", "13.02.2024;7,5").columns["a"].numeric


def test_a_late_fraction_is_not_rounded():
    assert read(*["3;4"] * 5000, "1.5;4").numbers("a")[-1] == 1.5


def test_another_unit_is_not_read_as_the_usual_one():
    table = read("5 mg;$1", "7 mg;$2", "2 g;€3", "6mg;$4")
    assert_array_equal(table.numbers("a"), [5, 7, np.nan, 6])
    assert (table.columns["a"].unit, table.columns["a"].unreadable) == ("mg", {"2 g": 1})
    assert "Signs of several units are mixed, and not converted: b ($ or €)." in table.notes


def test_every_numeric_type_of_a_frame():
    frame = pd.DataFrame(
        {
            "nullable": pd.array([7, None, 3], "Int64"),
            "arrow": pd.array([7, None, 3], "float32[pyarrow]"),
            "decimal": [Decimal(7), None, Decimal(3)],
            "mixed": [7, "n/a", "3,0"],
            "sparse": pd.arrays.SparseArray([7, np.nan, 3]),
        }
    )
    table = read_table(frame)
    for name in frame:
        assert_array_equal(table.numbers(name), [7, np.nan, 3])


def test_the_frame_is_left_as_it_was():
    frame = pd.DataFrame({"a": [1.5, np.inf], 2: [1.0, 2.0]}, index=["p", "q"])
    before = frame.copy()
    table = read_table(frame)
    pd.testing.assert_frame_equal(frame, before)
    assert (list(table.columns), table.row_names([1])) == (["a", "2"], ["q"])
    assert not table.numbers("2").flags.writeable


@pytest.mark.parametrize("decimal", [None, ","])
@pytest.mark.parametrize("at", [0, 7])
def test_one_odd_cell_does_not_outvote_its_column(decimal, at):
    lines = [f"1.{n + 100};{n},5" for n in range(200)]
    lines[at] = "1120.5;2,5"
    table = read(*lines, decimal=decimal)
    assert table.numbers("a")[[at, 9]].tolist() == [1120.5, 1109]
    assert f"'1120.5' in a (line {at + 2})" in " ".join(table.notes)


def test_one_odd_cell_does_not_settle_a_file():
    with pytest.raises(UnclearTable):
        read("1120.5;1", *[f"1.{n + 100};{n}" for n in range(200)])
    content = 'a,b\n1.100,"2,5"\n' + "".join(f"1.{n + 101},{n}\n" for n in range(200))
    assert read_table(content.encode()).numbers("a")[0] == 1.1


def test_a_mark_set_by_hand_holds_for_every_column():
    assert read("1.234;1,5", "0.5;2,5", "2.25;1", decimal=",").numbers("a").tolist() == [1234, 0.5, 2.25]
