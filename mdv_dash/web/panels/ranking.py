"""The card of findings and ranked rows. The server sorts and filters the rows, and sends those in view."""

from typing import Any

import numpy as np
from dash import Input, Output, State, dcc, html, no_update
from dash.development.base_component import Component
from dash_ag_grid import AgGrid

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.views.marks import MARKS
from mdv_dash.backend.views.ranking import Ranking
from mdv_dash.web import linked
from mdv_dash.web.page import Key, Page, View, follows
from mdv_dash.web.panels import findings, set_aside
from mdv_dash.web.parts import CHOSEN, GRID_THEME, button, choice, lasting_field
from mdv_dash.workspace.record import Record

NUMBER = {"type": "rightAligned", "valueFormatter": {"function": "shortNumber(params.value)"}}
COLUMNS: list[dict[str, Any]] = [
    {
        "field": "rank",
        "headerName": "#",
        "valueFormatter": {"function": "wholeNumber(params.value)"},
    },
    {"field": "name", "headerName": "Row", "tooltipField": "name"},
    {"field": "score", "width": 78, **NUMBER, "cellStyle": {"function": "scoreBar(params.data)"}},
    {"field": "reason", "flex": 4, "minWidth": 130, "cellRenderer": "Reason"},
    # These two appear once they hold something.
    {"field": "mark", "width": 82, "initialHide": True},
    {
        "field": "note",
        "flex": 1,
        "minWidth": 70,
        "initialHide": True,
        "sortable": False,
        "tooltipField": "note",
    },
]
FILTERS = [("kind-filter", CHOSEN), ("mark-filter", CHOSEN), ("taught", "data"), ("query", "data")]
QUERY = [("ranked", "columnState"), *FILTERS]


def layout(record: Record, analysis: Analysis) -> Component:
    kinds = {"all": "All rows", "unusual": "Unusual rows", "finding": "This finding"}
    kinds |= {kind: kind.capitalize() for kind in analysis.kinds.categories}
    if record.settings.exclude:
        kinds["new"] = "Newly unusual"
    marks = {"all": "Any mark", "unmarked": "Unmarked"} | {mark: mark.capitalize() for mark in MARKS}
    marks |= {"corrected": "Corrected", "noted": "With a note"}
    tabs = [
        button("Findings", role="tab", data_list="findings"),
        button("Ranked rows", role="tab", data_list="rows"),
    ]
    tools = [
        html.Div(tabs, role="tablist"),
        html.Span(id="progress", role="status"),
        choice("kind-filter", "Kind", kinds, "all", quiet=True),
        choice("mark-filter", "Mark", marks, "all", quiet=True),
        lasting_field("search", "Find a row", quiet=True, type="search", placeholder="Find a row"),
    ]
    digits, names = len(str(len(analysis.table))), analysis.table.row_names([0, -1])
    name_width = min(16 + 8 * max(map(len, names)), 170)
    grid = AgGrid(
        id="ranked",
        columnDefs=[
            COLUMNS[0] | {"width": 18 + 8 * digits},
            COLUMNS[1] | {"width": name_width},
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
    stores = [dcc.Store(name) for name in ("query", "taught", "place", "move", "found")]
    offers = [
        button(None, "teach", "quiet", data_teach="marks", title="Order the unreviewed rows by your marks"),
        button(None, "unteach", "quiet", data_teach=""),
        set_aside.offer(),
    ]
    content = [
        html.Div(tools, className="bar tabs"),
        html.Div([findings.layout(analysis), grid], "lists"),
        set_aside.layout(record),
        html.Div(offers, "offers", className="bar"),
        *stores,
    ]
    return html.Section(content, "ranking", className="card")


def register(page: Page) -> None:
    findings.register(page)

    @page.callback(
        Output("ranked", "getRowsResponse"),
        Input("ranked", "getRowsRequest"),
        *(State(*control) for control in FILTERS),
        initial=False,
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

    reordered = [follows(Key.SCORED), *(Input(*control) for control in FILTERS)]
    page.in_browser("() => mdv.reloadTable(true)", *reordered, initial=False)
    page.in_browser("() => mdv.reloadTable(false)", follows(Key.JUDGED), follows(Key.MARKED), initial=False)
    page.in_browser("found => mdv.scrollTable(found.place)", Input("place", "data"), initial=False)
    page.in_browser("found => mdv.found(found)", Input("found", "data"), initial=False)

    @page.callback(
        Output("place", "data"),
        *(Input(*control) for control in QUERY),
        on=[Key.SHOWN, Key.SCORED],
        initial=False,
    )
    def find_place(view: View, *query: Any) -> dict[str, Any]:
        places = np.flatnonzero(_ranking(view, *query).rows() == view.focus.row)
        return {"place": next(iter(places), None)}

    @page.callback(
        Output("found", "data"), Input("move", "data"), *(State(*control) for control in QUERY), initial=False
    )
    def find_row(view: View, move: dict[str, Any], *query: Any) -> dict[str, Any]:
        """The row that a step, a search, a new order or a click near a point leads to; `None` to stay."""
        if "near" in move:
            row = linked.nearest(view.focus, move["near"])
        elif "search" in move:
            row = _ranking(view, *[*query[:-1], move["search"]]).best_match()
        else:
            lines = view.analysis.table.lines
            start, skipped = np.argmax(lines == move["line"]), np.flatnonzero(np.isin(lines, move["past"]))
            row = _ranking(view, *query).beside(int(start), move["by"], skipped)
        return {"ticket": move["ticket"], "row": row}


def _ranking(
    view: View,
    columns: list[dict[str, Any]] | None,
    kind: str,
    mark: str,
    taught: list[list[int]] | None,
    search: str | None,
) -> Ranking:
    by = next((column for column in columns or () if column.get("sort")), {"colId": "rank", "sort": "asc"})
    return Ranking(
        view.analysis,
        view.ranked_by,
        by["colId"],
        by["sort"] == "desc",
        kind,
        mark,
        search or "",
        view.marks,
        set_aside.flagged_before(view) if kind == "new" else (),
        {line for line, _ in view.corrections},
        (tuple(taught[0]), tuple(taught[1])) if taught else None,
        view.focus.finding,
    )
