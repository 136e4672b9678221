"""JSON: records, alone or one a line, and the forms that pandas writes."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple, TextIO

import pandas as pd

from mdv_dash.backend import progress
from mdv_dash.backend.errors import TableError
from mdv_dash.backend.tables.frames import from_frame
from mdv_dash.backend.tables.limits import check_shape
from mdv_dash.backend.tables.names import unique_names
from mdv_dash.backend.tables.table import SAVED_INDEX, Draft
from mdv_dash.backend.wording import listed

_SPACE = re.compile(r"\s*")
_FIRST_KEY = re.compile(r'[\ufeff\s\[]*(\{\s*"[^"]*"\s*:)')
_CHUNK = 1 << 22
_KEY = "key"


class _Found(NamedTuple):
    records: list[dict[str, Any]]
    keys: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def from_json(file: TextIO) -> Draft:
    _check_size(file)
    try:
        documents = list(_documents(file.read().lstrip("\ufeff")))
        found = _table_in(documents[0] if len(documents) == 1 else documents)
        records = [_flat(record) for record in found.records]
    except json.JSONDecodeError as error:
        raise TableError(
            f"The JSON is broken or cut off at line {error.lineno}, character {error.colno}: {error.msg}. "
            "Mend it or save it again."
        ) from None
    except RecursionError:
        raise TableError(
            "The JSON is nested too deeply to be a table. Save it as a list of records."
        ) from None
    names = {name: None for record in records for name in record}
    check_shape(len(records), len(names))
    frame = pd.DataFrame(records, columns=list(names), dtype=object)
    draft = from_frame(frame.astype({name: "category" for name in found.categories if name in names}))
    draft.unmeasured = {place: SAVED_INDEX for place, name in enumerate(names) if name in found.keys}
    draft.notes += found.notes
    return draft


def _check_size(file: TextIO) -> None:
    """Count the records that open like the first, without parsing or keeping any."""
    chunk, rows = file.read(_CHUNK), 0
    with suppress(json.JSONDecodeError, RecursionError):
        if start := _FIRST_KEY.match(chunk):
            first, end = json.JSONDecoder(parse_int=str).raw_decode(chunk, start.start(1))
            # One record a line, or a list of records whose first key is not used further in.
            opening = "\n{" if chunk[end:].lstrip("\r").startswith("\n{") else start[1]
            while chunk and (rows or chunk.count(opening, 0, end) <= 1):
                rows += chunk.count(opening)
                check_shape(rows, len(first))
                progress.report(0)
                chunk = file.read(_CHUNK)
    file.seek(0)


def _documents(text: str) -> Iterator[Any]:
    """One document, or one on each line."""
    decoder, at = json.JSONDecoder(strict=False, parse_int=_integer), 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        document, at = decoder.raw_decode(text, space.end())
        progress.report(at / len(text))
        yield document


def _integer(digits: str) -> int | str:
    return int(digits) if len(digits) < 19 else digits


def _table_in(document: Any) -> _Found:
    """Records as they come, wrapped in an object, or as rows or columns the way pandas writes them."""
    match document:
        case {"schema": {"fields": [*fields]} as schema, "data": [*rows]} if _all(rows + fields, dict):
            index = schema.get("primaryKey", [])
            levels = (field for field in fields if "enum" in str(field.get("constraints")))
            categories = tuple(str(field.get("name")) for field in levels)
            return _Found(rows, tuple(index if isinstance(index, list) else [index]), categories)
        case {"columns": [*names], "data": [[*_], *_] as rows} if _all(rows, list):
            if all(len(row) == len(names) for row in rows):
                return _from_split(list(map(_name, names)), rows, document.get("index"))
        case [*rows] if _all(rows, dict):
            return _Found(rows)
        case [[*first], *rows] if _all(rows, list) and all(len(row) == len(first) for row in rows):
            if _all(first, str):
                return _table_in({"columns": first, "data": rows})
            return _table_in({"columns": [f"Column {n + 1}" for n in range(len(first))], "data": document})
        case dict():
            parts = list(document.values())
            if lists := {key: part for key, part in document.items() if _is_records(part)}:
                return _from_longest(lists)
            if _all(parts, list) and len({len(part) for part in parts}) == 1:
                return _Found([dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)])
            if parts and _all(parts, dict):
                return _from_nested(document)
    raise TableError('This JSON holds no table. Save it as a list of records: [{"a": 1, "b": 2}, ...].')


def _is_records(part: Any) -> bool:
    return isinstance(part, list) and bool(part) and _all(part, dict)


def _from_longest(lists: dict[str, list[dict[str, Any]]]) -> _Found:
    chosen = max(lists, key=lambda key: len(lists[key]))
    others = [repr(key) for key in lists if key != chosen]
    note = f"The list {chosen!r} is read, and not {listed(others)}."
    return _Found(lists[chosen], notes=(note,) if others else ())


def _from_split(names: list[str], rows: list[list[Any]], index: Any) -> _Found:
    # In a record, a repeated name would hide the earlier column.
    names, notes = unique_names(names) if len(set(names)) < len(names) else (names, [])
    records = [dict(zip(names, row, strict=True)) for row in rows]
    found = _keyed(index, records) if isinstance(index, list) else _Found(records)
    return found._replace(notes=tuple(notes))


def _from_nested(document: dict[str, dict[str, Any]]) -> _Found:
    """Objects in an object are columns, as pandas writes by default, or rows.

    A column has cells of one type. Failing that, rows are numbered, or outnumber the columns.
    """
    outer, inner = list(document), list({key: None for part in document.values() for key in part})
    check_shape(max(len(outer), len(inner)), min(len(outer), len(inner)))
    by_inner = [[part.get(key) for part in document.values()] for key in inner[:20]]
    by_outer = [list(document[key].values()) for key in outer[:20]]
    mixed = [_mostly_mixed(by_inner), _mostly_mixed(by_outer)]
    numbered = [all(map(str.isdigit, keys)) and "0" in keys for keys in (inner, outer)]
    if (mixed[0], numbered[0], len(inner)) >= (mixed[1], numbered[1], len(outer)):
        keys, records = inner, [{name: part.get(key) for name, part in document.items()} for key in inner]
    else:
        keys, records = outer, list(document.values())
    note = (
        f"The keys {listed([key[:20] for key in keys])} are read as rows. "
        "If they are not the samples, set the orientation to 'columns'."
    )
    return _keyed(keys, records)._replace(notes=(note,) if len(keys) and mixed[0] == mixed[1] else ())


def _mostly_mixed(lines: list[list[Any]]) -> bool:
    """Whether most lines hold both numbers and other cells."""
    kinds = ({isinstance(cell, int | float) for cell in cells if cell is not None} for cells in lines)
    return sum(len(own) > 1 for own in kinds) > len(lines) / 2


def _keyed(keys: list[Any], records: list[dict[str, Any]]) -> _Found:
    """The records with their keys in front, unless those only count them."""
    names = list(map(_name, keys))
    if len(names) != len(records) or names == list(map(str, range(len(names)))):
        return _Found(records)
    key = next(key for size in count() if (key := _KEY + "_" * size) not in records[0])
    return _Found([{key: name} | record for name, record in zip(names, records, strict=True)], (key,))


def _name(label: Any) -> str:
    return " ".join(map(str, label)) if isinstance(label, list) else str(label)


def _all(items: list[Any], kind: type) -> bool:
    return all(isinstance(item, kind) for item in items)


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """{"a": {"b": 1}} becomes {"a.b": 1}, and a list becomes text."""
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{inner}": cell for inner, cell in _flat(value).items()}
        else:
            flat[name] = json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value
    return flat
