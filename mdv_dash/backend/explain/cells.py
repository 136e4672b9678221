"""A row's cells beside what is typical, and the phrases that quote them."""

import numpy as np

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.explain.records import Cell
from mdv_dash.backend.explain.typical import Typical
from mdv_dash.backend.space import Space
from mdv_dash.backend.wording import number_near


def cells_of(
    space: Space, row: int, typical: Typical, expected: Floats, columns: list[int] | Ints, blamed: list[int]
) -> list[Cell]:
    """`expected` is a point. The cells come in the order of `columns`."""
    cells = []
    for c in columns:
        name = space.columns[c]
        observed = float(space.table.numbers(name)[row])
        deviation = (
            np.nan if space.blank[row, c] else (space.points[row, c] - expected[c]) / typical.spread[c]
        )
        usual = in_units(space, c, [expected[c], typical.low[c], typical.high[c]], row)
        cells.append(Cell(name, observed, *usual, float(deviation), c in blamed))
    return cells


def in_units(space: Space, column: int, scaled: list[float], row: int | None) -> tuple[float, float, float]:
    """Three scaled values in the user's units, without the dust that the round trip leaves on a zero."""
    *values, unit = space.to_units(column, [*scaled, scaled[-1] + 1], row).tolist()
    dust = 0 if space.scales[column].log and not space.scales[column].knee else 1e-9 * abs(unit - values[-1])
    first, second, third = (0.0 if abs(value) < dust else value for value in values)
    return first, second, third


def quoted(space: Space, cell: Cell, value: float, unit: bool = True) -> str:
    """A value of the cell's column, with digits enough to tell it from the others in the sentence."""
    step = min(filter(None, [(cell.high - cell.low) / 3, abs(cell.observed - cell.expected)]), default=0.0)
    text, suffix = number_near(value, step), space.table.columns[cell.column].unit if unit else ""
    if suffix in ("$", "£", "€", "¥"):
        return suffix + text
    return text + (suffix if suffix in ("", "%") else f" {suffix}")


def typical_range(space: Space, cell: Cell) -> str:
    if cell.low == cell.high:
        return f"nearly always {quoted(space, cell, cell.low)}"
    return f"typically {quoted(space, cell, cell.low, unit=False)} to {quoted(space, cell, cell.high)}"


def direction(cell: Cell) -> str:
    return f"{cell.column} {'high' if cell.deviation > 0 else 'low'}"
