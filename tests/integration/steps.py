"""The job that every set-up must get through: upload a table, pick a point, read why, and mark it."""

import io
import shutil
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.web.browser.dashboard import Dashboard

WORST, SECOND = 7, 21
"""The page opens on the first, so it takes a click to reach the second."""
CONFIRMED = {"S-0021": "confirmed"}
SCORED = "() => fetch(`${location.pathname}/scored.csv`).then(answer => answer.text())"
"""The page fetches the export, so that it takes the same way as the page's own requests."""


def name(row):
    return f"S-{row:04}"


def table():
    values = np.random.default_rng(0).uniform(8, 12, (200, 2)).round(3)
    values[WORST, 0], values[SECOND, 1] = 60, 30
    names = pd.Index(map(name, range(len(values))), name="Sample")
    return pd.DataFrame(values, names, ["Zinc", "Lead"]).reset_index()


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    return path or pytest.fail(f"{names[0]} is not on the PATH. Run these tests with `make integration`.")


@contextmanager
def window(browser, url, **options):
    """Demands a clean console, and no request outside `url`."""
    dash = Dashboard(browser, url, **options)
    try:
        yield dash
    finally:
        browser.close()
    assert dash.complaints == []
    assert dash.requests
    assert [asked for asked in dash.requests if not asked.startswith((url, "blob:", "data:"))] == []


def upload(dash, path):
    dash.home()
    dash.upload(path)
    expect(dash["row-title"]).to_contain_text(name(WORST), timeout=180_000)
    expect(dash["map"].locator(".point").first).to_be_visible()
    dash.settle()


def expect_second(dash):
    expect(dash["row-title"]).to_contain_text(name(SECOND))
    expect(dash["row-reason"]).to_contain_text("Lead")
    expect(dash["scale-plot"].locator(".js-line").first).to_be_attached()
    dash.settle()


def marks_in(scored):
    return pd.read_csv(io.StringIO(scored), index_col=0)["mdv_mark"].dropna().to_dict()


def stored_marks(dash):
    dash.settle()
    return marks_in(dash.page.evaluate(SCORED))
