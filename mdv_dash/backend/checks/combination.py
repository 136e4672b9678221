"""A pair of levels that should not occur, because one category all but fixes the other."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations
from typing import Self

import numpy as np

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.checks.check import Check, Evidence, Picture, Reason, category_coordinate
from mdv_dash.backend.prepare.rows import At, Rows
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.wording import quoted

EXCEPTIONS = 0.03
"""The share of rows that may break a rule."""
MOST_CATEGORIES = 20


@dataclass(frozen=True)
class Rule:
    given: int
    fixed: int
    usual: Ints
    """For each level of `given`, the level of `fixed` that goes with it."""
    agreeing: Ints
    """How many rows have that pair; 0 where they are too few to say."""

    @classmethod
    def fit(cls, rows: Rows, given: int, fixed: int, at: At) -> Self | None:
        pairs, count = rows.grouped((given, fixed), at), len(rows.categories[fixed].counts)
        pairs, counts = np.unique(pairs[pairs >= 0], return_counts=True)
        order = np.argsort(counts, kind="stable")
        usual, agreeing = np.zeros((2, len(rows.categories[given].counts)), np.int32)
        usual[pairs[order] // count], agreeing[pairs[order] // count] = pairs[order] % count, counts[order]
        sizes = np.bincount(pairs // count, counts, len(usual))
        large = sizes >= 3
        broken = (sizes - agreeing)[large].sum() / max(sizes[large].sum(), 1)
        # Guessing the commonest level must do far worse, or the rule only says that the others are rare.
        guessed = 1 - np.bincount(pairs % count, counts, 1).max() / max(counts.sum(), 1)
        if sizes[large].sum() < 20 or broken > min(EXCEPTIONS, guessed / 10):
            return None
        return cls(
            given, fixed, usual, np.where(large & (agreeing >= np.maximum(2, 0.66 * sizes)), agreeing, 0)
        )


@dataclass(frozen=True, eq=False)
class Combination(Check):
    kind = "odd combination"
    rank = 25
    rules: list[Rule]

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        samples = [rows.whole_groups(c) for c in range(min(len(rows.categories), MOST_CATEGORIES))]
        pairs = [
            pair for pair in permutations(range(len(samples)), 2) if Rule.fit(rows, *pair, samples[pair[0]])
        ]
        rules = [rule for pair in pairs if (rule := Rule.fit(rows, *pair, slice(None)))]
        return cls(rules) if rules else None

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        evidence = Evidence.none(rows)
        for place, rule in enumerate(self.rules):
            pairs, count = rows.grouped((rule.given, rule.fixed)), len(rows.categories[rule.fixed].counts)
            given, fixed = np.divmod(np.maximum(pairs, 0), count)
            # A level of `fixed` that goes with nothing is merely rare.
            placed = np.isin(np.arange(count), rule.usual[rule.agreeing > 0])
            at = np.flatnonzero(
                (pairs >= 0) & (fixed != rule.usual[given]) & (rule.agreeing[given] > 0) & placed[fixed]
            )
            _, same, alike = np.unique(pairs[at], return_inverse=True, return_counts=True)
            evidence.add(
                at, rows.cutoff + np.log(rule.agreeing[given[at]] / alike[same] ** 2 / 1.5) / 2, place
            )
        return evidence

    def reasons(self, rows: Rows, at: Ints, evidence: Evidence) -> list[Reason]:
        return [self._reason(rows, row, self.rules[evidence.subject[row]]) for row in at.tolist()]

    def _reason(self, rows: Rows, row: int, rule: Rule) -> Reason:
        given, fixed = rows.categories[rule.given], rows.categories[rule.fixed]
        level = rows.levels[row, rule.given]
        usual = fixed.levels[rule.usual[level]]
        text = (
            f"{rows.whose(row, (rule.fixed,))}; {rule.agreeing[level]:,} of the {given.counts[level]:,} rows "
            f"whose {rows.whose(row, (rule.given,))} have {quoted(usual)}, and each {given.name} otherwise "
            f"has one {fixed.name}."
        )
        both = " and ".join(sorted([given.name, fixed.name]))
        return Reason(
            text,
            f"{fixed.name} odd for its {given.name}",
            [fixed.name, given.name],
            f"{both} that do not go together",
            is_error=True,
        )

    def peers(self, rows: Rows, row: int, subject: int) -> Ints | None:
        """Its own level and the next few, because hundreds cannot be drawn."""
        levels = rows.levels[:, self.rules[subject].given]
        return np.flatnonzero(np.abs(levels - levels[row]) <= 7)

    def picture(self, rows: Rows, row: int, subject: int, at: Ints) -> Picture:
        rule = self.rules[subject]
        x = category_coordinate(rows, rule.given, at, 3 * at + 1)
        y = category_coordinate(rows, rule.fixed, at)
        return Picture(f"{y.title}, against {x.title}", {}, x, y)
