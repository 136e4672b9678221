"""Settings as a form, and a filled form as settings."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from dash import dcc, html
from dash.development.base_component import Component
from dash_ag_grid import AgGrid

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.errors import SettingsError
from mdv_dash.backend.settings import ESTIMATORS, OPTIONS, Role, Settings
from mdv_dash.backend.tables import Column, Table, read_table
from mdv_dash.backend.tables.table import as_text
from mdv_dash.web.parts import GRID_THEME, choice, field, typed_number

READING = ("sheet", "encoding", "separator", "decimal", "header", "totals")
SECTIONS = {
    "Reading the file": READING,
    "Comparing rows": ("within", "scaling"),
    "MDV": ("k_min", "k_max", "k_step", "trim", "algorithm"),
}
SECTIONS["Other methods"] = tuple(
    name for name in OPTIONS if not any(name in names for names in SECTIONS.values())
)
CUTOFFS = {"calibrated": "Calibrated on the data", "paper": "The paper's: MDV above 3", "hand": "By hand"}
PREVIEW_ROWS = 6


def entered(old: Settings, entries: dict[str, Any], grids: list[list[dict[str, Any]]]) -> Settings:
    changes: dict[str, Any] = {}
    for name, option in OPTIONS.items():
        value = entries[name] or None if option.kind is str else typed_number(entries[name], option.title)
        changes[name] = getattr(Settings(), name) if value is None else value
    changes["cutoff"] = entries["cutoff"]
    newly_typed = entries["hand"] and isinstance(old.cutoff, str) and entries["cutoff"] == old.cutoff
    if entries["cutoff"] == "hand" or newly_typed:
        changes["cutoff"] = typed_number(entries["hand"], "The cutoff")
        if changes["cutoff"] is None:
            raise SettingsError("A cutoff by hand needs a number. Type one, or choose the calibrated cutoff.")
    if changes["sheet"] != old.sheet:  # What was chosen for one sheet's rows says nothing of another's.
        changes |= {name: None for name in ("header", "totals") if changes[name] == getattr(old, name)}
        changes["exclude"] = ()
    for columns in grids:
        changes["roles"] = {**old.roles} | {c["name"]: c["role"] for c in columns if c["role"] != c["was"]}
        changes["log"] = [
            column["name"] for column in columns if column["log"] and column["role"] == Role.MEASUREMENT
        ]
    return replace(old, **changes)


def fitted_to(upload: Path, old: Settings, new: Settings) -> Settings:
    """Reading the file in another way may change its columns. Forget the choices for those that are gone."""
    reading = {name: getattr(new, name) for name in READING}
    if replace(old, **reading) == old or not (new.roles or new.log or new.within or new.columns):
        return new
    names = read_table(upload, Settings(**reading)).columns
    return replace(
        new,
        roles={name: role for name, role in new.roles.items() if name in names},
        log=tuple(name for name in new.log if name in names),
        within=new.within if new.within in names else None,
        columns=new.columns if set(new.columns or ()) <= set(names) else None,
    )


def form(settings: Settings, table: Table | None, notes: list[str], analysis: Analysis | None) -> list[Any]:
    data: list[Any] = [
        html.H3("What was assumed"),
        html.Ul([html.Li(note) for note in notes or ["Nothing."] if note]),
    ]
    if table is not None:
        skewed = analysis.space.skewed if analysis else []
        data += [
            html.H3("Columns"),
            _columns(table, settings, skewed),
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
    groups["Comparing rows"] += cutoff
    fieldsets = [html.Fieldset([html.Legend(title), *controls]) for title, controls in groups.items()]
    return [html.Div(data), html.Div(fieldsets)]


def _control(name: str, settings: Settings, table: Table | None) -> Component:
    option, value = OPTIONS[name], getattr(settings, name)
    assumed = table.assumed.get(name) if table is not None else None
    placeholder = "none" if name == "within" else "automatic" if assumed is None else f"found: {assumed}"
    choices: Any = ESTIMATORS if name == "estimator" else option.choices
    if table is not None and name in ("sheet", "within"):
        choices = table.sheets if name == "sheet" else table.named(Role.LABEL) + table.named(Role.KNOWN)
    if choices:
        titles = choices if isinstance(choices, dict) else {text: text for text in choices}
        automatic = {"": placeholder} if getattr(Settings(), name) is None else {}
        control = choice({"choice": name}, option.title, automatic | titles, value)
    else:
        control = field(
            option.title,
            dcc.Input("" if value is None else str(value), id={"typed": name}, placeholder=placeholder),
        )
    nothing_to_choose = name in ("sheet", "within") and table is not None and not choices
    return html.Div(control, title=option.help, hidden=nothing_to_choose)


def _columns(table: Table, settings: Settings, skewed: list[str]) -> AgGrid:
    rows = [
        {"name": name, "role": column.role, "was": column.role, "log": name in settings.log}
        | {"remarks": _remarks(column, name in skewed)}
        for name, column in table.columns.items()
    ]
    role = {
        "cellEditor": {"function": "ListEditor"},
        "cellEditorParams": {"values": list(Role)},
        "cellClass": "editable",
    }
    columns = [
        {"field": "name", "headerName": "Column", "flex": 2, "tooltipField": "name"},
        {"field": "role", "width": 130, "editable": True, **role},
        {"field": "log", "headerName": "Log scale", "width": 84, "editable": True},
        {"field": "remarks", "flex": 4, "tooltipField": "remarks"},
    ]
    return _grid({"grid": "columns"}, columns, rows, singleClickEdit=True, stopEditingWhenCellsLoseFocus=True)


def _remarks(column: Column, skewed: bool) -> str:
    remarks = ["strongly skewed: try the log scale"] if skewed else []
    remarks += [f"{times:,} × “{text}”" for text, times in list(column.unreadable.items())[:3]]
    remarks += [
        f"{times:,} {what}"
        for times, what in ((column.missing, "blank"), (column.infinite, "infinite"))
        if times
    ]
    return "; ".join(filter(None, [*remarks, column.unit and f"in {column.unit}", column.why]))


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
