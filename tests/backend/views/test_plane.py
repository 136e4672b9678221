import numpy as np
import pandas as pd
import pytest
from scipy.spatial import Delaunay

from mdv_dash import analyze
from mdv_dash.backend.views.cloud import cloud
from mdv_dash.backend.views.focus import Focus
from mdv_dash.backend.views.guides import band_outlines
from mdv_dash.backend.views.neighbourhood import neighbourhood
from mdv_dash.backend.views.plane import Axis, Band, Plane
from mdv_dash.backend.views.planes import map_plane

POINTS = np.random.default_rng(0).normal(size=(20_000, 2))
PLANE = Plane("test", Axis("a", POINTS[:, 0]), Axis("b", POINTS[:, 1]))


def test_a_bent_axis_reads_back_what_it_places():
    values = np.array([-999, 9.5, 10, 10.5, 1e12])
    axis = Axis("", values, bend=0.5, centre=10)
    assert axis.read(axis.drawn) == pytest.approx(values)


def test_a_click_finds_the_nearest_row_within_reach():
    assert PLANE.nearest(0.3, -0.2, (0.1, 0.1)) == np.hypot(*(POINTS - (0.3, -0.2)).T).argmin()
    assert PLANE.nearest(9, 9, (0.1, 0.1)) is None


def test_a_lasso_holds_the_rows_inside_it():
    corners = np.array([(-1, -1), (2, -0.5), (1.5, 1), (-0.5, 1)])
    inside = np.flatnonzero(Delaunay(corners).find_simplex(POINTS) >= 0)
    np.testing.assert_array_equal(PLANE.enclosed(*corners.T.tolist()), inside)


def test_thinning_keeps_the_fringe_and_counts_every_row():
    analysis = analyze(pd.DataFrame(POINTS, columns=["a", "b"]))
    thinned = cloud(analysis, PLANE, "overall", budget=2_000)
    drawn = np.concatenate([layer.rows for layer in thinned.layers])
    assert 1_500 < len(drawn) < 2_600
    assert set(np.flatnonzero(np.hypot(*POINTS.T) > 3.9)) <= set(drawn)
    assert thinned.density.sum() == thinned.layers[0].count

    zoomed = cloud(analysis, PLANE, "overall", budget=2_000, box=(0, 0.3, 0, 0.3))
    assert zoomed.density is None
    np.testing.assert_array_equal(
        zoomed.layers[0].rows, np.flatnonzero(((POINTS >= 0) & (POINTS <= 0.3)).all(axis=1))
    )


def test_neighbours_join_in_order_of_distance():
    analysis = analyze(POINTS[:200])
    rows = neighbourhood(analysis.explain(5).plot_view(all_columns=True), 5)
    np.testing.assert_array_equal(rows[:100], analysis.space.neighbours(100).indices[5])


def test_only_a_column_that_would_be_squeezed_gets_a_logarithm():
    rng = np.random.default_rng(0)
    columns = {"incomes": rng.lognormal(10, 1.2, 2000), "ages": 200 - rng.gamma(2, 15, 2000)}
    plane = map_plane(Focus(analyze(pd.DataFrame(columns)), axes=("incomes", "ages")))
    assert (plane.x.title, plane.y.title) == ("incomes, log scale", "ages")


@pytest.mark.parametrize("reaches, is_drawn", [([3, 3], True), ([1.5, 9], False)])
def test_a_band_is_drawn_only_if_it_agrees_with_the_rows_own_limits(reaches, is_drawn):
    x, y = POINTS[:2000].T
    limits = np.outer([-1, 0, 1], np.resize(reaches, len(x)))
    plane = Plane("test", Axis("a", x), Axis("b", y), band=Band("band", lambda places: limits[:, places]))
    ((_, low, expected, high),) = band_outlines(plane, plane.box)
    assert expected == pytest.approx(0) and high - low == pytest.approx(6 * is_drawn)
