import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from mdv_dash import analyze
from tests import planted
from tests.backend import made
from tests.planted import BROKEN, EXTREME, GROUP

DIAGNOSTICS = ("scale-plot", "mahalanobis-plot", "dvd-plot")


def ringed(dash, graph):
    """The pixel at which a plot marks the selected row."""
    ring = dash[graph].locator(".overlay .ring, .scatterlayer .trace:last-child .point").last.bounding_box()
    return [ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2]


def test_an_upload_opens_on_the_first_finding_with_everything_in_view(assays, assays_file):
    expect(assays["row-title"]).to_contain_text("S-0007 · ")
    expect(assays["row-reason"]).to_have_text(analyze(assays_file).explain(EXTREME).text)
    expect(assays["whole-row"].locator("strong")).to_have_text("Lead: 100.0")
    assert assays.page.locator('[data-title*="Share"]').count() == 0
    for width, height in ((1440, 900), (1280, 720)):
        assays.page.set_viewport_size({"width": width, "height": height})
        assays.page.evaluate("mdv.tour(-1)")
        for id in ("map", "row-reason", *DIAGNOSTICS, "versus-caption"):
            expect(assays[id]).to_be_in_viewport(ratio=1)
    assays["whole-row"].scroll_into_view_if_needed()
    expect(assays["row-reason"]).to_be_in_viewport(ratio=1)

    for plot, button in (("scale-plot", "Enlarge: Volume at each scale"), ("map", "Enlarge: Plots")):
        drawn = assays[plot].locator(".main-svg").first
        small = drawn.get_attribute("height")
        assays.press(button)
        expect(drawn).to_have_attribute("height", re.compile(r"^[56]\d\d"))
        assays.keys("Escape")
        expect(drawn).to_have_attribute("height", small)


def test_a_click_in_any_plot_or_the_table_selects_the_row_everywhere(assays):
    assays.choose("x-column", "Zinc")
    assays.choose("y-column", "Iron")
    assays.press("All columns")
    for graph, row in (("map", BROKEN), ("mahalanobis-plot", EXTREME), ("dvd-plot", BROKEN)):
        before = assays.figure("scale-plot")
        assays.click_point(graph, row)
        expect(assays["row-title"]).to_contain_text(f"S-{row:04}")
        assert assays.figure("scale-plot") != before
        for other in ("map", "mahalanobis-plot", "dvd-plot"):
            assert ringed(assays, other) == pytest.approx(assays.pixel(other, row), abs=1.5)
    assays["ranked"].get_by_text("S-0007").click()
    assays.expect_row(EXTREME)
    assays.tab("Scores")
    assays.click_point("scores-plot", BROKEN)


def test_keys_search_and_the_address_select_rows(assays):
    first, second = assays.listed("name")[:2]
    assays.page.keyboard.press("ArrowRight")
    expect(assays["row-title"]).to_contain_text(second)
    assays.page.keyboard.press("ArrowLeft")
    expect(assays["row-title"]).to_contain_text(first)
    assays.page.keyboard.press("/")
    assays.page.keyboard.type("s-0250")
    expect(assays["row-title"]).to_have_text("S-0250 · ordinary")
    assays.settle()
    assert assays.listed("name") == ["S-0250"]
    assays.page.reload()
    expect(assays["row-title"]).to_have_text("S-0250 · ordinary")
    selected = assays["ranked"].locator('[row-id="250"]')
    expect(selected).to_be_in_viewport()
    assays["ranked"].locator('.ag-header-cell[col-id="name"]').click()
    expect(selected).to_have_attribute("row-index", "250")
    expect(selected).to_be_in_viewport()


def test_a_finding_turns_the_plots_to_its_reason_and_lights_its_rows(assays):
    def axes():
        layout = assays.figure("map")["layout"]
        return {layout[axis]["title"]["text"].partition(",")[0] for axis in ("xaxis", "yaxis")}

    assays.open_finding("S-0021")
    assert axes() == {"Zinc", "Iron"}
    expect(assays["view-title"]).to_contain_text(", against what ")
    assays.press("All columns")
    expect(assays["view-title"]).to_have_text("In view: all columns")
    assert axes() == {"Principal component 1", "Principal component 2"}
    assays.press("All columns")
    assays.open_finding("12 rows")
    assert axes() == {"Lead", "pH"}
    for graph in ("map", *DIAGNOSTICS[1:]):
        assert assays[graph].locator(".company").get_attribute("d").count("M") == len(GROUP) - 1


def test_the_timeline_follows_the_selected_row_to_its_series(dash, tmp_path):
    table = made.stations()
    table.loc[[151, 302], "Flow"] += [12, 8]
    table.to_csv(tmp_path / "stations.csv", index=False)
    dash.open_file(tmp_path / "stations.csv")
    dash.tab("Timeline")
    for station, row in (("Mill", 302), ("Bridge", 151)):
        dash.open_finding(f"Row {row + 1}:")
        expect(dash["timeline-caption"]).to_contain_text(f"200 readings of Flow where Station is “{station}”")
        expect(dash["row-record"]).to_contain_text(f"{station}, ")
        assert ringed(dash, "timeline-plot") == pytest.approx(dash.pixel("timeline-plot", row), abs=1.5)
    dash.click_point("timeline-plot", 1)
    expect(dash["row-record"]).to_have_text("Bridge, 1 January 2022")


def test_the_table_sorts_and_filters(assays, assays_file):
    analysis = analyze(assays_file)
    assays["ranked"].locator('.ag-header-cell[col-id="name"]').click()
    for kind in analysis.kinds.categories[1:]:
        assays.choose("kind-filter", kind.capitalize())
        assert assays.listed("name")[:3] == analysis.table.row_names(
            np.flatnonzero(analysis.kinds == kind)[:3]
        )
    assays.choose("kind-filter", "All rows")
    assert "S-0006,S-0007" in ",".join(assays.listed("name"))


def test_a_box_on_the_map_says_how_its_rows_differ(assays):
    assays.choose("x-column", "Lead")
    assays.choose("y-column", "pH")
    assays["map"].hover()
    assays["map"].locator('[data-title="Box Select"]').click()
    corners = np.array([assays.pixel("map", row) for row in GROUP])
    assays.drag(corners.max(axis=0) + 14, corners.min(axis=0) - 6)
    expect(assays["lassoed"]).to_contain_text("12 rows")
    expect(assays["lassoed"]).to_contain_text("pH")

    def around(row):
        at = np.array(assays.pixel("map", row))
        assays.drag(at + 9, at - 9)

    assays.page.keyboard.down("Shift")
    around(EXTREME)
    assays.page.keyboard.up("Shift")
    expect(assays["lassoed"]).to_contain_text("13 rows")
    assays.press("Clear selection")
    expect(assays["lassoed"]).to_be_hidden()
    for tool in ("Lasso Select", "Box Select"):
        assays["map"].locator(f'[data-title="{tool}"]').click()
        assays.settle()
        expect(assays["lassoed"]).to_be_hidden()
    around(EXTREME)
    expect(assays["lassoed"]).to_contain_text("1 row")
    assays.choose("score-by", "MDV")
    expect(assays["map"].locator(".selectionlayer path")).to_have_count(0)
    expect(assays["lassoed"]).to_be_hidden()


def test_the_marker_on_top_takes_the_tooltip_and_the_click(assays):
    assays.choose("x-column", "Zinc")
    assays.choose("y-column", "Iron")
    for row in GROUP[:4]:  # On these axes they lie in the thick of the ordinary rows.
        x, y = assays.pixel("map", row)
        assays.page.mouse.move(x, y)
        expect(assays["map"].locator(".hovertext")).to_contain_text(re.compile("S-01(0.|1[01])|S-0007"))
        name = assays["map"].locator(".hovertext").text_content()[:6]
        assays.page.mouse.click(x, y)
        expect(assays["row-title"]).to_contain_text(name)
    assays.page.mouse.move(0, 0)
    expect(assays["map"].locator(".hovertext")).to_have_count(0)


def test_the_scale_plays_and_grows_the_neighbourhood_on_the_map(assays):
    assays.press("Play")
    expect(assays["play"]).to_have_text("Play")
    expect(assays["scale-plot"].locator(".overlay")).to_have_text("150 neighbours")
    assert assays["map"].locator(".neighbours").get_attribute("d").count("M") == 150


@pytest.mark.slow
def test_a_large_map_stays_light_and_every_row_stays_reachable(dash, tmp_path):
    X = np.random.default_rng(1).normal(size=(30_000, 2))
    pd.DataFrame(X, columns=["a", "b"]).to_parquet(tmp_path / "large.parquet")
    dash.open_file(tmp_path / "large.parquet")
    expect(dash["facts"]).to_contain_text("fast MDV")

    def drawn():
        return {row for trace in dash.figure("map")["data"] for row in trace.get("customdata", [])}

    whole, plot = drawn(), dash["map"].locator(".js-plotly-plot")
    assert len(whole) < 3_500
    plot.evaluate("gd => { gd.redraws = 0; gd.on('plotly_afterplot', () => gd.redraws++) }")
    dash.click_point("map", X[:, 0].argmax())
    assert plot.evaluate("gd => gd.redraws") == 0

    hidden = next(row for row in np.argsort(np.abs(X).sum(axis=1)) if row not in whole)
    click = {"points": [], "xvals": [X[hidden, 0]], "yvals": [X[hidden, 1]]}
    plot.evaluate("(gd, click) => gd.emit('plotly_click', click)", click)
    dash.expect_row(hidden)

    x, y = ringed(dash, "map")
    dash.drag((x - 14, y - 12), (x + 14, y + 12))
    assert hidden in drawn()
    assert ringed(dash, "map") == pytest.approx(dash.pixel("map", hidden), abs=1.5)


def test_peoples_text_stays_text(dash, tmp_path):
    path = tmp_path / "<i>name.csv"
    planted.hostile().to_csv(path, index=False)
    dash.open_file(path)
    expect(dash["row-title"]).to_contain_text(f"<b>bold</b> {planted.HOSTILE}")
    expect(dash.page.locator("h1")).to_have_text("<i>name.csv")
    expect(dash["map"]).to_contain_text("Lead <img src=x")
    dash.point_at("map", EXTREME)
    expect(dash["map"].locator(".hovertext")).to_contain_text(f"<b>bold</b> {planted.HOSTILE}")
    dash.press("Data & settings")
    expect(dash["preview"]).to_contain_text("=p.H")
    assert dash.page.locator('img[src="x"], h1 i, #row-title b').count() == 0
