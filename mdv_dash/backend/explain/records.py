"""What an explanation consists of."""

from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple

import pandas as pd

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.wording import number


class Cell(NamedTuple):
    """One column of a row, in the user's units."""

    column: str
    observed: float
    """NaN for a blank."""
    expected: float
    """For a column named in the reason, its value in the corrected row. Otherwise the typical value."""
    low: float
    high: float
    """Nine in ten ordinary rows lie between `low` and `high`."""
    deviation: float
    """Observed minus expected, in spreads."""
    responsible: bool
    """Setting these cells to their expected values makes the row ordinary."""


class Reason(NamedTuple):
    text: str
    brief: str
    columns: list[str]


@dataclass(frozen=True)
class ScaleReading:
    """The volume plot's numbers and what they say."""

    profile: pd.DataFrame = field(repr=False)
    peak_k: int
    jump_k: int | None
    caption: str


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why a row is unusual, or why it is not."""

    row: int
    name: str
    kind: str
    is_outlier: bool
    text: str
    brief: str
    columns: list[str]
    """The columns of the reason, most responsible first."""
    group_size: int
    """1 unless the row belongs to a small group."""
    members: Ints = field(repr=False)
    """The rows of its small group or separate population; empty if it has neither."""
    missing: list[str]
    cells: list[Cell] = field(repr=False)
    nearest: Ints = field(repr=False)
    """The ordinary rows most like this one."""
    best_view: tuple[str, str] | None = field(repr=False)
    """The two columns that show the reason, or `None` for principal components."""
    scales: ScaleReading = field(repr=False)
    distance_caption: str = field(repr=False)

    def _repr_html_(self) -> str:
        cells = pd.DataFrame(self.cells[:10])[["column", "observed", "expected", "low", "high"]]
        table = cells.to_html(index=False, float_format=number, na_rep="blank")
        return f"<p><b>{escape(self.name)} · {self.kind}</b><br>{escape(self.text)}</p>{table}"
