"""The line that sums up a table, and the notes on how it was judged."""

from collections.abc import Sequence

import numpy as np

from mdv_dash.backend.checks.registry import GROUP, ISOLATED, ORDINARY
from mdv_dash.backend.judgement import Judgement
from mdv_dash.backend.settings import Role
from mdv_dash.backend.wording import count, listed

KINDS_NAMED = 4


def summarise(judged: Judgement, populations: Sequence[int]) -> str:
    """`populations` counts the ordinary rows of each."""
    sizes = np.bincount(judged.group_of[judged.group_of >= 0]).tolist()
    parts = [f"a group of {size:,}" for size in sizes]
    if len(sizes) > 1:
        held = listed([f"{size:,}" for size in sizes]) if len(sizes) < 5 else f"{sum(sizes):,}"
        parts = [f"{len(sizes):,} groups ({held} rows)"]
    kinds = judged.kinds.value_counts().drop([ORDINARY, GROUP]).sort_values(ascending=False, kind="stable")
    kinds = kinds[kinds > 0]
    named = KINDS_NAMED if len(kinds) > KINDS_NAMED + 1 else len(kinds)
    parts += [_rows_of(kind, rows) for kind, rows in kinds.head(named).items()]
    parts += [f"{kinds[named:].sum():,} of other kinds"] if len(kinds) > named else []
    by, total = f" by {judged.chosen}" if judged.chosen else "", int(judged.is_outlier.sum())
    line = (
        f"{count(total, 'unusual row')}{by}: {', '.join(parts)}."
        if total
        else f"Nothing unusual here{by}. {_covered(judged)}"
    )
    if len(populations) > 1:
        held = (
            listed([f"{size:,}" for size in populations])
            if len(populations) < 6
            else f"up to {max(populations):,}"
        )
        line += f" The table holds {len(populations)} separate populations, of {held} rows."
    return line


def _rows_of(kind: str, rows: int) -> str:
    if kind.startswith(("odd in", "entered")):
        return f"{rows:,} {kind if rows == 1 else kind.replace('its', 'their')}"
    return count(rows, f"{kind} row" if kind == ISOLATED else kind).replace("categorys", "categories")


def _covered(judged: Judgement) -> str:
    """What an all-clear speaks for, and what it does not."""
    table, names = judged.table, set(judged.rows.feature_names)
    left = [
        name
        for name, column in table.columns.items()
        if name not in names and column.role not in (Role.ID, Role.KNOWN)
    ]
    empty = int(judged.rows.empty[: len(table)].sum())
    unjudged = [
        *([listed(left)] if left else []),
        *([f"{count(empty, 'row')} with no measurement"] if empty else []),
    ]
    return f"That covers {count(len(names), 'column')}" + (
        f"; not judged: {'; '.join(unjudged)}." if unjudged else " and every row."
    )


def notes(judged: Judgement) -> list[str]:
    rows, size, found = judged.rows, len(judged.table), []
    if rows.within:
        same = listed([repr(rows.categories[c].name) for c in rows.within])
        found.append(f"Each row is compared with the rows that have the same {same}.")
    if rows.timing and rows.has_series:
        key = f", one series for each {listed(rows.key_names)}" if rows.key_names else ""
        found.append(f"Readings are compared with their neighbours in {rows.timing.name}{key}.")
    if partial := int(np.isnan(rows.written[:size, : rows.width]).any(axis=1).sum()):
        found.append(f"Rows with blanks are judged on the cells they have ({partial:,} in all).")
    if empty := int(rows.empty[:size].sum()):
        found.append(f"Rows with no measurement at all are kept but not judged ({empty:,} in all).")
    return found
