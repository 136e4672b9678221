"""What has changed in a batch as a whole. Each change is one finding, however many rows it touches."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.baseline.drift import differ, gap, too_many, usual_range, wanders
from mdv_dash.backend.baseline.reading import Batch
from mdv_dash.backend.prepare.columns import Quantity
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.wording import count, listed, number, percent, quoted

MISSING, RENAMED, UNITS, SHIFT, BLANKS, NEW_LEVEL, REPEATS = ORDER = (
    *("missing column", "renamed column", "other units", "shifted level"),
    *("more blanks", "new category", "rows sent again"),
)
FEWEST = 5
"""Fewer values have no level of their own. Each is judged as a row."""
SMALLEST_SHIFT = 0.5
"""In spreads."""
MORE_BLANKS = 0.1
CONVERSIONS = {
    2.20462: ("kilograms", "pounds"),
    2.54: ("inches", "centimetres"),
    3.28084: ("metres", "feet"),
    25.4: ("inches", "millimetres"),
    60.0: ("minutes", "seconds"),
    3600.0: ("hours", "seconds"),
}


class Scale(NamedTuple):
    """Leads from the history's values to the batch's: times `factor`, plus `offset`."""

    factor: float = 1.0
    offset: float = 0.0

    def undo(self, values: Floats) -> Floats:
        undone = (values - self.offset) / self.factor
        # Or 0.07 × 100 ÷ 100 would differ from the 0.07 of the history.
        with np.errstate(all="ignore"):
            size = 10.0 ** (11 - np.floor(np.log10(np.abs(undone))))
            rounded = np.rint(undone * size) / size
            return np.where(np.abs(rounded - undone) <= 1e-14 * np.abs(undone), rounded, undone)

    def redo(self, value: float) -> float:
        return float(f"{value * self.factor + self.offset:.12g}")


@dataclass(frozen=True, eq=False)
class Change:
    kind: str
    column: str
    """As the batch names it. Empty for a change of whole rows."""
    rows: Ints = field(repr=False)
    text: str
    brief: str
    then: Floats | dict[str, float] = field(repr=False)
    now: Floats | dict[str, float] = field(repr=False)
    """For the picture: the column's values, or the share of rows in each of some classes."""
    undone: Scale | None = None
    """What was taken out of the column before the rows were judged."""

    @property
    def line(self) -> int:
        """Where a review marks the change itself: a line that no file has, the same in every run."""
        return -1 - crc32(f"{self.kind} {self.column}".encode())


def find_changes(batch: Batch, rows: Rows, share: float) -> list[Change]:
    """`rows` are the batch's, then the history's in order. The batch is this `share` of the whole history."""
    found = list(_of_headings(batch, rows))
    then = np.sort(rows.sample)
    for place, quantity in enumerate(rows.quantities):
        old, new = rows.values[then, place], rows.values[: rows.new, place]
        found += _of_level(quantity, old[~np.isnan(old)], new, share, rows.timing is not None)
    for place in range(len(rows.categories)):
        found += _of_categories(rows, place)
    blanks = [
        *np.isnan(rows.written.T),
        *(rows.levels.T < 0),
        *([] if rows.time is None else [np.isnan(rows.time)]),
    ]
    for name, blank in zip(rows.feature_names, blanks, strict=False):
        if name not in batch.missing:
            found += _of_blanks(name, blank[then], blank[: rows.new], share)
    return sorted([*found, *_of_repeats(rows)], key=lambda change: ORDER.index(change.kind))


def left_in(change: Change) -> Change:
    """The same change, with the rows judged as they stand."""
    return replace(change, undone=None, text=change.text.rpartition(" The rows")[0])


def _of_headings(batch: Batch, rows: Rows) -> Iterator[Change]:
    everyone = np.arange(rows.new)
    for name in batch.missing:
        text = f"The column {name} is missing. The rows are judged on their other columns."
        yield Change(
            MISSING, name, everyone, text, f"{name} is missing", {"has the column": 1}, {"has the column": 0}
        )
    for old, new in batch.renamed.items():
        text = f"The column {old} seems to be called {new} now. The rows are judged under that name."
        yield Change(RENAMED, new, everyone, text, f"{old} is now {new}", {old: 1, new: 0}, {old: 0, new: 1})


def _of_level(
    quantity: Quantity, then: Floats, column: Floats, share: float, timed: bool
) -> Iterator[Change]:
    at = np.flatnonzero(~np.isnan(column))
    name, now, curve = quantity.name, column[at], quantity.curve
    if min(len(now), len(then)) < FEWEST or not differ(then, now):
        return
    in_spreads = curve.forward(then)
    low, high = usual_range(in_spreads, share)

    def is_usual(values: Floats) -> bool:
        return bool(low <= np.median(curve.forward(values)) <= high)

    old, new = float(np.median(then)), float(np.median(now))
    middles = f"its middle value is {quantity.say(new, old)}, and was {quantity.say(old, new)}"
    for scale, units in _conversions(then, now):
        undone = scale.undo(now)
        fits = not differ(then, undone) and gap(then, undone) < gap(then, now) / 2
        # A trend keeps the undone values from matching the history, but it does not jump so.
        jumped = is_usual(undone) and not is_usual(now) and _spread_follows(then, now, scale.factor)
        # A season, or other rows in a wide column, can do as much as a small factor.
        doubtful = bool(units) and ((timed and is_usual(now)) or gap(then, now) < 0.5)
        if (jumped or fits) and not doubtful:
            size = f"× {number(scale.factor)}" if scale.factor > 1 else f"÷ {number(1 / scale.factor)}"
            text = f"{name} seems to be in other units ({units or size}): {middles}."
            text += " The rows are judged with that undone."
            brief = f"{name} in {units}" if units else f"{name} {size}"
            yield Change(UNITS, name, at, text, brief, then, now, scale)
            return
    if _has_shifted(in_spreads, curve.forward(now), is_usual(now)):
        # In a series the batch goes on from the last stretch, and not from the middle.
        last = float(np.median(then[-max(int(share * len(then)), 30) :])) if timed else old
        in_proportion = last * new > 0 and (curve.side or _spread_follows(then, now, new / last, 1.25))
        scale = Scale(new / last) if in_proportion else Scale(1, new - last)
        way = "higher" if new > old else "lower"
        text = f"{name} is {way} throughout: {middles}. The rows are judged with that shift taken out."
        yield Change(SHIFT, name, at, text, f"{name} is {way}", then, now, scale)


def _has_shifted(then: Floats, now: Floats, is_usual: bool) -> bool:
    """Both are in spreads. `is_usual` says that stretches of the history lie about as far out."""
    low, middle, high = np.quantile(now, [0.1, 0.5, 0.9]) - np.quantile(then, [0.1, 0.5, 0.9])
    if abs(middle) < SMALLEST_SHIFT:
        return False
    # Many odd rows move the middle too, but leave one end where it was.
    throughout = min(low / middle, high / middle) > 0.5
    return bool(not is_usual or (throughout and not wanders(then)))


def _conversions(then: Floats, now: Floats) -> Iterator[tuple[Scale, str]]:
    """Those that could lead from then to now, each with its name unless it is a power of ten."""
    sizes = [np.abs(values[values != 0]) for values in (then, now)]
    if not all(map(len, sizes)):
        return
    old, new = (np.log(np.quantile(own, np.linspace(0.1, 0.9, 9))).mean() for own in sizes)
    ratio = float(np.exp(new - old))
    for factor, (large, small) in CONVERSIONS.items():
        for own, how in ((factor, f"{small} for {large}"), (1 / factor, f"{large} for {small}")):
            if abs(np.log(ratio / own)) < 0.03:
                yield Scale(own), how
    if 0 < abs(power := np.rint(np.log10(ratio))) < 100:
        yield Scale(float(10.0**power)), ""
    for scale, how in ((Scale(1.8, 32), "°F for °C"), (Scale(1 / 1.8, -32 / 1.8), "°C for °F")):
        if _spread_follows(then, now, scale.factor, 1.25):
            yield scale, how


def _spread_follows(then: Floats, now: Floats, factor: float, within: float = 0) -> bool:
    """Whether the spread has grown by the factor: `within` a ratio, or else more likely than stayed."""
    old, new = (float(np.diff(np.quantile(values, [0.1, 0.9]))[0]) for values in (then, now))
    if not (old and new):
        return not within
    miss = abs(np.log(new / old / factor))
    return bool(miss < np.log(within) if within else miss < abs(np.log(new / old)) + np.log(5))


def _of_blanks(name: str, then: Bools, now: Bools, share: float) -> Iterator[Change]:
    old, new = float(then.mean()), float(now.mean())
    if new < old + MORE_BLANKS or now.sum() < 3:
        return
    usual = old + (1 + 2 * np.sqrt(then.sum())) / len(then)
    _, most = usual_range(then.astype(float), share, np.mean)
    if too_many(int(now.sum()), len(now), usual) and new > min(most, 0.99):
        text = (
            f"{name} is blank or unreadable in {percent(new)} of the rows; in the history, in {percent(old)}."
        )
        before, after = ({"blank": blank, "filled": 1 - blank} for blank in (old, new))
        yield Change(BLANKS, name, np.flatnonzero(now), text, f"{name} is often blank", before, after)


def _of_categories(rows: Rows, place: int) -> Iterator[Change]:
    category, levels = rows.categories[place], rows.levels[: rows.new, place]
    counts, at = category.counts, np.flatnonzero(levels >= len(category.counts))
    if not (len(at) and counts.sum()):
        return
    # The share of rows that bring a new level: by chance (Good and Turing), or as time goes by.
    rare, earlier = np.count_nonzero(counts == 1), rows.levels[np.sort(rows.sample), place]
    usual = (rare + 1 + 2 * np.sqrt(rare)) / counts.sum()
    if rows.timing:
        firsts = np.unique(earlier, return_index=True)[1]
        if np.count_nonzero(firsts > len(earlier) / 2) >= max(len(firsts) / 4, 1):
            return
    closed = counts.min() >= 10 and len(counts) <= 20
    if not (closed or too_many(len(at), rows.new, usual)):
        return
    fresh = pd.Series(levels[at]).value_counts().index.tolist()
    names = listed([quoted(category.levels[level]) for level in fresh])
    text = f"{category.name} is {names} in {count(len(at), 'row')}; the history never has that."
    common = np.argsort(-counts, kind="stable")[:5].tolist()
    after = {category.levels[level]: float(np.mean(levels == level)) for level in [*common, *fresh[:3]]}
    before = dict.fromkeys(after, 0.0) | {category.levels[own]: counts[own] / counts.sum() for own in common}
    yield Change(NEW_LEVEL, category.name, at, text, f"new {category.name}: {names}", before, after)


def _of_repeats(rows: Rows) -> Iterator[Change]:
    earlier = rows.records[rows.new :]
    at = np.flatnonzero(np.isin(rows.records[: rows.new], earlier))
    usual = float(pd.Series(earlier).duplicated(keep=False).mean())
    if usual < 0.05 and too_many(len(at), rows.new, 2 * usual + 3 / len(earlier)):
        text = (
            f"The history already has {count(len(at), 'row')} of this batch, the same in every judged column."
        )
        before, after = ({"repeated": own, "new": 1 - own} for own in (usual, len(at) / rows.new))
        yield Change(REPEATS, "", at, text, "rows sent again", before, after)
