"""Find the unusual rows of a table and see why, at every scale."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Loaded on first use, so that `mdv-dash --help` does not wait for NumPy and numba.
_HOMES = {
    "Baseline": "backend.baseline.estimator",
    "MDV": "backend.mdv.estimator",
    "MDVDashError": "backend.errors",
    "Settings": "backend.settings",
    "analyze": "backend.analysis",
    "plot": "figures.notebook",
    "read_table": "backend.tables",
    "robust_fit": "backend.robust",
    "separation_index": "backend.robust",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
