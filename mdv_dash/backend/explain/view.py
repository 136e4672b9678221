"""The view of a row's reason: the coordinates and the rows in which the map and the three plots are drawn."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mdv_dash.backend.arrays import Bools, Floats, Ints, evenly
from mdv_dash.backend.checks.check import Picture
from mdv_dash.backend.judgement import Judgement
from mdv_dash.backend.space import Space

MEASURED = 800
"""The rows that MDV sees in a click."""
DRAWN = 2000
"""The rows on the map, besides up to `FLAGGED` flagged ones."""
FLAGGED = 500
COMPANY = 0.05
"""The rows with the same reason that MDV sees, at most, as a share of the others."""
ALL_COLUMNS = "all columns"


@dataclass(frozen=True, eq=False)
class View:
    key: str
    """Equal for the views of one analysis that place the same rows alike."""
    rows: Ints
    """Ascending. Those from `len(table)` on are the history that new rows are judged against."""
    picture: Picture
    """Of `rows`."""
    measured: Bools
    """Those of `rows` that MDV sees: a fair sample, the row itself and its group."""
    sampled: Bools
    """The same without a row that is there only because it was selected, so that clicks can share a fit."""
    ordinary: Bools
    alike: Bools | None
    """The rows flagged for the reason that the view shows. `None` in the view of all columns."""
    is_sample: bool
    """Whether `rows` are only some of those that the row was compared with."""

    @property
    def title(self) -> str:
        return self.picture.title

    @cached_property
    def points(self) -> pd.DataFrame:
        """The coordinates of the `measured` rows, by position. None of them if the reason is not numeric."""
        return pd.DataFrame(
            {name: values[self.measured] for name, values in self.picture.points.items()},
            self.rows[self.measured],
        )


def view_of(judged: Judgement, space: Space, row: int, all_columns: bool = False) -> View:
    """Without a reason, or with `all_columns`, it is the view of all columns."""
    rows, found = judged.rows, None if all_columns else judged.check_of(row)
    flagged = np.zeros(len(rows), bool)
    flagged[: len(judged.table)] = judged.is_outlier
    peers = found[0].peers(rows, row, found[1]) if found else None
    among = np.r_[rows.sample, np.arange(rows.new)] if peers is None else peers
    if found and (cells := judged.evidence[found[0]].cells) is not None:
        among = among[~np.isnan(cells[among, found[1]])]
    marked = np.flatnonzero(flagged) if peers is None else peers[flagged[peers]]
    same = _flagged_alike(judged, row, marked) if found else marked[:0]
    fair = _fair_sample(among, same, judged.members(row))
    shown = [fair, evenly(among, DRAWN), evenly(marked, FLAGGED), evenly(same, FLAGGED), np.array([row])]
    at = np.unique(np.concatenate(shown))
    is_sample = len(at) < (len(rows) if peers is None else len(peers))
    if found:
        picture = found[0].picture(rows, row, found[1], at)
    else:
        at = at[~rows.empty[at] | (at == row)]
        picture = Picture(ALL_COLUMNS, dict(zip(space.columns, space.points[at].T, strict=True)))
    coordinates: list[Floats] = [np.zeros(len(at)), *picture.points.values()]
    known, alike = np.isfinite(total := np.sum(coordinates, axis=0)), np.isin(at, same)
    sampled = np.isin(at, fair) & known
    measured = sampled | (known & (at == row))
    sides = [side.values for side in (picture.x, picture.y) if side]
    key = f"view {digest(at, sampled, alike, total, *sides)}"
    return View(key, at, picture, measured, sampled, ~flagged[at], alike if found else None, is_sample)


def _fair_sample(among: Ints, alike: Ints, members: Ints) -> Ints:
    """Many rows with one reason would raise each other's μ and hide there, so only a few are measured.

    A group counts in full where all rows do, so that its jump is at twice its size.
    """
    is_whole, is_alike = len(among) <= MEASURED, np.isin(among, np.union1d(alike, members))
    others = evenly(among[~is_alike], MEASURED)
    most = max(int(COMPANY * len(others)), 1)
    if len(members):
        return np.union1d(others, members if is_whole else evenly(members, most))
    return np.union1d(others, evenly(among[is_alike], most))


def digest(*arrays: NDArray[Any]) -> str:
    """A short name for some numbers, which is the same after a restart."""
    return hashlib.sha1(b"".join(array.tobytes() for array in arrays), usedforsecurity=False).hexdigest()[:16]


def higher_than(value: float, others: Floats, is_sample: bool) -> str:
    """As in "higher than 99.8% of ordinary rows". It is never rounded up, nor is a sample said to be all."""
    lower = int(np.count_nonzero(others < value))
    if lower == len(others) and not is_sample:
        return "all"
    return f"{1000 * lower // (len(others) + is_sample) / 10:g}% of"


def _flagged_alike(judged: Judgement, row: int, flagged: Ints) -> Ints:
    check = judged.verdict.check
    subject = list(judged.evidence.values())[check[row]].subject
    same = (check[flagged] == check[row]) & (subject[flagged] == subject[row])
    return np.union1d(flagged[same], judged.members(row))
