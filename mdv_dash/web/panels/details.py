"""Below the three plots: the row column by column, the ordinary rows most like it, and all its cells."""

import numpy as np
from dash import Output, html
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.tables.table import as_text
from mdv_dash.backend.views.focus import Focus
from mdv_dash.backend.wording import count, number
from mdv_dash.figures.catalog import PLOTS
from mdv_dash.figures.theme import Figure
from mdv_dash.web.page import Key, Page, View
from mdv_dash.web.parts import button, graph_id, plot_section, table

COLUMNS_SHOWN, NEIGHBOURS_SHOWN = 4, 3
CELLS_SHOWN, LONGEST_CELL = 100, 200


def layout() -> list[Component]:
    nearest = [html.H3("Nearest ordinary rows"), html.Div(id="nearest")]
    return [
        html.Div([plot_section("columns"), html.Section(nearest)], "details", className="card"),
        html.Section([html.H3("The whole row"), html.P(id="whole-row")], "record", className="card"),
    ]


def register(page: Page) -> None:
    @page.callback(
        Output(graph_id("columns"), "figure"),
        Output("nearest", "children"),
        Output("whole-row", "children"),
        on=[Key.SHOWN],
        initial=False,
    )
    def show_details(view: View) -> tuple[Figure, Component, list[Component | str]]:
        return PLOTS["columns"].figure(view.focus), _nearest(view.focus), _whole_row(view.focus)


def _nearest(focus: Focus) -> Component:
    analysis, why = focus.analysis, focus.why
    others = why.nearest[:NEIGHBOURS_SHOWN].tolist()
    named = dict.fromkeys([*why.columns, *(cell.column for cell in why.cells), *analysis.space.columns])
    columns = [name for name in named if name in analysis.table.cells][:COLUMNS_SHOWN]
    names = ["This row", *(_link(analysis, row) for row in others)]
    rows = [
        [name, *(_cell(analysis, row, column) for column in columns)]
        for name, row in zip(names, [focus.row, *others], strict=True)
    ]
    return table(["Row", *columns], rows)


def _whole_row(focus: Focus) -> list[Component | str]:
    """Those of the reason come first. One text for all others, since each component slows a click."""
    cells = focus.analysis.table.cells.iloc[[focus.row]].astype(object).iloc[0]
    blamed = [name for name in focus.why.columns if name in cells and focus.why.is_outlier]
    others = [name for name in cells.index if name not in blamed]

    def listed(names: list[str]) -> str:
        return "".join(f"{name}: {_written(cells[name]) or 'blank'}\n" for name in names[:CELLS_SHOWN])

    more = f"and {count(len(others) - CELLS_SHOWN, 'more column')}" if len(others) > CELLS_SHOWN else ""
    return [html.Strong(listed(blamed)), listed(others) + more]


def _link(analysis: Analysis, row: int) -> Component | str:
    if row >= len(analysis.table):
        return "history"
    (name,) = analysis.table.row_names([row])
    return button(name, kind="link", data_row=row, title=name)


def _cell(analysis: Analysis, row: int, column: str) -> str:
    """Of the history, only the prepared rows are kept."""
    if row < len(analysis.table):
        return _written(analysis.table.cells[column].iloc[row])
    rows = analysis.space.rows
    said = rows.say_cell(row, column) if column in rows.feature_names else ""
    return said.removeprefix(column).strip(" “”")


def _written(cell: object) -> str:
    if isinstance(cell, float) and not np.isnan(cell):
        return number(cell, 7)
    return " ".join(as_text(cell)[:LONGEST_CELL].split())
