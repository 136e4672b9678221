"""Below the three plots: the row column by column, and the ordinary rows most like it."""

from dash import Output, html
from dash.development.base_component import Component

from mdv_dash.backend.tables.table import as_text
from mdv_dash.backend.wording import number
from mdv_dash.figures.catalog import PLOTS
from mdv_dash.figures.theme import Figure
from mdv_dash.web.page import Key, Page, View
from mdv_dash.web.parts import button, graph_id, plot_section, table

COLUMNS_SHOWN, NEIGHBOURS_SHOWN = 3, 3


def layout() -> Component:
    nearest = html.Section(
        [html.Div(html.H3("Nearest ordinary rows"), className="bar"), html.Div(id="nearest")]
    )
    return html.Div([plot_section("columns"), nearest], "details", className="card")


def register(page: Page) -> None:
    @page.callback(
        Output(graph_id("columns"), "figure"), Output("nearest", "children"), on=[Key.SHOWN], initial=False
    )
    def show_details(view: View) -> tuple[Figure, Component]:
        focus = view.focus
        source, why = focus.analysis.table, focus.why
        named = dict.fromkeys(
            [*why.columns, *(cell.column for cell in why.cells), *focus.analysis.space.columns]
        )
        columns = [name for name in named if name in source.cells][:COLUMNS_SHOWN]
        others = [int(row) for row in why.nearest[:NEIGHBOURS_SHOWN]]
        links = [
            button(name, kind="link", data_row=row, title=name)
            for name, row in zip(source.row_names(others), others, strict=True)
        ]
        rows = [
            [name, *(_written(source.cells[column].iloc[row]) for column in columns)]
            for name, row in zip(["This row", *links], [focus.row, *others], strict=True)
        ]
        return PLOTS["columns"].figure(focus), table(["Row", *columns], rows)


def _written(cell: object) -> str:
    return number(cell, 7) if isinstance(cell, float) else as_text(cell)
