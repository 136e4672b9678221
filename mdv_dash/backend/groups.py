"""Rows that sit together, apart from the rest: small groups, which are flagged, and populations."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mdv_dash.backend.arrays import Ints, evenly
from mdv_dash.backend.explain.difference import Difference, difference
from mdv_dash.backend.judgement import Judgement
from mdv_dash.backend.neighbors import nearest
from mdv_dash.backend.prepare.gaps import gap_between, island
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.wording import number

SEARCHED = 1000
SEEDS = 16


@dataclass(frozen=True, eq=False)
class Group:
    rows: Ints = field(repr=False)
    is_population: bool
    _judged: Judgement = field(repr=False)

    @cached_property
    def distance(self) -> float:
        """The gap to the nearest other row, in spreads."""
        return gap_between(self._judged.rows, self.rows)

    @cached_property
    def difference(self) -> Difference:
        return difference(self._judged, self.rows)

    @property
    def text(self) -> str:
        what = "form a separate population" if self.is_population else "sit together"
        gap = number(self.distance, 2)
        return f"{len(self.rows):,} rows that {what}, {gap} spreads from the rest. {self.difference.text}"


def populations(rows: Rows, calm: Ints) -> Ints:
    """Each row's population, from 0 for the largest. `calm` are sampled rows that no check flags."""
    if not rows.width or len(calm) < 20:
        return np.zeros(len(rows), int)
    points = rows.points[evenly(calm, SEARCHED)]
    labels = np.zeros(len(points), int)
    for seed in evenly(np.arange(len(points)), SEEDS):
        if not labels[seed]:
            near = island(points, points[seed], int(0.55 * len(points)), rows.steps)
            if (
                near.clearness > 1
                and len(near.rows) >= max(8, len(points) / 20)
                and not labels[near.rows].any()
            ):
                labels[near.rows] = labels.max() + 1
    if not labels.any():
        return np.zeros(len(rows), int)
    labels = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    return labels[nearest(points, 1, rows.points).indices[:, 0]]
