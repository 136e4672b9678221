"""Settings as a form."""

from typing import Any

from dash import dcc, html
from dash.development.base_component import Component
from dash_ag_grid import AgGrid

from mdv_dash.backend.settings import ESTIMATORS, OPTIONS, READING, Role, Settings
from mdv_dash.backend.tables import Column, Table
from mdv_dash.backend.tables.cells import as_text
from mdv_dash.backend.tables.names import names_in
from mdv_dash.web.panels.settings_entry import WITHIN_TOO, as_entry, codes_entry, range_entry
from mdv_dash.web.parts import GRID_THEME, choice, field

SECTIONS = {
    "Reading the file": READING,
    "Comparing rows": ("order", "scaling"),
    "MDV": ("k_min", "k_max", "k_step", "trim", "algorithm"),
}
SECTIONS["Other methods"] = tuple(
    name for name in OPTIONS if not any(name in names for names in (*SECTIONS.values(), ["within"]))
)
CUTOFFS = {"calibrated": "Calibrated on the data", "paper": "The paper's: MDV above 3", "hand": "By hand"}
CHOICES = {"estimator": ESTIMATORS, "order": {"any": "means nothing", "time": "is the order in time"}}
HOW_TO_FILL = (
    "Write codes that mean blank like -999; 9999, and a valid range like 0..14 or 0.. with an open end. "
    "A tick forces a log scale."
)
GROUPING = (Role.CATEGORY, Role.LABEL, Role.KNOWN)
PREVIEW_ROWS = 6


def form(now: Settings, settings: Settings, table: Table | None, notes: list[str]) -> list[Any]:
    """Filled with `settings`, which differ from those in force `now` when refused edits are brought back."""
    data: list[Any] = [
        html.H3("What was assumed"),
        html.Ul([html.Li(note) for note in notes or ["Nothing."] if note]),
    ]
    if table is not None:
        data += [
            html.H3("Columns"),
            html.P(HOW_TO_FILL, className="caption"),
            _columns(table, now, settings),
            html.H3("First rows"),
            _preview(table),
        ]
    by_hand = not isinstance(settings.cutoff, str)
    cutoff = [
        choice({"choice": "cutoff"}, "Cutoff", CUTOFFS, "hand" if by_hand else str(settings.cutoff)),
        field(
            "Overall score, if by hand",
            dcc.Input(str(settings.cutoff) if by_hand else "", id={"typed": "hand"}),
        ),
    ]
    groups = {title: [_control(name, settings, table) for name in names] for title, names in SECTIONS.items()}
    groups["Comparing rows"] = [*_within(settings, table), *groups["Comparing rows"], *cutoff]
    fieldsets = [html.Fieldset([html.Legend(title), *controls]) for title, controls in groups.items()]
    return [html.Div(data), html.Div(fieldsets)]


def _control(name: str, settings: Settings, table: Table | None) -> Component:
    option, value = OPTIONS[name], as_entry(getattr(settings, name))
    assumed = table.assumed.get(name) if table is not None else None
    placeholder = "automatic" if assumed is None else f"found: {assumed}"
    choices: Any = CHOICES.get(name, option.choices)
    if table is not None and name == "sheet":
        choices = table.sheets
    if choices:
        titles = choices if isinstance(choices, dict) else {text: text for text in choices}
        automatic = {"": placeholder} if getattr(Settings(), name) is None else {}
        control = choice(
            {"choice": name},
            option.title,
            automatic | titles | ({} if value in ("", *titles) else {value: value}),
            value,
        )
    else:
        control = field(
            option.title,
            dcc.Input(value, id={"typed": name}, placeholder=placeholder),
        )
    nothing_to_choose = name == "sheet" and table is not None and not choices and not value
    return html.Div(control, title=option.help, hidden=nothing_to_choose)


def _within(settings: Settings, table: Table | None) -> list[Component]:
    """Two lists. The second also holds whatever further columns were named from the command line."""
    option, columns = OPTIONS["within"], table.columns if table is not None else {}
    groupings = [name for name, column in columns.items() if column.role in GROUPING]
    first, *others = names_in(as_entry(settings.within), columns) or [""]
    lists = {"within": (option.title, first), WITHIN_TOO: ("And within", ",".join(others))}
    return [
        html.Div(
            choice({"choice": id}, title, {name: name or "none" for name in ("", *groupings, value)}, value),
            title=option.help,
            hidden=not (groupings or first),
        )
        for id, (title, value) in lists.items()
    ]


def _columns(table: Table, now: Settings, settings: Settings) -> AgGrid:
    rows = [
        {
            "name": name,
            "role": settings.roles.get(name, column.role),
            "was": now.roles.get(name, column.role),
            "log": name in settings.log,
            "missing": codes_entry(settings.missing.get(name)),
            "range": range_entry(settings.ranges.get(name)),
            "remarks": _remarks(column),
        }
        for name, column in table.columns.items()
    ]
    role = {
        "cellEditor": {"function": "ListEditor"},
        "cellEditorParams": {"values": list(Role)},
        "cellClass": "editable",
    }
    typed = {"width": 90, "editable": True, "cellDataType": "text", "cellClass": "typed"}
    name_width = min(16 + 7 * max(8, *map(len, table.columns)), 160)
    columns = [
        # Pinned, so that it stays in view on a phone while the others scroll.
        {
            "field": "name",
            "headerName": "Column",
            "width": name_width,
            "pinned": "left",
            "tooltipField": "name",
        },
        {"field": "role", "width": 112, "editable": True, **role},
        {"field": "remarks", "headerName": "Why", "flex": 1, "minWidth": 150, "tooltipField": "remarks"},
        {"field": "missing", "headerName": "Means blank", **typed},
        {"field": "range", "headerName": "Valid range", **typed},
        {"field": "log", "headerName": "Log scale", "width": 76, "editable": True},
    ]
    return _grid({"grid": "columns"}, columns, rows, singleClickEdit=True, stopEditingWhenCellsLoseFocus=True)


def _remarks(column: Column) -> str:
    remarks = [f"{times:,} × “{text}”" for text, times in list(column.unreadable.items())[:3]]
    remarks += [
        f"{times:,} {what}"
        for times, what in ((column.missing, "blank"), (column.infinite, "infinite"))
        if times
    ]
    return "; ".join(filter(None, [column.why, *remarks, column.unit and f"in {column.unit}"]))


def _preview(table: Table) -> AgGrid:
    # Fields are numbered because the grid reads a dot in a field's name as a path.
    columns = [
        {"field": f"c{place}", "headerName": name, "width": 110} for place, name in enumerate(table.columns)
    ]
    head = table.cells.head(PREVIEW_ROWS).itertuples(index=False)
    return _grid(
        "preview", columns, [{f"c{place}": as_text(cell) for place, cell in enumerate(row)} for row in head]
    )


def _grid(id: Any, columns: list[Any], rows: list[Any], **options: Any) -> AgGrid:
    return AgGrid(
        id=id,
        columnDefs=columns,
        rowData=rows,
        defaultColDef={"sortable": False},
        style={"height": 48 + 26 * min(len(rows), 10)},
        dashGridOptions={"theme": GRID_THEME, "suppressMovableColumns": True, **options},
    )
