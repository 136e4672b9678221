"""The frame around every page, and the choice of page from the address."""

from typing import Any

from dash import Input, Output, dcc, html
from dash.development.base_component import Component

from mdv_dash.backend.errors import MDVDashError
from mdv_dash.backend.views.ranking import order
from mdv_dash.web import linked, parts
from mdv_dash.web.guard import browser
from mdv_dash.web.page import Page, notify, stores
from mdv_dash.web.panels import details, explorer, header, intro, job, ranking, row, settings, start
from mdv_dash.workspace.store import Record


def layout() -> Component:
    close = parts.button("Close", data_hide="message")
    message = html.Div(
        [html.P(id="message-text"), close], "message", hidden=True, role="alert", className="card"
    )
    return html.Div(
        [
            dcc.Store("address"),
            dcc.Store("open"),
            html.Div(id="page"),
            html.Div([job.layout(), message], className="toasts"),
            settings.layout(),
            # Loads Plotly while the start page is being read.
            html.Div(parts.graph("map", id="preload"), hidden=True),
        ]
    )


def register(page: Page) -> None:
    workspace = page.workspace
    page.in_browser("opened => mdv.go(opened ?? {})", Output("address", "data"), Input("open", "data"))

    @page.app.callback(Output("page", "children"), Input("address", "data"))
    def show(address: dict[str, Any]) -> Any:
        try:
            if id := address.get("analysis"):
                record = workspace.store.record(id)
                if not record.owner:
                    record = workspace.store.update(id, owner=browser())
                if record.pending or not record.results:
                    job.watch_analysis(id)
                if record.results:
                    return _workspace(page, record, address.get("row") or "")
        except MDVDashError as error:
            notify(str(error))
        return start.layout(page)


def _workspace(page: Page, record: Record, wanted_row: str) -> Component:
    analysis = page.workspace.analysis(record.id)
    known = wanted_row.isdecimal() and int(wanted_row) < len(analysis.table)
    selected = int(wanted_row if known else order(analysis, "overall")[0])
    left = [intro.layout(record, analysis), explorer.layout(analysis), ranking.layout(record, analysis)]
    return html.Div(
        [
            *stores(
                analysis=record.id,
                results=record.results,
                row=selected,
                scored="overall",
                tab="map",
                against="mdv",
            ),
            *linked.layout(),
            *header.layout(page, record, analysis),
            html.Main(
                [
                    html.Div(left, className="half"),
                    html.Div([*row.layout(analysis), details.layout()], className="half"),
                ]
            ),
            html.Aside(id="tour", **parts.attributes(aria_label="Tour")),
        ],
        className="workspace",
        key=f"{record.id} {record.results}",
    )
