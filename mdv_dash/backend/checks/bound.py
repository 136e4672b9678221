"""A rule that nearly all rows keep: a floor, a ceiling, one column never below another, a declared range."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Floats, Ints, evenly
from mdv_dash.backend.checks.check import Cell, Check, Evidence, Picture, Reason, quantity_coordinate
from mdv_dash.backend.checks.extreme import companion
from mdv_dash.backend.prepare.rows import At, Rows
from mdv_dash.backend.settings import Settings

EXCEPTIONS = 0.015
"""The share of rows that may break a rule."""
SHARP = 10
"""So many times more rows lie at or just inside a real limit than beyond it."""
MOST_COLUMNS = 60


@dataclass(frozen=True)
class Rule:
    column: int
    side: int
    """+1 if the column stays at or above the limit, -1 at or below."""
    limit: float = 0.0
    other: int | None = None
    """The column that is the limit, if any."""
    declared: bool = False

    def room(self, rows: Rows, at: At) -> Floats:
        """How far inside the rule each row is; negative if it breaks it."""
        values = rows.values[at, self.column]
        room = self.side * (values - (self.limit if self.other is None else rows.values[at, self.other]))
        return np.where(np.abs(room) < 1e-9 * np.abs(values), 0, room)

    def holds(self, rows: Rows, at: Ints) -> bool:
        """Rows crowd against a real limit. Where they only thin out, the last few break no rule."""
        room = self.room(rows, at)
        if self.other is not None:  # Evened out, or the many small rows of a skewed pair would seem to crowd.
            other = rows.quantities[self.column].curve.forward(rows.values[at, self.other])
            room = np.where(room == 0, 0, rows.z[at, self.column] - other)
        room = room[~np.isnan(room)]
        broken = np.count_nonzero(room < 0)
        if len(room) < 50 or broken > max(EXCEPTIONS * len(room), 2):
            return False
        inside = room[room > 0]
        if len(inside) < 30 or len(np.unique(inside)) < 12:  # Among a few values, any gap looks like a limit.
            return False
        # Where most values are round, such as whole numbers, the next one inside counts as near.
        levels, counts = np.unique(room[room >= 0], return_counts=True)
        common = levels[counts > 0.03 * len(room)]
        near = max(np.median(inside) / 6, 0.999 * np.diff(common).min() if len(common) > 2 else 0)
        # The rows just inside must be no fewer than those a little further in.
        at_limit = np.count_nonzero((room >= 0) & (room < near))
        further = np.count_nonzero((room >= near) & (room < 2 * near))
        just_out = np.count_nonzero((room < 0) & (room > -2 * near))
        thins_out = at_limit < max(further - 2 * np.sqrt(2 * further), further / 2, 0.04 * len(room))
        return bool(not thins_out and at_limit >= SHARP * max(int(just_out), 1.5))


def _is_round(value: float) -> bool:
    return float(f"{value:.2g}") == value or set(f"{abs(value):g}") <= set("9.")


def _candidates(rows: Rows, at: Ints) -> Iterator[Rule]:
    for column in range(rows.width):
        values = rows.values[at, column]
        levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        heaps = levels[
            counts >= max(0.05 * counts.sum(), 5 * np.median(counts) if len(counts) else 0)
        ].tolist()
        heaps = list(filter(_is_round, heaps))
        yield from (Rule(column, 1, limit) for limit in {0.0, *heaps[:1]})
        yield from (Rule(column, -1, limit) for limit in heaps[-1:])
    marks = [quantity.marks for quantity in rows.quantities]
    links = pd.DataFrame(rows.z[at[:: len(at) // 500 + 1], : min(rows.width, MOST_COLUMNS)]).corr().to_numpy()
    for column, other in np.argwhere(links > 0.7).tolist():
        if (
            column != other
            and marks[other][2] <= marks[column][2]
            and rows.quantities[column].is_like(rows.quantities[other])
        ):
            yield Rule(column, 1, other=other)


@dataclass(frozen=True, eq=False)
class Bound(Check):
    kind = "broken rule"
    rank = 32
    rules: list[Rule]

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        at = evenly(rows.sample, 4000)
        rules = [
            Rule(column, side, limit, declared=True)
            for column, quantity in enumerate(rows.quantities)
            for side, limit in zip((1, -1), quantity.valid, strict=True)
            if limit is not None
        ]
        declared = {(rule.column, rule.side) for rule in rules}
        found = _candidates(rows, at) if len(at) >= 50 and rows.width <= 1000 else []
        rules += [
            rule
            for rule in found
            if (rule.other is not None or (rule.column, rule.side) not in declared) and rule.holds(rows, at)
        ]
        return cls(rules) if rules else None

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        evidence = Evidence.none(rows)
        for place, rule in enumerate(self.rules):
            room, marks = rule.room(rows, slice(None)), rows.quantities[rule.column].marks
            at = np.flatnonzero(room < 0)
            evidence.add(
                at,
                rows.cutoff + 0.5 + rule.declared + np.log1p(-room[at] / ((marks[3] - marks[1]) or 1)),
                place,
            )
        return evidence

    def reasons(self, rows: Rows, at: Ints, evidence: Evidence) -> list[Reason]:
        rooms = {
            place: self.rules[place].room(rows, slice(None)) for place in set(evidence.subject[at].tolist())
        }
        tallies = {
            place: [int(np.count_nonzero(test)) for test in (room == 0, room >= 0, ~np.isnan(room))]
            for place, room in rooms.items()
        }
        return [
            self._reason(rows, row, self.rules[place], *tallies[place])
            for row, place in zip(at.tolist(), evidence.subject[at].tolist(), strict=True)
        ]

    def _reason(self, rows: Rows, row: int, rule: Rule, at_limit: int, keeping: int, known: int) -> Reason:
        quantity, value = rows.quantities[rule.column], rows.values[row, rule.column]
        limit = rule.limit if rule.other is None else rows.values[row, rule.other]
        beyond, names = "below" if rule.side > 0 else "above", [quantity.name]
        opening, what = f"{quantity.name} is {rows.say(row, rule.column, limit)}", quantity.say(limit, value)
        if rule.declared:
            text = f"{opening}, {beyond} the valid range that you gave, which ends at {what}."
        elif rule.other is None:
            stop = f", and {at_limit:,} stop at exactly that" if at_limit > 1 else ""
            text = f"{opening}; {keeping:,} of {known:,} rows never go {beyond} {what}{stop}."
        else:
            names.append(rows.quantities[rule.other].name)
            text = (
                f"{opening}, below {names[1]} at {what}; in {keeping:,} of {known:,} rows it is never below."
            )
        cause = f"{quantity.name} {beyond} {quantity.say(limit) if rule.other is None else names[1]}"
        deviation = float(rows.z[row, rule.column] - quantity.curve.forward(np.array(limit)))
        cell = Cell(quantity.name, value, limit, quantity.marks[1], quantity.marks[3], deviation)
        is_error = rule.declared or at_limit > 1 or rule.other is not None
        return Reason(text, cause, names, cause, [cell], is_error)

    def picture(self, rows: Rows, row: int, subject: int, at: Ints) -> Picture:
        rule = self.rules[subject]
        y = quantity_coordinate(rows, rule.column, at)
        if rule.other is None:
            x, limit = companion(rows, row, rule.column, at), np.full(len(at), rule.limit)
            named = rows.quantities[rule.column].say(rule.limit)
        else:
            x = quantity_coordinate(rows, rule.other, at)
            limit, named = x.values, x.title
        title = f"{y.title}: how far {'below' if rule.side > 0 else 'above'} {named}"
        return Picture(title, {title: np.maximum(-rule.room(rows, at), 0)}, x, y, (limit, limit, limit))
