import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from mdv_dash import analyze
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.settings import ESTIMATORS
from mdv_dash.examples import EXAMPLES
from tests.planted import BROKEN, EXTREME, UNUSUAL


@pytest.mark.slow
def test_every_detector_orders_the_table_as_the_library_does(dash):
    example = EXAMPLES["columbus"]
    analysis = analyze(example.load(), example.settings)
    dash.open_example(example.title)
    for key, detector in DETECTORS.items():
        dash.choose("score-by", detector.title)
        expect(dash["row-score"]).to_contain_text(detector.title)
        ranked = analysis.table.row_names(np.argsort(-analysis.detect(key).scores, kind="stable"))
        assert dash.listed("name") == [ranked[int(rank) - 1] for rank in dash.listed("rank")] != []


@pytest.mark.slow
def test_every_estimate_redraws_the_distance_plots(assays):
    seen = set()
    for title in reversed(ESTIMATORS.values()):
        assays.choose("estimator", title)
        expect(assays["mahalanobis-plot"].locator(".ytitle")).to_contain_text(title)
        seen.add(str(assays.figure("mahalanobis-plot")["data"]))
        assays.click_point("mahalanobis-plot", BROKEN)
        assays.click_point("dvd-plot", EXTREME)
    assert len(seen) >= 3, "MCD and MVE may keep the same rows"


def test_the_projection_and_the_compare_tab_take_clicks(assays):
    assays.choose("axes", "Best separation")
    expect(assays["map"].locator(".xtitle")).to_contain_text("separates")
    assays.click_point("map", BROKEN)
    assays.tab("Compare")
    assays.choose("compare-with", "LOF")
    assays.click_point("pair-plot", EXTREME)
    expect(assays["row-scores"]).to_contain_text("S-0007 by each method")
    expect(assays["agreement-plot"]).to_contain_text(f"Overall ({len(UNUSUAL)})")


@pytest.mark.slow
def test_known_labels_add_precision_and_recall(dash):
    dash.open_example(EXAMPLES["ionosphere"].title)
    dash.tab("Compare")
    expect(dash["labels-plot"]).to_contain_text("Precision")
    expect(dash["comparisons"]).to_contain_text("Rows labelled “bad”")
    expect(dash["at-cutoffs"].locator("tr", has_text="Overall")).to_contain_text("%")
    expect(dash["composition-plot"]).to_contain_text("false alarms")


@pytest.mark.slow
def test_the_spatial_plots_follow_the_selected_row(dash):
    dash.open_example(EXAMPLES["columbus"].title)
    dash.tab("Spatial")
    dash.press("multivariate")
    expect(dash["score-by"]).to_have_value("spatial_multivariate")
    dash.click_point("locations-plot", 0)
    dash.click_point("moran-plot", 6)
    own = dash.figure("variogram-plot")["data"][1]
    assert all("District 7" in pair for pair in own["text"])
    dash.page.mouse.click(*dash.pixel("variogram-plot", own["customdata"][np.argmax(own["y"])], trace=1))
    expect(dash["row-title"]).not_to_contain_text("District 7 ")


def test_a_method_that_does_not_apply_says_why_in_its_place(assays):
    assays.choose("score-by", "Spatial z")
    expect(assays["map"]).to_contain_text("role")
    assays.tab("Spatial")
    expect(assays["tab-body"]).to_contain_text("role")
    assert assays.listed("name")[0] == "S-0007"


def test_moving_the_cutoff_changes_the_counts_and_is_kept(assays):
    assays.tab("Scores")
    expect(assays["flag-count"]).to_contain_text(f"{len(UNUSUAL)} of 300")
    line = assays["scores-plot"].locator(".shapelayer path").first.bounding_box()
    middle = line["x"] + line["width"] / 2
    assays.drag(
        (middle, line["y"] + line["height"] / 2), (middle, assays.pixel("scores-plot", EXTREME)[1] + 5)
    )
    expect(assays["flag-count"]).to_contain_text("1 of 300")
    assays.page.reload()
    expect(assays["summary"]).to_contain_text("1 unusual row")
    assays.tab("Scores")
    assays["cutoff"].fill("1e6")
    assays["cutoff"].press("Enter")
    expect(assays["flag-count"]).to_contain_text("0 of 300")
    assays.settle()
    assays.press("Reset")
    expect(assays["summary"]).to_contain_text(f"{len(UNUSUAL)} unusual rows")


def test_a_slow_answer_shows_a_sign_of_progress(assays):
    waiting = []
    assays.page.route("**/_dash-update-component*", lambda route: waiting.append(route), times=1)
    assays["tab-scores"].click()
    sign = assays.page.locator("._dash-loading-callback")
    assert sign.evaluate("sign => getComputedStyle(sign, '::after').animationName") == "sweep"
    assays.page.wait_for_timeout(300)
    waiting[0].continue_()
    expect(assays["scores-plot"]).to_be_visible()


@pytest.mark.slow
def test_a_slow_detector_runs_as_a_job(dash, tmp_path):
    pd.DataFrame(np.random.default_rng(0).normal(size=(9_000, 3))).add_prefix("m").to_csv(tmp_path / "t.csv")
    dash.open_file(tmp_path / "t.csv")
    dash.choose("score-by", "LOF")
    expect(dash["row-score"]).to_contain_text("LOF")
    dash.tab("Compare")
    expect(dash["row-scores"]).to_contain_text("Not run yet")
    dash.press("Run the other methods")
    expect(dash["agreement-plot"]).to_contain_text("Small clusters", timeout=90_000)
    expect(dash["run-all"]).to_be_hidden()
