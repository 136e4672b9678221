"""Everything about one row, put together."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial.distance import cdist

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.explain.captions import distance_caption, read_scales
from mdv_dash.backend.explain.cases import Case, cases
from mdv_dash.backend.explain.cells import cells_of
from mdv_dash.backend.explain.records import Explanation
from mdv_dash.backend.explain.sentences import reason
from mdv_dash.backend.verdict.rule import BROKEN

if TYPE_CHECKING:
    from mdv_dash.backend.analysis import Analysis

NEAREST = 5


def explain_row(analysis: "Analysis", row: int) -> Explanation:
    space = analysis.space
    (case,) = cases(analysis, np.array([row]))
    text, brief, columns = reason(analysis, case)
    order = list(dict.fromkeys([*case.named, *case.ranked.tolist()]))
    group, population = analysis.group_of[row], analysis.population_of[row]
    members: Ints = np.empty(0, int)
    if group >= 0 or population >= 0:
        members = (analysis.groups[group] if group >= 0 else analysis.populations[population]).rows
    return Explanation(
        row=row,
        name=analysis.table.row_names([row])[0],
        kind=analysis.kinds[row],
        is_outlier=bool(analysis.is_outlier[row]),
        text=text,
        brief=brief,
        columns=columns,
        group_size=len(members) if group >= 0 else 1,
        members=members,
        missing=[space.columns[c] for c in np.flatnonzero(space.blank[row])],
        cells=cells_of(space, row, case.judge.typical, case.expected, order, case.blamed),
        nearest=_nearest_ordinary(analysis, row),
        best_view=_best_view(analysis, case),
        scales=read_scales(analysis, row),
        distance_caption=distance_caption(analysis, row),
    )


def _nearest_ordinary(analysis: "Analysis", row: int) -> Ints:
    space = analysis.space
    if space.empty[row]:
        return np.empty(0, int)
    squared = cdist(space.points[[row]], space.points, "sqeuclidean", w=~space.blank[row])[0]
    squared[analysis.is_outlier | space.empty] = squared[row] = np.inf
    found = np.argpartition(squared, NEAREST)[:NEAREST]
    found = found[np.lexsort((found, squared[found]))]
    return found[np.isfinite(squared[found])]


def _best_view(analysis: "Analysis", case: Case) -> tuple[str, str] | None:
    space = analysis.space
    known = [c for c in case.ranked.tolist() if not space.blank[case.row, c]]
    if len(known) < 2 or (len(space.columns) > 2 and not case.blamed):
        return None
    if (group := analysis.group_of[case.row]) >= 0:  # One view for all its members.
        pair = [space.columns.index(cell.column) for cell in analysis.groups[group].difference.cells[:2]]
    else:
        # Two cells that are wrong alike hide a broken relation; a cell and its partner show it.
        lead = case.blamed[:1] if analysis.kinds.codes[case.row] == BROKEN else case.blamed
        pair = list(dict.fromkeys([*lead, *case.partners, *case.blamed, *known]))[:2]
    first, second = sorted(pair)
    return space.columns[first], space.columns[second]
