"""Mahalanobis distances in a view. Each array has an entry for every row of `Mahalanobis.rows`."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.explain.view import View, digest, higher_than, view_of
from mdv_dash.backend.prepare.spread import centre_and_spread
from mdv_dash.backend.robust import RobustFit, cutoffs, robust_fit
from mdv_dash.backend.robust.second_fit import SecondFit
from mdv_dash.backend.settings import ESTIMATORS
from mdv_dash.backend.views.focus import recent

FEWEST_OTHERS = 3
DISAGREE = 1.25
"""A row that only just passes one cutoff, and only just misses the other, is not masked."""
TOUCHING = 0.1
"""A separation index within this of zero reads as touching."""
MIXED = 0.1
"""A second fit that holds this share of all other rows parts nothing from them, whatever its index."""
NOISES = 1009
COLLAPSED, NOISE = 4, 0.25
"""Where ordinary rows pass a fit's own cutoff so many times over, it is made again with this much noise."""


@dataclass(frozen=True, eq=False)
class Mahalanobis:
    rows: Ints
    points: Floats
    sampled: Bools
    """The rows that the fits are made from."""
    ordinary: Bools
    """Not flagged, and of no separate population."""
    unusual: Bools
    """In the view of a reason, the rows flagged for it; else all that are not `ordinary`."""
    is_sample: bool
    classical: Floats
    robust: Floats
    classical_cutoff: float
    robust_cutoff: float

    @property
    def masked(self) -> Bools:
        """Unusual rows beyond the robust cutoff alone: they pulled the classical fit towards themselves."""
        alone = (self.robust > self.robust_cutoff) & (self.classical <= self.classical_cutoff)
        return alone & self.unusual & (self.robust > DISAGREE * self.classical)

    @property
    def swamped(self) -> Bools:
        """Ordinary rows beyond the classical cutoff alone, where masked ones pulled that fit away."""
        alone = (self.classical > self.classical_cutoff) & (self.robust <= self.robust_cutoff)
        return alone & self.ordinary & self.masked.any()

    def reading(self, row: int) -> str:
        place = int(self.rows.searchsorted(row))
        far, others = self.robust[place] > self.robust_cutoff, self.ordinary & (self.rows != row)
        share = higher_than(self.robust[place], self.robust[others], self.is_sample)
        text = f"{'Beyond' if far else 'Within'} the robust cutoff, farther out than {share} ordinary rows."
        if self.masked[place]:
            return f"{text} The classical fit masks it."
        if self.swamped[place]:
            return f"{text} The classical fit swamps it."
        return f"{text} That alone flags no row." if far and self.ordinary[place] else text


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


def mahalanobis(analysis: Analysis, view: View | None = None) -> Mahalanobis:
    """In the view of all columns, unless another is given."""
    seen = view or _all_columns(analysis, int(analysis.space.rows.empty.argmin()))
    method = analysis.settings.estimator

    def make() -> Mahalanobis:
        points = np.column_stack(list(seen.picture.points.values()))
        known = np.isfinite(points).all(axis=1)
        rows, points, sampled = seen.rows[known], points[known], seen.sampled[known]
        ordinary = seen.ordinary[known] & ~np.isin(rows, np.flatnonzero(analysis.population_of >= 0))
        unusual = ~ordinary if seen.alike is None else seen.alike[known]
        if not np.ptp(points[sampled], axis=0).any():  # As when no row of the sample breaks a rule.
            sampled = sampled | unusual
        fit, robust, robust_cutoff = _measure(analysis, points, sampled, ordinary, method)
        if robust_cutoff > COLLAPSED * fit.cutoff and points.shape[1] > 1:
            points = _blurred(points, rows, sampled)
            _, robust, robust_cutoff = _measure(analysis, points, sampled, ordinary, method)
        _, classical, classical_cutoff = _measure(analysis, points, sampled, ordinary, "classical")
        distances = classical, robust, classical_cutoff, robust_cutoff
        return Mahalanobis(rows, points, sampled, ordinary, unusual, seen.is_sample, *distances)

    return recent(analysis, ("mahalanobis", seen.key), make)


def versus(analysis: Analysis, row: int, view: View | None = None) -> Versus:
    """The majority against the row's own group or population, else against the rows outside it."""
    view = view or _all_columns(analysis, row)
    seen = mahalanobis(analysis, view)
    kind, others = _others(analysis, seen, row, view)
    key = f"{view.key} {kind} {digest(others)}"
    return recent(analysis, ("versus", key), lambda: _versus(analysis, seen, kind, others, key))


def versus_reading(analysis: Analysis, row: int, view: View) -> str:
    """What the plot says of the others would mislead for a flagged row that is not one of them."""
    two = versus(analysis, row, view)
    if analysis.is_outlier[row] and row not in two.members:
        return "This row lies with the majority: distances from the centre do not show its reason."
    return two.reading


def separating_plane(analysis: Analysis, row: int) -> Floats:
    """(n, 2): all rows along the direction that best separates the two fits of `versus`, and the next."""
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
    seen, outlines = mahalanobis(analysis), {}
    for method in dict.fromkeys(["classical", analysis.settings.estimator]):
        fit = _fit(analysis, seen.points[seen.sampled], method)
        variances, axes = np.linalg.eigh(fit.covariance[np.ix_(pair, pair)])
        outline = fit.location[pair] + circle * np.sqrt(np.abs(variances)) @ axes.T
        in_units = [
            space.rows.quantities[column].curve.back(values)
            for column, values in zip(pair, outline.T, strict=True)
        ]
        outlines[f"{ESTIMATORS[method]} 97.5%"] = np.column_stack(in_units)
    return outlines


def _all_columns(analysis: Analysis, row: int) -> View:
    return view_of(analysis.judgement, analysis.space, row, all_columns=True)


def _blurred(points: Floats, rows: Ints, sampled: Bools) -> Floats:
    """If half of the rows share values, a robust fit shrinks onto them and puts all others miles away."""
    spreads = np.array([centre_and_spread(column)[1] for column in points[sampled].T])
    # A row keeps its noise whichever others are drawn, so that clicks share the fit.
    noise = np.random.default_rng(0).normal(size=(NOISES, points.shape[1]))[rows % NOISES]
    return points + NOISE * spreads * noise


def _fit(analysis: Analysis, points: Floats, method: str) -> RobustFit:
    return recent(analysis, ("fit", digest(points), method), lambda: robust_fit(points, method))


def _measure(
    analysis: Analysis, points: Floats, fitted: Bools, ordinary: Bools, method: str
) -> tuple[RobustFit, Floats, float]:
    """A fit, every row's distance, and the cutoff. Real rows are seldom bell-shaped, so they set it."""
    fit = _fit(analysis, points[fitted], method)
    distances = fit.distances_of(points) if len(fit.used) else np.zeros(len(points))
    distances[fitted] = fit.distances
    usual = distances[fitted & ordinary]
    return fit, distances, max(fit.cutoff, float(np.quantile(usual, 1 - cutoffs.ALPHA)) if len(usual) else 0)


def _others(analysis: Analysis, seen: Mahalanobis, row: int, view: View) -> tuple[str, Bools]:
    for kind, of in (("group", analysis.group_of), ("population", analysis.population_of)):
        if of[row] >= 0 and not (own := np.isin(seen.rows, np.flatnonzero(of == of[row]))).all():
            return kind, own
    far = seen.robust > seen.robust_cutoff
    flagged = far & seen.unusual & np.isin(seen.rows, view.rows[~view.ordinary])
    if view.alike is not None:  # Rows that are too low are no company for one that is too high.
        offsets = seen.points - np.median(seen.points, axis=0)
        flagged &= offsets @ offsets[seen.rows.searchsorted(row)] >= 0
    if flagged.any():
        return "flagged", flagged
    if far.sum() >= FEWEST_OTHERS:
        return "outside", far
    return "farthest", rankdata(-seen.robust, "ordinal") <= FEWEST_OTHERS


def _versus(analysis: Analysis, seen: Mahalanobis, kind: str, others: Bools, key: str) -> Versus:
    method, size, fitted = analysis.settings.estimator, int(others.sum()), seen.sampled
    if kind == "population" and (fitted & ~others).sum() > 1:
        fitted = fitted & ~others  # With no population above half of the rows, one fit would span several.
    majority, to_majority, cutoff = _measure(analysis, seen.points, fitted, seen.ordinary, method)
    if not len(majority.used):
        raise NotApplicable("The majority's rows are all the same, so it has no shape to measure by.")
    name = {
        "flagged": f"the {size:,} flagged rows" if size > 1 else "the one flagged row",
        "outside": f"the {size:,} rows outside the majority",
        "farthest": f"the {size} farthest rows",
    }.get(kind, f"the {kind} of {size:,}" if not seen.is_sample else f"its {kind}")
    shared = ("second fit", digest(seen.points[fitted], seen.points[others]))
    fit = recent(analysis, shared, lambda: SecondFit.of(majority, seen.points[others]))
    to_group = fit.distances(seen.points)
    covered = int(np.count_nonzero(to_group[others] <= fit.cutoff))
    part = f"{covered:,} of " if kind in ("flagged", "outside") and covered < size else ""
    is_mixed = bool(np.mean(to_group[~others] <= fit.cutoff) > MIXED)
    reading = _reading(name, part, fit, is_mixed) if size > 1 else _alone(fit)
    index, members = fit.separation.index, seen.rows[others]
    return Versus(
        to_majority, to_group, cutoff, fit.cutoff, members, name, key, fit.approximate, index, reading, fit
    )


def _reading(name: str, part: str, fit: SecondFit, is_mixed: bool) -> str:
    index = fit.separation.index
    figure = f" (separation {'≈ ' if fit.approximate else ''}{index:.2f})"
    if index < -TOUCHING:
        return f"A fit to {name} overlaps the rest: no separate cluster{figure}."
    if index <= TOUCHING:
        return f"A fit to {name} touches the rest: no tight cluster{figure}."
    if is_mixed:
        return f"A fit to {name} takes in many other rows: no separate cluster."
    return f"A clear gap parts {part}{name} from the rest{figure}."


def _alone(fit: SecondFit) -> str:
    gap = "with a clear gap to" if fit.separation.index > TOUCHING else "just outside"
    return f"One flagged row stands alone here, {gap} the rest."
