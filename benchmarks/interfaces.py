"""Time each feature as a person meets it: in a browser and on the command line.

python -m benchmarks.interfaces [ROWS ...]      # default: 569 10000; add 1000000 for a long run
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from sklearn.datasets import load_breast_cancer

from benchmarks.timing import best_seconds, print_table
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.settings import ESTIMATORS
from tests.web.browser.dashboard import SETTLE_SECONDS, Dashboard, Server, launch

CLICKS = 25

# Resolves with the time from the mouse button's release to the frame after the third plot is drawn.
STOPWATCH = """() => { window.lap = new Promise(done => {
    let start;
    addEventListener("mouseup", event => start = event.timeStamp, {once: true, capture: true});
    const drawn = ["scale-plot", "mahalanobis-plot", "dvd-plot"].map(id => new Promise(next =>
        document.querySelector(`#${id} .js-plotly-plot`).once("plotly_afterplot", next)));
    Promise.all(drawn).then(() => requestAnimationFrame(() => done((performance.now() - start) / 1000)));
    setTimeout(done, 5000, null);
}) }"""

LOF_SCRIPT = """import sys, pandas as pd
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import scale
table = pd.read_csv(sys.argv[1])
table.assign(lof=LocalOutlierFactor(n_jobs=-1).fit(scale(table)).negative_outlier_factor_).to_csv(sys.stdout)"""
LOF_ROWS = 200_000


def write_table(rows: int, folder: Path) -> Path:
    """The breast cancer table, or ten columns with a relation, a skewed column, a group and slips."""
    if rows == 569:
        table = load_breast_cancer(as_frame=True).data
    else:
        rng = np.random.default_rng(rows)
        X = rng.normal(size=(rows, 10))
        X[:, 1] = 0.9 * X[:, 0] + 0.3 * X[:, 1]
        X[:, 2] = np.exp(X[:, 2] / 2)
        X[:40] = rng.normal(7, 0.3, (40, 10))
        X[40:50, 3] += 30
        table = pd.DataFrame(X.round(5)).add_prefix("m")
    table.to_csv(folder / f"{rows}.csv", index=False)
    return folder / f"{rows}.csv"


def run(*arguments: object, repeats: int = 1, **environment: str) -> float:
    command = [sys.executable, *map(str, arguments)]
    job = partial(subprocess.run, command, check=True, capture_output=True, env=os.environ | environment)
    return best_seconds(job, repeats)


def click_seconds(dash: Dashboard) -> float:
    drawn = [row for trace in dash.figure("map")["data"] for row in trace.get("customdata", [])]
    times = []
    for row in np.random.default_rng(0).permutation(drawn)[:CLICKS]:
        dash.page.mouse.move(*dash.pixel("map", row))
        dash.page.wait_for_timeout(120)
        dash.page.evaluate(STOPWATCH)
        dash.page.mouse.down()
        dash.page.mouse.up()
        times.append(dash.page.evaluate("window.lap"))
        dash.settle()
    return statistics.median(filter(None, times))


def in_browser(dash: Dashboard, file: Path) -> dict[str, float]:
    def timed(action, *arguments):
        start = time.perf_counter()
        action(*arguments)
        return time.perf_counter() - start

    def settled(action, *arguments):
        return timed(action, *arguments) - SETTLE_SECONDS

    def upload():
        dash.upload(file)
        dash.page.locator("#dvd-plot .point").first.wait_for(state="attached")
        dash.page.locator("#map .point").first.wait_for(state="attached")

    def score_by(title):
        dash.choose("score-by", title)
        dash["job"].wait_for(state="hidden")

    def sort():
        dash["ranked"].locator('.ag-header-cell[col-id="name"]').click()
        dash.settle()

    dash.home()
    times = {"upload to plots on screen": timed(upload)}
    dash.arrive()
    dash.choose("axes", "Principal components")
    times["click to three plots and the sentence, median"] = click_seconds(dash)
    box = dash["map"].bounding_box()
    corners = [(box["x"] + box["width"] * at, box["y"] + box["height"] * at) for at in (0.3, 0.5)]
    times["zoom, with the drag"] = settled(dash.drag, *corners)
    times["sort"] = settled(sort)
    times["slowest tab"] = max(settled(dash.tab, name) for name in ("Scores", "Compare", "Spatial", "Map"))
    times["open Data & settings"] = settled(dash.press, "Data & settings")
    dash.press("Cancel")
    times["slowest estimate"] = max(
        settled(dash.choose, "estimator", title) for title in reversed(ESTIMATORS.values())
    )
    for detector in list(DETECTORS.values())[1:]:
        if not detector.spatial:
            times[f"score by {detector.title}"] = settled(score_by, detector.title)
    for name, title in (("CSV", "Table with scores"), ("Excel", "The same"), ("report", "Report")):
        times[f"export {name}"] = timed(dash.export, title)
    return times


def main() -> None:
    sizes = [int(rows) for rows in sys.argv[1:]] or [569, 10_000]
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, browser = Path(name), launch(playwright)
        files = [write_table(rows, folder) for rows in sizes]
        cold = {"NUMBA_CACHE_DIR": str(folder / "cache")}
        once = {
            "`import mdv_dash`": run("-c", "import mdv_dash", repeats=3),
            "`mdv-dash --help`": run("-m", "mdv_dash", "--help", repeats=3),
            "first `score` after installing": run(
                "-m", "mdv_dash", "score", write_table(569, folder), **cold
            ),
        }
        start = time.perf_counter()
        with Server(folder) as server:
            dash = Dashboard(browser, server.url)
            dash.page.goto(server.url, wait_until="commit")
            dash.page.locator(".drop").wait_for()
            once["`serve` to the start page"] = time.perf_counter() - start
            print_table(["Start", "Seconds"], ([task, f"{seconds:.2f}"] for task, seconds in once.items()))
            dash.context.set_default_timeout(1_800_000)
            dash.open_file(files[0])
            columns = [in_browser(dash, file) for file in files]
        for times, rows, file in zip(columns, sizes, files, strict=True):
            times["`mdv-dash score`"] = run("-m", "mdv_dash", "score", file)
            times["a pandas and LOF script"] = run("-c", LOF_SCRIPT, file) if rows <= LOF_ROWS else np.nan
            times["`mdv-dash report`"] = run("-m", "mdv_dash", "report", file)
        lines = (
            [task, *(f"{times[task]:.2f}".replace("nan", "not run") for times in columns)]
            for task in columns[0]
        )
        print_table(["Seconds", *(f"{rows:,} rows" for rows in sizes)], lines)


if __name__ == "__main__":
    main()
