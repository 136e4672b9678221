"""Learn from one table how to prepare its rows, and any that come later."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Floats, Ints, evenly
from mdv_dash.backend.errors import SettingsError, TableError
from mdv_dash.backend.neighbors import canonical_order
from mdv_dash.backend.prepare.codes import codes_of
from mdv_dash.backend.prepare.columns import Category, Quantity, Timing, dial_of
from mdv_dash.backend.prepare.curve import Curve
from mdv_dash.backend.prepare.rows import Rows
from mdv_dash.backend.prepare.series import find_key
from mdv_dash.backend.prepare.spread import typical
from mdv_dash.backend.settings import Role, Settings
from mdv_dash.backend.tables import Table
from mdv_dash.backend.wording import listed

FEWEST_ROWS = 8
SAMPLE = 10_000
KEY_ROWS = 20_000
AXES = (Role.LONGITUDE, Role.LATITUDE, Role.X, Role.Y)


def calibrated_cutoff(rows: int) -> float:
    """In standard deviations. It grows with the table, so that a clean one usually has no row beyond it."""
    false_alarms = 2 / rows**0.4  # Expected in the whole table: 0.3 in 100 rows, 0.05 in 10,000.
    # A few rows tell little about what is usual.
    return float(max(-ndtri(false_alarms / rows), np.interp(np.log10(rows), [1, 2], [3.8, 2.85])))


@dataclass(frozen=True)
class Preparation:
    quantities: list[Quantity]
    categories: list[Category]
    timing: Timing | None
    cutoff: float
    within: tuple[int, ...]
    neighbours: int
    notes: list[str]

    @classmethod
    def fit(cls, table: Table, settings: Settings) -> tuple[Self, Rows]:
        require_rows(len(table), "rows")
        if unknown := [name for name in settings.log if name not in table.columns]:
            raise SettingsError(f"There is no column {unknown[0]!r} to put on a log scale. Check the name.")
        offered = [
            name
            for role in (Role.MEASUREMENT, *AXES)
            for name in table.named(role)
            if name not in table.within
        ]
        names = [
            name
            for name in offered
            if np.fmin.reduce(table.numbers(name)) < np.fmax.reduce(table.numbers(name))
        ]
        categories = [
            _category(table, name) for name in dict.fromkeys([*table.within, *table.named(Role.CATEGORY)])
        ]
        constant = sorted(set(offered) - set(names), key=offered.index)
        constant += [
            category.name
            for category in categories
            if len(category.counts) < 2 and category.name not in table.within
        ]
        categories = [category for category in categories if category.name not in constant]
        if not any(table.columns[name].role == Role.MEASUREMENT for name in names) and not (
            categories and not names
        ):
            raise TableError(
                "At least one measured column must vary, and here none does. Choose other columns to measure."
            )

        keys = [*map(table.numbers, names), *(table.levels(c.name).codes for c in categories)]
        order = canonical_order(np.array([*keys, *([table.time.values] if table.time else [])], float).T)
        sample = evenly(order, SAMPLE)
        quantities = _quantities(table, settings, names, sample)
        notes = [f"Left out for having one value throughout: {listed(constant)}."] if constant else []
        if logged := [quantity.name for quantity in quantities if quantity.curve.side]:
            notes.append(f"Compared on a log scale, which evens out a long tail: {listed(logged)}.")
        timing = (
            Timing(table.time.name, table.time.is_date, float(np.fmin.reduce(table.time.values)), None)
            if table.time
            else None
        )
        fitted = cls(
            quantities,
            categories,
            timing,
            calibrated_cutoff(len(table)),
            tuple(range(len(table.within))),
            settings.spatial_neighbours,
            notes,
        )
        rows = replace(fitted.transform(table), sample=sample, new=0)
        if rows.width:
            require_rows(int((~rows.empty).sum()), "rows with a measurement")
        if rows.within:
            _require_groups(rows.grouped(rows.within), table.within)
        if timing and rows.width:
            fitted = replace(fitted, timing=replace(timing, key=find_key(_earliest(rows))))
            rows = replace(rows, timing=fitted.timing)
        return fitted, rows

    def transform(self, table: Table) -> Rows:
        """As rows that are new to the model. A column that the table lacks is blank."""
        written = np.full((len(table), len(self.quantities)), np.nan, order="F")
        limits = None
        for place, quantity in enumerate(self.quantities):
            if quantity.name in table.columns and table.columns[quantity.name].numeric:
                written[:, place] = table.numbers(quantity.name)
                if (own := table.limits(quantity.name)) is not None:
                    limits = np.zeros(written.shape, np.int8, order="F") if limits is None else limits
                    limits[:, place] = own
        levels, categories = np.full((len(table), len(self.categories)), -1, np.int32, order="F"), []
        for place, category in enumerate(self.categories):
            if category.name in table.columns:
                found = table.levels(category.name)
                known = pd.Index(category.levels).append(found.categories).unique()
                levels[:, place] = np.r_[known.get_indexer(found.categories), -1][found.codes]
                category = replace(category, levels=known.tolist())
            categories.append(category)
        time = None
        if self.timing:
            time = table.time.values if table.time else np.full(len(table), np.nan)
        say_time = table.time.text if table.time else str
        nobody = np.empty(0, np.intp)
        return Rows(
            self.quantities,
            categories,
            self.timing,
            written,
            limits,
            levels,
            time,
            nobody,
            self.cutoff,
            self.within,
            len(table),
            self.neighbours,
            say_time,
        )


def require_rows(count: int, what: str) -> None:
    if count < FEWEST_ROWS:
        raise TableError(
            f"At least {FEWEST_ROWS} {what} are needed to tell what is usual, "
            f"and this table has {count}. Add rows."
        )


def _require_groups(groups: Ints, names: Sequence[str]) -> None:
    _, of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if np.median(sizes[of]) < 5:
        raise SettingsError(
            f"Comparing within {listed(list(map(repr, names)))} needs 5 rows or more for each of its values, "
            "and most have fewer. Choose a column such as a batch or a site."
        )


def _category(table: Table, name: str) -> Category:
    found = table.levels(name)
    return Category(
        name, found.categories.tolist(), np.bincount(found.codes + 1, minlength=len(found.categories) + 1)[1:]
    )


def _quantities(table: Table, settings: Settings, names: list[str], sample: Ints) -> list[Quantity]:
    def known(name: str) -> Floats:
        values = table.numbers(name)[sample]
        # The sample may miss what little a sparse column holds.
        values = values if np.fmin.reduce(values) < np.fmax.reduce(values) else table.numbers(name)
        return np.sort(values[~np.isnan(values)])

    columns = {name: known(name) for name in names}
    codes = {name: codes_of(values) for name, values in columns.items()}
    seen = pd.Series(
        [
            value
            for name, found in codes.items()
            if found
            for value in columns[name][np.isin(columns[name], found)]
        ]
    )
    repeated = set(seen[seen.duplicated()])  # One such value is an extreme value like any other.
    quantities = []
    for name, values in columns.items():
        own = codes[name] if repeated & set(codes[name]) else []
        values, column = values[~np.isin(values, own)] if own else values, table.columns[name]
        dial = dial_of(values)
        quantities.append(
            Quantity(
                name,
                column.unit,
                Curve.fit(
                    values, True if name in settings.log else False if column.role in AXES or dial else None
                ),
                np.r_[values[0], typical(values), values[-1]],
                bool((values == np.rint(values)).all()),
                len(np.unique(values)) > 5 and not dial,
                own,
                settings.ranges.get(name, (None, None)),
                column.role.value if column.role in AXES else "",
                dial,
            )
        )
        progress.report(len(quantities) / len(columns))
    return quantities


def _earliest(rows: Rows) -> Rows:
    """Rows enough to find the series in. A sample would hide the times that repeat."""
    assert rows.time is not None
    if len(rows) <= KEY_ROWS:
        return rows
    return rows.take(np.flatnonzero(rows.time <= np.partition(rows.time, KEY_ROWS)[KEY_ROWS]))
