"""The frame around every page, and the choice of page from the address."""

import json
import time
from typing import Any

from dash import Input, Output, dcc, html
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.errors import MDVDashError
from mdv_dash.backend.views.marks import own_rows
from mdv_dash.backend.views.ranking import order
from mdv_dash.web import linked, parts, sync
from mdv_dash.web.guard import browser
from mdv_dash.web.page import Key, Page, notify, stores
from mdv_dash.web.panels import (
    details,
    explorer,
    export,
    header,
    intro,
    job,
    notice,
    ranking,
    row,
    settings,
    start,
)
from mdv_dash.workspace.errors import NotReady
from mdv_dash.workspace.reading import sheet_of
from mdv_dash.workspace.record import Record


def layout() -> Component:
    close = parts.button("Close", data_hide="message")
    message = html.Div(
        [html.P(id="message-text"), close], "message", hidden=True, role="alert", className="card"
    )
    return html.Div(
        [
            dcc.Store("address"),
            dcc.Store("open"),
            dcc.Store("changed"),
            html.Div(id="page"),
            html.Div([*job.layout(), *export.layout(), message], className="toasts"),
            settings.layout(),
            # Loads Plotly while the start page is being read.
            html.Div(parts.graph("map", id="preload"), hidden=True),
        ]
    )


def register(page: Page) -> None:
    workspace = page.workspace
    page.in_browser("opened => mdv.go(opened ?? {})", Output("address", "data"), Input("open", "data"))
    page.in_browser("() => mdv.sync()", Input("changed", "data"), initial=False)

    @page.app.callback(Output("page", "children"), Input("address", "data"))
    def show(address: dict[str, Any]) -> Any:
        if not (id := address.get("analysis")):
            return start.layout(page)
        try:
            if not workspace.store.record(id).owner:
                workspace.store.update(id, owner=browser())
            record, run = workspace.open(id)
            if record.pending:
                job.watch_analysis(id)
            return _workspace(page, record, run.analysis, address)
        except NotReady:
            job.watch_analysis(id)
        except MDVDashError as error:
            notify(str(error))
        return start.layout(page)


def _workspace(page: Page, record: Record, analysis: Analysis, address: dict[str, Any]) -> Component:
    tab, selected = address.get("tab") or "map", _row(analysis, address)
    state = {
        Key.ANALYSIS: record.id,
        Key.RESULTS: record.results,
        Key.ROW: selected,
        Key.FINDING: int(analysis.finding_of[selected]) if analysis.finding_of[selected] >= 0 else None,
        Key.SCORED: "overall",
        Key.TAB: tab,
        Key.AGAINST: "mdv",
    }
    left = [intro.layout(record, analysis), explorer.layout(analysis, tab), ranking.layout(record, analysis)]
    right = [*row.layout(analysis), *details.layout()]
    standing = sync.standing(page.workspace, record, sheet_of(analysis))
    return html.Div(
        [
            *stores(state),
            *linked.layout(),
            *header.layout(page, record, analysis),
            notice.layout(page, record),
            html.Main([html.Div(left, className="half"), html.Div(right, className="half")]),
            html.Aside(id="tour", **parts.attributes(aria_label="Tour")),
        ],
        className="workspace",
        key=str(time.time()),
        **parts.attributes(data_standing=json.dumps(standing | {"finding": state[Key.FINDING]})),
    )


def _row(analysis: Analysis, address: dict[str, Any]) -> int:
    """The line on screen before a new run, or the position in a link, or else the first to review."""
    table, wanted = analysis.table, address.get("row") or ""
    if address.get("sheet") == sheet_of(analysis) and (same := table.lines == address["line"]).any():
        return int(same.argmax())
    if wanted.isdecimal() and int(wanted) < len(table):
        return int(wanted)
    return int((own_rows(analysis, 0) if analysis.findings else order(analysis, "overall"))[0])
