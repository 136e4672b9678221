"""Two weeks' files, with a restart between them."""

from playwright.sync_api import expect

from tests import planted
from tests.web.browser.dashboard import Server


def written(table, path):
    table.to_csv(path, index=False)
    return path


def test_next_weeks_file_is_judged_against_this_weeks_review(visit, tmp_path):
    first, second = planted.accepted(), planted.accepted(80, seed=1)
    first.loc[3, "Lead"], first.loc[4, "pH"] = 27, -999
    second.loc[5, "Lead"], second.loc[6, ["Zinc", "Iron"]] = 26, [11, 9]
    second["pH"] *= 100

    with Server(tmp_path / "data") as server:
        dash = visit(server.url)
        dash.open_file(written(first, tmp_path / "week 1.csv"))
        for text, key in (("Lead is 27", "d"), ("-999", "c")):
            dash.open_finding(text)
            dash.keys(key)
        dash["baseline"].locator("summary").click()
        dash["baseline"].get_by_label("Name").fill("Assays")
        dash.press("Make a baseline")
        expect(dash["baseline"]).to_contain_text("299 rows, and remembers 1 dismissed finding")

    with Server(tmp_path / "data", port=server.port):
        dash.home()
        dash.upload(written(second, tmp_path / "week 2.csv"))
        dash.press("Check against it")
        dash.arrive()
        expect(dash["change-caption"]).to_contain_text("pH seems to be in other units (× 100)")
        assert [trace["name"] for trace in dash.figure("change-plot")["data"]] == ["History", "This batch"]
        expect(dash.finding("Lead is 26")).to_contain_text("dismissed")
        dash.keys("c")

        dash.open_finding("Iron is 9")
        for graph in ("map", "mahalanobis-plot", "dvd-plot"):
            expect(dash[graph].locator(".point").first).to_be_visible()
            assert any("history" in trace.get("name", "") for trace in dash.figure(graph)["data"])
        dash.keys("c")
        assert {name: mark for name, (mark, _) in dash.review().items()} == {
            "S-10005": "dismissed",
            "S-10006": "confirmed",
        }
        dash["baseline"].locator("summary").click()
        dash.press("Add this batch")
        expect(dash["baseline"]).to_contain_text("378 rows")

        dash.home()
        dash["baselines"].locator("summary").click()
        dash["baselines"].get_by_role("button", name="Forget: Dismissed: Lead").click()
        expect(dash["baselines"]).to_contain_text("0 dismissed findings")
        with dash.page.expect_file_chooser() as chooser:
            dash.press("Check a file against Assays")
        chooser.value.set_files(written(planted.assays(seed=2).iloc[[planted.EXTREME]], tmp_path / "one.csv"))
        dash.arrive()
        expect(dash["row-reason"]).to_contain_text("Lead is 100")
        assert dash.review() == {}
