"""nginx with TLS, set up as the manual says, in front of a server under a prefix."""

import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

from mdv_dash.web.guard import BROWSER_COOKIE
from tests.integration.steps import CONFIRMED, SECOND, expect_second, program, stored_marks, upload, window
from tests.web.browser.dashboard import QUIET_BROWSER, Server

HOST, TOKEN = "lab.test", "open sesame"
MANUAL = Path(__file__).parents[2] / "docs" / "deployment.md"
CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate cert.pem;
        ssl_certificate_key key.pem;
        {location}
        location / {{
            default_type text/plain;
            return 200 "Another application got [$http_cookie]";
        }}
    }}
}}
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    options = "--url-prefix=/mdv", f"--allow-host={HOST}"
    with Server(tmp_path_factory.mktemp("data"), *options, MDV_DASH_TOKEN=TOKEN) as running:
        yield running


@contextmanager
def nginx(folder, upstream):
    """Gives its port."""
    certify = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj"
    subprocess.run([program("openssl"), *certify.split(), f"/CN={HOST}"], cwd=folder, check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    location = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.S)[1]
    location, replaced = re.subn(r"http://127\.0\.0\.1:8050", upstream, location)
    assert replaced == 1
    (folder / "nginx.conf").write_text(CONFIGURATION.format(port=port, location=location))
    with subprocess.Popen([program("nginx"), "-e", "stderr", "-p", folder, "-c", "nginx.conf"]) as process:
        try:
            deadline = time.monotonic() + 30
            while not (folder / "nginx.pid").exists():  # It is written once the port is open.
                assert process.poll() is None and time.monotonic() < deadline, "nginx did not start."
                time.sleep(0.05)
            yield port
        finally:
            process.terminate()


@pytest.mark.parametrize("slash", ["", "/"], ids=["prefix passed on", "prefix stripped"])
def test_the_job_works_and_the_cookies_stay_under_the_prefix(playwright, server, table_file, tmp_path, slash):
    to_loopback = f"--host-resolver-rules=MAP {HOST} 127.0.0.1"
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    chromium = playwright.chromium.launch(executable_path=path, args=[*QUIET_BROWSER, to_loopback])
    with (
        nginx(tmp_path, f"http://127.0.0.1:{server.port}{slash}") as port,
        window(chromium, f"https://{HOST}:{port}/mdv/", ignore_https_errors=True) as dash,
    ):
        assert dash.page.goto(dash.url).status == 401
        dash.page.get_by_label("Access token").fill(TOKEN)
        dash.keys("Enter")
        expect(dash.page).to_have_url(dash.url)
        dash.complaints.clear()  # Of the 401.

        upload(dash, table_file)
        dash.click_point("map", SECOND)
        expect_second(dash)
        dash.keys("c")
        assert stored_marks(dash) == CONFIRMED
        dash.page.reload()
        expect_second(dash)
        dash.home()
        expect(dash.page.get_by_text(table_file.name).first).to_be_visible()

        cookies = dash.context.cookies()
        flags = [(each["path"], each["secure"], each["httpOnly"], each["sameSite"]) for each in cookies]
        assert flags == [("/mdv", True, True, "Lax")] * 2
        neighbour = dash.context.new_page()
        for path in ("", "wiki/", "mdv-other/"):
            assert neighbour.goto(f"https://{HOST}:{port}/{path}").text() == "Another application got []"


@pytest.mark.parametrize("cookie_path", ["/mdv", "/"], ids=["today's cookie", "version 0.1's"])
def test_a_browser_stays_the_same_owner_inside_the_prefix_and_out(server, cookie_path):
    with requests.Session() as session:
        session.trust_env = False
        session.headers["Authorization"] = f"Bearer {TOKEN}"
        session.cookies.set(BROWSER_COOKIE, "mine", domain="127.0.0.1", path=cookie_path)
        for path in ("/", "/mdv/", "/mdv/_dash-layout"):
            session.get(f"http://127.0.0.1:{server.port}{path}", timeout=60).raise_for_status()
        assert session.cookies.get(BROWSER_COOKIE, path="/mdv") == "mine"
