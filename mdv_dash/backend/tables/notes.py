"""Sentences that tell what was assumed about the columns."""

from collections.abc import Sequence

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.settings import Role
from mdv_dash.backend.tables.table import Column
from mdv_dash.backend.wording import count, listed

TURNED = "The table is turned, so that each of its columns is a row. Lines are counted from the left."
TEXT_ROLES = (Role.ID, Role.LABEL, Role.KNOWN, Role.CATEGORY)
"""Roles in which text among the numbers is no fault."""


def lines_named(lines: Sequence[int] | Ints) -> str:
    return f"{'line' if len(lines) == 1 else 'lines'} {listed(list(lines))}"


def column_notes(columns: list[Column]) -> list[str]:
    used = [column for column in columns if column.role not in TEXT_ROLES]
    named = (Role.MEASUREMENT, Role.CATEGORY, Role.TIME)
    lists = {
        "Time": [f"{c.name} ({c.why})" for c in columns if c.role == Role.TIME],
        "Categories": [c.name for c in columns if c.role == Role.CATEGORY],
        "Not measured": [f"{c.name} ({c.why})" for c in columns if c.role not in named],
        "Text among the numbers is treated as blank": [_unreadable(c) for c in used if c.unreadable],
        "Infinite values are treated as blank": [f"{c.infinite:,} in {c.name}" for c in used if c.infinite],
        "Signs of several units are mixed, and not converted": [
            f"{c.name} ({c.unit})" for c in used if " or " in c.unit
        ],
    }
    return [f"{opening}: {listed(items)}." for opening, items in lists.items() if items]


def _unreadable(column: Column) -> str:
    examples = ", ".join(repr(text[:20]) for text in list(column.unreadable)[:3])
    return f"{count(sum(column.unreadable.values()), 'cell')} in {column.name} ({examples})"
