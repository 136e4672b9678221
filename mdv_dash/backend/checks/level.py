"""A category that the rest of its row contradicts. A level that is merely rare is no finding."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numba import njit

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import run_blocks, spans
from mdv_dash.backend.checks.check import (
    Check,
    Evidence,
    Picture,
    Reason,
    category_coordinate,
    feature_coordinate,
)
from mdv_dash.backend.checks.forest import Forest
from mdv_dash.backend.prepare.rows import At, Rows
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.wording import listed, quoted

FEWEST = 8
"""The rows that a level needs before anything is expected of it."""
CLEAR = 4.5
"""A row is flagged if its level gets so many times fewer votes than most rows of that level get."""
UNHEARD = 0.01
"""A share of votes too small to tell from none."""
MOST = 0.6
"""And if another level gets this share."""
TOLD = 0.2
"""A level's own rows must get this share of the votes that chance would not give them."""
BEYOND = 1.3
"""Exceptions that are common are how the table is, so only rows so many times rarer count."""
MOST_CATEGORIES = 40


@dataclass(frozen=True)
class Votes:
    """The levels of the fitted rows that are most like a row."""

    forest: Forest
    starts: Ints
    voters: Ints
    """Each level in each leaf, with its number of rows, leaf after leaf."""
    usual: Floats
    """For each level, the share of votes under which a row is flagged."""

    @classmethod
    def fit(cls, rows: Rows, category: int) -> Self | None:
        levels, count = rows.levels[rows.sample, category], len(rows.categories[category].counts)
        counts = np.bincount(levels[levels >= 0], minlength=count)
        if np.count_nonzero(counts >= FEWEST) < 2 or counts[counts >= FEWEST].sum() < counts.sum() / 2:
            return None
        if rows.timing and category in (rows.timing.key or ()) and rows.filled > 0.9:
            return None  # A wrong level would give its series two rows at one time, which is checked.
        features, known = _features(rows, category, rows.sample), levels >= 0
        forest = Forest.fit(features, np.where(known, levels, np.nan), leaf=2, classes=True)
        leaves = forest.leaves(features[known])
        pairs, tallies = np.unique(leaves.astype(np.int64) * count + levels[known, None], return_counts=True)
        starts = np.searchsorted(pairs, np.arange(len(forest.cut) + 1) * count).astype(np.int32)
        fitted = cls(forest, starts, np.c_[pairs % count, tallies].astype(np.int16), np.zeros(count))
        own = pd.Series(fitted.count(rows, category, rows.sample)[0][known]).groupby(levels[known])
        usual = np.where(counts >= FEWEST, own.quantile(0.3).reindex(range(count)), 0)
        # Where the other columns tell little of a level, its few unlikely rows are luck.
        chance = counts / counts.sum()
        usual *= own.median().reindex(range(count)).to_numpy() > chance + TOLD * (1 - chance)
        usual /= CLEAR * len(rows.categories) ** 0.3  # Each further category is a further chance.
        common = own.agg(lambda shares: np.sort(shares)[: len(shares) // 50 + 4][-1])
        least = np.fmin(usual, (common.reindex(range(count)).to_numpy() + UNHEARD) / BEYOND)
        return replace(fitted, usual=least) if least.max() > UNHEARD else None

    def count(self, rows: Rows, category: int, at: At) -> tuple[Floats, Ints, Floats]:
        """The share of votes for each row's own level, the level with the most, and its share."""
        seats = rows.seats[at]
        leaves = self.forest.leaves(_features(rows, category, at), seats)
        return _count(
            leaves, self.starts, self.voters, rows.levels[at, category], seats >= 0, len(self.usual)
        )

    def strength(self, rows: Rows, category: int, at: At) -> Floats:
        levels = rows.levels[at, category]
        usual = np.r_[self.usual, 0][np.where(levels < len(self.usual), levels, -1)]
        own, _, most = self.count(rows, category, at)
        # Rows outside the sample have more chances.
        usual = usual * min(len(rows.sample) / (len(rows) - rows.new), 1) ** 0.5
        return rows.cutoff + np.log(usual * (most > MOST) / (own + UNHEARD) + 1e-9)


def _features(rows: Rows, category: int, at: At) -> Floats:
    features = rows.features(at)
    features[:, len(rows.quantities) + category] = 0
    return features


@njit(nogil=True, cache=True)
def _count(
    leaves: Ints, starts: Ints, voters: Ints, own: Ints, fitted: np.ndarray, count: int
) -> tuple[Floats, Ints, Floats]:
    mine, winner, most = np.zeros(len(own)), np.zeros(len(own), np.int32), np.zeros(len(own))
    votes = np.zeros(count)
    for row in range(len(own)):
        if not 0 <= own[row] < count:
            continue
        for leaf in leaves[row]:
            size = -int(fitted[row])
            for place in range(starts[leaf], starts[leaf + 1]):
                size += voters[place, 1]
            weight = 1 / max(size, 1) / leaves.shape[1]
            for place in range(starts[leaf], starts[leaf + 1]):
                votes[voters[place, 0]] += weight * voters[place, 1]
            votes[own[row]] -= weight * fitted[row]
        mine[row] = max(votes[own[row]], 0)
        for level in range(count):
            if votes[level] > most[row]:
                winner[row], most[row] = level, votes[level]
            votes[level] = 0
    return mine, winner, most


def _reason(rows: Rows, row: int, category: int, names: list[str], winner: int, share: float) -> Reason:
    name, usual = rows.categories[category].name, rows.categories[category].levels[winner]
    level, given = quoted(rows.level(row, category)), listed([rows.say_cell(row, other) for other in names])
    have = f"{'nearly always' if share > 0.9 else 'mostly'} have {quoted(usual)}"
    text = f"{name} is {level}; rows like it, with {given}, {have}."
    cause, correction = f"{name} at odds with the other columns", {name: usual} if share > 0.9 else {}
    return Reason(text, f"{name} does not fit", [name, *names], cause, correction=correction)


@dataclass(frozen=True, eq=False)
class Level(Check):
    kind = "wrong category"
    rank = 60
    votes: dict[int, Votes]

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        tasks = [
            (rows, c)
            for c in range(min(len(rows.categories), MOST_CATEGORIES) * (len(rows.feature_names) > 1))
        ]
        votes = {category: found for category, found in enumerate(run_blocks(Votes.fit, tasks)) if found}
        return cls(votes) if votes else None

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        evidence = Evidence.none(rows)
        tasks = [
            (votes, rows, c, slice(*span))
            for c, votes in self.votes.items()
            for span in spans(len(rows), 32_768)
        ]
        for (*_, category, at), strength in zip(tasks, run_blocks(Votes.strength, tasks), strict=True):
            evidence.add(np.arange(at.start, at.stop), strength, category)
        return evidence

    def witnesses(self, rows: Rows, category: int) -> list[str]:
        importance = self.votes[category].forest.importance
        ranked = np.argsort(-importance, kind="stable")[:3]
        return list(
            dict.fromkeys(rows.feature_names[c] for c in ranked if importance[c] > 0.3 * importance.max())
        )

    def reasons(self, rows: Rows, at: Ints, evidence: Evidence) -> list[Reason]:
        found = {}
        for category in set(evidence.subject[at].tolist()):
            own, names = at[evidence.subject[at] == category], self.witnesses(rows, category)
            for row, *votes in zip(
                own.tolist(), *self.votes[category].count(rows, category, own), strict=True
            ):
                found[row] = _reason(rows, row, category, names, *votes[1:])
        return [found[row] for row in at.tolist()]

    def picture(self, rows: Rows, row: int, subject: int, at: Ints) -> Picture:
        name, witness = rows.categories[subject].name, self.witnesses(rows, subject)[0]
        x, y = feature_coordinate(rows, witness, at), category_coordinate(rows, subject, at)
        return Picture(f"{name}, against {witness}", {}, x, y)
