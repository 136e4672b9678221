"""Parquet, JSON and DataFrames, whose own types and metadata say what the columns are."""

import datetime
import io
import json
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from mdv_dash import Settings, read_table
from mdv_dash.backend.errors import TableError
from mdv_dash.backend.tables import json_file, limits
from tests.backend.tables.samples import IDS, SITES, VALUES, measured

FRAME = pd.DataFrame(VALUES, columns=["a", "b", "c"])
SAVED = {
    "Parquet": lambda frame: frame.to_parquet(),
    "CSV": lambda frame: frame.to_csv().encode(),
    **{
        orient: lambda frame, orient=orient: frame.to_json(orient=orient).encode()
        for orient in ("split", "table", "columns", "index")
    },
}


def parquet(options=None, **columns):
    pq.write_table(pa.table(columns), file := io.BytesIO(), **options or {})
    return file.getvalue()


@pytest.mark.parametrize("form", SAVED)
def test_the_rows_keep_their_names(form):
    table = read_table(SAVED[form](FRAME.set_axis(IDS)))
    assert (table.row_names(range(30)), table.named("measurement")) == (IDS, ["a", "b", "c"])
    assert_array_equal(measured(table), VALUES)


@pytest.mark.parametrize("form", ["Parquet", "CSV", "split"])
def test_an_index_that_repeats_is_not_measured(form):
    joined = FRAME.set_axis([*range(12), *range(10), *range(8)])
    assert read_table(SAVED[form](joined)).named("measurement") == ["a", "b", "c"]


@pytest.mark.parametrize("form", ["Parquet", "table"])
def test_the_index_and_categories_of_pandas(form):
    frame = FRAME.assign(level=pd.Categorical([10, 20, 50] * 10)).set_axis(
        pd.Index(VALUES[:, 1], name="depth")
    )
    table = read_table(SAVED[form](frame))
    assert (table.named("measurement"), table.named("category")) == (["a", "b", "c"], ["level"])


def test_parquet_keeps_a_named_range_and_periods():
    frame = FRAME.assign(month=pd.period_range("2020-03", periods=30, freq="M"))
    table = read_table(frame.set_axis(pd.RangeIndex(5, 65, 2, name="well")).to_parquet())
    assert (table.row_names([1]), table.time.text(table.time.values[0])) == (["well 7"], "March 2020")


def test_the_types_of_a_wide_json_tell_its_rows_from_its_columns():
    wide = pd.DataFrame(VALUES.T, index=["p", "q", "r"], columns=IDS).assign(site="Ash")
    for orient in ("columns", "index"):
        assert read_table(wide.to_json(orient=orient).encode()).row_names(range(3)) == ["p", "q", "r"]
    numbers = wide.drop(columns="site").to_json().encode()
    assert "set the orientation" in read_table(numbers).notes[0]
    assert read_table(numbers, Settings(orientation="columns")).row_names(range(3)) == ["p", "q", "r"]


def test_json_keeps_both_columns_of_a_repeated_name():
    twins = FRAME.set_axis(["a", "a", "c"], axis=1)
    for content in (twins.to_json(orient="split"), json.dumps([list(twins), *VALUES.tolist()])):
        table = read_table(content.encode())
        assert_array_equal(measured(table), VALUES)
        assert table.notes == ["Columns with no name or a repeated one are called a (2)."]


def test_json_names_the_lists_that_are_not_read():
    records = FRAME.to_dict("records")
    table = read_table(json.dumps({"May": records[:10], "June": records[10:]}).encode())
    assert table.notes == ["The list 'June' is read, and not 'May'."]


def test_parquet_text_in_binary_and_numbers_in_structs():
    table = read_table(
        parquet(
            site=[site.encode() for site in SITES],
            shape=[bytes([0x80, n % 10]) for n in range(30)],
            at=[{"x": x, "more": {"y": y}} for x, y, _ in VALUES],
            tags=[[n, 2] for n in range(30)],
            long=[None, *range(4_000_000_000_000_000_001, 4_000_000_000_000_000_030)],
        )
    )
    assert (table.cells["site"].tolist(), table.cells["tags"][1]) == (SITES, "[1, 2]")
    assert table.named("measurement") == ["at.x", "at.more.y"]
    assert table.levels("long")[1] == "4000000000000000001"


@pytest.mark.parametrize("old", [False, True])
def test_parquet_times_at_the_edges(old):
    ends = [datetime.datetime(2024, 1, 1), datetime.datetime(9999, 12, 31)] * 15
    clock = pa.array(np.arange(30) + 30_600_000_000_001, pa.time64("ns"))
    content = parquet({"use_deprecated_int96_timestamps": old}, a=VALUES[:, 0], end=ends, clock=clock)
    table = read_table(content)
    assert (table.cells["end"].tolist(), table.cells["clock"][0]) == (ends, "08:30:00.000000001")


@pytest.mark.parametrize("form", ["lines", "list"])
def test_json_past_a_limit_is_refused_before_it_is_parsed(form, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 20)
    monkeypatch.delattr(json_file, "_documents")
    records = FRAME.to_dict("records")
    content = json.dumps(records, indent=1) if form == "list" else "\n".join(map(json.dumps, records))
    with pytest.raises(TableError, match="may have 20 rows"):
        read_table(content.encode())


@pytest.mark.parametrize(
    ("index", "name"),
    [
        (pd.RangeIndex(30), "Row 2"),
        (pd.RangeIndex(10, 40), "Index 11"),
        (pd.Index(np.arange(30) * 7, name="patient"), "patient 7"),
        (pd.date_range("2024-05-01", periods=30), "2024-05-02"),
        (pd.MultiIndex.from_product([["north", "south"], range(15)]), "north / 1"),
    ],
)
def test_a_frame_s_own_labels_name_its_rows(index, name):
    assert read_table(FRAME.set_axis(index)).row_names([1]) == [name]


def test_a_table_can_be_pickled():
    table = read_table(FRAME.assign(site=SITES, when=pd.date_range("2024-05-01", periods=30), lead="<5"))
    again = pickle.loads(pickle.dumps(table))
    assert (again.columns, again.time.text(table.time.values[1])) == (table.columns, "2 May 2024")
    assert again.levels("site").equals(table.levels("site"))
    assert_array_equal(measured(again), measured(table))
