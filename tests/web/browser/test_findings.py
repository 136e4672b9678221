"""Cleaning a table from the list of findings."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from mdv_dash import analyze
from tests import planted
from tests.planted import BROKEN, CODED, SLIPPED


@pytest.fixture
def slips(dash, tmp_path):
    planted.slips().to_csv(tmp_path / "slips.csv", index=False)
    dash.open_file(tmp_path / "slips.csv")
    return analyze(tmp_path / "slips.csv")


def numbers(dash):
    return [int(text) for text in dash["finding-list"].locator("b").all_inner_texts()]


def test_findings_are_decided_as_wholes_and_step_aside_but_not_under_the_pointer(dash, slips):
    findings, names = slips.findings, slips.table.row_names
    everything, wide = list(range(1, len(findings) + 1)), slips.finding_of[SLIPPED[0]]
    assert dash["finding-list"].locator("b + span").all_inner_texts() == [one.text for one in findings]
    assert dash.row_name == names(findings[0].rows)[0]

    dash.open_finding(findings[wide].text)
    expect(dash["whole-group"]).to_have_attribute("aria-pressed", "true")
    dash.press("1 of 3")
    assert sorted(dash.listed("name")) == names(SLIPPED)
    dash.open_finding(findings[wide].text)
    dash.press("Next row of this finding")
    second = names(findings[wide].rows)[1]
    assert dash.row_name == second
    dash.keys("d")
    assert dash.review() == {second: ("dismissed", "")}
    expect(dash["progress"]).to_have_text(f"0 of {len(findings)} decided")

    dash.keys("g", "c", "c", "n", *"in ppb", "Enter", "ArrowDown")
    assert dash.review() == dict.fromkeys(names(SLIPPED), ("confirmed", "in ppb"))
    expect(dash["progress"]).to_have_text(f"1 of {len(findings)} decided")
    assert dash.row_name == names(findings[wide + 1].rows)[0]
    assert numbers(dash) == everything
    dash["row-title"].hover()
    expect(dash["finding-list"].locator("h3").last).to_have_text("Decided")
    assert numbers(dash) == [*everything[:wide], *everything[wide + 1 :], wide + 1]

    dash.choose("mark-filter", "With a note")
    assert dash.listed("note") == ["in ppb"] * len(SLIPPED)
    dash.choose("mark-filter", "Any mark")
    dash.press("More like the confirmed")
    taught = names([row for row in (-slips.rerank(SLIPPED)).argsort(kind="stable") if row not in SLIPPED])
    expect(dash["row-title"]).to_contain_text(taught[0])
    dash.keys("d")
    dash.settle()
    assert dash.listed("name")[:5] == taught[:5]


def test_corrections_are_accepted_or_typed_checked_undone_and_exported(dash, slips):
    for row in (SLIPPED[0], CODED):
        dash.open_finding(slips.findings[slips.finding_of[row]].text)
        dash.keys("a")
    expect(dash["corrected"]).to_have_text("Corrected: blank")
    dash.keys("/", *"S-0021", "Enter", "e")
    dash["corrected-column"].select_option("Iron")
    dash["new-value"].fill("eleven")
    dash.keys("Enter")
    expect(dash["message"]).to_contain_text("Iron holds numbers")
    dash.keys("e", *"11", "Enter", "e", *"99", "Enter", "z", "n", *"retested", "Enter")
    expect(dash["corrected"]).to_have_text("Corrected: 11")
    dash.settle()
    dash.page.reload()
    dash.arrive()
    expect(dash["progress"]).to_have_text(f"3 of {len(slips.findings)} decided")

    mended = planted.assays()
    mended.loc[CODED, "pH"], mended.loc[BROKEN, "Iron"] = None, 11
    pd.testing.assert_frame_equal(pd.read_csv(dash.export("Corrected table (CSV)").path()), mended)
    log = pd.read_csv(dash.export("Log of the corrections").path())
    assert log["row"].tolist() == slips.table.row_names(sorted([BROKEN, CODED, *SLIPPED]))
    assert log.iloc[0].tolist() == ["S-0021", BROKEN + 2, "Iron", 9, 11, "retested"]
    dash.complaints = [text for text in dash.complaints if "400" not in text]


def test_half_typed_text_and_the_sort_outlast_a_colleagues_changes(dash, slips, visit, server):
    other, finding = visit(server.url).join(dash), slips.findings[slips.finding_of[SLIPPED[0]]]
    dash["ranked"].locator('.ag-header-cell[col-id="name"]').click()
    dash.open_finding(finding.text)
    dash.keys("e")
    dash["corrected-column"].select_option("Site")
    dash["new-value"].press_sequentially("ol")
    other.keys("/", *"S-0000", "Enter", "c")
    other.press("Run again without the 1 confirmed row")
    expect(dash["facts"]).to_contain_text("299 rows")
    dash.keys(*"d dock", "Enter")  # As commands, these would dismiss and confirm.
    dash.arrive()
    name = slips.table.row_names(finding.rows)[0]
    assert dash.review() == {"S-0000": ("confirmed", ""), name: ("corrected", "")}
    expect(dash["corrected"]).to_have_text("Corrected: old dock")
    assert name in dash.listed("name") == sorted(dash.listed("name"))

    dash.keys("e")
    dash.choose("corrected-rows", "All 3 rows of the finding")
    dash.press("Make blank")
    log = pd.read_csv(dash.export("Log of the corrections").path())
    assert log[["row", "column"]].to_numpy().tolist() == [
        [row, "Site"] for row in slips.table.row_names(SLIPPED)
    ]
    assert log["new"].isna().all()

    # The colleague's cutoff dissolves the finding under a note on all its rows.
    dash.open_finding("1,000 times too large")
    dash.keys("n", *"in ")
    other.tab("Scores")
    other["cutoff"].fill("1e9")
    other.keys("Enter")
    expect(dash["findings"].locator(".calm")).to_be_attached()
    dash.keys(*"ppb", "Enter")
    assert [note for _, note in dash.review().values() if note] == ["in ppb"] * len(SLIPPED)
