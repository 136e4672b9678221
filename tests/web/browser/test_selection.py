import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from mdv_dash import analyze
from tests import planted
from tests.planted import BROKEN, EXTREME, GROUP

DIAGNOSTICS = ("scale-plot", "mahalanobis-plot", "dvd-plot")


def ringed(dash, graph):
    """The pixel at which a plot marks the selected row."""
    ring = dash[graph].locator(".overlay .ring, .scatterlayer .trace:last-child .point").last.bounding_box()
    return [ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2]


def test_an_upload_opens_on_the_top_row_with_everything_in_view(assays, assays_file):
    expect(assays["row-title"]).to_contain_text("S-0007 · ")
    expect(assays["row-reason"]).to_have_text(analyze(assays_file).explain(EXTREME).text)
    for id in ("map", "row-reason", *DIAGNOSTICS):
        expect(assays[id]).to_be_in_viewport(ratio=1)
    assert assays.page.locator('[data-title*="Share"]').count() == 0


def test_a_click_in_any_plot_or_the_table_selects_the_row_everywhere(assays):
    assays.choose("x-column", "Zinc")
    assays.choose("y-column", "Iron")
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


def test_best_view_turns_to_the_columns_of_the_reason(assays):
    assays.click_point("mahalanobis-plot", BROKEN)
    layout = assays.figure("map")["layout"]
    assert {layout[axis]["title"]["text"] for axis in ("xaxis", "yaxis")} == {"Zinc", "Iron"}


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
