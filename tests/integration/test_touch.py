import re

import pytest

from tests.integration.steps import CONFIRMED, SECOND, expect_second, stored_marks, upload, window
from tests.web.browser.dashboard import launch


@pytest.mark.parametrize(("width", "height"), [(390, 844), (1180, 820)], ids=["phone", "tablet"])
def test_a_tap_picks_a_point_and_another_marks_it(playwright, server, table_file, width, height):
    screen = {"viewport": {"width": width, "height": height}, "has_touch": True, "is_mobile": True}
    with window(launch(playwright), server.url, **screen) as dash:
        upload(dash, table_file)
        assert dash.page.evaluate("document.documentElement.scrollWidth") <= width
        dash.page.touchscreen.tap(*dash.pixel("map", SECOND))
        expect_second(dash)
        dash.page.get_by_role("button", name=re.compile("^Confirm")).first.tap()
        assert stored_marks(dash) == CONFIRMED
