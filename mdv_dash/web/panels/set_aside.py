"""Running again without the confirmed rows, and what they were masking."""

from dataclasses import replace

from dash import Input, Output, html
from dash.development.base_component import Component

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.views.marks import lines_marked
from mdv_dash.backend.views.ranking import Ranking
from mdv_dash.backend.wording import count
from mdv_dash.web.page import Key, Page, View
from mdv_dash.web.panels import job
from mdv_dash.web.parts import button
from mdv_dash.workspace.record import Record


def layout(record: Record) -> Component:
    content = [
        html.Span(id="masking"),
        button("Show", "show-new", "quiet", hidden=True, data_filter="new"),
        button("Undo", "undo-exclude", "quiet"),
    ]
    return html.Div(content, "set-aside", className="bar", role="status", hidden=not record.settings.exclude)


def offer() -> Component:
    return button(None, "exclude", "quiet push", hidden=True, title="See what they were masking")


def flagged_before(view: View) -> Ints | tuple[()]:
    """The lines that today's cutoff flags when no row is set aside."""
    return view.run.all_rows.flagged(view.analysis.settings.cutoff) if view.run.all_rows else ()


def register(page: Page) -> None:
    @page.callback(Output("masking", "children"), Output("show-new", "hidden"), on=[Key.JUDGED])
    def tell_masking(view: View) -> tuple[str, bool]:
        if not (excluded := view.analysis.settings.exclude):
            return "", True
        new = len(Ranking(view.analysis, kind="new", flagged_before=flagged_before(view)).rows())
        found = f"They were masking {count(new, 'unusual row') if new else 'nothing'}."
        return f"Run without {count(len(excluded), 'confirmed row')}. {found}", not new

    @page.callback(Output("exclude", "children"), Output("exclude", "hidden"), on=[Key.MARKED])
    def offer_rerun(view: View) -> tuple[str, bool]:
        waiting = set(lines_marked(view.marks, "confirmed")).intersection(view.analysis.table.lines)
        return f"Run again without the {count(len(waiting), 'confirmed row')}", not waiting

    @page.callback(Input("exclude", "n_clicks"), initial=False)
    def run_without_confirmed(view: View, _: int) -> None:
        lines = set(lines_marked(view.marks, "confirmed"))
        started = view.workspace.revise(
            view.id, lambda now: replace(now, exclude=tuple(sorted(lines.union(now.exclude))))
        )
        job.open_after(view.id, started)

    @page.callback(Input("undo-exclude", "n_clicks"), initial=False)
    def bring_back(view: View, _: int) -> None:
        job.open_after(view.id, view.workspace.change(view.id, exclude=()))
