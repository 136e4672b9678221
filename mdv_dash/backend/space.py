"""The prepared rows as the detectors see them, and the costly things that detectors and views share."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.mdv.fit import MDVFit
from mdv_dash.backend.memo import remembered, sharing_memo
from mdv_dash.backend.neighbors import Neighbours, nearest
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.prepare.spread import NORMAL_RANGE, blur, centre_and_spread
from mdv_dash.backend.robust import RobustFit, robust_fit
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.verdict import Verdict

OWN_SPREAD = 20
"""The rows that a group needs to be scaled on its own."""


@dataclass(eq=False)
class Space:
    rows: Rows
    verdict: Verdict
    settings: Settings

    def __len__(self) -> int:
        return len(self.rows)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def columns(self) -> list[str]:
        """The measured columns or, in a table without any, the categories."""
        rows = self.rows
        return [column.name for column in rows.quantities[: rows.width] or rows.categories]

    @property
    def blank(self) -> Bools:
        return self.rows.blank if self.rows.width else self.rows.levels < 0

    @property
    @remembered
    def points(self) -> Floats:
        """`Rows.points`, unless a person chose another scaling or groups to compare within."""
        rows, scaling = self.rows, self.settings.scaling
        if not rows.width:
            return _rarities(rows)
        points = rows.points
        if scaling != "robust":
            columns = zip(rows.quantities, points.T, strict=False)
            logged = self.settings.log
            points = np.column_stack([z if q.name in logged else q.curve.back(z) for q, z in columns])
        if rows.within:
            points = _within_groups(points, rows.grouped(rows.within), scaled=scaling == "robust")
        if scaling == "standard":
            return (points - points.mean(axis=0)) / np.maximum(points.std(axis=0), 1e-300)
        return points

    def under(self, settings: Settings) -> "Space":
        """The same points and all that is remembered of them, for settings that change neither."""
        return sharing_memo(self, replace(self, settings=settings))

    @remembered
    def neighbours(self, k: int) -> Neighbours:
        """Each row's `k` nearest others."""
        return nearest(self.points, min(k, len(self) - 1))

    def robust(self, method: str | None = None) -> RobustFit:
        return self._robust(method or self.settings.estimator)

    @remembered
    def _robust(self, method: str) -> RobustFit:
        return robust_fit(self.points, method, names=self.columns)

    @property
    @remembered
    def mdv(self) -> MDVFit:
        """Of every row. The verdict does not wait for it."""
        return MDVFit(self.points, self.settings)


def _within_groups(points: Floats, groups: Ints, scaled: bool) -> Floats:
    """From each group's median, in its own spread. A small group borrows the spread of all."""
    offsets = pd.DataFrame(points) - pd.DataFrame(points).groupby(groups).transform("median")
    if not scaled:
        return offsets.to_numpy()
    grouped = offsets.groupby(groups)
    own = (grouped.transform("quantile", 0.95) - grouped.transform("quantile", 0.05)) / NORMAL_RANGE
    pooled = [centre_and_spread(column)[1] or 1 for column in offsets.to_numpy().T]
    known = (own > 0) & (grouped.transform("count") >= OWN_SPREAD)
    return offsets.to_numpy() / np.where(known, own, pooled)


def _rarities(rows: Rows) -> Floats:
    """Categories have no distances, so each stands for its levels in the order of their counts."""
    columns: list[Floats] = []
    for category, levels in zip(rows.categories, rows.levels.T, strict=True):
        places = np.argsort(np.argsort(-np.bincount(levels + 1), kind="stable"))[levels + 1]
        columns.append(
            (places + 0.5 * blur(rows.records * (len(category.name) + len(columns)))) / (places.std() or 1)
        )
    return np.column_stack(columns)
