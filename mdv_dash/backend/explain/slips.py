"""Common slips of the hand. One is suggested only if undoing it makes the row ordinary."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.explain.blame import MARGIN, Judge, Trial
from mdv_dash.backend.prepare.scaling import FARTHEST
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
NEARER = 0.6
"""An undone slip leaves at most this share of the way to the expected value."""
AS_GOOD = 0.5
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
    far = np.where(space.blank[row], 0, np.abs(judge.norm.deviations(space.points[row])))
    suspects = [c for c in np.argsort(-far)[:3].tolist() if far[c] > 2 and c not in blamed]
    usual = {c: space.to_units(c, judge.ranges[:, c], row) for c in blamed + partners}
    if (code := _code(space, values, blamed, usual)) is not None:
        return code
    if not (
        slips := [
            *_swaps(space, values, blamed, partners, suspects),
            *_misprints(space, values, blamed, partners, usual),
        ]
    ):
        return None
    observed = np.where(space.blank[row], corrected.points[0], space.points[row])
    points = np.tile(observed, (len(slips), 1))
    for point, slip in zip(points, slips, strict=True):
        for c, value in slip.undone.items():
            point[c] = np.nan_to_num(space.scales[c].forward(np.array(value), batch), nan=-FARTHEST)
    trials = judge.trial(points.clip(-FARTHEST, FARTHEST))
    limit = min(max(corrected.evidence.item() + AS_GOOD, 2.5), judge.norm.cutoff - MARGIN)
    passed = (trials.evidence < limit) & (trials.away < 2 * corrected.away + 0.5)
    low, high = judge.ranges[[0, -1]] + np.outer([-0.3, 0.3], judge.typical.spread)
    passed &= ((points == observed) | ((low <= points) & (points <= high))).all(axis=1)
    # Landing near the expected value is what tells a slip from a coincidence.
    expected = judge.norm.deviations(corrected.points[0])[blamed]
    before, after = (
        np.abs(judge.norm.deviations(p)[..., blamed] - expected) for p in (observed, trials.points)
    )
    passed &= ((after < NEARER * before) | (after == before)).all(axis=1)
    return slips[int(np.where(passed, trials.cost, np.inf).argmin())] if passed.any() else None


def _code(space: Space, values: Floats, blamed: list[int], usual: dict[int, Floats]) -> Slip | None:
    value = values[blamed[0]]
    if value not in CODES or (values[blamed] != value).any():
        return None
    for column in blamed:  # Far outside the column, or 0 and 99 would pass for codes wherever they are rare.
        low, high = usual[column][[1, -2]]
        if max(low - value, value - high) <= (0 if value < 0 <= low else 0.25 * (high - low)):
            return None
    name = space.columns[blamed[0]]
    advice = f"{value:g} is often a code for a missing value; left blank, the row would be ordinary."
    return Slip(dict.fromkeys(blamed, np.nan), f"{name} is {value:g}", advice)


def _swaps(
    space: Space, values: Floats, blamed: list[int], partners: list[int], suspects: list[int]
) -> Iterator[Slip]:
    first = blamed[0]
    for other in blamed[1:2] or (partners if len(partners) == 1 else []) + suspects:
        both = f"{space.columns[first]} and {space.columns[other]} swapped"
        yield Slip(
            {first: values[other], other: values[first]}, both, f"With {both}, the row would be ordinary."
        )


def _misprints(
    space: Space, values: Floats, blamed: list[int], partners: list[int], usual: dict[int, Floats]
) -> Iterator[Slip]:
    """A wrong sign or a misplaced decimal point in one cell."""
    for column in blamed + partners if len(blamed) == 1 else []:
        name, value, sizes = space.columns[column], float(values[column]), np.abs(usual[column])
        if not value or not sizes.any():
            continue
        if partners or (np.sign(usual[column][2:-2]) == -np.sign(value)).all():
            advice = f"With the sign of {name} changed, the row would be ordinary."
            yield Slip({column: -value}, f"{name} sign", advice)
        small, large = np.quantile(sizes[sizes > 0], [0.05, 0.9]).tolist()
        for factor in FACTORS if np.quantile(sizes, 0.05) > 0 else FACTORS[1:]:
            # In a column that spans such a factor anyway, dividing by it makes nearly anything ordinary.
            if large / small > factor and not (partners and np.ptp(np.sign(usual[column])) == 0):
                continue
            reach = 0 if partners else max(2.5, factor / 10)
            if abs(value) > reach * large and abs(value) / factor >= small / 2:
                advice = f"With {name} divided by {factor:,}, the row would be ordinary."
                yield Slip({column: value / factor}, f"{name} × {factor:,}", advice)
            if abs(value) * reach < small:
                advice = f"With {name} multiplied by {factor:,}, the row would be ordinary."
                yield Slip({column: value * factor}, f"{name} ÷ {factor:,}", advice)
