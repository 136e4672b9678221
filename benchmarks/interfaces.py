"""Time each feature as a person meets it: in a browser, on the command line and in the library.

python -m benchmarks.interfaces [ROWS or FILE ...]      # default: 569 10000; add 1000000 for a long run
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Browser, sync_playwright
from sklearn.datasets import load_breast_cancer

from benchmarks.timing import best_seconds, print_table
from mdv_dash import Baseline, analyze
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.settings import ESTIMATORS
from mdv_dash.backend.tables import read_table
from mdv_dash.web.exports import EXPORTS
from tests.web.browser.dashboard import SETTLE_SECONDS, Dashboard, Server, launch

Times = Iterator[tuple[str, float]]

CLICKS, BATCH = 25, 1000
PATIENCE_MS = 1_800_000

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
numbers = table.select_dtypes("number").fillna(0)
table.assign(lof=LocalOutlierFactor(n_jobs=-1).fit(scale(numbers)).negative_outlier_factor_).to_csv(sys.stdout)"""
LOF_BYTES = 20_000_000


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


def write_batch(file: Path, folder: Path) -> Path:
    """The table's last rows, which stand for new ones."""
    read_table(file).cells.tail(BATCH).to_csv(folder / "batch.csv", index=False)
    return folder / "batch.csv"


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


def timed(action, *arguments) -> float:
    return best_seconds(partial(action, *arguments), 1)


def settled(dash: Dashboard, action, *arguments) -> float:
    """From an action to an idle page."""
    return timed(lambda: (action(*arguments), dash.settle())) - SETTLE_SECONDS


def opening(dash: Dashboard, file: Path) -> Times:
    def upload():
        dash.upload(file)
        dash["row-title"].filter(has_text="·").wait_for()
        dash["map"].locator(".point").first.wait_for(state="attached")

    dash.home()
    yield "upload to findings and plots on screen", timed(upload)
    dash.arrive()


def reviewing(dash: Dashboard) -> Times:
    def walk():
        findings = dash["finding-list"].locator("[data-finding]").all()
        return max((settled(dash, finding.click) for finding in reversed(findings)), default=np.nan)

    yield "open the slowest finding", walk()
    yield "confirm a finding, until saved", settled(dash, dash.keys, "c")
    yield "type a correction, until saved", settled(dash, dash.keys, "e", "1", "Enter")
    yield "More like the confirmed", settled(dash, dash["teach"].click)
    dash.press("Order by score")
    yield "sort", settled(dash, dash["ranked"].locator('.ag-header-cell[col-id="name"]').click)


def exploring(dash: Dashboard) -> Times:
    def score_by(title):
        dash.choose("score-by", title)
        dash["job"].wait_for(state="hidden")

    dash.choose("axes", "Principal components")
    yield "click to three plots and the sentence, median", click_seconds(dash)
    box = dash["map"].bounding_box()
    corners = [(box["x"] + box["width"] * at, box["y"] + box["height"] * at) for at in (0.3, 0.5)]
    yield "zoom, with the drag", timed(dash.drag, *corners) - SETTLE_SECONDS
    for name in ("Scores", "Compare", "Spatial", "Map"):
        yield f"{name} tab", settled(dash, dash[f"tab-{name.lower()}"].click)
    estimates = [timed(dash.choose, "estimator", title) for title in reversed(ESTIMATORS.values())]
    yield "slowest estimate", max(estimates) - SETTLE_SECONDS
    for detector in list(DETECTORS.values())[1:]:
        if not detector.spatial:
            yield f"score by {detector.title}", timed(score_by, detector.title) - SETTLE_SECONDS
    score_by("Overall")


def exporting(dash: Dashboard) -> Times:
    for name, export in EXPORTS.items():
        yield f"export `{name}`", timed(dash.export, re.compile(f"^{re.escape(export.title)}$"))


def in_time(dash: Dashboard, file: Path) -> Times:
    """A table that has no time is opened once more, and told that its rows are in the order of time."""
    if dash["tab-timeline"].is_hidden():
        dash.open_file(file)
        dash.press("Data & settings")
        dash["settings"].get_by_label("Row order").select_option("time")
        dash.press("Apply")
        dash["tab-timeline"].wait_for()
        dash.arrive()
    yield "Timeline tab", settled(dash, dash["tab-timeline"].click)


def against_baseline(dash: Dashboard, batch: Path) -> Times:
    def make():
        dash.press("Make a baseline")
        dash["baseline"].get_by_role("status").wait_for()

    def check():
        dash.upload(batch)
        dash["job-check"].click()
        dash.arrive()

    dash["baseline"].locator("summary").click()
    yield "make a baseline", timed(make)
    dash.home()
    yield "drop a batch and check it against that", timed(check)


def in_browser(dash: Dashboard, file: Path, batch: Path) -> Times:
    dash.patience = PATIENCE_MS
    dash.context.set_default_timeout(PATIENCE_MS)
    yield from opening(dash, file)
    yield from reviewing(dash)
    yield from exploring(dash)
    yield "open Data & settings", timed(dash.press, "Data & settings") - SETTLE_SECONDS
    dash.press("Cancel")
    yield from exporting(dash)
    analysis = dash.page.url
    yield from in_time(dash, file)
    dash.page.goto(analysis)
    dash.arrive()
    yield from against_baseline(dash, batch)
    dash.context.close()


def on_command_line(file: Path, batch: Path) -> Times:
    command, baseline = ("-m", "mdv_dash"), batch.with_suffix(".baseline")
    yield "`mdv-dash score`", run(*command, "score", file)
    comparable = file.suffix == ".csv" and file.stat().st_size <= LOF_BYTES
    yield "a pandas and LOF script", run("-c", LOF_SCRIPT, file) if comparable else np.nan
    yield "`mdv-dash report`", run(*command, "report", file)
    yield "`mdv-dash fit`", run(*command, "fit", file, "-o", baseline)
    yield "`mdv-dash score --baseline`, a batch", run(*command, "score", batch, "--baseline", baseline)


def in_library(file: Path, batch: Path) -> Times:
    start = time.perf_counter()
    result = analyze(file)
    yield "`analyze`", time.perf_counter() - start
    yield "`.findings`", timed(lambda: result.findings)
    top = np.argsort(-result.detect("overall").scores)[:20]
    yield "`.explain`", timed(lambda: result.explain(top[0]).text)
    yield "`.rerank`, first call", timed(result.rerank, top[:1], top[1:2])
    yield "`.rerank`, 20 marks", timed(result.rerank, top[::2], top[1::2])
    yield "`.scores`, with MDV of every row", timed(lambda: result.scores)
    baseline = Baseline()
    yield "`Baseline.fit`", timed(baseline.fit, file)
    yield "`Baseline.judge`, a batch", timed(lambda: baseline.judge(batch).findings)


def starting(browser: Browser, folder: Path, small: Path) -> Times:
    yield "`import mdv_dash`", run("-c", "import mdv_dash", repeats=3)
    yield "`mdv-dash --help`", run("-m", "mdv_dash", "--help", repeats=3)
    cold = str(folder / "cache")
    yield "first `score` after installing", run("-m", "mdv_dash", "score", small, NUMBA_CACHE_DIR=cold)
    start = time.perf_counter()
    with Server(folder) as server:
        dash = Dashboard(browser, server.url)
        dash.page.goto(server.url, wait_until="commit")
        dash.page.locator(".drop").wait_for()
        yield "`serve` to the start page", time.perf_counter() - start
        dash.context.close()


def measure(browser: Browser, url: str, table: str, folder: Path) -> dict[str, float]:
    """Each time is also told at once, for a long run may be cut short."""
    file = write_table(int(table), folder) if table.isdecimal() else Path(table)
    batch, times = write_batch(file, folder), {}
    dash = Dashboard(browser, url)  # A new browser, which has no baseline to offer.
    for task, seconds in chain(
        in_browser(dash, file, batch), on_command_line(file, batch), in_library(file, batch)
    ):
        times[task] = seconds
        print(f"{table}: {task}: {seconds:.2f} s", file=sys.stderr)
    return times


def main() -> None:
    tables = sys.argv[1:] or ["569", "10000"]
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, browser = Path(name), launch(playwright)
        small = write_table(569, folder)
        print_table(
            ["Start", "Seconds"],
            ([task, f"{seconds:.2f}"] for task, seconds in starting(browser, folder, small)),
        )
        with Server(folder) as server:
            warm_up = Dashboard(browser, server.url)
            warm_up.open_file(small)
            warm_up.context.close()
            analyze(small)
            columns = [measure(browser, server.url, table, folder) for table in tables]
    titles = [f"{int(table):,} rows" if table.isdecimal() else Path(table).name for table in tables]
    lines = (
        [task, *(f"{times[task]:.2f}".replace("nan", "not run") for times in columns)] for task in columns[0]
    )
    print_table(["Seconds", *titles], lines)


if __name__ == "__main__":
    main()
