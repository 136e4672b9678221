"""A real server and a real browser, driven as a person would drive them."""

import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from threading import Thread

import pandas as pd
from playwright.sync_api import expect
from waitress import wasyncore

from mdv_dash.web.app import create_app
from mdv_dash.web.guard import Access
from mdv_dash.web.server import Serving, listen

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]

RANKED_ROWS = ("ranked", "kind-filter", "mark-filter")

PIXEL = """([id, row, from]) => {
    const gd = document.querySelector(`#${id} .js-plotly-plot`);
    gd.scrollIntoView({block: "nearest"});
    const trace = gd.data.slice(from).find(trace => trace.customdata?.includes(row));
    const at = trace.customdata.indexOf(row), box = gd.getBoundingClientRect();
    const {xaxis: x, yaxis: y} = gd._fullLayout;
    return [box.left + x._offset + x.d2p(trace.x[at]), box.top + y._offset + y.d2p(trace.y[at])];
}"""

HOVERED = """([id, row]) =>
    document.querySelector(`#${id} .js-plotly-plot`)._hoverdata?.[0]?.customdata === row"""

SETTLE_SECONDS = 0.14
"""How long `SETTLED` watches an idle page."""
SETTLED = """() => new Promise(done => {
    let calm = 0;
    const timer = setInterval(() => {
        const busy = "._dash-loading-callback, .dash-graph--pending, .moving, .syncing";
        calm = document.querySelector(busy) ? 0 : calm + 1;
        if (calm > 7) clearInterval(timer), done();
    }, 20);
})"""


def launch(playwright):
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    return playwright.chromium.launch(executable_path=path, args=QUIET_BROWSER)


class Server:
    """`mdv-dash serve` in a process of its own."""

    def __init__(self, folder, *options, port=0, **environment):
        self.folder, self.log = folder, tempfile.TemporaryFile("w+")  # noqa: SIM115
        command = [
            sys.executable,
            "-m",
            "mdv_dash",
            "serve",
            "--no-browser",
            f"--port={port}",
            f"--data-dir={folder}",
        ]
        self.process = subprocess.Popen(
            [*command, *map(str, options)],
            stdout=subprocess.PIPE,
            stderr=self.log,
            text=True,
            env=os.environ | environment,
        )
        printed = re.search(r"http://[\d.]+:(\d+)\S*", self.process.stdout.readline())
        assert printed, self.logged()
        self.url, self.port = printed[0], int(printed[1])

    def logged(self):
        self.log.seek(0)
        return self.log.read()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        assert not self.logged(), self.logged()


@contextmanager
def served_here(workspace, port=0):
    """The server inside this process, where a test can make a part of it fail or wait. Gives its port."""
    listener = listen(create_app(workspace), Serving(port=port), Access())
    (loop := Thread(target=listener.run, daemon=True)).start()
    try:
        yield int(listener.effective_port)
    finally:
        workspace.close()
        listener.task_dispatcher.shutdown()
        listener.trigger.pull_trigger(lambda: wasyncore.close_all(listener._map))
        loop.join(60)


class Dashboard:
    """One person's browser window. It keeps what the console complained of, and every address asked for."""

    def __init__(self, browser, url, **options):
        self.url, self.complaints, self.requests = url, [], []
        self.patience = 180_000
        """How long an analysis may take, in milliseconds."""
        self.context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}} | options)
        self.context.set_default_timeout(30_000)
        self.page = self.context.new_page()
        self.page.on("console", self._hear)
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def _hear(self, note):
        # An open page keeps asking, so it sees every server that a test stops.
        if note.type in ("error", "warning") and "net::ERR_" not in note.text:
            self.complaints.append(note.text)

    def __getitem__(self, id):
        if id in RANKED_ROWS:
            self.show_rows()
        return self.page.locator(f"#{id}")

    def show_rows(self):
        """The workspace opens on the findings; the ranked rows are one click away."""
        tab = self.page.locator('[data-list="rows"][aria-selected="false"]')
        if tab.count():
            tab.click()

    def finding(self, text):
        return self.page.locator("#finding-list li", has_text=text)

    def open_finding(self, text):
        self.page.locator('[data-list="findings"]').click()
        self.finding(text).locator("[data-finding]").click()
        self.settle()

    def home(self):
        self.page.goto(self.url)
        self.page.locator(".drop").wait_for()
        self.settle()

    def upload(self, path):
        self.page.set_input_files("input[type=file]", path)

    def open_file(self, path):
        self.home()
        self.upload(path)
        self.arrive()

    def open_example(self, title):
        self.home()
        self.page.locator(".example", has_text=title).click()
        self.arrive()

    def arrive(self):
        self.page.locator("#row-title:not(:empty)").wait_for(timeout=self.patience)
        self.page.locator("#ranked .ag-row").first.wait_for(state="attached")
        self.settle()

    def join(self, other):
        """Open the analysis and row that another window shows."""
        self.page.goto(other.page.url)
        self.arrive()
        return self

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    @property
    def row_name(self):
        return self["row-title"].inner_text().split(" · ")[0]

    def review(self):
        """What the server has stored: the mark and note of each row that has either, by its first cell."""
        self.settle()
        scored = self.context.request.get(f"{self.page.url.split('?')[0]}/scored.csv").body()
        table = pd.read_csv(io.BytesIO(scored), index_col=0, dtype=str)[["mdv_mark", "mdv_note"]]
        return {name: tuple(entry) for name, *entry in table.dropna(how="all").fillna("").itertuples()}

    def settle(self):
        self.page.evaluate(SETTLED)

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).first.click()
        self.settle()

    def tab(self, name):
        self.press(name, "tab")

    def choose(self, control, option):
        (self[control] if isinstance(control, str) else control).select_option(label=option)
        self.settle()

    def pixel(self, graph, row, trace=0):
        return self.page.evaluate(PIXEL, [graph, int(row), trace])

    def point_at(self, graph, row):
        self.page.mouse.move(*self.pixel(graph, row))
        self.page.wait_for_function(HOVERED, arg=[graph, int(row)], timeout=10_000)

    def click_point(self, graph, row):
        self.point_at(graph, row)
        self.page.mouse.down()
        self.page.mouse.up()
        self.expect_row(row)

    def drag(self, *pixels):
        self.page.mouse.move(*pixels[0])
        self.page.mouse.down()
        for pixel in pixels[1:]:
            self.page.mouse.move(*pixel, steps=4)
        self.page.mouse.up()
        self.settle()

    def expect_row(self, row):
        expect(self.page).to_have_url(re.compile(rf"\?row={row}$"))
        self.settle()

    def figure(self, graph):
        return (
            self[graph]
            .locator(".js-plotly-plot")
            .evaluate("gd => JSON.parse(JSON.stringify({data: gd.data, layout: gd.layout}))")
        )

    def listed(self, column):
        """The ranked table's cells in one column, from the top."""
        cells = self["ranked"].locator(f'.ag-row [col-id="{column}"]')
        found = cells.evaluate_all(
            "cells => cells.map(cell => [+cell.parentElement.getAttribute('row-index'), cell.textContent])"
        )
        return [text for _, text in sorted(found)]

    def export(self, title):
        self.page.locator(".menu summary").click()
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name=title).click()
        return download.value
