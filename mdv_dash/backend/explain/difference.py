"""How a set of rows differs from the rest: a small group, a population, or rows picked on the map."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import bdtrc

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.explain.cells import in_units, quoted, typical_range
from mdv_dash.backend.explain.records import Cell
from mdv_dash.backend.explain.typical import SAMPLE, Typical
from mdv_dash.backend.settings import Role
from mdv_dash.backend.space import Space
from mdv_dash.backend.tables.table import as_text
from mdv_dash.backend.verdict.norm import evenly
from mdv_dash.backend.wording import percent

if TYPE_CHECKING:
    from mdv_dash.backend.analysis import Analysis

NOTABLE = 0.5
"""A difference in spreads that is worth a mention."""
COINCIDENCE = 0.002
"""A shared label is mentioned if chance would give it this rarely, all labels of all columns considered."""


class Difference(NamedTuple):
    text: str
    cells: list[Cell]
    """`observed` is the median of the chosen rows and `expected` that of the others. Largest first."""


def difference(analysis: "Analysis", rows: ArrayLike) -> Difference:
    """How these rows, given by position, differ from the other ordinary rows."""
    space = analysis.space
    chosen = np.zeros(len(space), bool)
    chosen[np.asarray(rows, int)] = True
    chosen, rest = chosen & ~space.empty, ~chosen & ~space.empty
    if not chosen.any() or not rest.any():
        raise NotApplicable("A comparison needs some rows chosen and some left over. Choose other rows.")
    calm = rest & ~analysis.is_outlier
    return compare(
        space, np.flatnonzero(chosen), Typical.of(space, np.flatnonzero(calm if calm.any() else rest))
    )


def compare(space: Space, rows: Ints, others: Typical) -> Difference:
    rows = evenly(rows, SAMPLE)
    middle = np.quantile(space.points[rows], 0.5, axis=0, method="nearest")
    deviations = np.where(space.blank[rows].all(axis=0), 0, (middle - others.middle) / others.spread)
    batches = np.broadcast_to(space.batch_of(rows), rows.shape)
    example = int(rows[(batches == np.bincount(batches).argmax()).argmax()])
    ranked = np.argsort(-np.abs(deviations), kind="stable")
    notable = max(NOTABLE, 0.4 * np.abs(deviations).max())
    cells = [
        Cell(
            space.columns[c],
            in_units(space, c, [middle[c]] * 3, example)[0],
            *in_units(space, c, [others.middle[c], others.low[c], others.high[c]], example),
            float(deviations[c]),
            bool(abs(deviations[c]) >= notable),
        )
        for c in ranked
    ]
    subject = "They differ" if len(rows) > 1 else "It differs"
    clauses = [
        f"{cell.column} ({quoted(space, cell, cell.observed)} among them, {typical_range(space, cell)})"
        for cell in cells[:2]
        if cell.responsible
    ]
    text = (
        f"{subject} most in {' and '.join(clauses)}." if clauses else f"{subject} little in any one column."
    )
    return Difference(f"{text} {_shared_labels(space, rows)}".strip(), cells)


def _shared_labels(space: Space, rows: Ints) -> str:
    """Up to two labels that most of the rows have in common, if that is no coincidence."""
    names, found = space.table.named(Role.LABEL)[:50], []
    for name in names if len(rows) > 2 else []:
        column = space.table.cells[name]
        counts = _labels(column.iloc[rows]).value_counts()
        label, count = counts.index[0], int(counts.iloc[0])
        if not label or count < 0.6 * len(rows):
            continue
        shares = space.cached(("label shares", name), partial(_shares, column))
        share = max(shares.get(label, 0), count / len(space))
        chance = bdtrc(count - 1, len(rows), share) * min(len(shares), 1 / share) * len(names)
        if chance < COINCIDENCE:
            who = f"{count:,} of {len(rows):,}" if len(rows) < SAMPLE else percent(count / len(rows))
            who = "All" if count == len(rows) else who
            found.append((chance, f"{who} have {name} “{label[:40]}” ({percent(share)} of all rows do)."))
    return " ".join(sentence for _, sentence in sorted(found)[:2])


def _shares(column: pd.Series) -> dict[str, float]:
    sample = column.iloc[np.random.default_rng(0).permutation(len(column))[:10_000]]
    return _labels(sample).value_counts(normalize=True).to_dict()


def _labels(cells: pd.Series) -> pd.Series:
    return pd.Series([as_text(cell) for cell in cells.tolist()])
