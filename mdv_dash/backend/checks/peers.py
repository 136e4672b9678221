"""A value that is odd for its group: a price for its cut, a weight for its subject."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.checks.cell import ROOTS, CellCheck, Guess, each_column, fit_tail, grain, size_of
from mdv_dash.backend.checks.check import Cell, Check, Coordinate, Evidence, Remark
from mdv_dash.backend.checks.level import Level
from mdv_dash.backend.checks.tail import Tail
from mdv_dash.backend.prepare.rows import At, Rows
from mdv_dash.backend.prepare.spread import blur, typical
from mdv_dash.backend.settings import Settings

FEWEST = 4
"""The rows that a group needs: one to judge, and three to outvote a wrong one."""
POOLED = 4
"""The spread of all groups together counts as so many rows of each."""
TRIED = 12
GROUPS_DRAWN = 12


@dataclass(frozen=True)
class Groups:
    """One column's groups. The arrays have one entry a group."""

    by: tuple[int, ...]
    keys: Ints
    counts: Ints
    middles: Floats
    """(groups, 3): the median, and what it is without a row from below or from above."""
    sums: Floats
    """Of the roots of the misses, each held to `most`."""
    most: Floats
    pooled: float
    tail: Tail | None = None

    @classmethod
    def fit(cls, rows: Rows, column: int, usable: dict[int, Ints]) -> Self | None:
        """Add the category that shrinks the misses most, for as long as one does."""

        def gain(by: tuple[int, ...]) -> float:
            at = usable[by[0]]
            z = rows.z[at, column]
            return cls._of(z, (), np.zeros(len(z), int))[0] - cls._of(z, by, rows.grouped(by, at))[0]

        by, best = rows.within, 0.0
        usable = usable if rows.quantities[column].is_linear else {}
        while not rows.within and len(by) < 3 and (options := [(*by, c) for c in usable if c not in by]):
            gained, option = max((np.nan_to_num(gain(option), nan=-1), option) for option in options)
            if gained < best + 0.2:
                break
            by, best = option, gained
        if not by or (fitted := cls._of(rows.z[:, column], by, rows.grouped(by))[1]) is None:
            return None
        return replace(fitted, tail=fit_tail(rows, column, fitted.guess(rows, column, rows.sample)))

    @classmethod
    def _of(cls, z: Floats, by: tuple[int, ...], keys: Ints) -> tuple[float, Self | None]:
        """How large the misses are with these groups, and the groups."""
        known = np.flatnonzero(~np.isnan(z) & (keys >= 0))
        known = known[np.argsort(z[known])]
        known = known[np.argsort(keys[known].astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")]
        names, counts = np.unique(keys[known], return_counts=True)
        large = counts >= FEWEST
        if not large.any():
            return np.nan, None
        known, names, counts = known[np.repeat(large, counts)], names[large], counts[large]
        own, starts = z[known], np.cumsum(counts) - counts

        def middle(first: int, last: int) -> Floats:
            ends = 2 * starts + counts - 1 + first - last
            return (own[ends // 2] + own[(ends + 1) // 2]) / 2

        middles = np.column_stack([middle(0, 0), middle(1, 0), middle(0, 1)])
        of = np.repeat(np.arange(len(names)), counts)
        errors = z - np.median(own)
        errors[known] = own - _left_out(middles[of], own)
        roots = np.sqrt(np.abs(errors[known]))
        pooled = float(np.minimum(roots, np.quantile(roots, 0.98)).mean())
        most = 2.5 * (np.bincount(of, roots) + POOLED * pooled) / (counts + POOLED)
        sums = np.bincount(of, np.minimum(roots, most[of])).astype(float)
        return size_of(errors), cls(by, names, counts, middles, sums, most, pooled)

    def find(self, rows: Rows, at: At) -> Ints:
        """Each row's group, or -1."""
        return pd.Index(self.keys).get_indexer(rows.grouped(self.by, at))

    def guess(self, rows: Rows, column: int, at: At) -> Guess:
        group, z, fitted = self.find(rows, at), rows.z[at, column], rows.is_fitted(at)
        centre = np.where(fitted, _left_out(self.middles[group], z), self.middles[group, 0])
        own = fitted * np.minimum(np.sqrt(np.abs(z - centre)), self.most[group])
        others = self.counts[group] - fitted
        root = (self.sums[group] - own + POOLED * self.pooled) / (others + POOLED)
        spread = np.hypot(ROOTS * root**2, grain(rows, column, at))
        return Guess(np.where(group >= 0, centre, np.nan), spread)


def _left_out(middles: Floats, z: Floats) -> Floats:
    median, without_low, without_high = middles.T
    return np.where(z < median, without_low, np.where(z > median, without_high, median))


@dataclass(frozen=True, eq=False)
class Peers(CellCheck):
    kind = "odd in its group"
    rank = 50
    vouches = "its group"

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        if not rows.categories:
            return None
        usable = [c for c, category in enumerate(rows.categories) if np.median(category.counts) >= 2]
        usable = sorted(usable, key=lambda c: -len(rows.categories[c].counts))[:TRIED]
        return cls.of(each_column(Groups.fit, rows, {c: rows.whole_groups(c) for c in usable}), rows)

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        evidence = self._without_habits(rows, super().test(rows, earlier))
        assert evidence.cells is not None
        # One wrong category is a plainer reason than several cells that are wrong for it.
        for level in (found for check, found in earlier.items() if isinstance(check, Level)):
            at = np.flatnonzero((level.strength > rows.cutoff) & (evidence.strength > rows.cutoff))
            at = at[np.count_nonzero(np.abs(evidence.cells[at]) > rows.cutoff, axis=1) > 1]
            level.strength[at], evidence.strength[at] = np.maximum(level.strength, evidence.strength)[at], 0
        return evidence

    def _without_habits(self, rows: Rows, evidence: Evidence) -> Evidence:
        """What more than one in twenty of a group's own rows do is typical of it."""
        cells, threshold = evidence.cells, self.threshold(rows)
        assert cells is not None
        for column, groups in self.witnesses.items():
            for side in (1, -1):
                far = np.flatnonzero(side * cells[:, column] > threshold)
                of = groups.find(rows, far)
                habitual = np.bincount(of, far >= rows.new, len(groups.keys)) > np.maximum(
                    groups.counts / 20, 4
                )
                cells[far[habitual[of]], column] = side * (threshold - 0.01)
        return self.weigh(rows, cells)

    def context(self, rows: Rows, column: int) -> list[str]:
        return (
            [rows.categories[c].name for c in self.witnesses[column].by] if column in self.witnesses else []
        )

    def phrases(self, rows: Rows, row: int, column: int, cell: Cell) -> tuple[str, str, list[str]]:
        by = self.witnesses[column].by
        names = self.context(rows, column)
        usual = rows.quantities[column].say_range(cell.low, cell.high)
        among = f"among the {rows.size_of_group(row, by):,} rows whose {rows.whose(row, by)}"
        return f"{among}, it is {usual}", f"{cell.side} for its {names[0]}", names

    def peers(self, rows: Rows, row: int, subject: int) -> Ints | None:
        """Its own group, and those with the nearest medians until there are rows enough to draw."""
        groups = self.witnesses[subject]
        of = groups.find(rows, slice(None))
        nearest = np.argsort(
            np.abs(groups.middles[:, 0] - groups.middles[of[row], 0])
            - (np.arange(len(groups.keys)) == of[row]),
            kind="stable",
        )
        return np.flatnonzero(
            np.isin(
                of, nearest[: max(GROUPS_DRAWN, np.searchsorted(np.cumsum(groups.counts[nearest]), 100) + 1)]
            )
        )

    def against(self, rows: Rows, row: int, column: int, at: Ints, guess: Guess) -> tuple[str, Coordinate]:
        groups = self.witnesses[column]
        _, first, of = np.unique(groups.find(rows, at), return_index=True, return_inverse=True)
        order = np.argsort(groups.middles[groups.find(rows, at[first]), 0], kind="stable")
        names = [", ".join(rows.level(member, c) for c in groups.by) for member in at[first[order]]]
        title = " and ".join(rows.categories[c].name for c in groups.by)
        places = np.argsort(order)[of] + 0.6 * blur(at)
        return f", against the rows with the same {title}", Coordinate(title, places, names=names)

    def remarks(self, rows: Rows, evidence: Evidence) -> list[Remark]:
        """A whole group that is off against its fellows."""
        found: dict[tuple[tuple[int, ...], int], Remark] = {}
        for column, groups in self.witnesses.items():
            medians, quantity = groups.middles[:, 0], rows.quantities[column]
            if len(medians) < 5 or len(groups.by) > 1:
                continue
            offsets = medians - np.median(medians)
            deviates = Tail.fit(offsets).read(offsets)
            for group in np.flatnonzero((np.abs(deviates) > rows.cutoff + 1) & (np.abs(offsets) > 3)):
                members = np.flatnonzero(groups.find(rows, slice(None)) == group)
                if len(members) and (groups.by, groups.keys[group]) not in found:
                    own, *fellows = quantity.curve.back(
                        np.r_[medians[group], typical(np.delete(medians, group))[::2]]
                    )
                    text = (
                        f"The {len(members):,} rows whose {rows.whose(members[0], groups.by)} have "
                        f"{quantity.name} of about {quantity.say(own)}; in the other groups it is "
                        f"{quantity.say_range(*fellows)}."
                    )
                    names = [quantity.name, *(rows.categories[c].name for c in groups.by)]
                    remark = Remark(members, text, f"{quantity.name} differs in one group", names)
                    found[groups.by, groups.keys[group]] = remark
        return list(found.values())
