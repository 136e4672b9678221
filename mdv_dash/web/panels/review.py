"""Marks and notes, and running again without the confirmed rows."""

from typing import Any

from dash import Input, Output, ctx, dcc, html
from dash.development.base_component import Component

from mdv_dash.backend.views.ranking import MARKS, lines_marked
from mdv_dash.backend.wording import count
from mdv_dash.web.page import Page, View, touch
from mdv_dash.web.panels import job
from mdv_dash.web.parts import button, field

LONGEST_NOTE = 2_000


def layout() -> Component:
    note = dcc.Input(id="note", placeholder="Add a note (N)", maxLength=LONGEST_NOTE, autoComplete="off")
    return html.Div(
        [
            button("Confirm", "confirmed", "toggle", title="A real outlier (C)"),
            button("Dismiss", "dismissed", "toggle", title="Nothing wrong with it (D)"),
            button(
                None,
                "whole-group",
                "chip",
                data_group="",
                hidden=True,
                title="Mark the whole group at once (G)",
            ),
            field("Note", note, quiet=True),
            dcc.Store("noted"),
            dcc.Store("reviewing"),
        ],
        "review",
        className="bar",
    )


def register(page: Page) -> None:
    @page.callback(*(Output(mark, "aria-pressed") for mark in MARKS), on="shown marked", initial=False)
    def show_mark(view: View) -> list[str]:
        return [str(mark == _stored(view)[0]).lower() for mark in MARKS]

    @page.callback(Output("note", "value"), Output("reviewing", "data"), on="shown", initial=False)
    def show_note(view: View) -> tuple[str, int]:
        return _stored(view)[1], view.focus.row

    page.in_browser("row => mdv.arrived(row)", Input("reviewing", "data"), initial=False)

    @page.callback(
        *(Output("whole-group", name) for name in ("children", "hidden", "aria-pressed")),
        on="shown whole",
        initial=False,
    )
    def show_group(view: View) -> tuple[str, bool, str]:
        size = len(view.focus.why.members)
        return f"All {size:,} rows", size < 2, str(len(view.selection) > 1).lower()

    @page.callback(*(Input(mark, "n_clicks") for mark in MARKS), initial=False)
    def toggle_mark(view: View, _confirm: int, _dismiss: int) -> None:
        rows, mark = view.selection, ctx.triggered_id
        lines = view.analysis.table.lines[rows].tolist()
        already = set(lines) <= set(lines_marked(view.workspace.marks(view.id), mark))
        view.workspace.mark(view.id, rows, mark="" if already else mark)
        touch("marked")

    @page.callback(Input("noted", "data"), initial=False)
    def save_note(view: View, noted: dict[str, Any]) -> None:
        written_on = View(view.workspace, view.state | {"row": noted["row"]})
        marks, lines = view.workspace.marks(view.id), view.analysis.table.lines
        # A note for the whole group spares the members that have one of their own.
        shared = ("", _stored(written_on)[1])
        rows = [row for row in written_on.selection if marks.get(lines[row], ("", ""))[1] in shared]
        view.workspace.mark(view.id, rows, note=noted["text"][:LONGEST_NOTE])

    @page.callback(Output("rerun", "children"), on="marked")
    def offer_rerun(view: View) -> Component | None:
        waiting = set(_confirmed(view)) - set(view.analysis.settings.exclude)
        text = f"Run again without the {count(len(waiting), 'confirmed row')}"
        return button(text, "exclude", "quiet", title="See what they were masking") if waiting else None

    @page.callback(Input("exclude", "n_clicks"), initial=False)
    def run_without_confirmed(view: View, clicks: int | None) -> None:
        if clicks:
            _run_without(view, _confirmed(view))

    @page.callback(Input("undo-exclude", "n_clicks"), initial=False)
    def undo(view: View, _: int) -> None:
        _run_without(view, [])


def _stored(view: View) -> tuple[str, str]:
    return view.workspace.marks(view.id).get(view.analysis.table.lines[view.focus.row], ("", ""))


def _confirmed(view: View) -> list[int]:
    return sorted(lines_marked(view.workspace.marks(view.id), "confirmed"))


def _run_without(view: View, lines: list[int]) -> None:
    job.open_after(view.id, view.workspace.change(view.id, exclude=lines))
