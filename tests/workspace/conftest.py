import pytest

from mdv_dash.workspace.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    opened = Workspace(tmp_path)
    yield opened
    opened.close()
