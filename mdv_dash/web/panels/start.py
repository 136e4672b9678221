"""The start page: a drop zone, the examples, and this browser's earlier analyses."""

from typing import Any

from dash import ALL, Input, Output, ctx, dcc, html, no_update
from dash.development.base_component import Component

from mdv_dash.backend.wording import count
from mdv_dash.examples import EXAMPLES
from mdv_dash.web.guard import browser
from mdv_dash.web.page import Page
from mdv_dash.web.panels import baseline, header, job
from mdv_dash.web.parts import attributes, button
from mdv_dash.web.wording import on_screen
from mdv_dash.workspace.baselines import About
from mdv_dash.workspace.record import Record

MARKS_LISTED = 100


def layout(page: Page) -> Component:
    drop = [
        html.Strong("Drop a table here, or choose a file"),
        html.Span("CSV, TSV, Excel, Parquet or JSON, with one row per sample"),
    ]
    if against := page.workspace.against:
        drop.append(html.Span(f"Each is checked against the baseline “{against.name}”"))
    cards = [
        button(
            [
                html.Img(src=page.app.get_asset_url(f"examples/{key}.svg"), alt=""),
                html.Strong(example.title),
                html.Span(example.blurb),
            ],
            {"example": key},
            "card example",
        )
        for key, example in EXAMPLES.items()
    ]
    main = [
        html.H1("Which rows are strange, and why?"),
        html.P("Find the unusual rows of a table, then click any row to see the reason in plain words."),
        button(drop, kind="drop", data_choose=""),
        html.Section(_baselines(page), "baselines"),
        html.Section(_earlier(page), "earlier"),
        html.H2("Or start with an example"),
        html.Div(cards, className="examples"),
        dcc.Store("delete"),
        dcc.Store("baseline-edit"),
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

    @page.app.callback(
        Output("baselines", "children"), Input("baseline-edit", "data"), prevent_initial_call=True
    )
    def edit_baseline(edit: dict[str, str] | None) -> Any:
        if edit is None:
            return no_update
        id, baselines = edit["id"], page.workspace.baselines
        if edit.get("forget") in ("dismissed", "marks"):
            baselines.remember(id, browser(), lambda memory: memory.without(edit["forget"], edit.get("key")))
        elif edit.get("remove"):
            baselines.delete(id, browser())
        return _baselines(page, opened=id)


def _baselines(page: Page, opened: str = "") -> list[Component]:
    items = [_baseline(about, about.id == opened) for about in page.workspace.baselines.of(browser())]
    return [html.H2("Your baselines"), html.Ul(items, className="card")] if items else []


def _baseline(about: About, opened: bool) -> html.Li:
    name = about.name
    check = button("Check a file", data_against=about.id, aria_label=f"Check a file against {name}")
    delete = button(
        "Delete", kind="quiet", data_remove=about.id, data_name=name, aria_label=f"Delete the baseline {name}"
    )
    return html.Li([html.Strong(name), _memory(about, opened), check, delete])


def _memory(about: About, opened: bool) -> Component:
    def entry(text: str, kind: str, key: str | None, verb: str = "Forget") -> html.Div:
        which = {} if key is None else {"data_key": key}
        forget = button(
            verb,
            None,
            "quiet",
            data_forget=kind,
            data_baseline=about.id,
            aria_label=f"{verb}: {text}",
            **which,
        )
        return html.Div([html.Span(text), forget], className="bar")

    rows, marks = count(about.rows, "row"), about.memory.marks
    entries = [entry(f"Dismissed: {brief}", "dismissed", brief) for brief in about.memory.dismissed]
    entries += [
        entry(f"{id}: {', '.join(filter(None, marks[id][:2]))}", "marks", id)
        for id in list(marks)[-MARKS_LISTED:]
    ]
    if len(marks) > 1:
        entries.append(entry(count(len(marks), "marked row"), "marks", None, "Forget all"))
    if not entries:
        return html.Span(rows)
    return html.Details(
        [html.Summary(f"{rows}; remembers {baseline.remembered(about)}"), html.Div(entries)], open=opened
    )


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
    if record.baseline_name:
        state = f"Against {record.baseline_name}: {state}"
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
