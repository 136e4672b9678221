"""The one linear fit: a column from a few others, as they stand or in logarithms, whichever fits."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numba import njit

from mdv_dash.backend.arrays import Bools, Floats, Ints, evenly
from mdv_dash.backend.prepare.columns import Quantity
from mdv_dash.backend.prepare.curve import FARTHEST, Curve
from mdv_dash.backend.prepare.rows import At, Rows
from mdv_dash.backend.prepare.spread import quantiles

MOST_TERMS = 10
ROUNDS = 4
ROWS = 3000
DOUBTED = 0.3
"""There is no guess where the blank terms weigh more than this."""
CHANCE = 1.5
"""A term must gain so many times what the luckiest useless one would."""


@dataclass(frozen=True)
class Form:
    """A column under a curve. A total is straight in the values, and a product in their logarithms."""

    column: int
    curve: Curve
    reach: float = np.inf
    """How far from its centre the fitted values go."""

    def of(self, rows: Rows, at: At) -> Floats:
        if self.curve == rows.quantities[self.column].curve:
            return rows.z[at, self.column]
        values = rows.values[at, self.column]
        return np.where((values <= 0) & bool(self.curve.side), -FARTHEST, self.curve.forward(values))


def _curves(quantity: Quantity, values: Floats) -> list[Curve]:
    own, values = quantity.curve, values[~np.isnan(values)]
    curves, positive = [own, *([Curve.fit(values, log=False)] if own.side else [])], values[values > 0]
    if len(positive) > 0.4 * len(values) and not (
        own.side > 0 and own.origin == 0 and own.knee <= positive.min()
    ):
        curves.append(Curve.fit(positive, log=True))
    return curves


class Design(NamedTuple):
    """Every form of every column, for the sampled rows that have no wild cell."""

    forms: list[Form]
    columns: Ints
    at: Ints
    X: Floats
    """With a last column of ones, and 0 for a blank."""
    known: Bools
    gram: Floats

    @classmethod
    def of(cls, rows: Rows) -> Self:
        at = evenly(rows.sample, ROWS)
        forms = [
            Form(column, curve)
            for column, quantity in enumerate(rows.quantities)
            if np.count_nonzero(~np.isnan(rows.z[at, column])) >= 10 and not quantity.dial
            for curve in _curves(quantity, rows.values[at, column])
        ]
        X = np.column_stack([*(form.of(rows, at) for form in forms), np.ones(len(at))])
        # A far cell would bend the line towards itself, so it is left out like a blank.
        reaches = np.maximum(1.5 * np.quantile(np.where(np.abs(X) < FARTHEST, np.abs(X), 0), 0.98, axis=0), 3)
        X[np.abs(X) > reaches] = np.nan
        forms = [replace(form, reach=reach) for form, reach in zip(forms, reaches.tolist(), strict=False)]
        known = ~np.isnan(X)
        X[~known] = 0
        return cls(forms, np.array([form.column for form in forms] + [-1]), at, X, known, X.T @ X)


@dataclass(frozen=True)
class Line:
    target: Form
    terms: list[Form]
    """The weightiest first."""
    weights: Floats
    """One for each term, then the constant."""

    @classmethod
    def fit(cls, rows: Rows, column: int, design: Design) -> Self | None:
        lines = [cls._fit(design, int(place)) for place in np.flatnonzero(design.columns == column)]
        z = rows.z[design.at, column]
        sizes = [
            _size(z - np.nan_to_num(line.predict(rows, design.at)[0])) + 0.01 * len(line.terms)
            for line in lines
        ]
        return lines[int(np.argmin(np.array(sizes) + 0.02 * np.arange(len(lines))))] if lines else None

    @classmethod
    def _fit(cls, design: Design, target: int) -> Self:
        """Choose terms, drop the rows that they miss by most, and choose again."""
        X, allowed = design.X, (design.columns != design.columns[target]) & (design.columns >= 0)
        dropped = ~design.known[:, target]
        allowed &= design.known[~dropped].mean(axis=0) > 0.7 if not dropped.all() else False
        for _ in range(ROUNDS):
            out = X[dropped]
            chosen, weights = _choose(design.gram - out.T @ out, target, allowed.copy(), len(X) - len(out))
            errors = np.abs(X[:, target] - X[:, chosen] @ weights[:-1] - weights[-1])
            whole = design.known[:, [target, *chosen]].all(axis=1)
            if not len(chosen) or np.count_nonzero(whole) < 10:
                return cls(design.forms[target], [], np.zeros(1))
            dropped = ~whole | (errors > 2.5 * quantiles(np.sort(errors[whole]), [0.8])[0] + 1e-9)
        order = np.argsort(-np.abs(weights[:-1]), kind="stable")
        return cls(
            design.forms[target],
            [design.forms[term] for term in chosen[order]],
            np.r_[weights[order], weights[-1]],
        )

    def predict(self, rows: Rows, at: At) -> tuple[Floats, Floats]:
        """In spreads, and how much less sure that is for the terms that are blank or far out."""
        size = len(rows.seats[at])
        total, doubt, beyond = np.full(size, self.weights[-1]), np.zeros(size), np.zeros(size)
        for term, weight in zip(self.terms, self.weights, strict=False):
            values = term.of(rows, at)
            if (blank := np.isnan(values)).any():
                values, doubt = np.where(blank, 0, values), np.hypot(doubt, weight * blank)
            total += weight * values
            far = np.flatnonzero(np.abs(values) > term.reach)
            beyond[far] += abs(weight) * (np.abs(values[far]) - term.reach) / 2
        total[(doubt > DOUBTED) | (beyond > 100)] = np.nan
        doubt += beyond
        own, target = rows.quantities[self.target.column].curve, self.target.curve
        if own == target:
            return total, doubt
        centre, unsure = own.forward(target.back(total)), np.flatnonzero(doubt)
        doubt[unsure] = np.abs(own.forward(target.back(total[unsure] + doubt[unsure])) - centre[unsure])
        return centre, doubt


def _size(errors: Floats) -> float:
    errors = np.abs(errors[~np.isnan(errors)])
    return float(np.log(errors + 1e-4).mean())


@njit(nogil=True, cache=True)
def _choose(gram: Floats, target: int, allowed: Bools, count: int) -> tuple[Ints, Floats]:
    """Add the term that helps most, while that is more than chance, then drop those no longer needed."""
    one = len(gram) - 1
    table, inside = gram.copy(), np.zeros(len(gram), np.bool_)
    if count < 10:
        return np.flatnonzero(inside), np.zeros(1)
    _sweep(table, one)
    first = np.diag(table).copy()
    needed = CHANCE * np.log(count * len(gram)) / count
    for _ in range(3 * MOST_TERMS):
        left = table[target, target] + 1e-12 * first[target]
        gains = table[target] ** 2 / np.maximum(np.abs(np.diag(table)), 1e-300)
        weakest = np.where(inside, gains, np.inf).argmin()
        best = np.where(allowed & ~inside & (np.diag(table) > 1e-9 * first + 1e-12), gains, -1).argmax()
        if inside[weakest] and gains[weakest] < max(needed, 0.02) * left / 2:
            _sweep(table, int(weakest))
            inside[weakest] = False
        elif (
            allowed[best]
            and not inside[best]
            and table[best, best] > 1e-9 * first[best] + 1e-12
            and inside.sum() < min(MOST_TERMS, count // 8)
            and gains[best] > max(-np.expm1(-needed), 0.02) * left
        ):
            _sweep(table, int(best))
            inside[best] = True
        else:
            break
    chosen = np.flatnonzero(inside)
    return chosen, np.append(table[chosen, target], table[one, target])


@njit(nogil=True, cache=True)
def _sweep(table: Floats, k: int) -> None:
    """Goodnight's sweep operator: takes a term into the regression, or out again."""
    pivot = table[k, k]
    row = table[k] / pivot
    for i in range(len(table)):
        factor = table[i, k]
        for j in range(len(table)):
            table[i, j] -= factor * row[j]
        table[i, k] = -factor / pivot
    table[k] = row
    table[k, k] = 1 / pivot
