"""The start page: a drop zone, the examples, and this browser's earlier analyses."""

from typing import Any

from dash import ALL, Input, Output, ctx, dcc, html, no_update
from dash.development.base_component import Component

from mdv_dash.examples import EXAMPLES
from mdv_dash.web.guard import browser
from mdv_dash.web.page import Page
from mdv_dash.web.panels import header, job
from mdv_dash.web.parts import attributes, button
from mdv_dash.web.wording import on_screen
from mdv_dash.workspace.record import Record


def layout(page: Page) -> Component:
    drop = [
        html.Strong("Drop a table here, or choose a file"),
        html.Span("CSV, TSV, Excel, Parquet or JSON, with one row per sample"),
    ]
    cards = [
        button([html.Strong(example.title), html.Span(example.blurb)], {"example": key}, "card example")
        for key, example in EXAMPLES.items()
    ]
    main = [
        html.H1("Which rows are strange, and why?"),
        html.P("Find the unusual rows of a table, then click any row to see the reason in plain words."),
        button(drop, kind="drop", data_choose=""),
        html.Section(_earlier(page), "earlier"),
        html.H2("Or start with an example"),
        html.Div(cards, className="examples"),
        dcc.Store("delete"),
    ]
    return html.Div([html.Header(header.brand(page), className="top"), html.Main(main)], className="start")


def register(page: Page) -> None:
    @page.app.callback(Input({"example": ALL}, "n_clicks"), prevent_initial_call=True)
    def open_example(clicks: list[int | None]) -> None:
        if any(clicks):
            id = page.workspace.add_example(ctx.triggered_id["example"], browser())
            job.open_after(id, None if page.workspace.store.record(id).ready else page.workspace.job(id))

    @page.app.callback(
        Output("earlier", "children"),
        Input("delete", "data"),
        Input("job-ended", "data"),
        prevent_initial_call=True,
    )
    def refresh(id: str | None, ended: Any) -> Any:
        if ctx.triggered_id == "delete":
            if id is None:
                return no_update
            page.workspace.delete(id, browser())
        return _earlier(page)


def _earlier(page: Page) -> list[Component]:
    items = [_item(page, record) for record in page.workspace.store.records(browser())]
    return [html.H2("Your analyses"), html.Ul(items, className="card")] if items else []


def _item(page: Page, record: Record) -> html.Li:
    running = page.workspace.is_running(record.id)
    state = (
        "Being analysed"
        if running
        else on_screen(record.error) or record.summary or "Not finished: open it to run again"
    )
    return html.Li(
        [
            html.A(record.name, href=page.app.get_relative_path(f"/a/{record.id}")),
            html.Span(state),
            html.Time(key=record.id, **attributes(data_seconds=record.created)),
            button(
                "Delete",
                kind="quiet",
                data_delete=record.id,
                data_name=record.name,
                aria_label=f"Delete {record.name}",
            ),
        ]
    )
