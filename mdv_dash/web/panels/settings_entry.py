"""A filled form as settings."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mdv_dash.backend.errors import SettingsError
from mdv_dash.backend.settings import OPTIONS, READING, Role, Settings
from mdv_dash.backend.tables import read_table
from mdv_dash.backend.tables.cells import as_text
from mdv_dash.backend.tables.names import names_in
from mdv_dash.web.parts import typed_number

ABOUT_LINES = ("header", "header_rows", "units", "start", "totals", "exclude")
SHARED_ROLES = {Role.MEASUREMENT, Role.CATEGORY, Role.LABEL}
WITHIN_TOO = "within-too"
"""The field of a second column to compare within."""


def as_entry(value: Any) -> str:
    """A setting as its field shows it."""
    return ",".join(value) if isinstance(value, tuple) else "" if value is None else str(value)


def codes_entry(codes: Iterable[float] | None) -> str:
    return "; ".join(map(as_text, codes or ()))


def range_entry(ends: Iterable[float | None] | None) -> str:
    return "..".join(map(as_text, ends or ()))


def entered(old: Settings, entries: dict[str, Any], grids: list[list[dict[str, Any]]]) -> Settings:
    entries = entries | {"within": ",".join(filter(None, (entries["within"], entries[WITHIN_TOO])))}
    touched = [name for name in OPTIONS if as_entry(entries[name]) != as_entry(getattr(old, name))]
    changes = {name: _value(name, entries[name]) for name in touched}
    changes["cutoff"] = entries["cutoff"]
    newly_typed = entries["hand"] and isinstance(old.cutoff, str) and entries["cutoff"] == old.cutoff
    if entries["cutoff"] == "hand" or newly_typed:
        changes["cutoff"] = typed_number(entries["hand"], "The cutoff must be a number, such as 4.5")
        if changes["cutoff"] is None:
            raise SettingsError("A cutoff by hand needs a number. Type one, or choose the calibrated cutoff.")
    if changes.keys() & {"sheet", "orientation"}:  # What was chosen for these rows says nothing of others.
        changes = {name: getattr(Settings(), name) for name in ABOUT_LINES} | changes
    for columns in grids:
        changes |= _of_columns(old, columns)
    return replace(old, **changes)


def fitted_to(upload: Path, old: Settings, new: Settings) -> Settings:
    """Reading the file in another way may change its columns. Forget the choices for those that are gone."""
    reading = {name: getattr(new, name) for name in READING}
    named = new.roles or new.log or new.within or new.columns or new.missing or new.ranges
    if replace(old, **reading) == old or not named:
        return new
    names = read_table(upload, Settings(**reading)).columns
    return replace(
        new,
        roles={name: role for name, role in new.roles.items() if name in names},
        log=tuple(name for name in new.log if name in names),
        missing={name: codes for name, codes in new.missing.items() if name in names or name == "*"},
        ranges={name: ends for name, ends in new.ranges.items() if name in names},
        within=new.within if set(names_in(as_entry(new.within), names)) <= set(names) else None,
        columns=new.columns if set(new.columns or ()) <= set(names) else None,
    )


def _value(name: str, text: str | None) -> Any:
    option, default = OPTIONS[name], getattr(Settings(), name)
    if option.kind is str:
        return text or default
    span = f"from {option.low:g} to {option.high:g}" if option.high < 1e99 else f"{option.low:g} or more"
    need = f"{option.title} must be {'a whole number' if option.kind is int else 'a number'}, {span}"
    number = typed_number(text, need + ("" if default is None else f", such as {default}"))
    return default if number is None else number


def _of_columns(old: Settings, columns: list[dict[str, Any]]) -> dict[str, Any]:
    moved = {column["name"]: column["role"] for column in columns if column["role"] != column["was"]}
    for role in set(moved.values()) - SHARED_ROLES:
        if len(rivals := [column["name"] for column in columns if column["role"] == role]) > 1:
            raise SettingsError(
                f"Only one column can have the role “{role}”, and both “{rivals[0]}” and “{rivals[1]}” do. "
                "Make one of them a label."
            )
    logged = {column["name"]: column["role"] == Role.MEASUREMENT for column in columns if column["log"]}
    if misplaced := [name for name, measured in logged.items() if not measured and name not in old.log]:
        raise SettingsError(
            f"Only a measurement can have a log scale, and “{misplaced[0]}” is not one. "
            "Untick it, or change its role."
        )
    return {
        "roles": {**old.roles} | moved,
        "log": [name for name, measured in logged.items() if measured],
        "missing": _typed_in(columns, "missing", old.missing, _codes),
        "ranges": _typed_in(columns, "range", old.ranges, _ends),
    }


def _typed_in(
    columns: list[dict[str, Any]], field: str, old: Mapping[str, Any], read: Callable[[str, str], Any]
) -> dict[str, Any]:
    texts = {column["name"]: (column[field] or "").strip() for column in columns}
    kept = {name: value for name, value in old.items() if name not in texts}
    return kept | {name: read(name, text) for name, text in texts.items() if text}


def _codes(name: str, text: str) -> list[float | None]:
    need = f"What means blank in “{name}” must be numbers, such as -999; 9999"
    if re.search(r"\d,\d", text):  # Two codes, or one with a decimal comma?
        raise SettingsError(f"{need}, with a point for decimals; not {text!r}.")
    return [typed_number(code, need) for code in re.findall(r"[^;,\s]+", text)]


def _ends(name: str, text: str) -> list[float | None]:
    need = f"The valid range of “{name}” must be written like 0..14, 0.. or ..14"
    if text.count("..") != 1:
        raise SettingsError(f"{need}; not {text!r}.")
    return [typed_number(end, need) for end in text.split("..")]
