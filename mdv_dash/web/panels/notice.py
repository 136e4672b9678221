"""What happened to a stored analysis that nobody asked for."""

from dash import Input, Output, html
from dash.development.base_component import Component

from mdv_dash.web.page import Page, View
from mdv_dash.web.parts import button
from mdv_dash.web.wording import on_screen
from mdv_dash.workspace.record import Record

DAMAGED_REVIEW = (
    "The stored marks and notes were damaged. All that could be read are here; some may be missing."
)


def layout(page: Page, record: Record) -> Component:
    damaged = page.workspace.store.review(record.id).damaged
    text = f"{on_screen(record.notice)} {DAMAGED_REVIEW * damaged}".strip()
    content = [html.P(text), button("Got it", "notice-read", "quiet")]
    return html.Div(content, "notice", role="status", hidden=not text)


def register(page: Page) -> None:
    @page.callback(Output("notice", "hidden"), Input("notice-read", "n_clicks"), initial=False)
    def put_away(view: View, _: int) -> bool:
        view.workspace.store.update(view.id, notice="")
        if (review := view.workspace.store.review(view.id)).damaged:
            review.accept_damage()
        return True
