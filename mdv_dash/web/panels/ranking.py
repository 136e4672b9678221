"""The ranked table. The server sorts, filters and searches; the browser holds only the rows in view."""

from typing import Any

import numpy as np
from dash import Input, Output, State, dcc, html, no_update, set_props
from dash.development.base_component import Component
from dash_ag_grid import AgGrid

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.views.ranking import MARKS, Ranking
from mdv_dash.backend.wording import count
from mdv_dash.web.page import Page, View, put
from mdv_dash.web.parts import CHOSEN, GRID_THEME, attributes, button, choice, field
from mdv_dash.workspace.store import Record

NUMBER = {"type": "rightAligned", "valueFormatter": {"function": "shortNumber(params.value)"}}
COLUMNS = [
    {
        "field": "rank",
        "headerName": "#",
        "width": 52,
        "valueFormatter": {"function": "wholeNumber(params.value)"},
    },
    {"field": "name", "headerName": "Row", "flex": 2, "tooltipField": "name"},
    {"field": "score", "width": 92, **NUMBER, "cellStyle": {"function": "scoreBar(params.data)"}},
    {"field": "mdv", "headerName": "MDV", "width": 62, **NUMBER},
    {"field": "kind", "headerName": "Finding", "width": 116, "cellRenderer": "Kind"},
    {"field": "reason", "flex": 5, "minWidth": 90, "sortable": False, "tooltipField": "reason"},
    {"field": "mark", "width": 76},
]
FILTERS = [("kind-filter", CHOSEN), ("mark-filter", CHOSEN), ("search", "value")]
QUERY = [State("ranked", "columnState"), *(State(*control) for control in FILTERS)]


def layout(record: Record, analysis: Analysis) -> Component:
    kinds = {"all": "All rows", "unusual": "Unusual rows"} | {
        kind: kind.capitalize() for kind in analysis.kinds.categories
    }
    if record.settings.exclude:
        kinds["new"] = "Newly unusual"
    marks = {"all": "Any mark", "unmarked": "Unmarked"} | {mark: mark.capitalize() for mark in MARKS}
    search = dcc.Input(
        id="search", type="search", placeholder="Find an id or label", debounce=0.3, autoComplete="off"
    )
    tools = [
        html.H2("Ranked rows"),
        field("Find a row", search, quiet=True),
        choice("kind-filter", "Kind", kinds, "all", quiet=True),
        choice("mark-filter", "Mark", marks, "all", quiet=True),
    ]
    digits, names = len(str(len(analysis.table))), analysis.table.row_names([0, -1])
    name_width = min(22 + 8 * max(map(len, names)), 220)
    grid = AgGrid(
        id="ranked",
        columnDefs=[
            COLUMNS[0] | {"width": 22 + 9 * digits},
            COLUMNS[1] | {"minWidth": name_width},
            *COLUMNS[2:],
        ],
        rowModelType="infinite",
        getRowId="rowId(params.data)",
        style={"height": None},
        dashGridOptions={
            "theme": GRID_THEME,
            "cacheBlockSize": 60,
            "maxBlocksInCache": 20,
            "maxConcurrentDatasourceRequests": 1,
            "suppressCellFocus": True,
            "suppressMovableColumns": True,
            "suppressMultiSort": True,
            "animateRows": False,
        },
    )
    content = [html.Div(tools, className="bar"), grid, _set_aside(record, analysis), dcc.Store("place")]
    return html.Section([*content, html.Div(id="rerun", className="bar")], "ranking", className="card")


def register(page: Page) -> None:
    @page.callback(
        Output("ranked", "getRowsResponse"), Input("ranked", "getRowsRequest"), *QUERY[1:], initial=False
    )
    def list_rows(view: View, request: dict[str, Any] | None, *filters: Any) -> Any:
        if request is None:
            return no_update
        ranking = _ranking(view, request["sortModel"], *filters)
        rows = ranking.rows()
        return {
            "rowData": ranking.describe(rows[request["startRow"] : request["endRow"]]),
            "rowCount": len(rows),
        }

    stale = [Input("scored", "data"), *(Input(*control) for control in FILTERS)]
    page.in_browser("() => mdv.reloadTable(true)", *stale, initial=False)
    page.in_browser(
        "() => mdv.reloadTable(false)", Input("judged", "data"), Input("marked", "data"), initial=False
    )
    page.in_browser("cell => mdv.select(cell.rowId)", Input("ranked", "cellClicked"), initial=False)
    page.in_browser("place => mdv.scrollTable(place)", Input("place", "data"), initial=False)

    @page.callback(Output("place", "data"), *QUERY, on="shown", initial=False)
    def find_place(view: View, *query: Any) -> Any:
        return next(iter(np.flatnonzero(_ranking(view, *query).rows() == view.focus.row)), None)

    @page.callback(Input("search", "value"), *QUERY, initial=False)
    def select_match(view: View, text: str | None, *query: Any) -> None:
        if text and (row := _ranking(view, *query).best_match()) is not None:
            put("row", row)

    @page.callback(Input("step", "data"), *QUERY, initial=False)
    def step(view: View, move: dict[str, int], *query: Any) -> None:
        row = _ranking(view, *query).beside(view.focus.row, move["by"], view.selection)
        # Set even at the end of the table, because further keys wait for a row to arrive.
        put("row", view.focus.row if row is None else row)

    @page.callback(Input("show-new", "n_clicks"), initial=False)
    def show_new(view: View, _: int) -> None:
        set_props("kind-filter", {CHOSEN: "new"})


def _ranking(
    view: View, columns: list[dict[str, Any]] | None, kind: str, mark: str, search: str | None
) -> Ranking:
    by = next((column for column in columns or () if column.get("sort")), {"colId": "rank", "sort": "asc"})
    before = view.workspace.store.record(view.id).flagged_before if kind == "new" else ()
    marks = view.workspace.marks(view.id)
    return Ranking(
        view.analysis,
        view.ranked_by,
        by["colId"],
        by["sort"] == "desc",
        kind,
        mark,
        search or "",
        marks,
        before,
    )


def _set_aside(record: Record, analysis: Analysis) -> Component | None:
    if not record.settings.exclude:
        return None
    new = len(Ranking(analysis, kind="new", flagged_before=record.flagged_before).rows())
    found = f"They were masking {count(new, 'unusual row')}." if new else "They were masking nothing."
    content = [
        html.Span(f"Run without {count(len(record.settings.exclude), 'confirmed row')}. {found}"),
        button("Show", "show-new", "quiet", hidden=not new),
        button("Undo", "undo-exclude", "quiet"),
    ]
    return html.Div(content, "set-aside", className="bar", **attributes(role="status"))
