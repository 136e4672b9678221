import time
from threading import Event
from types import SimpleNamespace

import pytest

from mdv_dash.backend import progress
from mdv_dash.web.app import create_app
from mdv_dash.web.exports import EXPORTS
from mdv_dash.workspace.workspace import Workspace


@pytest.fixture
def client_of(tmp_path):
    """Makes a test client of a dashboard with the given access, and gives it the workspace."""
    workspace = Workspace(tmp_path / "data")

    def make(access=None):
        client = create_app(workspace, access).server.test_client()
        client.workspace = workspace
        return client

    yield make
    workspace.close()


@pytest.fixture
def endless_export(monkeypatch):
    """Makes scored.csv stick at half way until it is cancelled."""
    export = SimpleNamespace(started=Event(), stopped=Event())

    def write(*_, **__):
        export.started.set()
        try:
            while True:
                progress.report(0.5)
                time.sleep(0.01)
        finally:
            export.stopped.set()

    monkeypatch.setitem(EXPORTS, "scored.csv", EXPORTS["scored.csv"]._replace(write=write))
    return export
