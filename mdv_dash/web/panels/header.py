"""The top of the workspace: the file, the exports, and the summary of what was found."""

from dash import Output, html
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.wording import count
from mdv_dash.web.page import Key, Page, View
from mdv_dash.web.panels import baseline, export, review
from mdv_dash.web.parts import attributes, button
from mdv_dash.workspace.record import Record


def brand(page: Page) -> html.A:
    return html.A("MDV Dash", href=page.app.get_relative_path("/"), className="brand")


def layout(page: Page, record: Record, analysis: Analysis) -> list[Component]:
    facts = [
        count(len(analysis.table), "row"),
        f"{count(len(analysis.space.columns), 'column')} measured",
        f"{analysis.algorithm} MDV",
    ]
    if len(analysis.table.aside):
        facts.insert(1, f"{len(analysis.table.aside):,} set aside")
    top = [
        brand(page),
        html.H1(record.name),
        html.Span(" · ".join(facts), "facts"),
        button("Tour", kind="quiet push", data_tour="0"),
        button("Open a file", kind="quiet", data_choose=""),
        *baseline.header_items(page, record, analysis),
        button("Data & settings", data_settings=record.id),
        export.menu(page, record.id),
    ]
    found = html.Div(_summary(analysis), "findings")
    summary = html.Section(
        [found, review.status(), _assumptions(record, analysis.notes)],
        "summary",
        **attributes(aria_label="Summary"),
    )
    return [html.Header(top, className="top"), summary]


def register(page: Page) -> None:
    @page.callback(Output("findings", "children"), on=[Key.JUDGED], initial=False)
    def summarise(view: View) -> list[Component]:
        return _summary(view.analysis)


def _assumptions(record: Record, notes: list[str]) -> Component:
    text = count(len(notes), "assumption")
    return button(text, kind="quiet", hidden=not notes, title="\n".join(notes), data_settings=record.id)


def _summary(analysis: Analysis) -> list[Component]:
    return [html.P(analysis.summary, className=None if analysis.is_outlier.any() else "calm")]
