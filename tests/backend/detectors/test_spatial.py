import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mdv_dash import analyze
from mdv_dash.backend.detectors import spatial
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.views import spatial as views
from mdv_dash.backend.wording import number
from tests.backend.robust.reference import assert_close, expected, flagged, frame

pytestmark = pytest.mark.filterwarnings("error")
COLUMBUS, R = frame("columbus"), expected("columbus")
PLANE, GLOBE = {"X": "x", "Y": "y"}, {"lon": "longitude", "lat": "latitude"}


@pytest.mark.parametrize("k", R)
@pytest.mark.parametrize("column", ["CRIME", "HOVAL", "INC"])
def test_one_column_against_r(k, column):
    analysis = analyze(
        COLUMBUS[["X", "Y", column]], roles=PLANE, spatial_neighbours=int(k), scaling="standard"
    )
    r, values, near = R[k]["variables"][column], COLUMBUS[column], np.array(R[k]["neighbours"])
    assert [set(views.neighbours_of(analysis, row)) for row in range(49)] == [set(row) for row in near]
    assert_close(spatial.z_test(values, near)[:, 0], r["z"], 1e-9)
    assert_close(spatial.median_test(values, near)[:, 0], r["median_z"], 1e-9)
    assert flagged(analysis.detect("spatial_z").is_outlier) == r["z_flagged"]
    assert flagged(analysis.detect("spatial_median").is_outlier) == r["median_flagged"]
    moran = views.moran(analysis, column)
    assert moran.slope == pytest.approx(r["moran_I"], rel=1e-9)
    assert_close(moran.z * moran.lag, r["local_moran"], 1e-9)
    assert_close(moran.lag * values.std(ddof=0) + values.mean(), r["lag"], 1e-9)


@pytest.mark.parametrize("k", R)
def test_the_multivariate_test_against_r(k):
    analysis = analyze(
        COLUMBUS, roles=PLANE, spatial_neighbours=int(k), scaling="standard", estimator="classical"
    )
    assert_close(analysis.detect("spatial_multivariate").scores ** 2, R[k]["d2"], 1e-9)


def weather(n=400):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"lon": rng.uniform(-180, 180, n), "lat": np.degrees(np.arcsin(rng.uniform(-1, 1, n)))}
    )
    return table.assign(heat=30 - np.abs(table["lat"]) / 2 + rng.normal(0, 0.5, n))


@pytest.mark.parametrize("key", ["spatial_z", "spatial_median", "spatial_multivariate"])
def test_a_value_that_is_common_but_not_there_comes_first(key):
    table = weather()
    table.loc[0] = 10, 65, 25
    analysis = analyze(table, roles=GLOBE)
    assert analysis.detect(key).scores.argmax() == 0
    assert analysis.kinds[0] == "odd in its place"


def test_the_reading_names_the_column_that_differs_most():
    near = R["8"]["neighbours"][6]
    usual = number(COLUMBUS["CRIME"][near].median())
    expected_text = (
        f"CRIME is {number(COLUMBUS['CRIME'][6])} here; the median of its 8 nearest places is {usual}."
    )
    assert views.reading(analyze(COLUMBUS[["X", "Y", "INC", "CRIME"]], roles=PLANE), 6) == expected_text


def test_latitude_and_longitude_use_great_circles():
    table = weather()
    table.loc[:3, ["lon", "lat"]] = [[179.9, 0], [-179.9, 0], [0, 89.9], [180, 89.9]]
    analysis = analyze(table, roles=GLOBE)
    assert [views.neighbours_of(analysis, row)[0] for row in range(4)] == [1, 0, 3, 2]
    cloud = views.variogram(analysis, "heat", 0)
    (lon1, lat1), (lon2, lat2) = (
        np.radians(table.to_numpy()[rows, :2].T) for rows in (cloud.first, cloud.second)
    )
    haversine = np.sin((lat2 - lat1) / 2) ** 2 + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    assert_allclose(cloud.distance, 2 * 6371 * np.arcsin(np.sqrt(haversine)), rtol=1e-5)


def test_the_variogram_is_bounded_and_holds_the_selected_rows_pairs():
    table = weather()
    analysis, heat = analyze(table, roles=GLOBE), table["heat"].to_numpy()
    cloud = views.variogram(analysis, "heat", 7)
    assert 2000 < len(cloud.first) < 3100
    assert set(views.neighbours_of(analysis, 7)) <= {
        *cloud.first[cloud.second == 7],
        *cloud.second[cloud.first == 7],
    }
    assert_allclose(cloud.semivariance, (heat[cloud.first] - heat[cloud.second]) ** 2 / 2)
    assert len(views.variogram(analyze(COLUMBUS, roles=PLANE), "INC", 0).first) == 49 * 48 // 2


def test_a_row_without_coordinates_takes_no_part():
    table = COLUMBUS.copy()
    table.loc[5, "X"] = np.nan
    analysis, without = analyze(table, roles=PLANE), analyze(table.drop(index=5), roles=PLANE)
    assert_allclose(analysis.detect("spatial_z").scores, np.insert(without.detect("spatial_z").scores, 5, 0))
    assert len(views.neighbours_of(analysis, 5)) == 0
    assert "no coordinates" in views.reading(analysis, 5)
    assert np.isnan(views.moran(analysis, "INC").z[5])
    assert np.isfinite(views.variogram(analysis, "INC", 5).distance).all()


def test_rows_at_one_place_get_the_same_neighbours_in_any_order():
    table = weather().assign(lon=np.arange(400) % 5 * 10.5, lat=np.arange(400) % 2 * 10.5)
    scores = [analyze(rows, roles=GLOBE).detect("spatial_z").scores for rows in (table, table[::-1])]
    assert_allclose(scores[1][::-1], scores[0], atol=1e-9)


def test_refusals_give_the_reason():
    with pytest.raises(NotApplicable, match="Swap their roles"):
        analyze(weather(), roles={"lon": "latitude", "lat": "longitude"}).detect("spatial_z")
    with pytest.raises(NotApplicable, match="both coordinates"):
        analyze(COLUMBUS.assign(X=COLUMBUS["X"][:3]), roles=PLANE).detect("spatial_z")
    with pytest.raises(NotApplicable, match="measured column"):
        views.moran(analyze(COLUMBUS, roles=PLANE), "X")
