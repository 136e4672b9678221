import pytest

from mdv_dash.web.guard import Access
from mdv_dash.web.server import Serving


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8050", 200),
        ("127.0.0.1", 200),
        ("[::1]:8050", 200),
        ("other.test", 403),
        ("localhost.other.test", 403),
    ],
)
def test_on_loopback_only_its_own_names_are_answered(client_of, host, status):
    assert client_of().get("/", headers={"Host": host}).status_code == status


def test_without_a_token_other_machines_are_refused_whatever_they_claim(client_of):
    assert client_of().get("/", environ_base={"REMOTE_ADDR": "192.0.2.1"}).status_code == 403


@pytest.mark.parametrize("path", ["/upload", "/_dash-update-component"])
@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.test"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_posts_from_other_sites_are_refused(client_of, path, headers):
    client = client_of()
    assert client.post(path, data=b"a\n1", headers=headers).status_code == 403
    assert list(client.workspace.store.folder.iterdir()) == []


def test_a_token_guards_everything_but_the_health_check(client_of):
    client = client_of(Access("secret", shared=True))
    for path in (
        "/",
        "/?token=wrong",
        "/?token=",
        "/_dash-layout",
        "/assets/theme.css",
        f"/a/{'0' * 32}/scored.csv",
    ):
        assert client.get(path).status_code == 401
    assert client.post("/upload", data=b"a\n1").status_code == 401
    assert client.get("/healthz").text == "OK"
    assert client.get("/", headers={"Authorization": "Bearer secret"}).status_code == 200
    assert client.get("/a/abc?row=3&token=secret").location == "/a/abc?row=3"
    assert client.get("/_dash-layout").status_code == 200


def test_a_server_that_others_can_reach_gets_a_token_by_default(monkeypatch):
    monkeypatch.delenv("MDV_DASH_TOKEN", raising=False)
    assert Serving().access.token is None
    tokens = {
        options.access.token for options in (Serving(host="0.0.0.0"), Serving(allow_host=("lab.test",)))
    }
    assert [len(token) for token in tokens] == [48, 48]
    assert Serving(host="0.0.0.0", no_token=True).access.token is None
    monkeypatch.setenv("MDV_DASH_TOKEN", "mine")
    assert Serving(host="0.0.0.0").access.token == "mine"


def test_pages_may_load_only_from_the_server(client_of):
    response = client_of().get("/")
    policy = response.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'self'; script-src 'self' 'sha256-")
    assert "unsafe-eval" not in policy
    assert "HttpOnly" in response.headers["Set-Cookie"]
