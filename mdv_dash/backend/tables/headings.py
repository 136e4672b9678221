"""Make one name for each column of a header that takes several lines."""

from collections import Counter
from collections.abc import Sequence

from mdv_dash.backend.tables.head_rows import Row

Merge = tuple[int, int, int, int]
"""The first and last line of a merged cell, counted from 1, and its first and last column, from 0."""


def joined(lines: Sequence[Row], merges: Sequence[Merge]) -> list[str]:
    """ "Lead" over "before" and "after" gives "Lead before" and "Lead after"."""
    width = max(len(row.cells) for row in lines)
    rows = [row.cells + [""] * (width - len(row.cells)) for row in lines]
    for at, row in enumerate(lines[:-1]):
        line, cells, below = row.line, rows[at], rows[at + 1]
        spans = [range(left + 1, right + 1) for top, bottom, left, right in merges if top <= line <= bottom]
        # Saved as text, a merged cell leaves blanks to its right.
        for place in sorted(place for span in spans for place in span) if spans else range(1, width):
            if place < width and not cells[place] and below[place]:
                cells[place] = cells[place - 1]
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in zip(*rows, strict=False)]


def faults(names: list[str], used: set[int]) -> tuple[int, int]:
    """How many of the columns in use repeat a name, and how many have none."""
    counts = Counter(names[place] if place < len(names) else "" for place in used)
    return sum(count - 1 for name, count in counts.items() if name), counts[""]


def is_tied_to_next(line: int, merges: Sequence[Merge]) -> bool:
    """Whether one name is merged over this line and the next, while others group columns in this line."""
    return any(top <= line < bottom for top, bottom, _, _ in merges) and any(
        bottom == line and right > left for _, bottom, left, right in merges
    )
