"""The one model behind the verdict, the reasons and the plots: a fitted preparation and fitted checks."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mdv_dash.backend import progress
from mdv_dash.backend.blocks import one_blas_thread
from mdv_dash.backend.checks.check import Check, Evidence
from mdv_dash.backend.checks.registry import CHECKS
from mdv_dash.backend.errors import SettingsError
from mdv_dash.backend.plain import Arrays, from_plain, to_plain
from mdv_dash.backend.prepare.preparation import Preparation
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables import Table

VERSION = 1
"""Of the fitted records. Raise it when one of them changes its fields or their meaning."""


@dataclass(frozen=True, eq=False)
class Model:
    preparation: Preparation
    checks: list[Check]

    @classmethod
    def fit(cls, table: Table, settings: Settings) -> tuple[Self, Rows]:
        """The model, and the table's own rows, each of which it judges as if left out."""
        with progress.stage(0, 0.2, "Preparing the columns"):
            preparation, rows = Preparation.fit(table, settings)
        checks = []
        with one_blas_thread(), progress.stage(0.2, 1, "Learning what is usual"):
            for place, kind in enumerate(CHECKS):
                with progress.stage(place / len(CHECKS), (place + 1) / len(CHECKS)):
                    checks.append(kind.fit(rows, settings))
        return cls(preparation, [check for check in checks if check]), rows

    def to_arrays(self) -> Arrays:
        return to_plain(self) | {"version": np.array(VERSION)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        if arrays["version"] != VERSION:
            raise SettingsError("Another version of MDV Dash fitted this model. Fit it again.")
        return from_plain(arrays, _record_types())

    def test(self, rows: Rows) -> dict[Check, Evidence]:
        evidence: dict[Check, Evidence] = {}
        with one_blas_thread():
            for place, check in enumerate(self.checks):
                with progress.stage(place / len(self.checks), (place + 1) / len(self.checks)):
                    evidence[check] = check.test(rows, evidence)
        return evidence


def _record_types() -> list[type]:
    """All that a stored model may hold: the records of the preparation and of the checks."""
    homes = f"{__package__}.prepare.", f"{__package__}.checks."
    found = [
        item
        for name, home in list(sys.modules.items())
        if name.startswith(homes)
        for item in vars(home).values()
    ]
    return [
        Model,
        *(
            item
            for item in found
            if isinstance(item, type) and is_dataclass(item) and item.__module__.startswith(homes)
        ),
    ]
