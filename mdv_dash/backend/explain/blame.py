"""The fewest cells whose correction makes a row ordinary, and the values they should have.

Blame is given one cell at a time, because a wrong cell spoils the predictions for innocent ones.
Everything works on a batch of rows, so that a table of reasons costs little more than one.
"""

from typing import NamedTuple

import numpy as np

from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.explain.typical import Typical
from mdv_dash.backend.verdict.norm import Norm

TRIED = 5
"""The most suspect columns that are tried at each careful step."""
CAREFUL_STEPS = 3
MARGIN = 0.3
"""How far below the cutoff a corrected row must end."""
DONORS = 5


class Trial(NamedTuple):
    """Points, and how each would be judged."""

    points: Floats
    evidence: Floats
    away: Floats
    """The distance to the nearest ordinary row."""
    cost: Floats
    """For choosing between corrections. Unlike the evidence, it falls with every fault mended."""

    def take(self, rows: Ints | Bools) -> "Trial":
        return Trial(*(values[rows] for values in self))


class Blame(NamedTuple):
    order: Ints
    """(m, d): the step at which each cell was blamed, counting from 1; 0 if it was not."""
    corrected: Trial


class Judge:
    """Judges imagined rows as the verdict judges those of one population."""

    def __init__(self, norm: Norm, typical: Typical) -> None:
        self.norm, self.typical = norm, typical
        self.known = norm.deviations(typical.points)
        self._known = self.known.astype(np.float32)

    def trial(self, points: Floats) -> Trial:
        tests, deviations = self.norm.test(points), self.norm.deviations(points)
        closest = self._squared_distances(deviations, np.ones(points.shape, bool)).argmin(axis=1)
        away = np.linalg.norm(deviations - self.known[closest], axis=1)
        cost = np.maximum(tests.cell, 1) + tests.combination + np.maximum(tests.identity, 0) + 2 * away
        return Trial(points, tests.evidence, away, cost)

    def best_fill(self, points: Floats, unknown: Bools) -> Trial:
        """Fill the unknown cells from the relations between the columns or, along a curve, from like rows."""
        straight, evened = self.norm.predictions(points, unknown)
        squared = self._squared_distances(self.norm.deviations(points), ~unknown)
        count = min(DONORS, len(self.known))
        like = np.median(self.typical.points[squared.argpartition(count - 1, axis=1)[:, :count]], axis=1)
        options = np.concatenate([evened, straight, np.where(unknown, like, points)])
        # A straight line must not predict a negative weight.
        inside = options.clip(self.typical.points.min(axis=0), self.typical.points.max(axis=0))
        trials = self.trial(np.where(np.tile(unknown, (3, 1)), inside, options))
        costs = trials.cost.reshape(3, -1) + np.array([[0], [0.2], [0.6]])  # The steadier the better.
        return trials.take(costs.argmin(axis=0) * len(points) + np.arange(len(points)))

    def blame(self, points: Floats, blank: Bools) -> Blame:
        """For rows above the calibrated cutoff."""
        state = self.trial(points.copy())
        if (partial := np.flatnonzero(blank.any(axis=1))).size:
            _update(state, partial, self.best_fill(points[partial], blank[partial]))
        # A row that only a gap sets apart is mended when the gap is closed.
        near = np.where(state.evidence > self.norm.cutoff, np.inf, state.away / 2)
        order = np.zeros(points.shape, int)
        rows, step = np.flatnonzero(~blank.all(axis=1)), 0
        while len(rows):
            step += 1
            unknown = blank[rows] | (order[rows] > 0)
            ranked = np.argsort(
                np.where(unknown, np.inf, -self._suspicion(state.points[rows])), kind="stable"
            )
            if step <= CAREFUL_STEPS:
                chosen, trial = self._best_column(points[rows], unknown, ranked[:, :TRIED])
            else:
                chosen = np.zeros_like(unknown)
                np.put_along_axis(chosen, ranked[:, : int(1.5 ** (step - CAREFUL_STEPS))], True, axis=1)
                trial = self.best_fill(points[rows], unknown | chosen)
            order[rows] += step * (chosen & ~unknown)
            _update(state, rows, trial)
            mended = (trial.evidence < self.norm.cutoff - MARGIN) & (trial.away < near[rows])
            rows = rows[~mended & ~(unknown | chosen).all(axis=1)]
        return Blame(order, state)

    def partners(self, point: Floats, column: int, usable: Bools) -> list[int]:
        """The columns that say most about this one, if together they explain over half of it."""
        norm = self.norm
        identities = norm.identities
        involved = np.abs(identities.weights) * self.typical.spread > 0.02
        if (exact := np.flatnonzero(involved[:, column])).size:
            weights = identities.weights[exact[identities.misses(point[None])[0, exact].argmax()]]
            pull, least = np.abs(weights) * self.typical.spread, 0.02
        elif column in norm.free:
            place, pull, least = int(np.searchsorted(norm.free, column)), np.zeros(len(point)), 0.4
            if norm.evened.precision[place, place] * self.known[:, column].var() < 2.5:
                return []
            pull[norm.free] = np.abs(norm.evened.precision[place])
        else:
            return []
        pull[column] = 0
        pull *= usable
        return [int(c) for c in np.argsort(-pull, kind="stable") if pull[c] > least * pull.max()]

    def clearest_partner(self, point: Floats, column: int, usable: Bools) -> int:
        """The column which, plotted against this one, leaves the point farthest from the ordinary rows."""
        squared = (self.known - self.norm.deviations(point)) ** 2
        rank = min(2, len(squared) - 1)
        room = np.partition(squared + squared[:, [column]], rank, axis=0)[rank]
        return int(np.where(usable, room, -1).argmax())

    def _best_column(self, points: Floats, unknown: Bools, candidates: Ints) -> tuple[Bools, Trial]:
        (count, tried), width = candidates.shape, points.shape[1]
        chosen = candidates.reshape(-1, 1) == np.arange(width)
        before = np.repeat(unknown, tried, axis=0)
        trials = self.best_fill(np.repeat(points, tried, axis=0), before | chosen)
        # When a total or any of its parts could be at fault, the total is the simpler thing to name.
        costs = trials.cost - 2 * np.isin(candidates.ravel(), self.norm.identities.derived)
        costs[(chosen & before).any(axis=1)] = np.inf
        best = np.arange(count) * tried + costs.reshape(count, tried).argmin(axis=1)
        return chosen[best], trials.take(best)

    def _suspicion(self, points: Floats) -> Floats:
        """How far each cell is from what is usual, alone or given the others."""
        norm = self.norm
        deviations = norm.deviations(points)
        suspicion = np.abs(deviations)
        pull = (norm.straightened(points) - norm.evened.centre) @ norm.evened.precision
        suspicion[:, norm.free] += np.abs(pull) / np.sqrt(np.diag(norm.evened.precision))
        suspicion[:, norm.identities.derived] += 100 * (norm.identities.misses(points) > 1)
        return suspicion

    def _squared_distances(self, deviations: Floats, used: Bools) -> Floats:
        """To every ordinary row in the used cells, up to a constant for each point."""
        queries = np.where(used, deviations, 0).clip(-1e3, 1e3).astype(np.float32)
        return np.c_[used.astype(np.float32), -2 * queries] @ np.c_[self._known**2, self._known].T


def _update(state: Trial, rows: Ints, trial: Trial) -> None:
    for values, new in zip(state, trial, strict=True):
        values[rows] = new
