"""The Firefox that people have, through Mozilla's own driver. Playwright drives only its patched build."""

import socket

import pytest
from marionette_driver import By, Wait
from marionette_driver.errors import NoSuchElementException, StaleElementException
from marionette_driver.marionette import Marionette

from tests.integration.steps import CONFIRMED, SCORED, SECOND, WORST, marks_in, name, program
from tests.web.browser.dashboard import HOVERED, PIXEL, SETTLED

LISTEN = """() => {
    window.complaints = [];
    console.error = (...parts) => complaints.push(parts.join(" "));
    addEventListener("error", (event) => complaints.push(event.message));
    addEventListener("unhandledrejection", (event) => complaints.push(String(event.reason)));
    addEventListener("securitypolicyviolation", (event) => complaints.push(event.violatedDirective));
}"""


@pytest.fixture
def firefox(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    driver = Marionette(
        bin=program("firefox-esr", "firefox"),
        port=port,
        headless=True,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "firefox.log"),
    )
    try:
        driver.start_session({"strictFileInteractability": False})
        driver.set_window_rect(width=1440, height=900)
        yield driver
    finally:
        driver.cleanup()


def test_upload_click_and_mark(firefox, server, table_file):
    def run(function, *arguments):
        return firefox.execute_script(f"return ({function})(arguments)", arguments, sandbox=None)

    def wait_for(selector, text="", seconds=30):
        Wait(firefox, seconds, ignored_exceptions=(NoSuchElementException, StaleElementException)).until(
            lambda _: text in firefox.find_element(By.CSS_SELECTOR, selector).text,
            message=f"No {text!r} in {selector}",
        )
        run(SETTLED)

    def mouse():
        return firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})

    firefox.navigate(server.url)
    run(LISTEN)
    wait_for(".drop")
    firefox.find_element(By.CSS_SELECTOR, "input[type=file]").send_keys(str(table_file))
    wait_for("#row-title", name(WORST), seconds=180)
    wait_for("#map .point")

    mouse().pointer_move(*map(round, run(PIXEL, "map", SECOND, 0))).perform()
    Wait(firefox, 30).until(lambda _: run(HOVERED, "map", SECOND))
    mouse().click().perform()
    wait_for("#row-title", name(SECOND))
    wait_for("#row-reason", "Lead")
    wait_for("#scale-plot .js-line")

    firefox.actions.sequence("key", "keyboard").send_keys("c").perform()
    run(SETTLED)
    assert marks_in(run(SCORED)) == CONFIRMED
    assert run("() => complaints") == []
