import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests import planted

DROP = """names => {
    const dataTransfer = new DataTransfer();
    for (const name of names) dataTransfer.items.add(new File([], name));
    dispatchEvent(new DragEvent("drop", {dataTransfer}));
}"""


def setting(dash, title):
    return dash["settings"].get_by_label(title).first


def column(dash, name, field):
    place = dash["settings"].locator('.ag-row:has([col-id="name"])', has_text=name).get_attribute("row-index")
    return dash["settings"].locator(f'.ag-row[row-index="{place}"] [col-id="{field}"]')


def test_settings_run_the_analysis_again(dash, tmp_path):
    table = planted.assays().assign(Shift=["day", "day", "night"] * 100)
    table.loc[200, "Iron"] = 9999
    table.to_csv(tmp_path / "shifts.csv", index=False)
    dash.open_file(tmp_path / "shifts.csv")
    dash.press("Data & settings")
    expect(column(dash, "Sample", "remarks")).to_have_text("names the rows")
    column(dash, "Lead", "role").click()
    dash.page.get_by_label("Role", exact=True).select_option("label")
    column(dash, "Zinc", "log").locator("input").click()
    for field, text in (("missing", "-999; 9999"), ("range", "8.1..")):
        column(dash, "Iron", field).click()
        dash.page.keyboard.type(text)
    setting(dash, "k max").fill("60")
    dash.choose(setting(dash, "Compare within"), "Site")
    dash.choose(setting(dash, "And within"), "Shift")
    dash.choose(setting(dash, "Row order"), "is the order in time")
    dash.press("Apply")
    expect(dash["facts"]).to_contain_text("3 columns measured")
    dash.arrive()
    assert dash.figure("scale-plot")["data"][0]["x"][-1] == 60
    expect(dash.finding("8.1")).to_contain_text("Iron")
    expect(dash["finding-list"]).not_to_contain_text("9,999")
    expect(dash.page.get_by_role("tab", name="Timeline")).to_be_visible()
    dash.press("Data & settings")
    expect(dash["settings"]).to_contain_text("long tail: Zinc")
    expect(column(dash, "Iron", "missing")).to_have_text("-999; 9999")
    expect(column(dash, "Iron", "range")).to_have_text("8.1..")
    expect(dash["settings"]).to_contain_text("same 'Site' and 'Shift'")
    expect(setting(dash, "And within")).to_have_value("Shift")
    expect(column(dash, "Lead", "remarks")).to_have_text("your choice")


def test_the_papers_cutoff_flags_far_more(assays):
    assays.press("Data & settings")
    assays.choose(setting(assays, "Cutoff"), "The paper's: MDV above 3")
    assays.press("Apply")
    expect(assays["summary"]).not_to_contain_text("14 unusual rows")
    assert int(assays["summary"].inner_text().split()[0]) > 50


def test_a_bad_setting_or_file_names_the_cause_and_leaves_the_analysis(assays):
    error = assays["settings-error"]
    assays.page.get_by_role("button", name="Data & settings").evaluate(
        "async open => { open.click(); document.getElementById('apply').click() }"
    )
    setting(assays, "Trim").fill("much")
    assays.keys("Enter")
    expect(error).to_contain_text("Trim must be a number, from 0 to 0.45, such as 0.15")
    setting(assays, "Trim").fill("0.2")
    column(assays, "Site", "log").locator("input").click()
    assays.press("Apply")
    expect(error).to_contain_text("“Site” is not one")
    column(assays, "Site", "log").locator("input").click()
    column(assays, "Zinc", "log").locator("input").click()
    for role, complaint in (("id", "both “Sample” and “Lead”"), ("label", None)):
        column(assays, "Lead", "role").click()
        assays.page.get_by_label("Role", exact=True).select_option(role)
        setting(assays, "k max").fill("5000")
        assays.press("Apply")
        expect(error if complaint else assays["job"]).to_contain_text(complaint or "k max")
    expect(assays["job"]).not_to_contain_text("k_max")

    # The run refused one edit; the others are still there. Then a file is dropped on the open dialog.
    assays["job-settings"].click()
    expect(error).to_contain_text("k max")
    expect(setting(assays, "Trim")).to_have_value("0.2")
    expect(column(assays, "Lead", "role")).to_have_text("label")
    expect(column(assays, "Zinc", "log").locator("input")).to_be_checked()
    assays.page.evaluate(DROP, ["empty.csv", "second.csv"])
    expect(assays["settings"]).to_be_hidden()
    expect(assays["message"]).to_contain_text("Not opened: second.csv")
    expect(assays["job-status"]).to_contain_text("empty")
    assays.press("Close")
    assays.click_point("mahalanobis-plot", planted.BROKEN)


def test_an_ambiguous_file_can_be_settled_and_then_opens(dash, tmp_path):
    amounts = np.random.default_rng(0).integers(1_000, 9_999, (60, 2))
    (tmp_path / "amounts.csv").write_text("a;b\n" + "".join(f"{a:,};{b:,}\n" for a, b in amounts))
    dash.home()
    dash.upload(tmp_path / "amounts.csv")
    expect(dash["job-status"]).to_contain_text("decimal")
    dash.press("Data & settings")
    dash.choose(setting(dash, "Decimal mark"), ".")
    dash.press("Apply")
    dash.arrive()
    assert max(dash.figure("map")["data"][0]["x"]) == amounts[:, 0].max()


@pytest.mark.slow
def test_another_sheet_keeps_the_choices_that_still_apply(dash, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        planted.assays().to_excel(book, sheet_name="May", index=False, startrow=2)
        planted.assays(200).drop(columns="Zinc").to_excel(book, sheet_name="June", index=False)
    dash.open_file(tmp_path / "book.xlsx")
    dash.press("Data & settings")
    setting(dash, "Header row").fill("3")
    for name in ("Zinc", "Iron"):
        column(dash, name, "log").locator("input").click()
    dash.press("Apply")
    expect(dash["summary"].get_by_text("assumptions")).to_have_attribute(
        "title", re.compile("long tail: Zinc")
    )
    dash.arrive()
    dash.press("Data & settings")
    dash.choose(setting(dash, "Sheet"), "June")
    dash.press("Apply")
    expect(dash["facts"]).to_contain_text("200 rows · 3 columns")
    dash.press("Data & settings")
    expect(dash["settings"]).to_contain_text("long tail: Iron.")


def test_a_clean_table_has_a_screen_of_its_own(dash, tmp_path):
    pd.DataFrame(np.random.default_rng(0).random((200, 3)), columns=list("abc")).to_csv(
        tmp_path / "clean.csv"
    )
    dash.open_file(tmp_path / "clean.csv")
    expect(dash["summary"]).to_contain_text("Nothing unusual here")
    expect(dash["all-clear"]).to_be_visible()


def test_on_a_phone_a_columns_name_stays_in_view_beside_its_fields(visit, server, assays_file):
    dash = visit(server.url, viewport={"width": 390, "height": 800})
    dash.open_file(assays_file)
    dash.press("Data & settings")
    dash["settings"].locator('.ag-row [col-id="log"]').first.scroll_into_view_if_needed()
    name = dash["settings"].locator('.ag-row [col-id="name"]', has_text="Sample")
    expect(name).to_be_in_viewport(ratio=0.99)
    assert name.evaluate("cell => cell.scrollWidth <= cell.clientWidth")
