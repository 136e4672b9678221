"""Tell measurements from ids, dates, codes and text.

What is measured never depends on the order of the rows, or the scores would.
"""

import re
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.errors import SettingsError, TableError
from mdv_dash.backend.settings import Role, Settings
from mdv_dash.backend.tables.numbers import Reading
from mdv_dash.backend.tables.spellings import is_ours
from mdv_dash.backend.tables.table import as_text

_THINGS = "sample|specimen|subject|patient|participant|respondent|record|row|case|serial|obs|observation"
_GROUPS = "batch|lot|site|plate|group|class|label|category|cluster|station|operator|machine|region|store"
_NUMBERED = f"{_THINGS}|{_GROUPS}|order|invoice|account|customer|employee|item|part|ticket|run|phone|line"
# Matched against a name's words, in lower case. They count only for columns of whole numbers.
_CODE_NAME = re.compile(
    rf"(.* )?(id|uid|uuid|identifier|zip|zipcode|postcode|barcode|sku|isbn|phone)|id .*|(?!.*of )(.* )?code"
    rf"|(.* )?({_NUMBERED}) ?(id|no|nr|num|number|key|index)|{_THINGS}|{_GROUPS}"
)
_PANDAS_INDEX = re.compile(r"unnamed 0( \d+)?|(index )?level 0|index")
_INDEX_NAME = re.compile(rf"|{_PANDAS_INDEX.pattern}|idx|key|no|nr|number|rownames")
_TIME_NAME = re.compile(r"(.* )?(date|time|timestamp|datetime|epoch|datum)( .*)?|.* at")
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}:\d\d|\d{1,2}[- ][A-Za-z]{3,9}[- ]\d{2,4}")
_PLACES = {Role.LATITUDE: ("lat|latitude", 90), Role.LONGITUDE: ("lon|long|lng|longitude", 360)}
_NEEDS_NUMBERS = (Role.MEASUREMENT, Role.X, Role.Y, Role.LATITUDE, Role.LONGITUDE)


class Choice(NamedTuple):
    role: Role
    why: str


def assign_roles(
    cells: pd.DataFrame, headings: list[str], readings: dict[str, Reading], settings: Settings
) -> dict[str, Choice]:
    """Each column's role. `readings` holds the columns of numbers."""
    words = {name: _words(heading) for name, heading in zip(cells, headings, strict=True)}
    roles = {
        name: _of_numbers(readings[name], words[name], place == 0)
        if name in readings and not isinstance(cells[name].dtype, pd.CategoricalDtype)
        else _of_text(cells[name])
        for place, name in enumerate(cells)
    }
    roles |= _coordinates(roles, words, readings)
    roles |= _spare_ids(roles, words, readings)
    roles = _as_set(roles, readings, settings)
    if not any(choice.role == Role.MEASUREMENT for choice in roles.values()):
        found = ", ".join(f"{name[:40]!r} ({choice.why})" for name, choice in list(roles.items())[:5])
        raise TableError(
            f"At least one column of measured numbers is needed, and this table has none: {found}"
            f"{' and others' if len(roles) > 5 else ''}. "
            + ("Name the columns to measure." if readings else "Check the separator and the header row.")
        )
    return roles


def _words(heading: str) -> str:
    """ "SampleID" and "sample_id" both become "sample id"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading.replace("#", " no "))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _of_text(cells: pd.Series) -> Choice:
    filled = cells.dropna() if cells.hasnans else cells
    texts = [text for cell in filled.iloc[:: len(filled) // 50 + 1] if (text := as_text(cell))]
    if not texts:
        return Choice(Role.LABEL, "empty")
    if cells.dtype.kind in "mM" or all(map(_DATE.match, texts)):
        return Choice(Role.LABEL, "dates or times")
    opening = cells.head(50_000)
    if np.median(list(map(len, texts))) <= 40 and _mostly_distinct(
        opening.dropna().astype(str), len(opening)
    ):
        return Choice(Role.ID, "names the rows")
    return Choice(Role.LABEL, "text")


def _of_numbers(reading: Reading, words: str, first: bool) -> Choice:
    finite = np.isfinite(reading.values)
    values = reading.values if finite.all() else reading.values[finite]
    if not len(values):
        return Choice(Role.LABEL, "empty")
    if reading.yes_no:
        return Choice(Role.LABEL, "yes or no")
    if is_ours(words.replace(" ", "_")):
        return Choice(Role.LABEL, "an earlier result")
    if not reading.unit and _are_dates(values, words, reading.whole):
        return Choice(Role.LABEL, "dates or times")
    named = bool(_CODE_NAME.fullmatch(words))
    if reading.unit or not (reading.whole or (named and (np.floor(values) == values).all())):
        return Choice(Role.MEASUREMENT, "numbers")

    low, high = values.min(), values.max()
    if reading.padded:
        why = "codes with leading zeros"
    elif low >= 1e11 and int(np.log10(low)) == int(np.log10(high)):
        why = "long codes"
    elif named and low >= 0:
        why = "named like a code"
    elif (
        low >= 0
        and (_INDEX_NAME if first else _PANDAS_INDEX).fullmatch(words)
        and _mostly_distinct(values, len(values))
    ):
        why = "a saved index"
    elif _is_counter(values, first):
        why = "a running number"
    else:
        return Choice(Role.MEASUREMENT, "numbers")
    return Choice(Role.ID if _mostly_distinct(values, len(reading.values)) else Role.LABEL, why)


def _mostly_distinct(values: Floats | pd.Series, rows: int) -> bool:
    return len(pd.unique(values)) >= 0.8 * rows


def _are_dates(values: Floats, words: str, whole: bool) -> bool:
    low, high = values.min(), values.max()
    if words in ("year", "yr", "jahr"):
        return bool(low >= 1500 and high <= 2200)
    if whole and low >= 1900_01_01 and high <= 2100_12_31:
        month, day = values // 100 % 100, values % 100
        return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())
    # Seconds to nanoseconds since 1970, or a spreadsheet's days since 1900.
    since_1970 = any(low >= 6e8 * unit and high <= 4e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    since_1900 = "date" in words and low >= 20_000 and high <= 70_000
    return bool(_TIME_NAME.fullmatch(words) and (since_1970 or since_1900))


def _is_counter(values: Floats, first: bool) -> bool:
    """Every integer of a range once, which measurements next to never are.

    A long table may have lost or repeated a few rows. A short run that starts anywhere, such as
    heights from 58 to 72, may well be measured.
    """
    rows, low = len(values), values.min()
    span, share = values.max() - low + 1, 0.85 if rows >= 50 else 1.0
    starts_well = low in (0, 1) or (low > 0 and (rows >= 100 or (first and low % 1000 in (0, 1))))
    return bool(
        rows >= 5
        and starts_well
        and span >= share * rows
        and len(pd.unique(values)) >= share * max(rows, span)
    )


def _coordinates(
    roles: dict[str, Choice], words: dict[str, str], readings: dict[str, Reading]
) -> dict[str, Choice]:
    measured = [name for name, choice in roles.items() if choice.role == Role.MEASUREMENT]
    found = {}
    for role, (pattern, limit) in _PLACES.items():
        names = [name for name in measured if re.fullmatch(rf"({pattern})( deg| dd)?", words[name])]
        if len(names) == 1 and not (np.abs(readings[names[0]].values) > limit).any():
            found[names[0]] = Choice(role, "named as a coordinate")
    return found if len(found) == 2 < len(measured) else {}


def _spare_ids(
    roles: dict[str, Choice], words: dict[str, str], readings: dict[str, Reading]
) -> dict[str, Choice]:
    """One column names the rows: one called so if there is any, else text, else a number."""
    ids = [name for name, choice in roles.items() if choice.role == Role.ID]
    ids.sort(key=lambda name: (not _CODE_NAME.fullmatch(words[name]), name in readings))
    return {name: Choice(Role.LABEL, roles[name].why if name in readings else "text") for name in ids[1:]}


def _as_set(roles: dict[str, Choice], readings: dict[str, Reading], settings: Settings) -> dict[str, Choice]:
    wanted = dict.fromkeys(settings.columns or (), Role.MEASUREMENT)
    for name, role in settings.roles.items():
        if role != Role.MEASUREMENT or settings.columns is None:
            wanted[name] = role
    for name in (*wanted, *settings.roles):
        if name not in roles:
            close = get_close_matches(name, roles, 1) or list(roles)[:8]
            raise SettingsError(f"There is no column {name!r}. Did you mean {' or '.join(map(repr, close))}?")
    for name, role in wanted.items():
        if role in _NEEDS_NUMBERS and (name not in readings or roles[name].why == "empty"):
            raise SettingsError(
                f"The role {role.value!r} needs numbers, and column {name!r} has none to use "
                f"({roles[name].why}). Make it a label, or choose another column."
            )

    # A role given by hand is taken from whichever column had it by guess.
    taken = set(wanted.values()) - {Role.MEASUREMENT, Role.LABEL}
    if taken & {Role.X, Role.Y} or any(
        roles[name].role in _PLACES and wanted[name] not in _PLACES for name in wanted
    ):
        taken |= set(_PLACES)
    if settings.columns is not None:
        taken.add(Role.MEASUREMENT)
    spare = {name: Choice(Role.LABEL, "not chosen") for name, choice in roles.items() if choice.role in taken}
    chosen = {
        name: roles[name] if roles[name].role == role else Choice(role, "your choice")
        for name, role in wanted.items()
    }
    return roles | spare | chosen
