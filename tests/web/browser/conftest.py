import pytest
from playwright.sync_api import expect, sync_playwright

from tests import planted
from tests.web.browser.dashboard import Dashboard, Server, launch

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture
def visit(browser):
    """Opens windows, and demands of each a clean console and no request to another host."""
    windows = []

    def open_window(url, **options):
        windows.append(Dashboard(browser, url, **options))
        return windows[-1]

    yield open_window
    for window in windows:
        window.context.close()
        assert not window.complaints, "\n".join(window.complaints)
        own = ("/".join(window.url.split("/")[:3]), "blob:", "data:")
        assert [url for url in window.requests if not url.startswith(own)] == []


@pytest.fixture
def dash(visit, server):
    return visit(server.url)


@pytest.fixture
def assays_file(tmp_path):
    planted.assays().to_csv(tmp_path / "assays.csv", index=False)
    return tmp_path / "assays.csv"


@pytest.fixture
def assays(dash, assays_file):
    dash.open_file(assays_file)
    return dash
