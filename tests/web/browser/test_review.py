"""A mark or a note lands on the row that the person saw, and stays there."""

import itertools
from dataclasses import replace

from playwright.sync_api import expect

from mdv_dash.figures.catalog import PLOTS
from mdv_dash.workspace.workspace import Workspace
from tests.planted import GROUP
from tests.web.browser.dashboard import Server, served_here
from tests.workspace.helpers import added, marks_of

CALLBACKS = "**/_dash-update-component*"
LARGEST_SCALE = 'document.querySelector("#scale-plot .js-plotly-plot")?.data?.[0]?.x.at(-1)'
MEMBERS = [f"S-{row:04}" for row in GROUP]


def find(dash, name):
    dash.keys("/", *name, "Enter")


def test_keys_pressed_quickly_act_on_the_rows_they_were_meant_for(assays):
    names = assays.listed("name")[:4]
    assays.keys("c", "ArrowRight", "d", "ArrowRight", *"none", "Enter", "ArrowRight", *"cntwo", "Enter")
    find(assays, "S-0250")
    assays.keys("c")
    entries = [("confirmed", ""), ("dismissed", ""), ("", "one"), ("confirmed", "two"), ("confirmed", "")]
    assert assays.review() == dict(zip([*names, "S-0250"], entries, strict=True))
    expect(assays["saved"]).to_have_text("Saved")

    assays.keys("z", "z", "z", "z")
    assays["mark-filter"].focus()
    assays.keys("d", "ArrowRight")
    assert assays.review() == {names[0]: entries[0], names[1]: entries[1], "S-0250": entries[1]}
    expect(assays["mark-filter"]).to_have_value("all")

    # A mistyped id leads nowhere, so the key that was meant for its row marks no other.
    held, before = [], assays.review()
    assays.page.route(CALLBACKS, lambda route: held.append(route))
    find(assays, "S-9250")
    assays.keys("c")
    for route in held:
        route.continue_()
    assays.page.unroute(CALLBACKS)
    expect(assays["message"]).to_contain_text("No listed row matches “S-9250”")
    assert assays.review() == before


def test_a_group_is_marked_only_when_it_is_chosen_and_can_be_undone(assays):
    assays.open_finding("12 rows")
    expect(assays["whole-group"]).to_have_attribute("aria-pressed", "true")
    member = next(name for name in assays.listed("name")[:5] if name in MEMBERS and name != assays.row_name)
    expect(assays["one-row"]).to_have_attribute("aria-pressed", "true")
    assays["ranked"].get_by_text(member).click()
    assays.keys("c", *"nown", "Enter")
    assert assays.review() == {member: ("confirmed", "own")}
    assays.keys("g", "d")
    assert assays.review() == dict.fromkeys(MEMBERS, ("dismissed", "")) | {member: ("confirmed", "own")}
    assays.keys("d", *"nall", "Enter")
    assert assays.review() == dict.fromkeys(MEMBERS, ("dismissed", "all")) | {
        member: ("dismissed", "own | all")
    }
    assays.press("Undo note")
    assays.press("Undo mark")
    assays.press("Undo mark")
    assert assays.review() == {member: ("confirmed", "own")}


def test_two_windows_follow_each_other_and_lose_nothing(assays, visit, server):
    other, top = visit(server.url).join(assays), assays.row_name
    other.page.route("**/sync", lambda route: route.abort())
    for window, note in ((assays, "mine"), (other, "yours")):
        window.keys("c", "n", *note, "Enter")
    assays.settle()
    other.page.unroute("**/sync")
    expect(assays["note"]).to_have_value("mine | yours")
    assert other.review() == {top: ("confirmed", "mine | yours")}

    # A new run that shifts every position, under a half-typed note and a filter.
    other.choose("mark-filter", "Unmarked")
    find(other, "S-0250")
    other.keys("n", *"dcd ")
    assays.press("Run again without the 1 confirmed row")
    expect(other["facts"]).to_contain_text("299 rows")
    other.keys(*"and c")
    other.arrive()
    expect(other["note"]).to_be_focused()
    expect(other["mark-filter"]).to_have_value("unmarked")
    assert (other.row_name, other.review()["S-0250"]) == ("S-0250", ("", "dcd and c"))

    # One opens the dialog, the other moves the cutoff, the first applies.
    other.press("Data & settings")
    assays.tab("Scores")
    assays["cutoff"].fill("1e9")
    assays.keys("Enter")
    expect(assays["flag-count"]).to_contain_text("0 of 299")
    expect(other["findings"].locator(".calm")).to_be_attached()
    expect(other["masking"]).to_contain_text("masking nothing")
    other["settings"].get_by_label("k max").fill("60")
    other.keys("Enter")
    assays.page.wait_for_function(f"() => {LARGEST_SCALE} === 60")
    expect(assays["cutoff"]).to_have_value("1e+09")


def test_without_a_connection_the_row_on_screen_is_marked_and_nothing_is_lost(visit, assays_file, tmp_path):
    with Server(tmp_path / "data", MDV_DASH_TOKEN="first") as server:
        dash = visit(f"{server.url}?token=first")
        dash.open_file(assays_file)
        shown, clicked = dash.listed("name")[:2]
    dash["ranked"].get_by_text(clicked).click()
    expect(dash["connection"]).to_contain_text("No connection")
    dash["confirmed"].click()
    dash.keys("e", *"10", "Enter")
    expect(dash["corrected"]).to_have_text("Corrected")
    dash.keys("z", "n", *"kept")
    expect(dash["saved"]).to_have_text("Not saved yet")

    with Server(tmp_path / "data", port=server.port, MDV_DASH_TOKEN="first"):
        expect(dash["saved"]).to_have_text("Saved")
        expect(dash["connection"]).to_be_hidden()
        assert (dash.row_name, dash.review()) == (shown, {shown: ("confirmed", "kept")})

        dash.context.clear_cookies()  # As after a start with a new token.
        dash.keys(*" too")
        dash.page.get_by_role("link", name="Enter the token").click()
        dash.page.get_by_label("Access token").fill("first")
        dash.keys("Enter")
        dash.arrive()
        assert dash.review() == {shown: ("confirmed", "kept too")}
    dash.complaints = [text for text in dash.complaints if "401" not in text]


def test_dropped_requests_freeze_neither_a_run_nor_a_move(assays):
    (_, second, third), requests, held = assays.listed("name")[:3], itertools.count(), []
    assays.page.route(CALLBACKS, lambda route: held.append(route), times=1)
    assays.keys("ArrowRight", "c")
    assays["ranked"].get_by_text(third).click()
    assays.keys("d")
    assays.page.route(CALLBACKS, lambda route: route.continue_() if next(requests) % 3 else route.abort())
    held[0].abort()
    assays.page.get_by_role("button", name="Run again without").click()
    expect(assays["facts"]).to_contain_text("299 rows")
    assert assays.review() == {second: ("confirmed", ""), third: ("dismissed", "")}


def test_a_plot_that_fails_and_an_export_that_drags_hold_nothing_up(
    visit, tmp_path, monkeypatch, endless_export
):
    workspace = Workspace(tmp_path)
    id = added(workspace)
    with served_here(workspace) as port:
        dash = visit(f"http://127.0.0.1:{port}/")
        dash.page.goto(f"{dash.url}a/{id}")
        dash.arrive()
        dash.page.locator(".menu summary").click()
        dash.page.get_by_role("link", name="Table with scores").click()
        expect(dash["export-status"]).to_contain_text("50%")

        monkeypatch.setitem(PLOTS, "volume", replace(PLOTS["volume"], draw=lambda *_: 1 / 0))
        find(dash, "S-0250")
        dash["row-title"].get_by_text("S-0250").wait_for()
        expect(dash["scale-plot"]).to_contain_text("Something went wrong")
        dash["confirmed"].click()
        expect(dash["saved"]).to_have_text("Saved")
        assert marks_of(workspace, id) == {252: ("confirmed", "")}

        expect(dash["export-status"]).to_contain_text("left")
        dash["export-cancel"].click()
        expect(dash["export"]).to_be_hidden()
        assert endless_export.stopped.is_set()
        dash.page.goto("about:blank")
