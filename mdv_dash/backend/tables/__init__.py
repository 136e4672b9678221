"""Turn a file, a DataFrame or an array into a table whose columns have roles."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mdv_dash.backend.tables.reader import Source, read_table
    from mdv_dash.backend.tables.table import Column, Table
    from mdv_dash.backend.tables.times import Times

__all__ = ["Column", "Source", "Table", "Times", "read_table"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `limits` can be read without waiting for pandas.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.reader"), name)
