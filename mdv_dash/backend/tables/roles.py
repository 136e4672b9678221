"""Give each column its role: by its own cells, then beside the other columns, then as the person set it.

No role depends on the order of the rows, or the scores would.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.errors import SettingsError, TableError
from mdv_dash.backend.settings import Role, Settings
from mdv_dash.backend.tables import names
from mdv_dash.backend.tables.calendar_parts import is_time_of_day
from mdv_dash.backend.tables.cells import as_text
from mdv_dash.backend.tables.dates import Dates, dates_in_numbers, read_dates
from mdv_dash.backend.tables.guesses import (
    EMPTY,
    TWO_VALUES,
    Choice,
    counts_of,
    of_numbers,
    of_text,
    repeat,
    unmeasured,
)
from mdv_dash.backend.tables.numbers import Reading
from mdv_dash.backend.tables.table import Draft, UnclearTable
from mdv_dash.backend.tables.times import Times
from mdv_dash.backend.tables.timing import Timing, find_timing, in_natural_order, numbered
from mdv_dash.backend.wording import listed

_PLACES = {Role.LATITUDE: ("lat|latitude", 90), Role.LONGITUDE: ("lon|long|lng|longitude", 360)}
_NEEDS_NUMBERS = (Role.MEASUREMENT, Role.X, Role.Y, Role.LATITUDE, Role.LONGITUDE)
_CYCLES = ("quarter", "month", "weekday", "hour")
_DATES = Choice(Role.LABEL, "dates or times")


class Roles(NamedTuple):
    choices: dict[str, Choice]
    time: Times | None
    within: list[str]


def assign_roles(
    cells: pd.DataFrame, lines: Ints, draft: Draft, readings: dict[str, Reading], settings: Settings
) -> Roles:
    """`readings` holds the columns of numbers, and `lines` the rows' numbers in the file."""
    words = {name: names.words_of(heading) for name, heading in zip(cells, draft.headings, strict=True)}
    ours = names.ours_among(cells)
    theirs = {name: text for name, text in words.items() if name not in ours}
    dates = {} if draft.plain else _dates(cells, theirs, readings, settings.date_order)
    roles = {}
    for place, name in enumerate(words):
        if name in ours:
            roles[name] = Choice(Role.LABEL, "an earlier result")
        elif name in dates or (name in readings and is_time_of_day(readings[name], words[name])):
            roles[name] = _DATES
        elif name in readings:
            categorical = isinstance(cells[name].dtype, pd.CategoricalDtype)
            roles[name] = of_numbers(readings[name], words[name], place == 0, categorical, draft.plain)
        else:
            roles[name] = of_text(cells[name], words[name])
        if roles[name].role == Role.MEASUREMENT and place in draft.unmeasured:
            roles[name] = unmeasured(readings[name], draft.unmeasured[place])

    numbers = {name: reading for name, reading in readings.items() if name in theirs and roles[name] != EMPTY}
    timing = find_timing(cells, theirs, numbers, dates, _with(roles, Role.CATEGORY))
    roles |= _of_time(timing, roles, dates)
    roles |= _coordinates(roles, words, readings)
    roles |= _spare_ids(roles, words, readings)
    roles |= _last_resort(roles, readings)
    within = _within(settings.within, list(roles))
    roles = _as_set(roles, readings, settings, within)
    _require_something_to_judge(roles, bool(readings))

    time = None
    for name in _with(roles, Role.TIME):
        time = timing.candidates.get(name) or (
            numbered(name, readings[name]) if name in readings else in_natural_order(cells[name])
        )
        if name in dates:
            _tell_date_order(cells[name], lines, dates[name], draft)
    return Roles(roles, time, within)


def _with(roles: dict[str, Choice], role: Role) -> list[str]:
    return [name for name, choice in roles.items() if choice.role == role]


def _dates(
    cells: pd.DataFrame, words: dict[str, str], readings: dict[str, Reading], order: str | None
) -> dict[str, Dates]:
    dates = {}
    for name in words:
        if (reading := readings.get(name)) is None:
            if found := read_dates(cells[name], order):
                dates[name] = found
        elif not (reading.unit or reading.duration or np.isnan(reading.values).all()):
            seconds = dates_in_numbers(reading.values, words[name], reading.whole)
            if seconds is not None:
                dates[name] = Dates(seconds)
    # One file has one habit, so a column that shows its order settles the others.
    if len(shown := {found.order for found in dates.values() if found.order and found.doubt is None}) == 1:
        for name in [name for name, found in dates.items() if found.doubt is not None]:
            dates[name] = read_dates(cells[name], next(iter(shown))) or dates[name]
    return dates


def _tell_date_order(cells: pd.Series, lines: Ints, dates: Dates, draft: Draft) -> None:
    if (row := dates.doubt) is not None:
        raise UnclearTable(
            f"Line {lines[row]} has {as_text(cells.iloc[row])!r} in column {cells.name!r}, and nothing in "
            "the file shows whether the day or the month comes first. "
            "Set the date order (date_order) to 'day-first' or 'month-first'.",
            "date_order",
        )
    if dates.order:
        draft.assumed["date_order"] = dates.order
        draft.notes.append(f"Dates in {cells.name} are read with the {dates.order.replace('-', ' ')}.")


def _of_time(timing: Timing, roles: dict[str, Choice], dates: dict[str, Dates]) -> dict[str, Choice]:
    """The time, and the columns that would be measured though they only tell the time."""
    found = {}
    for name in (*timing.candidates, *timing.parts):
        part, times = timing.parts.get(name), timing.candidates.get(name)
        if roles[name] == TWO_VALUES:
            continue
        if part in _CYCLES:
            found[name] = Choice(Role.CATEGORY, f"the {part}")
        elif times is not None:
            counts = counts_of(dates[name].seconds if name in dates else times.values)
            few = part == "year" or (len(counts) <= (2 if name in dates else 24) and repeat(counts))
            found[name] = Choice(Role.CATEGORY if few else Role.LABEL, _DATES.why)
        elif part:
            found[name] = Choice(Role.LABEL, f"the {part}")
    if timing.best is not None:
        joined = timing.joined.get(timing.best)
        found[timing.best] = Choice(
            Role.TIME, "orders the rows" + (f", with {listed(joined)}" if joined else "")
        )
    return found


def _coordinates(
    roles: dict[str, Choice], words: dict[str, str], readings: dict[str, Reading]
) -> dict[str, Choice]:
    measured, found = _with(roles, Role.MEASUREMENT), {}
    for role, (pattern, limit) in _PLACES.items():
        named = [name for name in measured if re.fullmatch(rf"({pattern})( deg| dd)?", words[name])]
        if len(named) == 1 and not (np.abs(readings[named[0]].values) > limit).any():
            found[named[0]] = Choice(role, "named as a coordinate")
    return found if len(found) == 2 < len(measured) else {}


def _spare_ids(
    roles: dict[str, Choice], words: dict[str, str], readings: dict[str, Reading]
) -> dict[str, Choice]:
    """One column names the rows: one called so if there is any, else text, else a number."""
    ids = sorted(
        _with(roles, Role.ID), key=lambda name: (not names.CODE.fullmatch(words[name]), name in readings)
    )
    return {name: Choice(Role.LABEL, roles[name].why if name in readings else "text") for name in ids[1:]}


def _last_resort(roles: dict[str, Choice], readings: dict[str, Reading]) -> dict[str, Choice]:
    """A table of nothing but two-valued numbers, such as 0 and 1, is measured."""
    varying = [name for name in _with(roles, Role.MEASUREMENT) if _varies(readings[name])]
    categories = _with(roles, Role.CATEGORY)
    if varying or any(roles[name] != TWO_VALUES for name in categories):
        return {}
    return dict.fromkeys(categories, Choice(Role.MEASUREMENT, "two values, and nothing else to measure"))


def _varies(reading: Reading) -> bool:
    return bool(np.fmin.reduce(reading.values) < np.fmax.reduce(reading.values))


def _within(setting: str | tuple[str, ...] | None, columns: list[str]) -> list[str]:
    within = names.names_in(setting, columns) if isinstance(setting, str) else list(setting or ())
    names.require_columns(within, columns, " to compare within")
    return list(dict.fromkeys(within))


def _as_set(
    roles: dict[str, Choice], readings: dict[str, Reading], settings: Settings, within: list[str]
) -> dict[str, Choice]:
    wanted = {name: Role.CATEGORY for name in within if roles[name].role in (Role.MEASUREMENT, Role.LABEL)}
    wanted |= dict.fromkeys(settings.columns or (), Role.MEASUREMENT)
    for name, role in settings.roles.items():
        if role != Role.MEASUREMENT or settings.columns is None:
            wanted[name] = role
    names.require_columns((*wanted, *settings.roles), roles)
    for name, role in wanted.items():
        if role in _NEEDS_NUMBERS and (name not in readings or roles[name] == EMPTY):
            raise SettingsError(
                f"The role {role.value!r} needs numbers, and column {name!r} has none to use "
                f"({roles[name].why}). Make it a label, or choose another column."
            )
    if len(times := [name for name, role in wanted.items() if role == Role.TIME]) > 1:
        raise SettingsError(f"One column can be the time, and {listed(times)} have that role. Change one.")

    # A role given by hand is taken from whichever column had it by guess.
    taken = set(wanted.values()) - {Role.MEASUREMENT, Role.LABEL, Role.CATEGORY}
    pair_broken = any(roles[name].role in _PLACES and wanted[name] not in _PLACES for name in wanted)
    if taken & {Role.X, Role.Y} or pair_broken:
        taken |= set(_PLACES)
    if settings.columns is not None:
        taken.add(Role.MEASUREMENT)
    spare = {name: Choice(Role.LABEL, "not chosen") for name, choice in roles.items() if choice.role in taken}
    chosen = {
        name: roles[name] if roles[name].role == role else Choice(role, "your choice")
        for name, role in wanted.items()
    }
    return roles | spare | chosen


def _require_something_to_judge(roles: dict[str, Choice], has_numbers: bool) -> None:
    if not any(choice.role in (Role.MEASUREMENT, Role.CATEGORY) for choice in roles.values()):
        found = ", ".join(f"{name[:40]!r} ({choice.why})" for name, choice in list(roles.items())[:5])
        raise TableError(
            f"At least one column of categories or measured numbers is needed, and this table has none: "
            f"{found}{' and others' if len(roles) > 5 else ''}. "
            + ("Name the columns to measure." if has_numbers else "Check the separator and the header row.")
        )
