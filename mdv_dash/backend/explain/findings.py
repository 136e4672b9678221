"""Small groups and populations as findings, and the line that sums up a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.explain.difference import Difference, compare
from mdv_dash.backend.explain.typical import typical_of
from mdv_dash.backend.space import Space
from mdv_dash.backend.tables.notes import listed
from mdv_dash.backend.wording import count, number


@dataclass(frozen=True, eq=False)
class Group:
    """Rows that sit together, apart from the rest."""

    rows: Ints = field(repr=False)
    distance: float
    """In spreads. For a small group the gap to the nearest other row; for a population, between centres."""
    is_population: bool
    _space: Space = field(repr=False)
    _against: int = field(repr=False)
    """The population it is compared with."""

    @cached_property
    def difference(self) -> Difference:
        return compare(self._space, self.rows, typical_of(self._space, self._against))

    @property
    def text(self) -> str:
        size, distance = len(self.rows), number(self.distance, 2)
        if self.is_population:
            place = f"form a separate population, centred {distance} spreads from the largest one"
        else:
            place = f"sit together, {distance} spreads from the rest"
        return f"{size:,} rows that {place}. {self.difference.text}"


def summarise(kinds: Ints, groups: Sequence[Group], populations: Sequence[int], cutoff: str | float) -> str:
    """`kinds` counts the rows of each kind, and `populations` those of each population."""
    _, extreme, broken, isolated, _ = map(int, kinds)
    total, sizes = int(kinds[1:].sum()), [len(group.rows) for group in groups]
    parts = [f"a group of {size:,}" for size in sizes]
    if len(sizes) > 1:
        parts = [f"{len(sizes)} groups ({listed([f'{size:,}' for size in sizes])} rows)"]
    if len(sizes) > 4:
        parts = [f"{len(sizes):,} groups ({np.sum(sizes):,} rows)"]
    lone = ((extreme, "extreme value"), (broken, "broken relation"), (isolated, "isolated row"))
    parts += [count(rows, noun) for rows, noun in lone if rows]
    by = {"calibrated": "", "paper": " by the paper's cutoff"}.get(str(cutoff), " by your cutoff")
    line = f"{count(total, 'unusual row')}{by}: {', '.join(parts)}."
    if not total:
        line = f"Nothing unusual here{by}." + (
            "" if by else " No row lies farther out than chance would put it."
        )
    if len(populations) > 1:
        held = (
            listed([f"{size:,}" for size in populations])
            if len(populations) < 6
            else f"up to {max(populations):,}"
        )
        line += f" The table holds {len(populations)} separate populations, of {held} rows."
    return line
