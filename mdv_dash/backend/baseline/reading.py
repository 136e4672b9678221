"""Read a batch with the roles of its history, whatever the batch alone would suggest."""

from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any

import numpy as np
import pandas as pd

from mdv_dash.backend.baseline.drift import differ
from mdv_dash.backend.baseline.history import NUMERIC, History
from mdv_dash.backend.errors import MDVDashError, SettingsError, TableError
from mdv_dash.backend.settings import Role, Settings
from mdv_dash.backend.tables import Column, Source, Table, Times, read_table
from mdv_dash.backend.wording import listed

FIXED = ("columns", "roles", "log", "within", "order", "missing", "ranges", "spatial_neighbours")
"""The settings that a baseline was fitted under, and a batch cannot change."""
ALIKE = 0.6


@dataclass(frozen=True, eq=False)
class Batch:
    table: Table
    """With a blank column in the place of each missing one."""
    renamed: dict[str, str]
    """The batch's name for a column of the history."""
    missing: list[str]


def has_columns(wanted: Iterable[str], names: Iterable[str]) -> bool:
    """Whether a table with these names is worth offering to a baseline that judges the `wanted` ones."""
    own = set(wanted)
    return len(own & set(names)) >= 0.7 * len(own)


def without_fixed(settings: Settings) -> Settings:
    return replace(settings, **{key: getattr(Settings(), key) for key in FIXED})


def read_batch(
    source: Source, history: History, fitted: Settings, settings: Settings, name: str | None
) -> Batch:
    """`fitted` are the history's settings."""
    plain = without_fixed(settings)
    for key in FIXED:
        if getattr(settings, key) not in (getattr(plain, key), getattr(fitted, key)):
            raise SettingsError(
                f"A batch is judged under the settings of its baseline, so {key!r} cannot be changed here. "
                "Change it in the history, and make the baseline again."
            )
    if callable(read := getattr(source, "read", None)):
        source = read()  # It may have to be read more than once.

    def read_under(roles: Mapping[str, Role], renamed: Mapping[str, str]) -> Table:
        codes = {key: own for key, own in fitted.missing.items() if key == "*" or roles.get(key) in NUMERIC}
        roles, codes = _under_names(roles, renamed), _under_names(codes, renamed)
        return read_table(source, replace(plain, roles=roles, missing=codes, order=fitted.order), name)

    renamed: dict[str, str] = {}
    try:
        table = read_under(history.roles, renamed)
    except SettingsError:  # A column is missing, or no longer holds numbers.
        seen = _first_look(source, plain, history, name)
        renamed = _renamed(seen, history)
        table = read_under(_roles_that_fit(history, seen, renamed), renamed)
    missing = [key for key in needed(history) if renamed.get(key, key) not in table.columns]
    by_row = fitted.order == "time" and Role.TIME not in history.roles.values()
    table = replace(
        _without_extras(table, _under_names(history.roles, renamed)),
        time=_on_the_same_clock(table.time, history.time, by_row),
        within=[renamed.get(key, key) for key in history.within],
    )
    return Batch(_with_blanks(table, history, renamed), renamed, missing)


def _under_names(by_column: Mapping[str, Any], renamed: Mapping[str, str]) -> dict[str, Any]:
    return {renamed.get(key, key): item for key, item in by_column.items()}


def _without_extras(table: Table, known: Container[str]) -> Table:
    """Columns that the history never had become labels."""
    if not (extra := [name for name in table.columns if name not in known]):
        return table
    labels = {
        name: replace(table.columns[name], role=Role.LABEL, why="not in the baseline") for name in extra
    }
    note = f"Not judged, because the baseline has no such column: {listed(extra)}."
    return replace(table, columns=table.columns | labels, notes=[*table.notes, note])


def needed(history: History) -> list[str]:
    return [name for name, role in history.roles.items() if name in history.values or role == Role.TIME]


def _has_numbers(table: Table, name: str) -> bool:
    return table.columns[name].numeric and not np.isnan(table.numbers(name)).all()


def _first_look(source: Source, settings: Settings, history: History, name: str | None) -> Table:
    try:
        return read_table(source, settings, name)
    except TableError:
        # A few rows may show nothing to judge until some column is given a role.
        for column in list(history.values)[:5]:
            with suppress(MDVDashError):
                return read_table(source, replace(settings, roles={column: Role.CATEGORY}), name)
        raise


def _roles_that_fit(history: History, seen: Table, renamed: Mapping[str, str]) -> dict[str, Role]:
    """The history's roles, for the columns that are there. Raises if most are not."""
    roles = {key: role for key, role in history.roles.items() if renamed.get(key, key) in seen.columns}
    lacking = [key for key in history.values if key not in roles]
    if 2 * len(lacking) > history.values.shape[1]:
        raise TableError(
            f"This table does not fit the baseline: it lacks {listed(lacking)}, "
            f"and has {listed(list(seen.columns))}. Check that it is the right file and the right baseline."
        )
    # Any cells can be read as a category. `_with_blanks` then makes these blank.
    unreadable = [k for k in roles if roles[k] in NUMERIC and not _has_numbers(seen, renamed.get(k, k))]
    return roles | dict.fromkeys(unreadable, Role.CATEGORY)


def _renamed(seen: Table, history: History) -> dict[str, str]:
    """Pair lost and new columns that are alike in two of name, place and values."""
    old, new = list(history.roles), list(seen.columns)
    lost, extra = [key for key in needed(history) if key not in new], [own for own in new if own not in old]
    pairs = []
    for key in lost[:50]:
        for own in extra[:50]:
            spelling = SequenceMatcher(None, key.casefold(), own.casefold()).ratio()
            contained = key.casefold() in own.casefold() and len(key) > 1
            # Where most names are strange, a place means nothing.
            placed = old.index(key) == new.index(own) and 2 * len(lost) <= len(old)
            signs = (
                (spelling >= ALIKE or contained)
                + (spelling == 1)
                + placed
                + _holds_the_same(seen, own, history, key)
            )
            if signs >= 2:
                pairs.append((signs + spelling, key, own))
    renamed: dict[str, str] = {}
    for _, key, own in sorted(pairs, reverse=True):
        if key not in renamed and own not in renamed.values():
            renamed[key] = own
    return renamed


def _holds_the_same(seen: Table, own: str, history: History, key: str) -> bool:
    if key not in history.values:
        return seen.time is not None and seen.time.name == own
    if not history.is_numeric(key):
        return bool(
            pd.Series(seen.levels(own)).dropna().isin(history.values[key].cat.categories).mean() > 0.8
        )
    if not seen.columns[own].numeric:
        return False
    then, now = history.values[key].dropna().to_numpy(), pd.Series(seen.numbers(own)).dropna().to_numpy()
    return bool(
        len(then) and len(now) and then.min() <= np.median(now) <= then.max() and not differ(then, now)
    )


def _on_the_same_clock(now: Times | None, then: Times | None, by_row: bool) -> Times | None:
    """The batch's times as numbers that go on from the history's. `None` if they are of another kind."""
    if not (now and then) or now.is_date != then.is_date or bool(now.labels) != bool(then.labels):
        return None
    if by_row:
        return replace(now, values=now.values + np.nanmax(then.values))
    if now.labels:
        labels = pd.Index([*then.labels, *now.labels]).unique()
        places = np.r_[labels.get_indexer(now.labels), np.nan]
        return replace(
            now, values=places[np.nan_to_num(now.values, nan=-1).astype(int)], labels=tuple(labels)
        )
    return now


def _with_blanks(table: Table, history: History, renamed: Mapping[str, str]) -> Table:
    """Every judged column of the history is there under its role, if only as blanks."""
    columns, numbers, cells, aside = dict(table.columns), dict(table._numbers), table.cells, table.aside
    for key in history.values:
        own, numeric = renamed.get(key, key), history.is_numeric(key)
        if own not in columns:
            cells = cells.assign(**{own: np.nan})
            aside = replace(aside, cells=aside.cells.assign(**{own: np.nan}))
        elif not numeric or columns[own].role in NUMERIC:
            continue
        columns[own] = Column(
            own, history.roles[key], "as in the baseline", numeric=numeric, missing=len(table)
        )
        if numeric:
            numbers[own] = np.full(len(table), np.nan)
            aside = replace(aside, numbers=aside.numbers | {own: np.full(len(aside), np.nan)})
    units = table.written_units and table.written_units + [""] * (len(columns) - len(table.columns))
    return replace(table, columns=columns, cells=cells, aside=aside, written_units=units, _numbers=numbers)
