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
    cells = ["<0.5"] * 12 + ["n.d.", "n.d.", "broken"] + [f"{n}.5" for n in range(10)]
    table = read(*[f"{cell};1.5" for cell in cells])
    assert table.columns["a"].unreadable == {"<0.5": 12, "n.d.": 2, "broken": 1}
    assert (table.columns["a"].role, table.columns["a"].missing) == ("measurement", 0)
    assert table.notes == [
        "Text among the numbers is treated as blank: 15 cells in a ('<0.5', 'n.d.', 'broken')."
    ]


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
    assert read("01.02.2024;1.234,5", "13.02.2024;7,5").columns["a"].why == "dates or times"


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
