"""How a set of rows differs from the rest: a population, a finding, or rows picked on the map."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtrc

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.checks.check import Cell, contrast
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.judgement import Judgement
from mdv_dash.backend.memo import remembered
from mdv_dash.backend.settings import Role
from mdv_dash.backend.tables import Table
from mdv_dash.backend.wording import percent, quoted

COINCIDENCE = 0.002
"""A shared label is mentioned if chance would give it this rarely, all labels of all columns considered."""


class Difference(NamedTuple):
    text: str
    cells: list[Cell]
    """`observed` is the median of the chosen rows and `expected` that of the others. Largest first."""


def difference(judged: Judgement, rows: ArrayLike) -> Difference:
    """How these rows, given by position, differ from the other ordinary rows."""
    chosen = np.zeros(len(judged.rows), bool)
    chosen[np.asarray(rows, int)] = True
    rest = ~chosen & ~judged.rows.empty
    if not chosen.any() or not rest.any():
        raise NotApplicable("A comparison needs some rows chosen and some left over. Choose other rows.")
    calm = rest.copy()
    calm[: len(judged.table)] &= ~judged.is_outlier
    text, cells = contrast(judged.rows, np.flatnonzero(chosen), np.flatnonzero(calm if calm.any() else rest))
    return Difference(f"{text} {shared_labels(judged.table, np.flatnonzero(chosen))}".strip(), cells)


def shared_labels(table: Table, rows: Ints, besides: list[str] | None = None) -> str:
    """Up to two labels that most of the rows have in common, if that is no coincidence."""
    names = [
        name
        for role in (Role.CATEGORY, Role.LABEL)
        for name in table.named(role)
        if name not in (besides or ())
    ][:50]
    found: dict[float, str] = {}
    for name in names if len(rows) > 2 else []:
        levels = table.levels(name)
        counts = np.bincount(levels.codes[rows].astype(np.intp) + 1)[1:]
        if not len(counts) or (count := int(counts.max())) < 0.6 * len(rows):
            continue
        share = _counts(table, name)[counts.argmax()] / len(table)
        chance = bdtrc(count - 1, len(rows), share) * min(len(levels.categories), 1 / share) * len(names)
        if chance < COINCIDENCE:
            who = "All" if count == len(rows) else f"{count:,} of {len(rows):,}"
            level = quoted(levels.categories[counts.argmax()])
            # Two columns with the very same chance say the same thing, as a name and its code do.
            found.setdefault(chance, f"{who} have {name} {level} ({percent(share)} of all rows do).")
    return " ".join(found[chance] for chance in sorted(found)[:2])


@remembered
def _counts(table: Table, name: str) -> Ints:
    return np.bincount(table.levels(name).codes.astype(np.intp) + 1)[1:]
