import pytest

from mdv_dash.web.app import create_app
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
