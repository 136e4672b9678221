"""A value that the rest of its row contradicts: a line through other columns, and trees for what bends."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import spans
from mdv_dash.backend.checks.cell import (
    GAIN,
    Allowance,
    CellCheck,
    Guess,
    each_column,
    fit_tail,
    grain,
    size_of,
)
from mdv_dash.backend.checks.check import Cell, Check, Coordinate, Evidence
from mdv_dash.backend.checks.extreme import EXPECTED
from mdv_dash.backend.checks.forest import Smoother
from mdv_dash.backend.checks.lines import Design, Line
from mdv_dash.backend.checks.tail import Tail
from mdv_dash.backend.memo import remembered
from mdv_dash.backend.prepare.rows import At, Rows
from mdv_dash.backend.prepare.spread import quantiles
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.wording import listed

FEWEST_ROWS = 20
MOST_COLUMNS = 200
TREE_COLUMNS = 50
BLOCK = 32_768
SUSPECTS = 4


@dataclass(frozen=True)
class Others:
    line: Line
    bend: Smoother | None = None
    allowance: Allowance = Allowance(1.0, None)  # noqa: RUF009
    least: float = 0.0
    """No guess is held to be finer than this."""
    tail: Tail | None = None

    @classmethod
    def fit(cls, rows: Rows, column: int, design: Design) -> Self | None:
        if not rows.quantities[column].is_linear or (line := Line.fit(rows, column, design)) is None:
            return None
        at, fitted = rows.sample, cls(line)
        z, (centre, _) = rows.z[at, column], line.predict(rows, at)
        errors = z - centre
        if np.count_nonzero(~np.isnan(errors)) < FEWEST_ROWS:
            return None
        features, trees = fitted._features(rows, column, at, centre), len(rows.quantities) <= TREE_COLUMNS
        if trees:
            low, high = quantiles(np.sort(errors[~np.isnan(errors)]), [0.02, 0.98])
            bend = Smoother.fit(features, errors.clip(low, high), leaf=3)
            bent = errors - bend.predict(features, rows.seats[at])[0]
            if size_of(bent) < size_of(errors) - GAIN / 3:
                # Again with the long misses as they are, but without the wild ones.
                wild = np.abs(bent) > 2 * np.nanquantile(np.abs(bent), 0.95)
                fitted = cls(line, bend := Smoother.fit(features, np.where(wild, np.nan, errors), leaf=3))
                errors = errors - bend.predict(features, rows.seats[at])[0]
        if size_of(errors) > size_of(np.where(np.isnan(errors), np.nan, z - np.nanmedian(z))) - GAIN:
            return None
        if not fitted.named(rows.feature_names, column):
            return None
        usual = np.nanquantile(np.abs(errors), 0.9)
        features[:, column] = z - errors
        allowance = (
            Allowance.fit(errors, features)
            if trees
            else Allowance(float(np.nanmean(np.sqrt(np.abs(errors)))), None)
        )
        fitted = replace(fitted, allowance=allowance, least=float(min(0.01, 30 * usual)))
        return replace(fitted, tail=fit_tail(rows, column, fitted.guess(rows, column, at), ~np.isnan(errors)))

    def guess(self, rows: Rows, column: int, at: At) -> Guess:
        if len(seats := rows.seats[at]) > BLOCK:
            parts = [
                slice(*span) if isinstance(at, slice) else at[slice(*span)]
                for span in spans(len(seats), BLOCK)
            ]
            return Guess(
                *map(np.concatenate, zip(*(self.guess(rows, column, part) for part in parts), strict=True))
            )
        quantity, z = rows.quantities[column], rows.z[at, column]
        centre, doubt = self.line.predict(rows, at)
        features = self._features(rows, column, at, centre) if self.bend or self.allowance.local else centre
        if self.bend:
            shift, unsure = self.bend.predict(features, seats)
            centre, doubt = centre + shift, np.hypot(doubt, 0.3 * unsure)
            features[:, column] = centre
        spread = self.allowance.spread(features, seats)
        low, high = quantity.curve.forward(quantity.marks[[0, -1]])
        centre = centre.clip(np.fmin(low, z), np.fmax(high, z))
        return Guess(centre, np.sqrt(spread**2 + doubt**2 + grain(rows, column, at) ** 2 + self.least**2))

    def _features(self, rows: Rows, column: int, at: At, centre: Floats) -> Floats:
        features = rows.features(at)
        features[:, column] = centre
        return features

    @remembered
    def named(self, names: tuple[str, ...], column: int) -> list[str]:
        """The columns that the guess mainly rests on, the weightiest first."""
        weights = np.zeros(len(names))
        for term, weight in zip(self.line.terms, self.line.weights, strict=False):
            weights[term.column] += weight
        weights = np.abs(weights)
        if self.bend:
            shares = np.where(np.arange(len(names)) == column, 0, self.bend.forest.importance)
            weights += shares * np.nanstd(self.bend.own) * 2
        ranked = np.argsort(-weights, kind="stable")
        share = 0.02 if self.least < 1e-3 else 0.25
        return list(dict.fromkeys(names[c] for c in ranked if weights[c] > share * weights[ranked[0]]))


@dataclass(frozen=True, eq=False)
class Relation(CellCheck):
    kind = "broken relation"
    rank = 70
    judges_alone = False

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        if (
            len(rows.sample) < FEWEST_ROWS
            or not 0 < len(rows.quantities) <= MOST_COLUMNS
            or len(rows.feature_names) < 2
        ):
            return None
        return cls.of(each_column(Others.fit, rows, Design.of(rows)), rows)

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        """A wrong cell spoils the guesses for innocent ones. Blame the one whose correction mends most."""
        evidence = self._vouched(rows, super().test(rows, earlier), earlier)
        assert evidence.cells is not None
        at = np.flatnonzero(evidence.strength > rows.cutoff)
        sizes = np.nan_to_num(np.abs(evidence.cells[at]))
        suspects = np.argsort(-sizes, kind="stable")[:, :SUSPECTS]
        which, rank = np.nonzero(np.take_along_axis(sizes, suspects, 1) > 2.5)
        if len(at) and len(which) > len(at):
            tried, columns = at[which], suspects[which, rank]
            mended = rows.take(tried)
            for column in np.unique(columns).tolist():
                guess = self.witnesses[column].guess(rows, column, tried[columns == column])
                mended.written[columns == column, column] = rows.quantities[column].curve.back(guess.centre)
            mended.seats[:] = rows.seats[tried]
            left = np.nansum(np.square(list(each_column(self.deviates, mended).values())), axis=0)
            left += (
                np.nansum(mended.z.clip(-10, 10) ** 2, axis=1) - 0.1 * sizes[which, columns].clip(max=6) ** 2
            )
            costs = np.full(suspects.shape, np.inf)
            costs[which, rank] = left
            evidence.subject[at] = suspects[np.arange(len(at)), costs.argmin(axis=1)]
        return evidence

    def _vouched(self, rows: Rows, evidence: Evidence, earlier: Mapping[Check, Evidence]) -> Evidence:
        """Trees blur one of many groups, or a sudden change in time, which the checks of those follow."""
        cells, at = evidence.cells, np.flatnonzero(evidence.strength > 0)
        assert cells is not None
        for column, witness in self.witnesses.items():
            named = set(witness.named(rows.feature_names, column)[:2])
            for check, found in earlier.items():
                if found.cells is not None and named & set(check.context(rows, column)):
                    calm = at[np.abs(found.cells[at, column]) < rows.cutoff]
                    cells[calm[np.abs(cells[calm, column]) > EXPECTED], column] = np.nan
        return self.weigh(rows, cells)

    def blamed(self, rows: Rows, row: int, evidence: Evidence) -> list[int]:
        return [int(evidence.subject[row])]

    def phrases(self, rows: Rows, row: int, column: int, cell: Cell) -> tuple[str, str, list[str]]:
        names = self.witnesses[column].named(rows.feature_names, column)
        given = listed([rows.say_cell(row, name) for name in names[:4]])
        expected = rows.quantities[column].say(cell.expected, cell.observed)
        return f"with {given}, about {expected} is expected", f"{cell.side} for {listed(names[:2])}", names

    def against(self, rows: Rows, row: int, column: int, at: Ints, guess: Guess) -> tuple[str, Coordinate]:
        quantity, names = rows.quantities[column], self.witnesses[column].named(rows.feature_names, column)
        imply = f"what {listed(names[:3])} impl{'y' if len(names) > 1 else 'ies'}"
        partners = [c for c, other in enumerate(rows.quantities) if [other.name] == names]
        if partners:
            return f", against {imply}", Coordinate(names[0], rows.values[at, partners[0]], partners[0])
        return f", against {imply}", Coordinate(
            imply[0].upper() + imply[1:], quantity.curve.back(guess.centre), column
        )
