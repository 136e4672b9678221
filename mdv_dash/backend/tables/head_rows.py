"""What a row near the top of a file looks like: data, names, units or a description."""

import re
from collections import Counter
from typing import NamedTuple

from mdv_dash.backend.tables.spellings import NO_READING, SIGN, UNIT, is_number, is_value

_UNIT = re.compile(
    rf"{UNIT}|{SIGN}|[(\[].*[)\]]|\S{{0,8}}[/°²³^]\S{{0,10}}|[-–1]|units?:?|a\.u\.|pH"
    r"|\S+ (per|pro|par|je) \S+"
    r"|(?i:(deg(rees?)?|grad)\.? ?\w*|(milli|centi|kilo)?(met(er|re)|gram|lit(er|re)|volt|watt)s?|percent"
    r"|prozent|celsius|seconds|minutes|thousands?|millions?|tsd\.?|mio\.?|euros?|dollars|stück|jahre)"
)
FAILURE = re.compile(r"(?i)fail\w*|err(or)?|invalid|rejected|pending|lost|overflow|no (data|result|signal)")


class Row(NamedTuple):
    line: int
    cells: list[str]
    filled: int
    numbers: int
    words: int
    """Like `numbers`, counted only in the columns that hold numbers further down."""
    has_id: bool
    """Whether it has a cell like the ids, dates or levels further down, as a row of data would."""

    @property
    def could_be_names(self) -> bool:
        return self.words >= max(self.numbers, 1) and not self.has_id


def numeric_places(rows: list[list[str]]) -> list[int]:
    votes: Counter[int] = Counter()
    for cells in rows[:: len(rows) // 25 + 1]:
        for place, cell in enumerate(cells):
            votes[place] += 1 if is_number(cell) else 0 if is_value(cell) else -1
    return [place for place, vote in votes.items() if vote > 0][:200]


def marks_of_data(lower: list[list[str]], numeric: list[int]) -> set[tuple[int, str]]:
    """The shapes that most rows share, and the levels that repeat, each with its place."""
    counts = Counter(shape for cells in lower for shape in _id_shapes(cells, numeric))
    # A header that is repeated further down has no numbers, and so gives no levels.
    data = (
        cells
        for cells in lower
        if any(is_number(cells[place]) for place in numeric[:5] if place < len(cells))
    )
    levels = Counter(shape for cells in data for shape in _id_shapes(cells, numeric) if "9" not in shape[1])
    shapes = {shape for shape, count in counts.items() if "9" in shape[1] and count > max(len(lower) / 2, 1)}
    return shapes | {level for level, count in levels.items() if count >= 3 and not is_value(level[1])}


def _id_shapes(cells: list[str], numeric: list[int]) -> set[tuple[int, str]]:
    """ "S-0412" has the shape "S-9"."""
    return {
        (place, re.sub(r"\d+", "9", cell)) for place, cell in enumerate(cells[:5]) if place not in numeric
    }


def measure(line: int, cells: list[str], numeric: list[int], ids: set[tuple[int, str]]) -> Row:
    under = [cells[place] for place in numeric if place < len(cells)]
    others = [cell for cell in under if not is_number(cell)]
    words = sum(not is_value(cell) for cell in others)
    has_id = bool(ids and ids & _id_shapes(cells, numeric))
    return Row(line, cells, sum(map(bool, cells)), len(under) - len(others), words, has_id)


def is_units(row: Row, numeric: list[int], surely: bool = False) -> bool:
    """Unless `surely`, any words will do if they stand only over the numbers."""
    under = [row.cells[place] for place in numeric if place < len(row.cells) and row.cells[place]]
    if row.has_id or not under or any(is_number(cell) and cell != "1" for cell in under):
        return False
    if all(re.match(NO_READING, cell) or FAILURE.fullmatch(cell) for cell in under):
        return False
    beside = [cell for place, cell in enumerate(row.cells) if place not in numeric]
    known = sum(bool(_UNIT.fullmatch(cell)) for cell in under)
    unnamed = bool(beside) and not any(beside) and not surely
    return (known >= len(under) / 2 or unnamed) if row.words else (unnamed and set(under) == {"-"})


def describes(row: Row, names: Row) -> bool:
    """Survey tools write each question, and then a tag, below its short name."""
    pairs = list(zip(row.cells, names.cells, strict=False))
    wordy = sum(
        cell.startswith("{") or (" " in cell and len(cell) > max(2 * len(name), 14)) for cell, name in pairs
    )
    distinct = len(set(filter(None, row.cells))) == row.filled
    full = not names.numbers and names.filled >= row.filled >= 3
    return row.could_be_names and not row.numbers and distinct and full and wordy >= max(row.filled / 5, 2)


def is_processing(row: Row) -> bool:
    """Data loggers say how each column was sampled."""
    return all(re.fullmatch(r"(?i)|avg|smp|min|max|tot|std|wvc|tm[nx]|mean|sum", cell) for cell in row.cells)
