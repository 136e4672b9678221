import numpy as np
import pandas as pd
import pytest
from scipy.spatial import Delaunay

from mdv_dash import analyze
from mdv_dash.backend.views.cloud import cloud
from mdv_dash.backend.views.neighbourhood import neighbourhood
from mdv_dash.backend.views.plane import Axis, Plane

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
