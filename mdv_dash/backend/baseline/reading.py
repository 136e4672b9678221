"""Read a batch with the roles of its history, whatever the batch alone would suggest."""

from collections.abc import Iterable, Mapping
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


def read_batch(
    source: Source, history: History, fitted: Settings, settings: Settings, name: str | None
) -> Batch:
    """`fitted` are the history's settings."""
    if fixed := [
        key for key in FIXED if getattr(settings, key) not in (getattr(s, key) for s in (Settings(), fitted))
    ]:
        raise SettingsError(
            f"A batch is judged under the settings of its baseline, so {fixed[0]!r} cannot be changed here. "
            "Change it in the history, and make the baseline again."
        )
    if callable(read := getattr(source, "read", None)):
        source = read()  # It may have to be read more than once.
    plain = replace(settings, **{key: getattr(Settings(), key) for key in FIXED})

    def under(roles: Mapping[str, Role], renamed: Mapping[str, str]) -> Table:
        def own(by_column: Mapping[str, Any]) -> dict[str, Any]:
            return {renamed.get(key, key): item for key, item in by_column.items() if key in (*roles, "*")}

        return read_table(
            source, replace(plain, roles=own(roles), missing=own(fitted.missing), order=fitted.order), name
        )

    renamed: dict[str, str] = {}
    try:
        table = under(history.roles, renamed)
    except SettingsError:
        seen = _first_look(source, plain, history, name)
        renamed = _renamed(seen, history)
        found = {
            key: seen.columns[own] for key in history.roles if (own := renamed.get(key, key)) in seen.columns
        }
        _require_fit(history, seen, found)
        roles = {
            key: Role.CATEGORY
            if history.roles[key] in NUMERIC and not _has_numbers(seen, column.name)
            else history.roles[key]
            for key, column in found.items()
        }
        fitted = replace(
            fitted, missing={k: v for k, v in fitted.missing.items() if k == "*" or roles.get(k) in NUMERIC}
        )
        table = under(roles, renamed)
    known = {renamed.get(key, key): key for key in history.roles}
    missing = [key for key in needed(history) if renamed.get(key, key) not in table.columns]
    extra = [own for own in table.columns if own not in known]
    table = replace(
        table,
        columns=table.columns
        | {own: replace(table.columns[own], role=Role.LABEL, why="not in the baseline") for own in extra},
        notes=table.notes
        + [f"Not judged, because the baseline has no such column: {listed(extra)}."] * bool(extra),
        time=_on_the_same_clock(
            table.time, history.time, fitted.order == "time" and Role.TIME not in history.roles.values()
        ),
        within=[renamed.get(key, key) for key in history.within],
    )
    return Batch(_with_blanks(table, history, renamed), renamed, missing)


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


def _require_fit(history: History, seen: Table, found: Mapping[str, Column]) -> None:
    lacking = [key for key in history.values if key not in found]
    if 2 * len(lacking) > history.values.shape[1]:
        raise TableError(
            f"This table does not fit the baseline: it lacks {listed(lacking)}, "
            f"and has {listed(list(seen.columns))}. Check that it is the right file and the right baseline."
        )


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
