"""“Data & settings”: a preview, every assumption made, and a way to change each."""

from dataclasses import asdict
from typing import Any

from dash import ALL, Input, Output, State, ctx, dcc, html, set_props
from dash.development.base_component import Component

from mdv_dash.backend.errors import MDVDashError
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables import read_table
from mdv_dash.web.page import Page, put
from mdv_dash.web.panels import job
from mdv_dash.web.panels.settings_entry import entered, fitted_to
from mdv_dash.web.panels.settings_form import form
from mdv_dash.web.parts import CHOSEN, attributes, button
from mdv_dash.web.wording import on_screen
from mdv_dash.workspace.changes import Conflict, merged

Stored = dict[str, Any]


def layout() -> Component:
    buttons = [
        html.P(id="settings-error", role="alert"),
        button("Cancel", data_close=""),
        button("Apply", "apply", "primary", disabled=True),
    ]
    content = [
        html.H2("Data & settings", "settings-title"),
        html.Div(id="settings-form"),
        html.Div(buttons, className="bar"),
        # The analysis; the settings that its form was opened on; those last applied; why their run failed.
        *(dcc.Store(name) for name in ("editing", "opened-on", "applied", "refusal")),
    ]
    return html.Dialog(content, "settings", **attributes(aria_labelledby="settings-title"))


def register(page: Page) -> None:
    workspace = page.workspace
    page.in_browser(
        "(clicks, watched) => mdv.openSettings(watched.analysis)",
        Input("job-settings", "n_clicks"),
        State("job-watched", "data"),
        initial=False,
    )
    page.in_browser(
        "() => document.getElementById('settings').close()", Input("applied", "data"), initial=False
    )

    @page.app.callback(
        Output("settings-form", "children"),
        Output("opened-on", "data"),
        Output("apply", "disabled"),
        Input("editing", "data"),
        State("applied", "data"),
        State("refusal", "data"),
        prevent_initial_call=True,
    )
    def show_form(editing: Stored, applied: Stored | None, refusal: Stored | None) -> tuple[Any, ...]:
        record = workspace.store.record(editing["analysis"])
        now = draft = workspace.wanted(record)
        if applied and refusal and applied["analysis"] == refusal["analysis"] == record.id:
            # The run refused one edit. The others are not to be typed again.
            draft = merged(Settings(**applied["seen"]), Settings(**applied["mine"]), now, insist=True)
            _complain(refusal["message"])
        if record.ready:
            analysis = workspace.analysis(record.id)
            filled = form(now, draft, analysis.table, analysis.notes)
        else:
            try:
                table = read_table(workspace.store.upload(record.id), now, record.name)
                filled = form(now, draft, table, [on_screen(record.error), *table.notes])
            except MDVDashError as error:
                filled = form(now, draft, None, [on_screen(str(error))])
        return filled, {"analysis": record.id, "seen": asdict(now)}, False

    @page.app.callback(
        Input("apply", "n_clicks"),
        State("opened-on", "data"),
        State({"grid": ALL}, "rowData"),
        State({"typed": ALL}, "value"),
        State({"choice": ALL}, CHOSEN),
        prevent_initial_call=True,
    )
    def apply(clicks: int, opened: Stored | None, grids: list[list[Stored]], *_entries: Any) -> None:
        fields = [item for kind in ctx.states_list[2:] for item in kind]
        if not (opened and fields):
            return
        id, seen = opened["analysis"], Settings(**opened["seen"])
        entries = {name: item.get("value") for item in fields for name in item["id"].values()}
        try:
            mine = fitted_to(workspace.store.upload(id), seen, entered(seen, entries, grids))
            started = workspace.revise(id, lambda now: merged(seen, mine, now, "insist" in opened))
        except Conflict as conflict:
            put("opened-on", opened | {"insist": True})
            _complain(f"{conflict} Apply again to use yours.")
        except MDVDashError as error:
            _complain(str(error))
        else:
            put("applied", opened | {"mine": asdict(mine), "clicks": clicks})
            put("refusal", None)
            job.CARD.hide()
            job.open_after(id, started)


def _complain(message: str) -> None:
    set_props("settings-error", {"children": on_screen(message)})
