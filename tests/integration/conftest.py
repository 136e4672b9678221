"""Other browsers and a real proxy. `make integration` installs them and runs these tests."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.integration.steps import table
from tests.web.browser.dashboard import Server

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as running:
        yield running


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture
def table_file(tmp_path):
    table().to_csv(tmp_path / "samples.csv", index=False)
    return tmp_path / "samples.csv"
