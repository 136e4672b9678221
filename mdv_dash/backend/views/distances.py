"""The views built on Mahalanobis distances."""

from dataclasses import dataclass

import numpy as np

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.robust import cutoffs, robust_fit
from mdv_dash.backend.robust.second_fit import SecondFit
from mdv_dash.backend.settings import ESTIMATORS
from mdv_dash.backend.views.focus import recent

FEWEST_OTHERS = 3
TOUCHING = 0.1
"""A separation index within this of zero reads as touching."""


@dataclass(frozen=True, eq=False)
class Mahalanobis:
    classical: Floats
    robust: Floats
    classical_cutoff: float
    robust_cutoff: float
    masked: Bools
    """Unusual rows beyond the robust cutoff alone: they pulled the classical estimate towards themselves."""
    swamped: Bools
    """Ordinary rows beyond the classical cutoff alone: unusual ones pulled it away from them."""


@dataclass(frozen=True, eq=False)
class Versus:
    """The distance-versus-distance plot of Willems, Joe and Zamar."""

    to_majority: Floats
    to_group: Floats
    majority_cutoff: float
    group_cutoff: float
    members: Ints
    name: str
    key: str
    """Equal for rows that share the fit."""
    approximate: bool
    """The members were too few for a shape of their own, and borrow the majority's."""
    separation: float
    reading: str
    fit: SecondFit


def mahalanobis(analysis: Analysis) -> Mahalanobis:
    classical, robust = analysis.space.robust("classical"), analysis.detect("robust_distance")
    flagged, far = classical.distances > classical.cutoff, robust.is_outlier
    return Mahalanobis(
        classical=classical.distances,
        robust=robust.scores,
        classical_cutoff=classical.cutoff,
        robust_cutoff=robust.cutoff,
        masked=far & ~flagged & analysis.is_outlier,
        swamped=flagged & ~far & ~analysis.is_outlier & analysis.is_outlier.any(),
    )


def versus(analysis: Analysis, row: int) -> Versus:
    """The majority against the row's own group or population, else against all rows outside it."""
    if (index := analysis.group_of[row]) >= 0:
        kind, rows = "group", analysis.groups[index].rows
    elif (index := analysis.population_of[row]) >= 0:
        kind, rows = "population", analysis.populations[index].rows
    else:
        kind, rows = "outside", None
    key = kind if rows is None else f"{kind} {np.min(rows)} {len(rows)}"
    return recent(analysis, ("versus", key), lambda: _versus(analysis, kind, rows, key))


def separating_plane(analysis: Analysis, row: int) -> Floats:
    """(n, 2): the rows along the direction that best separates the two fits of `versus`, and the next."""
    fit = versus(analysis, row).fit
    if len(fit.majority.used) < 2:
        raise NotApplicable("A projection needs two independent columns, and this table has one.")
    return fit.project(analysis.space.points)


def ellipses(analysis: Analysis, x_name: str, y_name: str) -> dict[str, Floats]:
    """The outlines that hold 97.5% of each fit on two columns, in the user's units.

    There are none unless both are measured, nor when each batch has a centre of its own.
    """
    space = analysis.space
    if (
        x_name == y_name
        or not {x_name, y_name} <= set(space.columns)
        or space.points is not space.rows.points
    ):
        return {}
    pair = [space.columns.index(x_name), space.columns.index(y_name)]
    angles = np.linspace(0, 2 * np.pi, 91)
    circle = np.sqrt(cutoffs.chi_square(2)) * np.c_[np.cos(angles), np.sin(angles)]
    outlines = {}
    for method in dict.fromkeys(["classical", analysis.settings.estimator]):
        fit = space.robust(method)
        variances, axes = np.linalg.eigh(fit.covariance[np.ix_(pair, pair)])
        outline = fit.location[pair] + circle * np.sqrt(np.abs(variances)) @ axes.T
        in_units = [
            space.rows.quantities[column].curve.back(values)
            for column, values in zip(pair, outline.T, strict=True)
        ]
        outlines[f"{ESTIMATORS[method]} 97.5%"] = np.column_stack(in_units)
    return outlines


def _versus(analysis: Analysis, kind: str, rows: Ints | None, key: str) -> Versus:
    points, method = analysis.space.points, analysis.settings.estimator
    majority, robust = analysis.space.robust(method), analysis.detect("robust_distance")
    to_majority, cutoff = robust.scores, robust.cutoff
    if rows is not None:
        name = f"the {kind} of {len(rows):,}"
        if kind == "population" and robust.is_outlier[rows].mean() < 0.9:
            # With no population above half of the rows, the majority's fit spans several.
            majority = robust_fit(np.delete(points, rows, axis=0), method)
            to_majority, cutoff = majority.distances_of(points), majority.cutoff
    elif len(rows := np.flatnonzero(robust.is_outlier)) >= FEWEST_OTHERS:
        name = f"the {len(rows):,} rows outside the majority"
    else:
        rows = np.sort(np.argsort(-to_majority, kind="stable")[:FEWEST_OTHERS])
        name = f"the {FEWEST_OTHERS} farthest rows"
    if not len(majority.used):
        raise NotApplicable("The majority's rows are all the same, so it has no shape to measure by.")
    fit = SecondFit.of(majority, points[rows])
    to_group = fit.distances(points)
    covered = int(np.count_nonzero(to_group[rows] <= fit.cutoff))
    reading = _reading(name, fit, covered if kind == "outside" and covered < len(rows) else None)
    index = fit.separation.index
    return Versus(
        to_majority, to_group, cutoff, fit.cutoff, rows, name, key, fit.approximate, index, reading, fit
    )


def _reading(name: str, fit: SecondFit, part: int | None) -> str:
    index = fit.separation.index
    if index > TOUCHING:
        finding = (
            f"A clear gap parts {f'{part:,} of ' if part else ''}{name} from the rest: a separate cluster"
        )
    elif index >= -TOUCHING:
        finding = f"No clear gap parts {name} from the rest: the two about touch"
    else:
        finding = f"The fit to {name} overlaps the rest: no separate cluster"
    return f"{finding} (separation {'roughly ' if fit.approximate else ''}{index:.2f})."
