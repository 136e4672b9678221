"""A level that is a misspelling of a commoner one, or a stray mark among words."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.checks.check import Check, Coordinate, Evidence, Picture, Reason, category_coordinate
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.wording import count, quoted

COMMONER = 4
"""The right spelling is at least so many times as common."""
STRAY = -1


def _plain(level: str) -> str:
    return re.sub(r"[\s_]+", " ", level.casefold())


def _shortened(word: str) -> Iterator[str]:
    """The word without each letter in turn. Two words a slip apart share one of these, or one is such."""
    return (word[:i] + word[i + 1 :] for i, character in enumerate(word[:80]) if not character.isdigit())


def _slip(typed: str, meant: str) -> str | None:
    """The kind of slip of the hand that gives one from the other."""
    if typed == meant:
        return "case"
    if sum(map(str.isalpha, meant)) < 3 - typed.startswith(meant):
        return None
    if len(typed) != len(meant):
        shorter, longer = sorted((typed, meant), key=len)
        return "length" if shorter in _shortened(longer) else None
    if any(map(str.isdigit, meant)):  # Codes differ from each other in just such ways.
        return None
    places = [i for i, pair in enumerate(zip(typed, meant, strict=True)) if pair[0] != pair[1]]
    if len(places) == 2 and places[1] == places[0] + 1 and sorted(typed) == sorted(meant):
        return "order"
    # One letter for another is how "Plot A" and "Plot B" differ, so it must lie inside a word.
    inside = len(places) == 1 and any(
        m.start() < places[0] < m.end() for m in re.finditer(r"[^\W\d_]{4,}", meant)
    )
    return "letter" if inside else None


def misspellings(levels: list[str], counts: Ints) -> dict[int, int]:
    """For each doubtful level, the one that was meant, or `STRAY`."""
    words, index = [_plain(level) for level in levels], defaultdict(list)
    for place in np.flatnonzero(counts >= 3).tolist():
        for form in {words[place], *_shortened(words[place])}:
            index[form].append(place)
    near = [
        (counts[meant], place, meant, slip)
        for place, word in enumerate(words)
        for meant in {meant for form in (word, *_shortened(word)) for meant in index.get(form, [])[:50]}
        - {place}
        if (slip := _slip(word, words[meant]))
    ]
    # Where two common levels differ by such a slip, as "VS1" and "VVS1" do, the column is written that way.
    usual = {
        slip
        for common, place, _, slip in near
        if counts[place] >= 3 and common < COMMONER * counts[place] < COMMONER**2 * common
    }
    found = {
        place: meant
        for common, place, meant, slip in sorted(near)
        if common >= (COMMONER * counts[place] if counts[place] > 1 else 8 if slip == "letter" else 3)
        and (
            counts[place] <= 1
            or (slip not in usual and counts[place] <= max(0.02 * counts.sum() * (slip != "letter"), 2))
            or slip == "case"
        )
    }
    worded = np.array([any(map(str.isalnum, word)) for word in words])
    numbered = np.array([any(map(str.isdigit, word)) and not any(map(str.isalpha, word)) for word in words])
    for kind in (~worded, numbered):
        if counts[kind].sum() <= max(0.01 * counts.sum(), 1):
            found |= dict.fromkeys(np.flatnonzero(kind).tolist(), STRAY)
    return found


def _counts(rows: Rows, category: int) -> Ints:
    fitted = rows.categories[category].counts
    new = np.bincount(
        rows.levels[: rows.new, category] + 1, minlength=len(rows.categories[category].levels) + 1
    )[1:]
    new[: len(fitted)] += fitted
    return new


@dataclass(frozen=True, eq=False)
class Spelling(Check):
    kind = "misspelt level"
    rank = 10

    @classmethod
    def fit(cls, rows: Rows, settings: Settings) -> Self | None:
        return cls() if rows.categories else None

    def test(self, rows: Rows, earlier: Mapping[Check, Evidence]) -> Evidence:
        evidence = Evidence.none(rows)
        for place, category in enumerate(rows.categories):
            if doubtful := misspellings(category.levels, _counts(rows, place)):
                evidence.add(
                    np.flatnonzero(np.isin(rows.levels[:, place], list(doubtful))), rows.cutoff + 2, place
                )
        return evidence

    def reasons(self, rows: Rows, at: Ints, evidence: Evidence) -> list[Reason]:
        counts = {place: _counts(rows, place) for place in set(evidence.subject[at].tolist())}
        meant = {place: misspellings(rows.categories[place].levels, own) for place, own in counts.items()}
        found = []
        for row, place in zip(at.tolist(), evidence.subject[at].tolist(), strict=True):
            name, levels = rows.categories[place].name, rows.categories[place].levels
            level = rows.levels[row, place]
            right, written = meant[place][level], quoted(levels[level])
            if right == STRAY:
                others = ", ".join(
                    quoted(levels[other])
                    for other in np.argsort(-counts[place], kind="stable")[:4]
                    if other not in meant[place]
                )
                text = f"{name} is {written}, which is unlike its other values, such as {others}."
                cause, correction = f"a stray {name}", None
            else:
                common = count(counts[place][right], "row")
                text = f"{name} is {written}; did you mean {quoted(levels[right])}? {common} have that."
                cause, correction = f"a misspelt {name}", levels[right]
            found.append(
                Reason(
                    text, f"{name} is {written}", [name], cause, is_error=True, correction={name: correction}
                )
            )
        return found

    def peers(self, rows: Rows, row: int, subject: int) -> Ints | None:
        """The levels next to it in the alphabet, and the one that was meant."""
        levels, own = rows.levels[:, subject], rows.levels[row, subject]
        meant = misspellings(rows.categories[subject].levels, _counts(rows, subject)).get(own, STRAY)
        return np.flatnonzero((np.abs(levels - (own if meant == STRAY else meant)) <= 6) | (levels == own))

    def picture(self, rows: Rows, row: int, subject: int, at: Ints) -> Picture:
        """Each spelling is a bar that is made of its rows."""
        levels = pd.Series(rows.levels[:, subject])
        x = Coordinate("Rows with this spelling", levels.groupby(levels).cumcount().to_numpy()[at] + 1.0)
        y = category_coordinate(rows, subject, at)
        return Picture(f"{y.title}: how many rows have each spelling", {}, x, y)
