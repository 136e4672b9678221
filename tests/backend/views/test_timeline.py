import numpy as np
import pytest

from mdv_dash import analyze
from mdv_dash.backend.errors import NotApplicable, SettingsError
from mdv_dash.backend.views import guides, timeline
from mdv_dash.backend.views.cloud import cloud
from mdv_dash.backend.views.focus import Focus
from tests.backend import made
from tests.backend.made import put

FLOW_SPIKE, HEAT_SPIKE = 151, 301


@pytest.fixture(scope="module")
def stations():
    """Two spikes at the second station, with the rows in no order."""
    table = made.stations().assign(Heat=made.stations(seed=1).Flow[::-1].to_numpy())
    table = put(table, FLOW_SPIKE, Flow=table.Flow[FLOW_SPIKE] + 8)
    table = put(table, HEAT_SPIKE, Heat=table.Heat[HEAT_SPIKE] + 8).sample(frac=1, random_state=0)
    return table, analyze(table)


def focus_on(stations, label, **choices):
    table, analysis = stations
    return Focus(analysis, table.index.get_loc(label), **choices)


def test_it_is_the_rows_own_series_in_the_column_of_its_reason(stations):
    table, focus = stations[0], focus_on(stations, HEAT_SPIKE)
    plane = timeline.timeline_plane(focus)
    assert plane.rows.tolist() == np.flatnonzero(table.Station == "Bridge").tolist()
    assert timeline.reading(focus).startswith("200 readings of Heat where Station is “Bridge”.")
    joined = guides.thread(plane, plane.box)
    assert joined[:, 1] == pytest.approx(table[table.Station == "Bridge"].sort_values("Date").Heat)


def test_the_band_holds_nine_readings_in_ten_and_not_the_spike(stations):
    focus = focus_on(stations, FLOW_SPIKE)
    plane = timeline.timeline_plane(focus)
    low, _, high = plane.band.limits(np.arange(len(plane)))
    inside = (low <= plane.y.values) & (plane.y.values <= high)
    assert 0.82 < inside.mean() < 0.97
    assert not inside[plane.places([focus.row])].any()


def test_a_spike_in_another_column_is_no_spike_here(stations):
    flow, heat = focus_on(stations, FLOW_SPIKE), focus_on(stations, HEAT_SPIKE)
    layers = cloud(flow.analysis, timeline.timeline_plane(flow), "overall", 1000).layers
    named = {layer.name: layer.rows.tolist() for layer in layers}
    assert flow.row in named["spike"] and heat.row in named["flagged otherwise"]


def test_a_long_series_is_drawn_lightly_and_in_full_once_zoomed():
    analysis = analyze(made.hourly(n=30_000))
    plane = timeline.timeline_plane(Focus(analysis))
    assert sum(len(layer.rows) for layer in cloud(analysis, plane, "overall", 2000).layers) < 5000
    assert guides.band_outlines(plane, plane.box) == [] and not len(guides.thread(plane, plane.box))
    week = (*plane.x.values[[1000, 1167]], *plane.y.span)
    assert len(guides.thread(plane, week)) == guides.band_outlines(plane, week)[0].shape[1] == 168


def test_it_says_what_it_needs(stations):
    with pytest.raises(NotApplicable, match="role of time"):
        timeline.timeline_plane(Focus(analyze(made.normal())))
    with pytest.raises(SettingsError, match="'Station' is not one"):
        timeline.timeline_plane(focus_on(stations, 0, series="Station"))
