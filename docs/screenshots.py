"""Regenerate the pictures in the manual: python -m docs.screenshots"""

import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from mdv_dash.examples import EXAMPLES
from tests.web.browser.dashboard import Dashboard, Server, launch

IMAGES = Path(__file__).parent / "images"

# The picture's name, the example, which of its buttons to press, and the part of the page.
PICTURES = (
    ("workspace", "lab", -1, ".workspace"),
    ("volume-lone", "figure1", 0, "#scale-plot"),
    ("volume-group", "figure1", 1, "#scale-plot"),
    ("volume-ordinary", "figure1", 2, "#scale-plot"),
    ("mahalanobis", "masking", 0, ".plot-mahalanobis"),
    ("versus-clustered", "clustered", 0, ".plot-versus"),
    ("versus-scattered", "scattered", 0, ".plot-versus"),
)

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, sync_playwright() as playwright:
        dash = Dashboard(launch(playwright), server.url, device_scale_factor=1.25)
        dash.context.add_init_script("localStorage.setItem('mdv-dash-toured', 'yes')")
        for name, key, sight, part in PICTURES:
            dash.open_example(EXAMPLES[key].title)
            dash.press(EXAMPLES[key].sights[sight].label)
            dash.page.locator(part).screenshot(path=IMAGES / f"{name}.png")
