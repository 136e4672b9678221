import shutil
import time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from mdv_dash import analyze
from mdv_dash.backend import progress
from mdv_dash.workspace import runs
from mdv_dash.workspace.workspace import Workspace
from tests import planted
from tests.planted import BROKEN, EXTREME, GROUP, UNUSUAL
from tests.web.browser.dashboard import Server, served_here


def test_from_upload_through_review_and_restart_to_export(visit, browser, assays_file, tmp_path):
    with Server(tmp_path / "data") as server:
        dash = visit(server.url)
        dash.open_file(assays_file)
        dash.open_finding("S-0007")
        dash.page.keyboard.press("c")
        expect(dash["confirmed"]).to_have_attribute("aria-pressed", "true")
        dash.page.keyboard.press("n")
        dash.page.keyboard.type("=retest, please")
        dash.open_finding("12 rows")
        dash.press("Dismiss")
        dash.page.keyboard.press("ArrowRight")
        expect(dash["row-title"]).not_to_contain_text("small group")
        dash.choose("mark-filter", "Confirmed")
        assert dash.listed("name") == ["S-0007"]

    with Server(tmp_path / "data", port=server.port):
        dash.page.goto(f"{dash.page.url.split('?')[0]}?row={EXTREME}")
        dash.arrive()
        expect(dash["note"]).to_have_value("=retest, please")
        dash.press("Run again without the 1 confirmed row")
        expect(dash["facts"]).to_contain_text("299 rows")
        dash.arrive()
        dash.press("Undo")
        expect(dash["facts"]).to_contain_text("300 rows")
        dash.arrive()
        scored = pd.read_csv(dash.export("Table with scores and reasons (CSV)").path())
        cleaned = pd.read_csv(dash.export("Table without the confirmed rows (CSV)").path())
        dash.export("The same, with cells highlighted").save_as(tmp_path / "scored.xlsx")
        dash.export("Report").save_as(tmp_path / "report.html")

    original = planted.assays()
    pd.testing.assert_frame_equal(scored[original.columns], original)
    assert set(np.flatnonzero(scored["mdv_outlier"])) == UNUSUAL
    assert scored["mdv_mark"].dropna().to_dict() == {EXTREME: "confirmed"} | dict.fromkeys(GROUP, "dismissed")
    assert scored["mdv_note"].dropna().to_dict() == {EXTREME: "'=retest, please"}
    assert cleaned["Sample"].tolist() == original["Sample"].drop(EXTREME).tolist()
    sheet = openpyxl.load_workbook(tmp_path / "scored.xlsx").worksheets[0]
    assert [cell.value for cell in sheet[EXTREME + 2] if cell.fill.fill_type] == [100]

    report = visit((tmp_path / "report.html").as_uri(), offline=True)
    report.page.goto(report.url)
    expect(report.page.locator("article")).to_have_count(3)
    expect(report.page.locator(".finding", has_text="S-0007")).to_contain_text("confirmed: =retest, please")
    expect(report.page.locator(".drawing .scatterlayer")).to_have_count(2 + 3 * 4)
    assert report.requests == [report.url]
    assert report.page.locator('[data-title*="Share"]').count() == 0


@pytest.mark.slow
def test_each_browser_lists_its_own_analyses_and_links_open_for_anyone(assays, assays_file, visit, server):
    link = assays.page.url
    assays.upload(assays_file)
    expect(assays.page).not_to_have_url(link)
    assays.arrive()
    other = visit(server.url)
    other.page.goto(link)
    other.arrive()
    other.home()
    expect(other["earlier"]).to_be_empty()

    assays.home()
    expect(assays["earlier"].locator("li")).to_have_count(2)
    times = assays["earlier"].locator("time")
    times.first.evaluate("time => time.append(' (the first)')")
    link = assays["earlier"].get_by_role("link").first.evaluate("link => link.href")
    assays.page.once("dialog", lambda dialog: dialog.accept())
    assays["earlier"].get_by_role("button").first.click()
    expect(assays["earlier"].locator("li")).to_have_count(1)
    expect(times).not_to_contain_text("the first")
    other.page.goto(link)
    expect(other["message"]).to_contain_text("deleted")


def test_an_analysis_of_an_earlier_release_opens_and_says_that_it_was_run_again(dash, server):
    shutil.copytree(
        Path(__file__).parents[2] / "data/stored/format-1-european", server.folder / "analyses" / ("e" * 32)
    )
    dash.page.goto(f"{server.url}a/{'e' * 32}?row=7")
    dash.arrive()
    expect(dash["notice"]).to_contain_text("run again")
    expect(dash["note"]).to_have_value("Komma verrutscht")
    dash.press("Got it")
    expect(dash["notice"]).to_be_hidden()
    assert dash.review()["P-007"] == ("confirmed", "Komma verrutscht")
    assert "P-007;Köln;900,5;" in dash.export("Table with scores").path().read_text(encoding="utf-8")


@pytest.mark.slow
def test_jobs_queue_cancel_and_survive_a_stop(visit, assays_file, tmp_path, monkeypatch):
    def analyze_all_but_one(table, settings):
        with progress.stage(0, 1, "Still at work"):
            while table.name == "endless.csv":
                progress.report(0.5)
                time.sleep(0.01)
            return analyze(table, settings)

    monkeypatch.setattr(runs, "analyze", analyze_all_but_one)
    with served_here(Workspace(tmp_path / "data", jobs=1)) as port:
        first, second = (visit(f"http://127.0.0.1:{port}/") for _ in range(2))
        second.open_file(assays_file)
        first.home()
        first.upload(shutil.copy(assays_file, tmp_path / "endless.csv"))
        expect(first["job-status"]).to_contain_text("Still at work")
        second.click_point("mahalanobis-plot", BROKEN)
        second.upload(assays_file)
        expect(second["job-status"]).to_have_text("Waiting in the queue, place 1")
        first["job-cancel"].click()
        expect(first["job-status"]).to_have_text("This run was cancelled.")
        second.expect_row(EXTREME)
        first["job-again"].click()
        expect(first["job-status"]).to_contain_text("Still at work")
        first.page.goto("about:blank")
        # The folder as a kill at this moment would leave it.
        shutil.copytree(tmp_path / "data", tmp_path / "left")

    with served_here(Workspace(tmp_path / "left"), port):
        second.page.reload()
        second.arrive()
        first.home()
        first.page.get_by_role("link", name="endless.csv").click()
        expect(first["job-status"]).to_contain_text("The server stopped")
        expect(first["job-again"]).to_be_visible()
