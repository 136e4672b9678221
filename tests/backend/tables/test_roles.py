import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from mdv_dash import Settings, read_table
from mdv_dash.backend.errors import SettingsError

N = 60
rng = np.random.default_rng(0)
BASE = pd.DataFrame(rng.normal(size=(N, 2)), columns=["a", "b"])
DISTINCT = np.sort(rng.choice(5000, N, replace=False)) + 100
FEW = rng.integers(1, 5, N)


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("anything", np.arange(N), "id"),
        ("anything", np.delete(np.arange(1, N + 4), [5, 9, 30]), "id"),
        ("anything", np.arange(1001, 1001 + N), "id"),
        ("PatientID", DISTINCT, "id"),
        ("sample_no", DISTINCT, "id"),
        ("Unnamed: 0", DISTINCT, "id"),
        ("anything", [f"{n:06}" for n in DISTINCT], "id"),
        ("anything", DISTINCT + 4_000_000_000_000, "id"),
        ("anything", [f"S{n}" for n in DISTINCT], "id"),
        ("__index_level_0__", np.arange(N) % 25, "category"),
        ("Probennummer", DISTINCT, "id"),
        ("schid", DISTINCT, "id"),
        ("batch", FEW, "category"),
        ("Charge", FEW + 4700, "category"),
        ("school", np.arange(N) // 3 * 17, "category"),
        ("student", np.r_[np.arange(25), np.arange(35)], "category"),
        ("zip code", FEW + 90210, "category"),
        ("month", FEW * 3, "category"),
        ("weekday", FEW, "category"),
        ("anything", FEW % 2 + 1, "category"),
        ("anything", np.r_[FEW[3:] % 2 + 1, 9, 9, 22], "category"),
        ("anything", FEW % 2 * 2.5, "category"),
        ("anything", FEW > 2, "category"),
        ("anything", np.where(FEW > 2, "north", "south"), "category"),
        ("anything", ["north", "south"] * 28 + ["nort", "*", "7", "South"], "category"),
        ("anything", [f"P{n // 2}" for n in range(N)], "category"),
        (
            "anything",
            [f"a long remark that nobody else made in the same words, no. {n}" for n in FEW.cumsum()],
            "label",
        ),
        ("dilution", ["1:10", "1:20", "1:50"] * 20, "category"),
        ("Comment", np.where(FEW > 2, "ok", "redone"), "label"),
        ("Year", FEW + 2020, "time"),
        ("anything", FEW + 20240100, "time"),
        ("timestamp", DISTINCT + 1.7e9, "time"),
        ("Date", FEW + 45000, "time"),
        ("anything", pd.date_range("2024", periods=N), "time"),
        ("time", 1990 + np.arange(N) / 4, "time"),
        ("time (s)", np.arange(N) / 2, "time"),
        ("Visit", FEW, "time"),
        ("week", np.arange(N) % 12, "time"),
        ("Date of birth", pd.date_range("1970", periods=N), "label"),
        ("Year built", FEW + 1990, "measurement"),
        ("Garage.Yr.Blt", FEW + 1990, "measurement"),
        ("birth_year", FEW + 1990, "measurement"),
        ("Charge", DISTINCT, "measurement"),
        ("lipid", DISTINCT, "measurement"),
        ("children", np.repeat([0, 1, 2], [40, 17, 3]), "measurement"),
        ("voltage", np.r_[np.full(N - 1, 12), 120], "measurement"),
        ("anything", np.full(N, np.nan), "label"),
        ("mdv_score", BASE["a"], "label"),
        ("price", DISTINCT, "measurement"),
        ("Reynolds number", DISTINCT, "measurement"),
        ("lines of code", DISTINCT, "measurement"),
        ("time", DISTINCT, "measurement"),
        ("dose", np.arange(N) * 5, "measurement"),
        ("height", np.arange(140, 140 + N), "measurement"),
        ("anything", np.arange(N, dtype=float), "measurement"),
        ("ID", BASE["a"].abs(), "measurement"),
        ("rating", FEW, "measurement"),
        ("x", BASE["a"], "measurement"),
    ],
)
def test_the_role_is_the_same_in_any_row_order_and_from_a_file(name, values, role):
    frame = pd.concat([pd.DataFrame({name: values}), BASE], axis=1)
    for source in (frame, frame.sample(frac=1, random_state=0), frame.to_csv(index=False).encode()):
        assert read_table(source).columns[name].role == role


def test_a_categorical_type_makes_a_category_unless_it_holds_measured_values():
    table = read_table(BASE.astype("category").assign(c=pd.Categorical(FEW)))
    assert (table.named("category"), table.named("measurement")) == (["c"], ["a", "b"])


def test_a_table_of_categories_alone():
    frame = pd.DataFrame({"site": np.where(FEW > 2, "north", "south"), "sex": FEW % 2})
    assert read_table(frame).named("category") == ["site", "sex"]


def test_an_array_is_measured():
    table = read_table(np.c_[np.arange(N), FEW + 20240100, FEW % 2])
    assert [column.role for column in table.columns.values()] == ["measurement", "measurement", "category"]
    assert len(read_table(np.c_[FEW % 2, FEW // 3]).named("measurement")) == 2


def test_levels_are_trimmed_sorted_texts():
    sites, codes = [" b", "None", "NA", "", "b ", "Na"], ["2", "2.0", "n/a", "*", "1", "1"]
    table = read_table(pd.DataFrame({"site": sites, "code": codes, "x": [1.0, 2.5, None, 1, 1, 1]}))
    assert table.levels("site").categories.tolist() == ["Na", "None", "b"]
    assert table.levels("site").codes.tolist() == [2, 1, -1, -1, 2, 0]
    assert table.levels("code").categories.tolist() == ["*", "1", "2"]
    assert table.levels("code").codes.tolist() == [2, 2, -1, 0, 1, 1]
    assert table.levels("x").categories.tolist() == ["1", "2.5"]
    assert len(read_table(BASE.assign(town=["Köln", "Ko\u0308ln"] * 30)).levels("town").categories) == 1
    assert table.levels("site") is table.levels("site")


@pytest.mark.parametrize(
    ("within", "names"),
    [
        ("Depth, m", ["Depth, m"]),
        ("site, Depth, m", ["site", "Depth, m"]),
        ('"Depth, m",site', ["Depth, m", "site"]),
        (["Depth, m", "site"], ["Depth, m", "site"]),
        ([], []),
    ],
)
def test_within_takes_several_names(within, names):
    table = read_table(BASE.assign(site="north", **{"Depth, m": FEW}), Settings(within=within))
    assert table.within == names
    assert set(names) <= set(table.named("category"))


def test_settings_survive_json():
    settings = Settings(within=["a", "b"], missing={"*": -9}, ranges={"a": (0, np.inf)}, order="time")
    assert Settings(**json.loads(json.dumps(asdict(settings), allow_nan=False))) == settings
    assert (settings.within, settings.missing, settings.ranges) == (
        ("a", "b"),
        {"*": (-9,)},
        {"a": (0, None)},
    )
    assert Settings(within=["a"]).within == "a"


def test_a_column_may_be_named_like_a_method():
    assert read_table(BASE.set_axis(["read", "to_pandas"], axis=1)).named("measurement") == [
        "read",
        "to_pandas",
    ]


def test_ids_keep_their_zeros_and_the_best_one_names_the_rows():
    frame = BASE.assign(n=np.arange(N), id=[f"{n:05}" for n in range(123, 123 + N)])
    table = read_table(frame.to_csv(index=False).encode())
    assert (table.named("id"), table.row_names([0, 1])) == (["id"], ["00123", "00124"])


def test_coordinates_need_something_else_to_measure():
    places = pd.DataFrame({"Lat": BASE["a"] + 50, "Longitude": BASE["b"]})
    assert [c.role for c in read_table(places).columns.values()] == ["measurement"] * 2
    roles = [c.role for c in read_table(places.assign(z=1.5)).columns.values()]
    assert roles == ["latitude", "longitude", "measurement"]


def test_settings_override():
    frame = BASE.assign(id=np.arange(N), name=[f"S{n}" for n in range(N)], ok=FEW > 2)
    table = read_table(frame, Settings(roles={"a": "x", "name": "id", "ok": "measurement"}))
    assert [c.role for c in table.columns.values()] == ["x", "measurement", "label", "id", "measurement"]
    assert read_table(frame, Settings(columns=("id", "b"))).named("measurement") == ["b", "id"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"columns": ("Site",)}, "no column 'Site'. Did you mean 'site'"),
        ({"roles": {"z": "id"}}, "no column 'z'"),
        ({"columns": ("site",)}, "needs numbers, and column 'site' has none"),
        ({"roles": {"site": "latitude"}}, "'latitude' needs numbers"),
        ({"within": "site,z"}, "no column 'z' to compare within"),
        ({"missing": {"z": [9]}}, "no column 'z'"),
        ({"missing": {"a": ["x"]}}, "must be numbers"),
        ({"ranges": {"site": [0, 1]}}, "'site' holds none"),
        ({"ranges": {"a": [5, 1]}}, "Swap its ends"),
        ({"ranges": {"a": 5}}, "a lowest and a highest"),
        ({"roles": {"a": "time", "b": "time"}}, "One column can be the time"),
        ({"exclude": range(1, N + 1)}, "Every row is set aside"),
    ],
)
def test_settings_that_do_not_fit(settings, message):
    with pytest.raises(SettingsError, match=message):
        read_table(BASE.assign(site="north"), Settings(**settings))


def test_excluded_rows_change_no_name_line_or_role():
    frame = BASE.assign(n=np.arange(N)).set_axis(DISTINCT)
    table = read_table(frame, Settings(exclude=range(2, 30)))
    assert table.named("measurement") == ["a", "b"]
    assert (table.lines[:2].tolist(), table.index[1]) == ([1, 30], DISTINCT[29])
    assert table.numbers("a")[1] == table.cells["a"][1] == BASE["a"][29]
    assert table.aside.cells["n"].tolist() == list(range(1, 29))
    assert read_table(BASE, Settings(exclude=(2, 3))).row_names([0, 1]) == ["Row 1", "Row 4"]


def test_bands_of_which_some_read_as_numbers_are_a_category():
    bands = ["<9years", "12years", "12years", "16years", ">16years", "13-15years"] * 20
    table = read_table(pd.DataFrame({"Schooling": bands, "Wage": np.linspace(8, 30, 120)}))
    assert table.columns["Schooling"].role == "category"
    assert len(table.levels("Schooling").categories) == 5
