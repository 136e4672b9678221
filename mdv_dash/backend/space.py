"""The measured columns as points, and the costly things that detectors and views share."""

from collections.abc import Callable, Hashable
from copy import copy
from threading import RLock
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.errors import SettingsError, TableError
from mdv_dash.backend.mdv.estimator import MDV
from mdv_dash.backend.neighbors import Neighbours, nearest
from mdv_dash.backend.prepare.blanks import fill_blanks
from mdv_dash.backend.prepare.scaling import FARTHEST, OWN_CENTRE, Scale, is_strongly_skewed
from mdv_dash.backend.robust import RobustFit, robust_fit
from mdv_dash.backend.settings import Role, Settings
from mdv_dash.backend.tables import Table
from mdv_dash.backend.tables.notes import listed

T = TypeVar("T")

FEWEST_ROWS = 8


class Space:
    """What detectors and views are given.

    `values` holds the measured `columns` in the user's units, with NaN for blanks. `points` holds them
    as the detectors see them: logged where asked, centred within batches, scaled, with blanks filled.
    """

    def __init__(self, table: Table, settings: Settings) -> None:
        self.table, self.settings = table, settings
        self.notes: list[str] = []
        self._memo: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, RLock] = {}
        self.columns = self._varying_columns()
        self.batches = self._batches()
        self.points = np.empty((len(table), len(self.columns)))
        self.scales: list[Scale] = []
        limit = 1e100 if settings.scaling == "none" else FARTHEST
        for place, name in enumerate(self.columns):
            values = table.numbers(name)
            scale = Scale.fit(values, settings.scaling, name in settings.log, self.batches)
            self.points[:, place] = scale.forward(values, self.batch_of(slice(None))).clip(-limit, limit)
            self.scales.append(scale)
            progress.report(0.5 * place / len(self.columns))
        self.blank = np.isnan(self.points)
        self.empty: Bools = np.asarray(self.blank.all(axis=1))
        """Rows without any measurement."""
        _require_rows(int((~self.empty).sum()), "rows with a measurement")
        self._note_preparation()
        with progress.stage(0.5, 1):
            self._fill_blanks()
        self.points.flags.writeable = False

    def __len__(self) -> int:
        return len(self.points)

    @property
    def values(self) -> Floats:
        return self.cached("values", lambda: np.column_stack([self.table.numbers(c) for c in self.columns]))

    def values_of(self, rows: Ints | int) -> Floats:
        """`values[rows]`, without building `values`."""
        return np.stack([self.table.numbers(name)[rows] for name in self.columns], axis=-1)

    @property
    def skewed(self) -> list[str]:
        """Columns for which a logarithmic scale is worth offering."""
        numbers = self.table.numbers
        return self.cached("skewed", lambda: [c for c in self.columns if is_strongly_skewed(numbers(c))])

    def batch_of(self, rows: Any) -> Any:
        return 0 if self.batches is None else self.batches[rows]

    def to_units(self, column_index: int, scaled: Any, row: Any = None) -> Any:
        """Scaled values of a column in the user's units: those of `row`'s batch, else the largest batch."""
        return self.scales[column_index].back(np.asarray(scaled), 0 if row is None else self.batch_of(row))

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """`make()`, computed once. Threads wait only for the key they ask for."""
        with self._locks.setdefault(key, RLock()):
            if key not in self._memo:
                self._memo[key] = make()
            return self._memo[key]

    def holds(self, key: Hashable) -> bool:
        return key in self._memo

    def under(self, settings: Settings) -> "Space":
        """The same points and the same cache, for settings that change neither."""
        space = copy(self)
        space.settings = settings
        return space

    def neighbours(self, k: int) -> Neighbours:
        """Each row's `k` nearest others. One search serves every smaller `k`."""
        k = min(k, len(self) - 1)
        with self._locks.setdefault("neighbours", RLock()):
            found = self._memo.get("neighbours")
            if found is None or found.indices.shape[1] < k:
                found = self._memo["neighbours"] = nearest(self.points, k)
        return Neighbours(found.distances[:, :k], found.indices[:, :k])

    def robust(self, method: str | None = None) -> RobustFit:
        chosen = method or self.settings.estimator
        return self.cached(("robust", chosen), lambda: robust_fit(self.points, chosen, names=self.columns))

    @property
    def mdv(self) -> MDV:
        s = self.settings
        model = MDV(k_min=s.k_min, k_max=s.k_max, k_step=s.k_step, trim=s.trim, algorithm=s.algorithm)
        return self.cached("mdv", lambda: model.fit(self.points))

    def _varying_columns(self) -> list[str]:
        table, settings = self.table, self.settings
        _require_rows(len(table), "rows")
        measured = [name for name in table.named(Role.MEASUREMENT) if name != settings.within]
        if unknown := [name for name in settings.log if name not in table.columns]:
            raise SettingsError(f"There is no column {unknown[0]!r} to put on a log scale. Check the name.")
        varying = [c for c in measured if np.fmin.reduce(table.numbers(c)) < np.fmax.reduce(table.numbers(c))]
        if not varying:
            raise TableError(
                "At least one measured column must vary, and here none does. Choose other columns to measure."
            )
        if constant := [name for name in measured if name not in varying]:
            self.notes.append(f"Left out for having one value throughout: {listed(constant)}.")
        return varying

    def _batches(self) -> Ints | None:
        """Each row's batch in the "compare within" column, numbered from the largest."""
        if (name := self.settings.within) is None:
            return None
        if name not in self.table.columns:
            raise SettingsError(f"There is no column {name!r} to compare within. Check the name.")
        codes = pd.factorize(self.table.cells[name].astype(str).str.strip().fillna(""), sort=True)[0]
        sizes = np.bincount(codes)
        few = int(sizes[sizes < OWN_CENTRE].sum())
        if few > len(codes) / 2:
            raise SettingsError(
                f"Comparing within {name!r} needs {OWN_CENTRE} rows or more for each of its values, and most "
                "have fewer. Choose a column such as a batch or a site."
            )
        self.notes.append(f"Each row is compared with the rows that have the same {name!r}.")
        if few:
            self.notes.append(
                f"Rows whose {name!r} is shared by fewer than {OWN_CENTRE} are compared with the whole table "
                f"({few:,} in all)."
            )
        return np.argsort(np.argsort(-sizes, kind="stable"))[codes]

    def _fill_blanks(self) -> None:
        if self.settings.scaling != "none" or not self.blank.any():
            fill_blanks(self.points)
            return
        scales = [Scale.fit(column, "robust", False, None) for column in self.points.T]
        scaled = np.column_stack([s.forward(c) for s, c in zip(scales, self.points.T, strict=True)])
        fill_blanks(scaled.clip(-FARTHEST, FARTHEST, out=scaled))
        for place, scale in enumerate(scales):
            self.points[self.blank[:, place], place] = scale.back(scaled[self.blank[:, place], place])

    def _note_preparation(self) -> None:
        if logged := [name for name in self.columns if name in self.settings.log]:
            self.notes.append(f"Compared on a log scale: {listed(logged)}.")
        if partial := int(self.blank.any(axis=1).sum()):
            self.notes.append(f"Rows with blanks are judged on the cells they have ({partial:,} in all).")
        if empty := int(self.empty.sum()):
            self.notes.append(f"Rows with no measurement at all are kept but not judged ({empty:,} in all).")


def _require_rows(count: int, what: str) -> None:
    if count < FEWEST_ROWS:
        raise TableError(
            f"At least {FEWEST_ROWS} {what} are needed to tell what is usual, "
            f"and this table has {count}. Add rows."
        )
