import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from mdv_dash.examples import EXAMPLES
from tests.planted import BROKEN
from tests.web.browser.dashboard import Server


def serious_violations(dash):
    found = Axe().run(dash.page).response["violations"]
    return [
        (violation["id"], [node["html"][:200] for node in violation["nodes"][:3]])
        for violation in found
        if violation["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.slow
def test_axe_finds_nothing_serious(visit, server, scheme):
    dash = visit(server.url, color_scheme=scheme, viewport={"width": 1280, "height": 720})
    dash.open_example(EXAMPLES["columbus"].title)
    for tab in ("Map", "Scores", "Compare", "Spatial"):
        dash.tab(tab)
        assert serious_violations(dash) == []
    dash.press("Data & settings")
    assert serious_violations(dash) == []
    dash.home()
    assert serious_violations(dash) == []


@pytest.mark.slow
def test_the_tour_shows_once_and_an_examples_buttons_select_rows(dash):
    example = EXAMPLES["figure1"]
    dash.open_example(example.title)
    dash.press("Next")
    expect(dash["tour"]).to_contain_text("2 of 4")
    dash.press("Skip the tour")
    dash.page.reload()
    dash.arrive()
    expect(dash["tour"]).to_be_hidden()
    for sight in example.sights:
        dash.press(sight.label)
        dash.expect_row(sight.row)
    dash["scale-plot"].hover()
    with dash.page.expect_download() as download:
        dash["scale-plot"].locator('[data-title^="Download"]').click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")


def test_a_shared_server_under_a_prefix_asks_for_its_token_and_then_works(visit, assays_file, tmp_path):
    with Server(
        tmp_path, "--url-prefix=/lab/mdv", "--allow-host=lab.test", MDV_DASH_TOKEN="open sesame"
    ) as server:
        dash = visit(server.url)
        assert dash.page.goto(server.url).status == 401
        dash.page.get_by_label("Access token").fill("open sesame")
        dash.page.get_by_role("button", name="Open").click()
        expect(dash.page).to_have_url(server.url)
        dash.complaints.clear()
        dash.open_file(assays_file)
        dash.click_point("mahalanobis-plot", BROKEN)
        assert dash.export("Report").suggested_filename == "assays-report.html"
        assert all(url.startswith((server.url, "blob:")) for url in dash.requests)
