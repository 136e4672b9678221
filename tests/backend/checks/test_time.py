import numpy as np
import pandas as pd
import pytest

from mdv_dash import analyze
from tests.backend.made import finding, hourly, only, put, stations

pytestmark = pytest.mark.filterwarnings("error")


def shuffled(table):
    """The rows in another order, and where each has gone."""
    order = np.random.default_rng(9).permutation(len(table))
    return table.iloc[order].reset_index(drop=True), np.argsort(order)


def test_a_weekday_figure_on_a_sunday_is_a_spike():
    dates = pd.date_range("2022-01-03", periods=420)
    sales = np.random.default_rng(0).normal(
        np.where(dates.day_of_week < 5, 200, 120) + np.arange(420) / 10, 3
    )
    sunday = 7 * 30 + 6
    why = only(put(pd.DataFrame({"Date": dates, "Sales": sales}), sunday, Sales=220), [sunday]).explain(
        sunday
    )
    assert why.columns[0] == "Sales" and why.cells[0].expected == pytest.approx(141.6, abs=8)


def test_a_midday_temperature_at_night_is_a_spike():
    table = hourly().assign(
        Level=np.random.default_rng(0).normal(15 - 6 * np.cos(np.arange(600) / 12 * np.pi), 0.3)
    )
    why = only(put(table, 240, Level=19), [240]).explain(240)
    assert why.kind == "spike" and why.cells[0].expected == pytest.approx(9, abs=1)


def test_interleaved_stations_are_told_apart_in_any_order():
    table, place = shuffled(put(stations(), 72, Flow=50))
    why = only(table, [place[72]]).explain(place[72])
    assert (why.kind, why.columns) == ("spike", ["Flow", "Station"])
    assert why.cells[0].expected == pytest.approx(62, abs=1)
    assert "Weir" in why.text and "Weir" in why.record and "2022" in why.record


def test_a_spike_of_two_rows_is_one_finding_and_spares_its_neighbours():
    result = only(put(hourly(), [47, 48], Level=[19.5, 19.8]), [47, 48])
    assert sorted(finding(result, [47, 48]).rows) == [47, 48]
    assert not result.is_outlier[[45, 46, 49, 50]].any()


def test_a_run_stuck_in_one_station_is_one_finding():
    table, run = stations(), np.arange(90, 115) * 3 + 1
    table, place = shuffled(put(table, run, Flow=table.Flow[run[0]]))
    found = finding(only(table, place[run]), place[run])
    assert found.kind == "stuck reading" and len(found.rows) <= 26
    assert "Flow stuck" in found.text and "Bridge" in found.text


def test_dry_spells_are_not_a_stuck_gauge():
    rng = np.random.default_rng(0)
    rain = rng.gamma(2, 2, 600).round(1) * np.repeat(rng.random(40) < 0.5, 15)
    assert "stuck reading" not in set(analyze(hourly().assign(Rain=rain)).kinds)


def test_a_step_for_good_flags_its_start_and_not_all_that_follows():
    table = hourly()
    table.loc[400:, "Level"] -= 3
    assert only(table, [400]).explain(400).brief == "Level steps down"


def test_a_step_away_and_back_is_one_episode():
    table = hourly()
    table.loc[135:149, "Level"] += 5
    assert len(finding(only(table, range(135, 150)), range(135, 150)).rows) <= 17


def test_a_gap_in_the_record_is_no_step():
    assert analyze(hourly().drop(index=range(50, 140))).is_outlier.sum() <= 1


def test_file_order_is_time_only_when_declared():
    table = put(hourly(), 47, Level=20)[["Level"]]
    assert not analyze(table).is_outlier[47]
    assert only(table, [47], order="time").explain(47).kind == "spike"


def test_a_wandering_price_has_its_slip_named():
    price = 80 * np.exp(np.cumsum(np.random.default_rng(0).standard_t(4, 400) / 100))
    table = pd.DataFrame({"Date": pd.bdate_range("2020", periods=400), "Price": price})
    why = only(put(table, 200, Price=price[200] / 100), [200]).explain(200)
    assert why.brief == "Price ÷ 100" and why.correction == {"Price": pytest.approx(price[200])}


def test_a_wind_that_passes_north_is_no_spike():
    turning = np.cumsum(np.random.default_rng(0).normal(0, 15, 600))
    table = hourly().assign(Wind=(turning + 2 * np.arange(600)).round(-1) % 360)
    assert not any("Wind" in found.columns[:1] for found in analyze(table).findings)
    assert only(put(table, 70, Wind=1800), [70]).explain(70).columns[0] == "Wind"


def test_a_spike_on_a_slope_is_one_row_and_no_step():
    table = hourly().assign(Level=lambda t: t.Level + 8 * np.sin(t.index / 4))
    result = only(put(table, 88, Level=table.Level[88] + 6), [88])
    assert result.explain(88).kind == "spike" and not result.is_outlier[[87, 89]].any()


def test_enough_categories_do_not_make_events_into_series():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: rng.choice(list("abcdefgh"), 600) for name in ("Ward", "Shift")})
    table["Date"] = pd.Timestamp("2022") + pd.to_timedelta(rng.integers(0, 300, 600), "D")
    assert not any("series" in note for note in analyze(table.assign(Weight=rng.normal(size=600))).notes)


def test_a_series_that_never_moves_is_not_stuck():
    table = stations()
    table.loc[table.Station == "Mill", "Flow"] = 55.0
    assert "stuck reading" not in set(analyze(table).kinds)


def test_a_count_that_grows_smoothly_has_no_spikes():
    people = 200_000 + np.cumsum(np.random.default_rng(0).normal(200 + 30 * np.sin(np.arange(500) / 2), 4))
    people[300] += 40
    table = pd.DataFrame({"Month": pd.date_range("1970", periods=500, freq="MS"), "People": people.round()})
    assert not analyze(table).is_outlier.any()
