"""Parquet and JSON, whose columns come with names and types."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mdv_dash.backend import progress
from mdv_dash.backend.errors import TableError
from mdv_dash.backend.tables.frames import from_frame
from mdv_dash.backend.tables.limits import check_bytes, check_shape
from mdv_dash.backend.tables.table import Draft

_SPACE = re.compile(r"\s*")


def from_parquet(file: IO[bytes]) -> Draft:
    try:
        parquet = pq.ParquetFile(file, pre_buffer=False)
        rows = parquet.metadata.num_rows
        check_shape(rows, parquet.metadata.num_columns)
        batches, size, done = [], 0, 0
        # In small batches, because repeated values take no room until they are read.
        for batch in parquet.iter_batches(2048, use_threads=False):
            batch.validate(full=True)
            batches.append(batch)
            size, done = size + batch.nbytes, done + len(batch)
            check_bytes(size)
            progress.report(done / max(rows, done, 1))
        table = pa.Table.from_batches(batches, parquet.schema_arrow).replace_schema_metadata()
        frame = table.to_pandas(integer_object_nulls=True, use_threads=False)
        for place, kind in enumerate(table.schema.types):
            if kind in (pa.binary(), pa.large_binary()):  # such as the shapes of GeoParquet
                frame.isetitem(place, frame.iloc[:, place].map(bytes.hex, na_action="ignore"))
        return from_frame(frame)
    except (MemoryError, TableError):
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        raise TableError("This Parquet file is damaged or cut off. Save or copy it again.") from None


def from_json(text: str) -> Draft:
    try:
        documents = list(_documents(text))
        records = [_flat(record) for record in _records(documents[0] if len(documents) == 1 else documents)]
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
    return from_frame(pd.DataFrame(records, columns=list(names), dtype=object))


def _documents(text: str) -> Iterator[Any]:
    """One document, or one on each line."""
    decoder, at = json.JSONDecoder(strict=False, parse_int=_integer), 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        document, at = decoder.raw_decode(text, space.end())
        progress.report(at / len(text))
        yield document


def _integer(digits: str) -> int | str:
    return int(digits) if len(digits) < 19 else digits


def _records(document: Any) -> list[dict[str, Any]]:
    """Records as they come, wrapped in an object, or as rows or columns the way pandas writes them."""
    match document:
        case {"columns": [*names], "data": [[*_], *_] as rows} if _all(rows, list):
            if all(len(row) == len(names) for row in rows):
                return [dict(zip(map(str, names), row, strict=True)) for row in rows]
        case [*rows] if _all(rows, dict):
            return rows
        case [[*first], *rows] if _all(rows, list) and all(len(row) == len(first) for row in rows):
            if _all(first, str):
                return _records({"columns": first, "data": rows})
            return _records({"columns": [f"Column {n + 1}" for n in range(len(first))], "data": document})
        case dict():
            parts = list(document.values())
            if lists := [part for part in parts if isinstance(part, list) and part and _all(part, dict)]:
                return max(lists, key=len)
            if _all(parts, list) and len({len(part) for part in parts}) == 1:
                return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
            if parts and _all(parts, dict):
                if all(key.isdigit() for key in parts[0]):
                    return [{name: part.get(key) for name, part in document.items()} for key in parts[0]]
                return [{"key": key} | part for key, part in document.items()]
    raise TableError('This JSON holds no table. Save it as a list of records: [{"a": 1, "b": 2}, ...].')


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
