"""What the checks share that judge a cell against what its witnesses predict."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from scipy.special import ndtr, ndtri

from mdv_dash.backend.arrays import Floats, Ints, evenly
from mdv_dash.backend.blocks import run_blocks, spans
from mdv_dash.backend.checks.check import Cell, Check, Coordinate, Evidence, Picture, Reason
from mdv_dash.backend.checks.forest import Smoother
from mdv_dash.backend.checks.tail import Tail, among, stand_apart
from mdv_dash.backend.prepare.rows import At, Rows
from mdv_dash.backend.prepare.spread import NORMAL_RANGE, blur, quantiles
from mdv_dash.backend.wording import listed

T = TypeVar("T")

NINE_IN_TEN = NORMAL_RANGE / 2
ROOTS = 1.2
"""Turns the squared mean root of some misses into about their mean size."""
GAIN = 0.15
"""A witness must shrink the misses by this much, in logarithms, to be worth asking."""
PATTERN = 0.02, 12, 100
"""More far cells than this share of the rows, within these limits, are how a column is."""
HEAVY = 0.28
"""The misses of a prediction are taken to have a heavier tail than they show, by this growth."""
MANY_COLUMNS = 8
QUOTED = 3
"""The most cells that one reason quotes in full."""


class Guess(NamedTuple):
    """For some cells of one column, in spreads. NaN where there is no guess."""

    centre: Floats
    spread: Floats


class Witness(Protocol):
    """What predicts one column."""

    @property
    def tail(self) -> Tail: ...

    def guess(self, rows: Rows, column: int, at: At) -> Guess: ...


def misses(rows: Rows, column: int, at: At, guess: Guess) -> Floats:
    """In usual misses. "<5" is no miss where less than 5 is expected."""
    found = (rows.z[at, column] - guess.centre) / guess.spread
    return found if rows.limits is None else np.where(rows.limits[at, column] * found < 0, 0, found)


def grain(rows: Rows, column: int, at: At) -> Floats | float:
    """The error that rounding alone leaves in these cells, in spreads."""
    return rows.quantities[column].curve.grain(rows.values[at, column]) / np.sqrt(12) + 1e-9


def fit_tail(
    rows: Rows,
    column: int,
    guess: Guess,
    used: np.ndarray | slice = slice(None),
    heavy: float = HEAVY,
) -> Tail:
    """From the guesses for the sample. Rounded values are blurred, or the quantiles would jump."""
    found = misses(rows, column, rows.sample, guess)[used]
    steps = np.sqrt(12) * grain(rows, column, rows.sample)
    rounding = (steps * blur(np.arange(len(rows.sample))) / guess.spread)[used]
    # Where guesses are mostly exact but often not, as for a price that seldom moves, only the misses tell.
    missed = np.abs(found * guess.spread[used]) > 1e-3
    if 0.04 < missed.sum() / max((~np.isnan(found)).sum(), 1) < 0.5 and missed.sum() >= 10:
        return Tail.fit((found + rounding)[missed], heavy)
    return Tail.fit(found + rounding, heavy)


def size_of(errors: Floats) -> float:
    """How large errors are, in logarithms, which a few wild ones hardly move."""
    errors = np.abs(errors[~np.isnan(errors)])
    return float(np.log(errors + 0.02).mean()) if len(errors) else np.inf


def each_column(fit: Callable[..., T | None], rows: Rows, *args: Any) -> dict[int, T]:
    """`fit(rows, column, *args)` for every quantity, without those for which it gives `None`."""
    tasks = [
        (fit, rows, range(*span), *args)
        for span in spans(len(rows.quantities), len(rows.quantities) // 64 + 1)
    ]
    found = [item for part in run_blocks(_some_columns, tasks) for item in part]
    return {column: item for column, item in enumerate(found) if item is not None}


def _some_columns(fit: Callable[..., T], rows: Rows, columns: range, *args: Any) -> list[T]:
    return [fit(rows, column, *args) for column in columns]


@dataclass(frozen=True)
class Allowance:
    """How far a guess usually misses in rows like this one."""

    usual: float
    local: Smoother | None

    @classmethod
    def fit(cls, errors: Floats, features: Floats) -> Self:
        roots = np.sqrt(np.abs(errors))
        known = ~np.isnan(roots)
        roots = np.minimum(roots, quantiles(np.sort(roots[known]), [0.98])[0])
        plain = cls(float(roots[known].mean()) + 1e-9, None)
        local = cls(plain.usual, Smoother.fit(features, roots, leaf=8))
        seats = np.arange(len(errors))
        spreads = [allowance.spread(features, seats)[known] for allowance in (plain, local)]
        costs = [np.mean(np.log(s) + roots[known] ** 2 / s) for s in spreads]
        return local if costs[1] < costs[0] else plain

    def spread(self, features: Floats, seats: Ints) -> Floats:
        if self.local is None:
            return np.full(len(seats), ROOTS * self.usual**2)
        return ROOTS * (self.local.predict(features, seats)[0] ** 2 + 0.1 * self.usual**2)


@dataclass(frozen=True, eq=False)
class CellCheck(Check):
    witnesses: dict[int, Any]
    """A `Witness` for each column that the check can judge."""
    leeway: float = 1.0
    """Among many columns, by what factor the usual row's worst cell is worse than their tails foretell."""
    tries: ClassVar[float] = 2
    """The chances that each column has to give a false alarm."""

    @classmethod
    def of(cls, witnesses: dict[int, Any], rows: Rows) -> Self | None:
        check = cls(witnesses)
        if len(witnesses) < MANY_COLUMNS:
            return check if witnesses else None
        at = evenly(rows.sample, 1000)
        worst = np.fmax.reduce(np.abs(list(each_column(check.deviates, rows, at).values())), initial=0)
        foretold = -ndtri(0.2 / (2 * len(witnesses)))
        return cls(witnesses, max(float(np.quantile(worst, 0.8) / foretold), 1.0))

    @abstractmethod
    def phrases(self, rows: Rows, row: int, column: int, cell: Cell) -> tuple[str, str, list[str]]:
        """What was expected and why; a few words for a table; the columns that bear witness."""

    @abstractmethod
    def against(self, rows: Rows, row: int, column: int, at: Ints, guess: Guess) -> tuple[str, Coordinate]:
        """What the column is set against, in words, and the map's other axis."""

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        cells = np.full(rows.z.shape, np.nan, np.float32, order="F")
        share, fewest, most = PATTERN
        for column, deviates in each_column(self.deviates, rows).items():
            far = np.abs(deviates) > self.threshold(rows)
            # New rows cannot make a pattern that their history lacks.
            settled = far[rows.new :].mean() >= far[: rows.new or None].mean() / 3
            if settled and np.count_nonzero(far) > np.clip(share * len(rows), fewest, most):
                # Errors stand apart, and differ from each other.
                _, same, alike = np.unique(rows.values[far, column], return_inverse=True, return_counts=True)
                far[far] = ~stand_apart(deviates)[far] | (alike[same] > most)
                deviates[far] = np.sign(deviates[far]) * (self.threshold(rows) - 0.01)
            cells[:, column] = deviates
        return self.weigh(rows, cells)

    def threshold(self, rows: Rows) -> float:
        """The deviate at which one cell flags its row."""
        return self.leeway * float(-ndtri(ndtr(-rows.cutoff) / (self.tries * len(self.witnesses))))

    def weigh(self, rows: Rows, cells: Floats) -> Evidence:
        largest, subject = np.zeros(len(rows), np.float32), np.zeros(len(rows), np.int32)
        for column in self.witnesses:
            size = np.abs(cells[:, column])
            subject[size > largest] = column
            np.fmax(largest, size, out=largest)
        return Evidence(among(largest / self.leeway, self.tries * len(self.witnesses)), subject, cells)

    def deviates(self, rows: Rows, column: int, at: At = slice(None)) -> Floats | None:
        if (witness := self.witnesses.get(column)) is None:
            return None
        return witness.tail.read(misses(rows, column, at, witness.guess(rows, column, at))).astype(np.float32)

    def blamed(self, rows: Rows, row: int, evidence: Evidence) -> list[int]:
        """The subject, and then the other cells that are nearly as far off or would flag the row alone."""
        assert evidence.cells is not None
        sizes, first = np.nan_to_num(np.abs(evidence.cells[row])), int(evidence.subject[row])
        others = np.flatnonzero(sizes > np.clip(0.6 * sizes[first], rows.cutoff, self.threshold(rows)))
        return list(dict.fromkeys([first, *others[np.argsort(-sizes[others], kind="stable")].tolist()]))

    def cells(self, rows: Rows, column: int, at: Ints) -> list[Cell]:
        witness, quantity = self.witnesses[column], rows.quantities[column]
        guess = witness.guess(rows, column, at)
        reach = np.r_[0, witness.tail.misses(NINE_IN_TEN)][:, None]
        usual = quantity.possible(quantity.curve.back(guess.centre + guess.spread * reach))
        numbers = np.column_stack([rows.values[at, column], *usual, misses(rows, column, at, guess)])
        return [Cell(quantity.name, *row) for row in numbers.tolist()]

    def reasons(self, rows: Rows, at: Ints, evidence: Evidence) -> list[Reason]:
        blamed = {row: self.blamed(rows, row, evidence) for row in at.tolist()}
        cells: dict[tuple[int, int], Cell] = {}
        for column in set().union(*blamed.values()):
            own = [row for row, columns in blamed.items() if column in columns]
            cells |= {
                (row, column): cell
                for row, cell in zip(own, self.cells(rows, column, np.array(own)), strict=True)
            }
        return [self._reason(rows, row, {c: cells[row, c] for c in blamed[row]}) for row in at.tolist()]

    def _reason(self, rows: Rows, row: int, cells: dict[int, Cell]) -> Reason:
        (column, first), *others = cells.items()
        expectation, brief, witnesses = self.phrases(rows, row, column, first)
        text = f"{first.column} is {rows.say(row, column, first.expected)}; {expectation}."
        asides = listed(
            [rows.quantities[c].say_against(cell.observed, cell.expected) for c, cell in others[: QUOTED - 1]]
        )
        if len(others) >= QUOTED:
            many = f"{len(cells):,} of {len(rows.quantities):,} columns"
            text += f" It is out of line in {many}, also {asides}."
        elif others:
            text += f" Also out of line: {asides}."
        names = [cell.column for cell in cells.values()]
        cause = f"{first.column} {brief}"
        brief = cause + (f", {len(others)} more" if others else "")
        columns = list(dict.fromkeys([names[0], *witnesses[:1], *names, *witnesses]))
        return Reason(text, brief, columns, cause, list(cells.values()))

    def picture(self, rows: Rows, row: int, subject: int, at: Ints) -> Picture:
        witness, quantity = self.witnesses[subject], rows.quantities[subject]
        guess = witness.guess(rows, subject, at)
        words, x = self.against(rows, row, subject, at, guess)
        reach = witness.tail.misses(self.threshold(rows))
        low, expected, high = quantity.curve.back(
            guess.centre + guess.spread * np.array([reach[0], 0, reach[1]])[:, None]
        )
        # Each side in its own usual miss, or a long tail on one would hide a far row on the other.
        off = misses(rows, subject, at, guess)
        off /= np.abs(witness.tail.misses(witness.tail.anchor))[(off > 0).astype(int)] / witness.tail.anchor
        if (
            np.mean(np.abs(off) < 0.02) > 0.2
        ):  # Beside a heap of exact guesses, any small miss would look alone.
            off += blur(at)
        title = f"{quantity.name}{words}"
        y = Coordinate(quantity.name, rows.values[at, subject], subject)
        return Picture(title, {title: off}, x, y, (low, expected, high))
