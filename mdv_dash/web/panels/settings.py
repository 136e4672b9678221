"""“Data & settings”: a preview, every assumption made, and a way to change each."""

from typing import Any

from dash import ALL, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component

from mdv_dash.backend.errors import MDVDashError
from mdv_dash.backend.tables import read_table
from mdv_dash.web.page import Page, touch
from mdv_dash.web.panels import job
from mdv_dash.web.panels.settings_form import entered, fitted_to, form
from mdv_dash.web.parts import CHOSEN, attributes, button


def layout() -> Component:
    buttons = [
        html.P(id="settings-error", role="alert"),
        button("Cancel", data_close=""),
        button("Apply", "apply", "primary"),
    ]
    content = [
        html.H2("Data & settings", "settings-title"),
        html.Div(id="settings-form"),
        html.Div(buttons, className="bar"),
        dcc.Store("editing"),
        dcc.Store("applied"),
    ]
    return html.Dialog(content, "settings", **attributes(aria_labelledby="settings-title"))


def register(page: Page) -> None:
    workspace = page.workspace
    page.in_browser(
        "(clicks, watched) => mdv.openSettings(watched.analysis)",
        Input("job-settings", "n_clicks"),
        State("watched", "data"),
        initial=False,
    )
    page.in_browser(
        "() => document.getElementById('settings').close()", Input("applied", "data"), initial=False
    )

    @page.app.callback(
        Output("settings-form", "children"), Input("editing", "data"), prevent_initial_call=True
    )
    def show_form(editing: dict[str, Any]) -> list[Any]:
        record = workspace.store.record(editing["analysis"])
        if record.results:
            analysis = workspace.analysis(record.id)
            return form(record.settings, analysis.table, analysis.notes, analysis)
        try:
            table = read_table(workspace.store.upload(record.id), record.settings, record.name)
        except MDVDashError as error:
            return form(record.settings, None, [str(error)], None)
        return form(record.settings, table, [record.error, *table.notes], None)

    @page.app.callback(
        Output("settings-error", "children"),
        Input("apply", "n_clicks"),
        Input("editing", "data"),
        State({"grid": ALL}, "rowData"),
        State({"typed": ALL}, "value"),
        State({"choice": ALL}, CHOSEN),
        prevent_initial_call=True,
    )
    def apply(_: int, editing: dict[str, Any], grids: list[list[dict[str, Any]]], *_entries: Any) -> str:
        if ctx.triggered_id == "editing":
            return ""
        id = editing["analysis"]
        entries = {
            name: item.get("value")
            for kind in ctx.states_list[1:]
            for item in kind
            for name in item["id"].values()
        }
        try:
            old = workspace.store.record(id).settings
            started = workspace.apply(
                id, fitted_to(workspace.store.upload(id), old, entered(old, entries, grids))
            )
        except MDVDashError as error:
            return str(error)
        touch("applied")
        job.open_after(id, started)
        return ""
