"""Each check's picture, on the planted case that its own test uses."""

import json

import numpy as np
import pytest
from plotly.io.json import to_json_plotly

from mdv_dash import Baseline, analyze
from mdv_dash.backend.checks.registry import CHECKS
from mdv_dash.backend.views import planes
from mdv_dash.backend.views.focus import Focus
from mdv_dash.figures import theme
from mdv_dash.figures.catalog import DIAGNOSTICS, PLOTS, view_in_words
from tests import planted
from tests.backend import made
from tests.backend.checks import test_every_check as every
from tests.backend.made import put

pytestmark = pytest.mark.filterwarnings("error")


def focus_on(name, **choices):
    return Focus(every.planted(name), every.CASES[name].row, axes="best", **choices)


def traces(figure):
    return {trace.get("name"): trace for trace in figure["data"]}


def titles(figure):
    return [figure["layout"][axis]["title"]["text"] for axis in ("xaxis", "yaxis")]


@pytest.mark.parametrize("name", [check.__name__ for check in CHECKS])
def test_the_map_rings_the_row_in_its_reason_and_no_plot_contradicts_it(name):
    focus = focus_on(name)
    figures = {key: json.loads(to_json_plotly(plot.figure(focus))) for key, plot in PLOTS.items()}
    drawn = traces(figures["map"])
    assert focus.row in drawn[focus.why.kind]["customdata"] and len(drawn["selected row"]["x"]) == 1
    assert PLOTS["map"].caption(focus)
    if focus.why.view is None:
        assert "map" in view_in_words(focus)
    else:
        assert "V passes the line" in PLOTS["volume"].caption(focus)
        assert view_in_words(focus) == f"In view: {focus.view.title}"


@pytest.mark.parametrize("name", ["Extreme", "Relation", "Peers", "Spike", "Place"])
def test_a_cell_lies_outside_its_own_bar_and_the_bars_agree_with_the_sentence(name):
    focus = focus_on(name)
    drawn = traces(PLOTS["map"].figure(focus))
    (low, _, high), (y,) = drawn["its own band"]["y"], drawn["selected row"]["y"]
    assert not low <= y <= high
    assert PLOTS["mahalanobis"].caption(focus).startswith("Beyond the robust cutoff")
    bars = PLOTS["columns"].figure(focus)
    assert bars["layout"]["yaxis"]["ticktext"][0].strip() == focus.why.text.partition(" is ")[0]
    assert (bars["data"][0]["x"][0] > 0) == (y > high)


def test_one_switch_turns_the_map_and_the_three_plots_to_all_columns():
    reason, whole = focus_on("Relation"), focus_on("Relation", all_columns=True)
    assert view_in_words(reason).startswith(f"In view: {reason.why.columns[0]}, against what ")
    assert view_in_words(whole) == "In view: all columns"
    assert titles(PLOTS["map"].figure(whole)) == ["Principal component 1", "Principal component 2"]
    for name in DIAGNOSTICS:
        assert PLOTS[name].figure(whole)["data"] != PLOTS[name].figure(reason)["data"]


def test_a_spike_is_drawn_in_its_own_series_alone():
    table = made.stations(n=25)
    analysis = made.only(put(table, 37, Flow=table.Flow[37] + 15), [37])
    focus = Focus(analysis, 37, axes="best")
    assert planes.map_plane(focus).rows.tolist() == list(range(1, 75, 3))
    assert PLOTS["map"].caption(focus).endswith("25 rows where Station is “Bridge”")


def test_a_tiny_groups_jump_is_in_the_plot():
    X = np.random.default_rng(0).normal(size=(300, 2))
    X[:4] = X[:4] * 0.1 + 9
    scales = analyze(X).explain(0).scales
    v = scales.profile.set_index("k")["log10_v"]
    assert scales.jump_k == v.diff().idxmax() == 8


def test_a_row_flagged_for_another_reason_is_no_company():
    analysis = analyze(planted.assays())
    focus = Focus(analysis, planted.BROKEN, axes="best")
    assert set(traces(PLOTS["map"].figure(focus))["flagged otherwise"]["customdata"]) == (
        planted.UNUSUAL - {planted.BROKEN}
    )
    assert PLOTS["versus"].caption(focus).startswith("One flagged row stands alone")


def test_a_sample_is_called_one_and_never_all_rows():
    table = put(made.samples(n=6000), 10, pH=9.5)
    focus = Focus(analyze(table), 10, axes="best")
    assert "a sample of 2," in PLOTS["map"].caption(focus)
    assert "higher than 99.8% of ordinary rows" in PLOTS["volume"].caption(focus)


def test_a_row_alone_beyond_a_limit_is_far_even_if_the_sample_misses_it():
    table = made.battery(n=3000)
    table.loc[10, "Charge"] = 100.5
    focus = Focus(analyze(table), 10)
    assert focus.why.kind == "broken rule"
    assert PLOTS["mahalanobis"].caption(focus).startswith("Beyond")


def test_a_new_row_is_drawn_against_the_history_in_grey():
    batch = Baseline().fit(made.samples()).judge(put(made.samples(seed=1, n=20), 3, pH=9.5))
    focus = Focus(batch, 3, axes="best")
    for name in ("map", "mahalanobis", "versus"):
        drawn = traces(PLOTS[name].figure(focus))
        assert len(drawn["history"]["x"]) >= (400 if name == "map" else 150)  # Small plots shade the rest.
        assert "customdata" not in drawn["history"]
        assert drawn["history"]["marker"]["color"] == theme.faint(theme.PALE, 0.6)
        assert drawn["ordinary"]["marker"]["color"] == theme.faint(theme.NEW, 0.7)
        assert drawn["extreme value"]["customdata"] == [3]
    assert "V passes the line" in PLOTS["volume"].caption(focus)
    assert focus.why.nearest.max() >= len(batch.table)


def test_the_record_names_the_series_or_else_the_finest_categories():
    assert analyze(made.stations()).explain(4).record == "Bridge, 2 January 2022"
    table = made.customers().assign(Paid=["yes please", "no thanks"] * 200)
    assert analyze(table[["Paid", "Country", "City"]]).explain(0).record == "Lyon, France"


def test_a_long_stuck_run_does_not_hide_among_its_own_readings():
    analysis = analyze(put(made.hourly(n=3000), range(1000, 1400), Level=24.7))
    why = analysis.explain(1200)
    assert why.kind == "stuck reading" and why.scales.higher_than == 1


def test_a_category_against_a_grade_shows_how_many_rows_each_cell_has():
    stage = np.arange(600) % 3
    table = made.normal(n=600, width=1).assign(stage=stage / 2, fluid=np.where(stage == 2, "some", "none"))
    analysis = analyze(put(table, 0, fluid="some"), roles={"stage": "measurement"})
    plane = planes.map_plane(Focus(analysis, 0, axes="best"))
    assert (plane.x.names, plane.y.names) == (["0", "0.5", "1"], ["none", "some"])
    assert len(set(plane.x.values)) == len(table)


def test_a_column_is_drawn_against_one_that_the_row_has():
    analysis = analyze(put(made.samples(), 10, area=9000, radius=np.nan))
    plane = planes.map_plane(Focus(analysis, 10, axes="best"))
    assert plane.y.title.startswith("area") and plane.x.title in ("pH", "lead", "drift")
