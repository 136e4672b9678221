"""Common slips of the hand. One is suggested only if chance is unlikely to make it fit."""

from dataclasses import replace

import numpy as np

from mdv_dash.backend.checks.check import Cell, Reason
from mdv_dash.backend.prepare.codes import looks_like_code
from mdv_dash.backend.prepare.columns import Quantity
from mdv_dash.backend.wording import listed

FACTORS = (10, 100, 1000, 1_000_000)
NARROW = 3.2
"""If the expected range spans more than this factor, half of all wild values fit some power of ten."""


def with_slip(reason: Reason, cells: list[Cell], quantities: dict[str, Quantity]) -> Reason:
    """`cells` are those that the reason blames, each against the sharpest expectation that it misses."""
    first, names = cells[0], listed([cell.column for cell in cells])

    def slip(brief: str, cause: str, advice: str, undone: dict[str, float | None]) -> Reason:
        return replace(
            reason, text=f"{reason.text} {advice}", brief=brief, cause=cause, is_error=True, correction=undone
        )

    if all(cell.observed == first.observed for cell in cells) and _is_code(first, quantities[first.column]):
        code, blanks = f"{first.observed:.10g}", dict.fromkeys(cell.column for cell in cells)
        advice = f"{code} is often a code for a missing value."
        return slip(f"{first.column} is {code}", f"{code} in {names}", advice, blanks)
    if len(cells) == 2 and quantities[first.column].unit == quantities[cells[1].column].unit:
        swapped = dict(
            zip((cell.column for cell in cells), (cell.observed for cell in cells[::-1]), strict=True)
        )
        if all(_fits(cell, swapped[cell.column]) for cell in cells):
            both = f"{listed(sorted(swapped, key=list(quantities).index))} swapped"
            return slip(both, both, f"With {both}, both would fit.", dict(swapped))
    for factor in (-1, *FACTORS, *(1 / factor for factor in FACTORS)):
        if all(_undoes(factor, cell, quantities[cell.column]) for cell in cells):
            undone: dict[str, float | None] = {
                cell.column: float(f"{cell.observed / factor:.12g}") for cell in cells
            }
            right = quantities[first.column].say(first.observed / factor)
            if factor == -1:
                return slip(
                    f"{names} sign",
                    f"{names} with the wrong sign",
                    f"With its sign changed, {right}, it would fit.",
                    undone,
                )
            times = f"{round(max(factor, 1 / factor)):,}"
            sign, size, undo = ("×", "large", "Divided") if factor > 1 else ("÷", "small", "Multiplied")
            return slip(
                f"{names} {sign} {times}",
                f"{names} {times} times too {size}",
                f"{undo} by {times} it is {right}, which would fit.",
                undone,
            )
    return reason


def _is_code(cell: Cell, quantity: Quantity) -> bool:
    """A lone 9 is a code only among whole numbers."""
    value, (low, high) = cell.observed, quantity.marks[[1, 3]]
    far = (low - value if value < 0 else value - high) > high - low
    return bool(far and looks_like_code(value) and (quantity.whole or not 0 < value < 99))


def _undoes(factor: float, cell: Cell, quantity: Quantity) -> bool:
    value, (small, large) = cell.observed / factor, sorted(np.abs([cell.low, cell.high]))
    narrow = np.sign(cell.low) == np.sign(cell.high) != 0 and (factor < 0 or large < NARROW * small)
    return bool(narrow and _fits(cell, value) and (np.isclose(value, round(value)) or not quantity.whole))


def _fits(cell: Cell, value: float) -> bool:
    """Within about three standard deviations of what is expected, where the observed value is far beyond."""
    slack = max((cell.high - cell.low) / 2, 0.02 * abs(cell.expected))
    low, high = cell.low - slack, cell.high + slack
    nearer = abs(value - cell.expected) < abs(cell.observed - cell.expected) / 2
    return (
        low <= value <= high
        and nearer
        and value * cell.expected > 0
        and (cell.low <= 0 or value > cell.low / 1.5)
    )
