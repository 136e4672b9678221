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
        ("batch", FEW, "label"),
        ("zip code", FEW + 90210, "label"),
        ("Year", FEW + 2020, "label"),
        ("anything", FEW + 20240100, "label"),
        ("timestamp", DISTINCT + 1.7e9, "label"),
        ("Date", FEW + 45000, "label"),
        ("anything", pd.date_range("2024", periods=N), "label"),
        ("anything", FEW > 2, "label"),
        ("anything", np.where(FEW > 2, "north", "south"), "label"),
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
        ("smoker", FEW % 2, "measurement"),
        ("x", BASE["a"], "measurement"),
    ],
)
def test_the_role_is_the_same_in_any_row_order_and_from_a_file(name, values, role):
    frame = pd.concat([pd.DataFrame({name: values}), BASE], axis=1)
    for source in (frame, frame.sample(frac=1, random_state=0), frame.to_csv(index=False).encode()):
        assert read_table(source).columns[name].role == role


def test_categories_are_labels_even_if_they_are_numbers():
    assert read_table(BASE.assign(c=pd.Categorical(FEW))).named("label") == ["c"]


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
