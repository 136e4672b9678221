"""MDV judges the row as a whole: it nominates, and the jump in volume gives a lone row or a small group."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Ints, evenly
from mdv_dash.backend.checks.check import Check, Evidence, Picture, Reason, contrast
from mdv_dash.backend.checks.remote import LARGEST, in_columns, lone_reason, offsets_from, unexplained
from mdv_dash.backend.mdv.fit import MDVFit
from mdv_dash.backend.prepare.gaps import Island, gap_between, island
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.prepare.spread import typical
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.wording import listed, number

CROWD, SUSPECTS = 800, 300
"""In a larger table, MDV sees an even sample and so many of the most remote rows."""
SCALES = 12
TRIM = 0.35
"""The paper's 0.15 lets a group of over 7.5% of the rows into its own μ, where it hides."""
SMALLEST = 3
SEEDS = 100


def islands(rows: Rows, earlier: Mapping[Check, Evidence]) -> list[Island]:
    """Those around the rows that MDV flags, if a clear gap parts them from the rest."""
    crowd = evenly(rows.sample[~rows.empty[rows.sample]], CROWD + SUSPECTS)
    pool = crowd
    if len(crowd) < len(rows):
        remoteness = next(e.ranking for e in earlier.values() if e.ranking is not None)
        count = max(len(rows) // 20, min(SUSPECTS, len(rows) - 1))
        top = np.argpartition(-remoteness, count)[:count]
        top = top[np.argsort(-remoteness[top], kind="stable")]
        # Ever more thinly, so that a large group cannot crowd out a small one.
        top = top[np.unique(np.geomspace(1, count, 2 * SUSPECTS).astype(int) - 1)]
        pool = np.r_[crowd, top[~np.isin(top, crowd) & ~rows.empty[top]]]
    points, steps = rows.points[pool], rows.steps
    with progress.stage(0, 0.5):
        mdv = MDVFit(
            points, Settings(k_step=2 * (len(pool) // (4 * SCALES) + 1), trim=TRIM, algorithm="exact")
        )
        seeds = np.argsort(-mdv.scores(), kind="stable")
    found: list[Island] = []
    taken = np.zeros(len(rows), bool)
    largest = max(int(len(pool) * LARGEST) + min(SUSPECTS, len(pool) - len(crowd)), 1)
    for seed in seeds[: max(np.count_nonzero(mdv.scores() > mdv.cutoff()), len(pool) // 20)]:
        if taken[pool[seed]] or len(found) > SEEDS:
            continue
        near = island(points, points[seed], largest, steps, points[: len(crowd)])
        near = near._replace(rows=pool[near.rows])
        if near.clearness > 1 and len(pool) < len(rows):
            middle = np.median(rows.points[near.rows], axis=0)
            near = island(rows.points, middle, int(len(rows) * LARGEST), steps, points[: len(crowd)])
        if near.clearness > 1 and not taken[near.rows].any():
            taken[near.rows] = True
            found.append(near)
    return found


def _is_pattern(rows: Rows, near: Island) -> bool:
    """Over a twentieth of the rows are how the table is, if they are hundreds or share one exact value."""
    low, _, high = typical(rows.points[near.rows, np.abs(near.offset).argmax()])
    return len(near.rows) > max(len(rows) / 20, 4 if low == high else 100)


@dataclass(frozen=True, eq=False)
class Room(Check):
    kind = "isolated"
    rank = 75

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        return cls() if rows.width else None

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        evidence, groups = Evidence.none(rows), np.full(len(rows), -1, np.int32)
        found = [
            near._replace(rows=near.rows[~rows.empty[near.rows]])
            for near in sorted(islands(rows, earlier), key=lambda near: (-len(near.rows), -near.gap))
            if not _is_pattern(rows, near)
            and unexplained(rows, near.rows, near.offset[None], earlier).mean() > 0.5
        ]
        if sum(len(near.rows) for near in found) <= 1.5 * LARGEST * len(rows):
            for place, near in enumerate(found):
                evidence.add(near.rows, rows.cutoff + np.log(near.clearness), place)
                groups[near.rows] = place if len(near.rows) >= SMALLEST else -1
        return evidence._replace(groups=groups)

    def reasons(self, rows: Rows, at: Ints, evidence: Evidence) -> list[Reason]:
        assert evidence.groups is not None
        found: dict[int, Reason] = {}
        for group in set(evidence.groups[at].tolist()) - {-1}:
            found |= _group_reasons(rows, np.flatnonzero(evidence.groups == group))
        offsets = offsets_from(rows, at, evenly(rows.sample[~rows.empty[rows.sample]], CROWD))
        return [
            found.get(row) or lone_reason(rows, row, offset)
            for row, offset in zip(at.tolist(), offsets, strict=True)
        ]

    def picture(self, rows: Rows, row: int, subject: int, at: Ints) -> Picture:
        """In the two or three columns that set it apart, if so few do."""
        crowd = evenly(rows.sample[~rows.empty[rows.sample]], CROWD)
        (offset,) = offsets_from(rows, np.array([row]), crowd, len(crowd) // 4)
        order, points = np.argsort(-np.abs(offset), kind="stable"), rows.points[at]
        for shown in (order[:2], order[:3]):
            near = island(points[:, shown], rows.points[row, shown], len(at) // 4, rows.steps[shown])
            is_apart = near.clearness > 1 and row in at[near.rows]
            if is_apart or np.sum(offset[shown] ** 2) > 0.8 * np.sum(offset**2):
                return in_columns(rows, row, shown, at)
        return Picture("all columns", dict(zip(rows.feature_names, points.T, strict=False)))


def _group_reasons(rows: Rows, members: Ints) -> dict[int, Reason]:
    text, cells = contrast(rows, members, np.setdiff1d(rows.sample, members))
    cells = [cell for cell in cells[:2] if cell.responsible] or cells[:1]
    gap = number(gap_between(rows, members), 2)
    text = f"One of {len(members):,} rows that sit together, {gap} spreads from the rest. {text}"
    ways, names = [f"{cell.column} {cell.side}" for cell in cells], [cell.column for cell in cells]
    values = rows.values[members][:, [rows.feature_names.index(name) for name in names]].tolist()
    return {
        row: Reason(
            text,
            ways[0],
            names,
            f"{listed(ways)}, and sit together apart from the rest",
            [c._replace(observed=v) for c, v in zip(cells, own, strict=True)],
        )
        for row, own in zip(members.tolist(), values, strict=True)
    }
