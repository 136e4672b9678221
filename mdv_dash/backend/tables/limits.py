"""The largest table that is read. Past a limit, the refusal comes before the memory is spent."""

from mdv_dash.backend.errors import TableError

MAX_BYTES = 2_000_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000
MAX_LINE = 4_000_000
"""Characters in one line of a CSV file."""


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise TableError(
            f"A file may hold {MAX_BYTES / 1e9:g} GB, after decompression too, and this one holds more. "
            "Split it, or leave out columns that you do not need."
        )


def check_shape(rows: int, columns: int) -> None:
    for count, limit, noun in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise TableError(
                f"A table may have {limit:,} {noun}; this one has at least {count:,}. "
                "Split it, or leave out what you do not need."
            )
