"""Common slips of the hand. One is suggested only if undoing it makes the row ordinary."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.explain.blame import MARGIN, Judge, Trial
from mdv_dash.backend.space import Space

CODES = {
    -99999,
    -9999,
    -999.99,
    -999.9,
    -999,
    -99.99,
    -99.9,
    -99,
    -9,
    -1,
    0,
    99,
    99.9,
    999,
    999.9,
    9999,
    99999,
    999999,
}
FACTORS = (10, 100, 1000, 1_000_000)
AS_GOOD = 1.0
"""An undone slip may leave this much more evidence than the best correction does."""


class Slip(NamedTuple):
    undone: dict[int, float]
    """The values, by column, that the row would have without it. NaN stands for a blank."""
    brief: str
    advice: str


def find_slip(
    space: Space, judge: Judge, row: int, blamed: list[int], partners: list[int], corrected: Trial
) -> Slip | None:
    """`corrected` is the row with the blamed cells at their expected values."""
    values, batch = space.values_of(row), space.batch_of(row)
    if len(blamed) > 2 and len(set(values[blamed])) > 1:
        return None
    usual = {c: space.to_units(c, judge.typical.points[:, c], row) for c in blamed + partners}
    if (code := _code(space, values, blamed, usual)) is not None:
        return code
    slips = list(_candidates(space, values, blamed, partners, usual))
    if not slips:
        return None
    points = np.tile(np.where(space.blank[row], corrected.points, space.points[row]), (len(slips), 1))
    for point, slip in zip(points, slips, strict=True):
        for column, value in slip.undone.items():
            point[column] = np.nan_to_num(
                space.scales[column].forward(np.float64(value), batch), nan=1e9
            ).clip(-1e9, 1e9)
    trials = judge.trial(points)
    limit = min(max(corrected.evidence.item() + AS_GOOD, 2.3), judge.norm.cutoff - MARGIN)
    passed = (trials.evidence < limit) & (trials.away < 2 * corrected.away + 0.5)
    return slips[int(np.where(passed, trials.cost, np.inf).argmin())] if passed.any() else None


def _code(space: Space, values: Floats, blamed: list[int], usual: dict[int, Floats]) -> Slip | None:
    value = values[blamed[0]]
    if value not in CODES or (values[blamed] != value).any():
        return None
    for column in blamed:  # Far outside the column, or 0 and 99 would pass for codes wherever they are rare.
        low, high = np.quantile(usual[column], [0.01, 0.99])
        if max(low - value, value - high) <= (0 if value < 0 <= low else 0.25 * (high - low)):
            return None
    name = space.columns[blamed[0]]
    advice = f"{value:g} is often a code for a missing value; left blank, the row would be ordinary."
    return Slip(dict.fromkeys(blamed, np.nan), f"{name} is {value:g}", advice)


def _candidates(
    space: Space, values: Floats, blamed: list[int], partners: list[int], usual: dict[int, Floats]
) -> Iterator[Slip]:
    names = space.columns
    for other in blamed[1:2] or partners:
        first = blamed[0]
        yield Slip(
            {first: values[other], other: values[first]},
            f"{names[first]} and {names[other]} swapped",
            f"With {names[first]} and {names[other]} swapped, the row would be ordinary.",
        )
    if len(blamed) > 1:
        return
    for column in blamed + partners:
        name, value, sizes = names[column], values[column], np.abs(usual[column])
        small, large = np.quantile(sizes, [0.05, 0.9])
        both_signs = np.quantile(usual[column], 0.05) < 0 < np.quantile(usual[column], 0.95)
        yield Slip(
            {column: -value}, f"{name} sign", f"With the sign of {name} changed, the row would be ordinary."
        )
        # Around zero, and at the end of a long tail, a tenth of nearly anything is ordinary.
        for factor in FACTORS[1 if both_signs else 0 :]:
            if (partners or abs(value) > 3 * large) and abs(value) / factor >= small:
                advice = f"With {name} divided by {factor:,}, the row would be ordinary."
                yield Slip({column: value / factor}, f"{name} × {factor:,}", advice)
            if value and (partners or abs(value) < small / 3) and not both_signs:
                advice = f"With {name} multiplied by {factor:,}, the row would be ordinary."
                yield Slip({column: value * factor}, f"{name} ÷ {factor:,}", advice)
