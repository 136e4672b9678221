import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mdv_dash import analyze
from mdv_dash.backend.errors import SettingsError, TableError


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    site = np.repeat(["north", "south"], [120, 80])
    depth = rng.normal(np.where(site == "north", 10, 500), np.where(site == "north", 1, 20))
    return pd.DataFrame({"site": site, "depth": depth, "lead": rng.lognormal(0, 1.5, 200), "same": 2.5})


def test_constant_columns_are_left_out_and_named_and_so_are_those_evened_out(frame):
    result = analyze(frame)
    assert result.space.columns == ["depth", "lead"]
    assert any("one value" in note and "same" in note for note in result.notes)
    assert any("log scale" in note and "lead" in note for note in result.notes)


def test_batches_are_centred_and_scaled_on_their_own(frame):
    points = analyze(frame, within="site", log=["lead"]).space.points
    for rows in (slice(120), slice(120, None)):
        assert_allclose(np.median(points[rows], axis=0), 0, atol=1e-9)
        assert_allclose(points[rows].std(axis=0), 1, atol=0.2)


def test_the_other_scalings_do_what_they_say(frame):
    values = frame[["depth", "lead"]].to_numpy()
    assert_allclose(analyze(frame, scaling="none").space.points, values)
    standard = (values - values.mean(axis=0)) / values.std(axis=0)
    assert_allclose(analyze(frame, scaling="standard").space.points, standard, atol=1e-9)


def test_a_search_is_made_once(frame):
    space = analyze(frame).space
    assert space.neighbours(20) is space.neighbours(20)
    assert_allclose(space.neighbours(5).distances, space.neighbours(20).distances[:, :5])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"within": "nope"}, "no column"),
        ({"within": "lead"}, "5 rows or more"),
        ({"log": ["nope"]}, "no column"),
    ],
)
def test_settings_that_do_not_fit_the_table_are_refused(frame, changes, message):
    with pytest.raises(SettingsError, match=message):
        analyze(frame, **changes)


def test_tables_with_nothing_to_compare_are_refused(frame):
    with pytest.raises(TableError, match="At least 8 rows"):
        analyze(frame.head(7))
    with pytest.raises(TableError, match="must vary"):
        analyze(frame[["same"]])
    with pytest.raises(TableError, match="8 rows with a measurement"):
        analyze(frame[["site", "lead"]].assign(lead=frame.lead.head(5)))
