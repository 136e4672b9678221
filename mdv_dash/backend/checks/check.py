"""What a check is. The verdict, the reasons, the findings and the plots know checks only through this."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Self

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints, evenly
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.prepare.spread import NORMAL_RANGE, blur, typical
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.wording import listed


class Evidence(NamedTuple):
    """One entry a row."""

    strength: Floats
    """In standard deviations, so that one cutoff serves all checks."""
    subject: Ints
    """What the evidence is about, in the check's own numbering: a column, a rule, a group."""
    cells: Floats | None = None
    """(n, quantities): how far each cell is from what was expected, as a signed normal deviate.

    NaN where the check has no opinion, or leaves the cell to another."""
    ranking: Floats | None = None
    """A score by which to order the rows that no check flags."""
    groups: Ints | None = None
    """The small group that each row sits in, from 0; or -1."""

    @classmethod
    def none(cls, rows: Rows) -> Self:
        return cls(np.zeros(len(rows)), np.zeros(len(rows), np.int32))

    def add(self, at: Ints, strength: Floats | float, subject: Ints | int) -> None:
        """Keep, for each of these rows, the stronger of this evidence and what it has."""
        stronger = strength > self.strength[at]
        self.subject[at] = np.where(stronger, subject, self.subject[at])
        self.strength[at] = np.maximum(strength, self.strength[at])


class Cell(NamedTuple):
    """One column of a row, in the user's units."""

    column: str
    observed: float
    """NaN for a blank."""
    expected: float
    low: float
    high: float
    """Nine in ten of the rows that it is compared with lie between `low` and `high`."""
    deviation: float
    """Observed minus expected, in usual misses."""
    responsible: bool = True
    """Whether the reason blames this cell."""

    @property
    def side(self) -> str:
        return "high" if self.deviation > 0 else "low"


def typical_cells(rows: Rows, row: int, columns: Sequence[int], responsible: bool = False) -> list[Cell]:
    """Cells against what their columns typically hold."""
    cells = []
    for column in columns:
        quantity, value = rows.quantities[column], rows.written[row, column]
        _, low, middle, high, _ = quantity.marks.tolist()
        deviation = float(quantity.curve.forward(value))
        cells.append(Cell(quantity.name, float(value), middle, low, high, deviation, responsible))
    return cells


def contrast(rows: Rows, chosen: Ints, others: Ints) -> tuple[str, list[Cell]]:
    """How some rows differ from others, in words, and each column's median among them, the furthest first."""
    chosen, others, cells = evenly(chosen, 5000), evenly(others, 5000), []
    offsets = np.abs(np.median(rows.points[chosen], axis=0) - np.median(rows.points[others], axis=0))
    for column in np.argsort(-offsets, kind="stable")[:50]:
        quantity = rows.quantities[column]
        marks = np.r_[typical(rows.values[chosen, column])[1], typical(rows.values[others, column])]
        median, low, middle, high = quantity.curve.forward(marks)
        deviation = np.nan_to_num((median - middle) / ((high - low) / NORMAL_RANGE or 1))
        cells.append(Cell(quantity.name, marks[0], marks[2], marks[1], marks[3], float(deviation)))
    cells.sort(key=lambda cell: -abs(cell.deviation))
    cells = [
        cell._replace(responsible=abs(cell.deviation) >= max(0.5, 0.4 * abs(cells[0].deviation)))
        for cell in cells
    ]
    clauses = []
    for cell in (cell for cell in cells[:2] if cell.responsible):
        quantity = rows.quantity(cell.column)
        own, usual = quantity.say(cell.observed, cell.expected), quantity.say_range(cell.low, cell.high)
        clauses.append(f"{cell.column} ({own} among them, {usual})")
    how = f"most in {listed(clauses)}" if clauses else "little in any one column"
    return f"{'They differ' if len(chosen) > 1 else 'It differs'} {how}.", cells


@dataclass(frozen=True)
class Reason:
    text: str
    brief: str
    columns: list[str]
    """Most responsible first."""
    cause: str = ""
    """Ends the sentence "12 rows have …". Rows with the same cause are one finding."""
    cells: list[Cell] = field(default_factory=list, repr=False)
    is_error: bool = False
    """A probable error, not just a rare row."""
    correction: Mapping[str, float | str | None] = field(default_factory=dict)
    """What the cells probably should be, by column. `None` is a blank."""


class Coordinate(NamedTuple):
    """One side of a view, with a value for each of its rows."""

    title: str
    values: Floats
    column: int | None = None
    """The quantity in whose units the values are, if any."""
    names: Sequence[str] = ()
    """For a category, what to write at 0, 1, 2 …"""
    is_date: bool = False


def time_coordinate(rows: Rows, at: Ints) -> Coordinate:
    assert rows.timing is not None and rows.time is not None
    return Coordinate(rows.timing.name, rows.time[at], is_date=rows.timing.is_date)


def quantity_coordinate(rows: Rows, column: int, at: Ints) -> Coordinate:
    return Coordinate(rows.quantities[column].name, rows.written[at, column], column)


def category_coordinate(rows: Rows, category: int, at: Ints, stride: Ints | int = 1) -> Coordinate:
    """Each level is a strip, with its rows scattered across it."""
    shown, places = np.unique(rows.levels[at, category], return_inverse=True)
    names = [rows.categories[category].levels[level] if level >= 0 else "blank" for level in shown]
    return Coordinate(rows.categories[category].name, places + 0.6 * blur(at * stride), names=names)


def feature_coordinate(rows: Rows, name: str, at: Ints) -> Coordinate:
    place = rows.feature_names.index(name)
    if place < len(rows.quantities):
        return quantity_coordinate(rows, place, at)
    if (place := place - len(rows.quantities)) < len(rows.categories):
        return category_coordinate(rows, place, at, 3 * at + 1)
    return time_coordinate(rows, at)


class Picture(NamedTuple):
    """How some rows look in the view of a reason."""

    title: str
    """The view in plain words."""
    points: Mapping[str, Floats]
    """The named coordinates that MDV and the distances see. None if only the map can show the reason."""
    x: Coordinate | None = None
    y: Coordinate | None = None
    """The map's axes. Without them, the map shows principal components."""
    band: tuple[Floats, Floats, Floats] | None = None
    """The least, the expected and the greatest `y` that passes, where these follow from `x`."""


class Remark(NamedTuple):
    """Something to be said once about many rows, none of which is flagged for it."""

    rows: Ints
    text: str
    brief: str
    columns: list[str]


class Check(ABC):
    """A frozen dataclass of numbers, texts and arrays, so that it can be stored as plain data."""

    kind: ClassVar[str]
    """What a row is called that this check flags."""
    rank: ClassVar[int]
    """Of several checks that flag a row, the one of lowest rank gives the reason: the plainest."""
    judges_alone: ClassVar[bool] = True
    """Whether what it expects of a cell is free of the other cells in that row."""
    vouches: ClassVar[str] = ""
    """A context, such as "its group", in which what this check expects is no outlier to any other."""

    @classmethod
    @abstractmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        """Learn from `rows.sample`. `None` if the check has nothing to add in this table."""

    @abstractmethod
    def test(self, rows: Rows, earlier: Mapping["Check", Evidence]) -> Evidence:
        """`earlier` has the evidence of the checks that stand before this one in the registry."""

    @abstractmethod
    def reasons(self, rows: Rows, at: Ints, evidence: Evidence) -> list[Reason]:
        """The words for these rows, from the evidence that `test` gave."""

    @abstractmethod
    def picture(self, rows: Rows, row: int, subject: int, at: Ints) -> Picture:
        """The rows `at` in the view that shows why `row` is flagged."""

    def peers(self, rows: Rows, row: int, subject: int) -> Ints | None:
        """The rows that `row` was compared with; `None` for all."""
        return None

    def cells(self, rows: Rows, column: int, at: Ints) -> list[Cell]:
        """What it expected of these cells, for a check whose evidence has `cells`."""
        raise NotImplementedError

    def context(self, rows: Rows, column: int) -> list[str]:
        """The columns that make up the context in which it vouches for this one."""
        return []

    def remarks(self, rows: Rows, evidence: Evidence) -> list[Remark]:
        return []
