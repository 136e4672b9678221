"""The Export menu, and the card that follows an export."""

from typing import Any

from dash import Input, dcc, html
from dash.development.base_component import Component

from mdv_dash.web.exports import EXPORTS, Exports
from mdv_dash.web.page import Page
from mdv_dash.web.panels.job import Card
from mdv_dash.web.parts import attributes

CARD = Card("export")


def layout() -> list[Component]:
    return [CARD.layout(), dcc.Store("exporting"), dcc.Store("exported")]


def menu(page: Page, id: str) -> Component:
    links = [
        html.A(
            title,
            href=page.app.get_relative_path(f"/a/{id}/{name}?as-it-came"),
            **attributes(data_export=name),
        )
        for name, (title, *_) in EXPORTS.items()
    ]
    return html.Details(
        [html.Summary("Export", className="button primary"), html.Nav(links)], className="menu popup"
    )


def register(page: Page, exports: Exports) -> None:
    CARD.register(page, exports.jobs)
    page.in_browser("job => mdv.download(job)", Input("exported", "data"), initial=False)

    @page.app.callback(Input("exporting", "data"), prevent_initial_call=True)
    def start(asked: dict[str, Any]) -> None:
        job = exports.start(asked["analysis"], asked["name"], as_it_came=True)
        CARD.watch(job, then={"exported": job.id})
