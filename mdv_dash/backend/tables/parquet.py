"""Parquet, by its own types and by what pandas noted in it."""

import json
from contextlib import suppress
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mdv_dash.backend import progress
from mdv_dash.backend.errors import TableError
from mdv_dash.backend.tables.frames import from_frame
from mdv_dash.backend.tables.limits import check_bytes, check_shape
from mdv_dash.backend.tables.table import SAVED_INDEX, Draft

_BINARY = (
    pa.types.is_binary,
    pa.types.is_large_binary,
    pa.types.is_binary_view,
    pa.types.is_fixed_size_binary,
)


def from_parquet(file: IO[bytes]) -> Draft:
    table = _read(file)
    index, types = _pandas_notes(table)
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    columns, names, unmeasured = [], list(table.column_names), {}
    for place, (name, column) in enumerate(zip(names, table.columns, strict=True)):
        cells, is_bytes = _cells(column, types.get(name, ""))
        columns.append(cells)
        if is_bytes or name in index:
            unmeasured[place] = "bytes" if is_bytes else SAVED_INDEX
    for level in index:  # A range is not stored. Without a name it only counts the rows.
        with suppress(KeyError, TypeError, ZeroDivisionError):
            values = range(level["start"], level["stop"], level["step"] or 1)
            if level["name"] is not None and len(values) == len(table):
                unmeasured[len(names)] = SAVED_INDEX
                names.append(str(level["name"]))
                columns.append(pd.Series(np.asarray(values)))
    draft = from_frame(pd.DataFrame(dict(enumerate(columns)), copy=False).set_axis(names, axis=1))
    draft.unmeasured = unmeasured
    return draft


def _read(file: IO[bytes]) -> pa.Table:
    try:
        # In nanoseconds, the year 9999 of Spark and Impala would wrap round.
        parquet = pq.ParquetFile(file, pre_buffer=False, coerce_int96_timestamp_unit="us")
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
        return pa.Table.from_batches(batches, parquet.schema_arrow)
    except (MemoryError, TableError):
        raise
    except pa.ArrowNotImplementedError as error:
        raise TableError(
            f"This Parquet file uses something that cannot be read ({error}). Save it as CSV."
        ) from None
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        raise TableError("This Parquet file is damaged or cut off. Save or copy it again.") from None


def _pandas_notes(table: pa.Table) -> tuple[list[Any], dict[str, str]]:
    """The index's columns, and each column's type in pandas. The table stands without them."""
    try:
        notes = table.schema.pandas_metadata
        types = {
            c["field_name"]: "categorical" if c["pandas_type"] == "categorical" else str(c["numpy_type"])
            for c in notes["columns"]
        }
        return list(notes["index_columns"]), types
    except (KeyError, TypeError, ValueError):
        return [], {}


def _cells(column: pa.ChunkedArray, pandas_type: str) -> tuple[pd.Series, bool]:
    """The column, and whether it holds bytes that are not text, such as the shapes of GeoParquet."""
    if isinstance(column.type, pa.BaseExtensionType):
        column = pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)
    categorical = pandas_type == "categorical" or pa.types.is_dictionary(column.type)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if any(is_kind(column.type) for is_kind in _BINARY):
        try:
            column = column.cast(pa.large_binary()).cast(pa.large_string())
        except pa.ArrowInvalid:
            return column.to_pandas().map(bytes.hex, na_action="ignore"), True
    try:
        cells = _converted(column, pandas_type)
    except (ValueError, OverflowError, KeyError):  # such as a time of day in nanoseconds
        try:
            cells = column.cast(pa.large_string()).to_pandas()
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            raise TableError(
                f"A column of the type {column.type} cannot be read. Save the table without it."
            ) from None
    return cells.astype("category") if categorical else cells, False


def _converted(column: pa.ChunkedArray, pandas_type: str) -> pd.Series:
    if pa.types.is_nested(column.type):
        cells = column.to_pylist()
        return pd.Series(
            [None if c is None else json.dumps(c, ensure_ascii=False, default=str) for c in cells]
        )
    if pandas_type.startswith("period["):
        ordinals = column.fill_null(np.iinfo(np.int64).min).to_numpy()
        return pd.Series(pd.PeriodIndex.from_ordinals(ordinals, freq=pandas_type[7:-1]))
    if pa.types.is_integer(column.type) and column.null_count:  # as floats, long ids would lose digits
        return pd.Series(pd.arrays.ArrowExtensionArray(column))
    return column.to_pandas()
