import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mdv_dash import Settings, read_table
from mdv_dash.backend.errors import SettingsError, TableError
from mdv_dash.backend.space import Space


def space_of(frame, **changes):
    settings = Settings(**changes)
    return Space(read_table(frame, settings), settings)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    site = np.repeat(["north", "south"], [120, 80])
    depth = rng.normal(np.where(site == "north", 10, 500), np.where(site == "north", 1, 20))
    return pd.DataFrame({"site": site, "depth": depth, "lead": rng.lognormal(0, 1.5, 200), "same": 2.5})


def test_constant_columns_are_left_out_and_named(frame):
    space = space_of(frame)
    assert space.columns == ["depth", "lead"]
    assert "same" in space.notes[0]
    assert space.skewed == ["depth", "lead"]


def test_batches_are_centred_and_scaled_on_their_own(frame):
    space = space_of(frame, within="site", log=["lead"])
    for rows in (slice(120), slice(120, None)):
        assert_allclose(np.median(space.points[rows], axis=0), 0, atol=1e-9)
        assert_allclose(space.points[rows].std(axis=0), 1, atol=0.2)
    assert_allclose([space.to_units(c, space.points[150, c], 150) for c in (0, 1)], space.values[150])


def test_one_search_serves_smaller_neighbourhoods(frame):
    space = space_of(frame)
    wide = space.neighbours(20)
    assert np.shares_memory(space.neighbours(5).distances, wide.distances)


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
        space_of(frame, **changes)


def test_tables_with_nothing_to_compare_are_refused(frame):
    with pytest.raises(TableError, match="At least 8 rows"):
        space_of(frame.head(7))
    with pytest.raises(TableError, match="must vary"):
        space_of(frame[["site", "same"]])
    with pytest.raises(TableError, match="8 rows with a measurement"):
        space_of(frame[["site", "lead"]].assign(lead=frame.lead.head(5)))
