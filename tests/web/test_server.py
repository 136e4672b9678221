"""What needs a real socket: one shared server, on loopback."""

import re
import socket
from http.client import HTTPConnection

import pytest
import requests

from mdv_dash.cli import main
from mdv_dash.web.server import REQUEST_THREADS, quota
from mdv_dash.workspace.store import Store
from mdv_dash.workspace.workspace import Workspace
from tests import planted
from tests.web.browser.dashboard import Server, served_here
from tests.workspace.helpers import added


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    planted.assays().to_csv(folder / "assays.csv", index=False)
    with Server(folder / "data", folder / "assays.csv", MDV_DASH_TOKEN="secret") as running:
        yield running


def visit(url):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(url, params={"token": "secret"}, timeout=120)


def test_a_second_server_on_the_folder_stops_and_says_where_the_first_is(server, capsys):
    assert main(["serve", "--no-browser", f"--port={server.port}", f"--data-dir={server.folder}"]) == 1
    assert f"at http://127.0.0.1:{server.port}/." in capsys.readouterr().err


def test_a_file_served_to_others_belongs_to_whoever_has_its_key(server):
    own = re.search(r"http\S+", server.process.stdout.readline())[0]

    def owner_after(url):
        assert visit(url).url == server.url
        return Store(server.folder).record(server.url[-32:]).owner

    nobody = owner_after(server.url)
    assert nobody
    assert owner_after(own[:-1]) == nobody
    assert nobody != (first := owner_after(own))
    assert owner_after(own) == first


@pytest.mark.parametrize("body", [("Content-Length", 300_000_000), ("Transfer-Encoding", "chunked")])
def test_an_upload_without_the_token_is_refused_before_its_body_is_sent(server, body):
    connection = HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.request("POST", "/upload", headers=dict([body]))
    assert connection.getresponse().status == 401
    connection.close()


def test_a_large_upload_with_the_token_is_taken(server):
    connection = HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.request("POST", "/upload", b"\n" * 300_000, {"Authorization": "Bearer secret"})
    assert connection.getresponse().status == 200
    connection.close()


def test_only_a_shared_server_has_a_quota_unless_one_is_given(monkeypatch):
    monkeypatch.delenv("MDV_DASH_QUOTA", raising=False)
    assert [quota(None, False), quota(None, True), quota("0", True), quota("0.5", False)] == [
        None,
        5e10,
        None,
        5e8,
    ]


def test_waiting_exports_leave_the_server_free_and_stop_when_abandoned(tmp_path, endless_export):
    workspace = Workspace(tmp_path)
    id = added(workspace)
    with served_here(workspace) as port:
        clients = [socket.create_connection(("127.0.0.1", port)) for _ in range(REQUEST_THREADS + 2)]
        for client in clients:
            client.sendall(f"GET /a/{id}/scored.csv HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert endless_export.started.wait(60)
        assert visit(f"http://127.0.0.1:{port}/healthz").text == "OK"
        for client in clients:
            client.close()
        # It gets its turn only when the abandoned exports have gone.
        assert workspace.exports.submit("", list).ended.wait(60)
