"""Everything about one row. What is costly is worked out when it is first asked for."""

from functools import cached_property
from html import escape

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.checks.check import Cell, typical_cells
from mdv_dash.backend.explain.reasons import missing, reasons
from mdv_dash.backend.explain.scales import ScaleReading, read_scales
from mdv_dash.backend.explain.view import View, view_of
from mdv_dash.backend.judgement import Judgement
from mdv_dash.backend.memo import remembered
from mdv_dash.backend.settings import Role
from mdv_dash.backend.space import Space
from mdv_dash.backend.tables.table import as_text
from mdv_dash.backend.wording import number

NEAREST = 5
FEWEST_IN_VIEW = 8
LONGEST_WORD = 40


class Explanation:
    """Why a row is unusual, or why it is not."""

    def __init__(self, judged: Judgement, space: Space, row: int, members: Ints) -> None:
        self._judged, self._space, (self._reason,) = judged, space, reasons(judged, np.array([row]))
        self.row, self.name = row, judged.table.row_names([row])[0]
        self.kind: str = judged.kinds[row]
        self.is_outlier = bool(judged.is_outlier[row])
        self.text, self.brief = self._reason.text, self._reason.brief
        self.columns = self._reason.columns
        """The columns of the reason, most responsible first."""
        self.correction = self._reason.correction
        """What the cells probably should be, by column; `None` is a blank. Empty without a suggestion."""
        self.members = members
        """The rows of its small group or separate population; none if it has neither."""
        self.group_size = len(members) if judged.group_of[row] >= 0 else 1
        self.missing = missing(judged, row)

    @cached_property
    def record(self) -> str:
        """What the row is a record of, such as "San Marcos, September 2010"; empty if nothing says."""
        rows, words = self._judged.rows, self._names()
        if rows.time is not None and not np.isnan(rows.time[self.row]):
            return ", ".join([*words, rows.say_time(rows.time[self.row])])
        return ", ".join(words)

    def _names(self) -> list[str]:
        """Those of its series; else its labels, and its levels in the categories that have the most."""
        rows, table = self._judged.rows, self._judged.table
        if key := rows.timing and rows.timing.key:
            levels = {rows.categories[c].name: rows.level(self.row, c) for c in key}
            # A bare code says something only with its column's name.
            return [text if _is_word(text) else f"{name} {text}" for name, text in levels.items() if text]
        finest = sorted(range(len(rows.categories)), key=lambda c: -len(rows.categories[c].levels))
        texts = [as_text(table.cells[name].iloc[self.row]) for name in table.named(Role.LABEL)]
        texts += [rows.level(self.row, c) for c in finest if len(rows.categories[c].levels) > 2]
        return [text for text in texts if _is_word(text)][:2]

    @cached_property
    def cells(self) -> list[Cell]:
        """The blamed cells, against what the sentence expects; then the others, against their columns."""
        rows, own = self._judged.rows, self._reason.cells
        order = np.argsort(-np.nan_to_num(np.abs(rows.z[self.row]), nan=-1), kind="stable").tolist()
        order.sort(key=lambda column: rows.quantities[column].name not in self.columns)
        blamed = {cell.column for cell in own}
        return own + typical_cells(
            rows, self.row, [c for c in order if rows.quantities[c].name not in blamed]
        )

    @property
    def levels(self) -> dict[str, str]:
        """The row's level in each category that the reason rests on."""
        rows = self._judged.rows
        places = {category.name: place for place, category in enumerate(rows.categories)}
        if self.columns and self.columns[0] not in places:
            return {}
        return {name: rows.level(self.row, places[name]) for name in self.columns if name in places}

    @cached_property
    def nearest(self) -> Ints:
        """The ordinary rows that are most like this one. Those from `len(table)` on are of the history."""
        space = self._space
        if space.rows.empty[self.row]:
            return np.empty(0, int)
        squared = cdist(space.points[[self.row]], space.points, "sqeuclidean", w=~space.blank[self.row])[0]
        squared[space.rows.empty] = squared[np.flatnonzero(self._judged.is_outlier)] = np.inf
        squared[self.row] = np.inf
        found = np.argpartition(squared, min(NEAREST, len(space) - 1))[:NEAREST]
        found = found[np.lexsort((found, squared[found]))]
        return found[np.isfinite(squared[found])]

    @property
    def view(self) -> pd.DataFrame | None:
        """The coordinates that MDV sees in the plots, by position. `None` if the reason is not numeric."""
        view = self.map_view(False)
        return view.points if view is self.plot_view(False) else None

    @remembered
    def map_view(self, all_columns: bool) -> View:
        return view_of(self._judged, self._space, self.row, all_columns)

    def plot_view(self, all_columns: bool) -> View:
        """That of the three plots: the map's, or all columns if the reason is not numeric."""
        view = self.map_view(all_columns)
        numeric = view.picture.points and self.row in view.points.index and len(view.points) >= FEWEST_IN_VIEW
        return view if numeric or view.alike is None else self.map_view(True)

    @property
    def scales(self) -> ScaleReading:
        return self.scales_of(self.plot_view(False))

    def scales_in(self, all_columns: bool) -> ScaleReading:
        return self.scales_of(self.plot_view(all_columns))

    @remembered
    def scales_of(self, view: View) -> ScaleReading:
        size = int(np.isin(self._judged.members(self.row), view.points.index).sum())
        return read_scales(self._space, view, self.row, size)

    def __repr__(self) -> str:
        return f"<Explanation of {self.name}, {self.kind}: {self.text}>"

    def _repr_html_(self) -> str:
        cells = pd.DataFrame(self.cells[:10], columns=Cell._fields)[
            ["column", "observed", "expected", "low", "high"]
        ]
        table = cells.to_html(index=False, float_format=number, na_rep="blank")
        return f"<p><b>{escape(self.name)} · {self.kind}</b><br>{escape(self.text)}</p>{table}"


def _is_word(text: str) -> bool:
    return 3 < len(text) <= LONGEST_WORD and any(map(str.isalpha, text))
