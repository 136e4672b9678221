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
ACQUITTALS = 4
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
    cells: Bools
    corrected: Trial


class Judge:
    """Judges imagined rows as the verdict judges those of one population."""

    def __init__(self, norm: Norm, typical: Typical) -> None:
        self.norm, self.typical = norm, typical
        self.known = norm.deviations(typical.points)
        self._terms = np.c_[self.known**2, self.known].T.astype(np.float32)
        straight = norm.tails.straight.deviations(typical.points)
        self._centre, self._spread = straight.mean(axis=0), straight.std(axis=0) + 1e-9
        self._standard = (straight - self._centre) / self._spread
        self.ranges = np.quantile(typical.points, np.linspace(0, 1, 101), axis=0, method="nearest")
        """Each column's percentiles among the ordinary rows."""

    def trial(self, points: Floats) -> Trial:
        tests, deviations = self.norm.test(points), self.norm.deviations(points)
        closest = self._squared_distances(deviations, np.ones(points.shape, bool)).argmin(axis=1)
        away = np.linalg.norm(deviations - self.known[closest], axis=1)
        cost = (
            np.maximum(tests.cell, 1)
            + np.maximum(tests.combination, 0.5)
            + np.maximum(tests.identity, 0)
            + 2 * away
        )
        return Trial(points, tests.evidence, away, cost)

    def best_fill(self, points: Floats, unknown: Bools) -> Trial:
        """Fill the unknown cells from the relations between the columns or, along a curve, from like rows."""
        straight, evened = self.norm.predictions(points, unknown)
        squared = self._squared_distances(self.norm.deviations(points), ~unknown)
        count = min(DONORS, len(self.known))
        like = np.median(self.typical.points[squared.argpartition(count - 1, axis=1)[:, :count]], axis=1)
        options = np.concatenate([evened, straight, np.where(unknown, like, points)])
        # A straight line must not predict a negative weight.
        inside = options.clip(self.ranges[0], self.ranges[-1])
        trials = self.trial(np.where(np.tile(unknown, (3, 1)), inside, options))
        costs = trials.cost.reshape(3, -1) + np.array([[0], [0.2], [0.6]])  # The steadier the better.
        return trials.take(costs.argmin(axis=0) * len(points) + np.arange(len(points)))

    def blame(self, points: Floats, blank: Bools, plain: Bools) -> Blame:
        """For rows above the calibrated cutoff. The `plain` cells are at fault whatever the others are."""
        state, blamed = self.trial(points.copy()), plain.copy()
        if (rows := np.flatnonzero(blank.any(axis=1))).size:
            _update(state, rows, self.best_fill(points[rows], blank[rows]))
        # A row that only a gap sets apart is mended when the gap is closed.
        near = np.where(state.evidence > self.norm.cutoff, np.inf, state.away / 3)
        done = np.zeros(len(points), bool)
        if (rows := np.flatnonzero(plain.any(axis=1))).size:
            _update(state, rows, self.best_fill(points[rows], (blank | plain)[rows]))
            done[rows] = self._mended(state.take(rows), near[rows])
        for step in range(points.shape[1]):
            if not (rows := np.flatnonzero(~done & ~(blank | blamed).all(axis=1))).size:
                break
            chosen, trial = self._next_cells(points[rows], state.points[rows], (blank | blamed)[rows], step)
            blamed[rows] |= chosen
            _update(state, rows, trial)
            done[rows] = self._mended(trial, near[rows])

        # Cells blamed on the way may prove innocent. Those that moved least are tried first.
        moved = np.abs(self.norm.deviations(state.points) - self.norm.deviations(points))
        doubted = blamed & ~plain
        for step in range(ACQUITTALS):
            if not (rows := np.flatnonzero(doubted.any(axis=1) & (blamed.sum(axis=1) > 1))).size:
                break
            least = np.where(doubted[rows], moved[rows], np.inf)
            freed = least <= np.maximum(least.min(axis=1), 0 if step else 0.5)[:, None]
            doubted[rows] &= ~freed
            trial = self.best_fill(points[rows], (blank | blamed)[rows] & ~freed)
            innocent = self._mended(trial, near[rows]) & (blamed[rows] & ~freed).any(axis=1)
            blamed[rows[innocent]] &= ~freed[innocent]
            _update(state, rows[innocent], trial.take(innocent))
        return Blame(blamed, state)

    def partners(self, point: Floats, column: int, usable: Bools) -> list[int]:
        """The columns that say most about this one: a single one only if those two alone show the fault."""
        norm, others = self.norm, np.flatnonzero(usable)
        identities = norm.identities
        misses = identities.misses(norm.linear(point[None]))[0] * (
            np.abs(identities.weights[:, column]) > 0.02
        )
        if misses.max(initial=0) > 1:
            weights = np.abs(identities.weights[misses.argmax()])
            return [int(c) for c in others if weights[c] > 0.02]
        if not len(others) or column not in norm.free:
            return []
        offsets = (norm.tails.straight.deviations(point) - self._centre) / self._spread
        link = self._standard[:, column] @ self._standard[:, others] / len(self._standard)
        surprise = np.abs(offsets[column] - link * offsets[others]) / np.sqrt(np.maximum(1 - link**2, 1e-6))
        surprise[np.abs(link) < 0.6] = 0
        if surprise.max() > max(norm.cutoff, 1.2 * abs(offsets[column])):
            return [int(others[surprise.argmax()])]
        place = int(np.searchsorted(norm.free, column))
        if len(others) < 2 or norm.evened.precision[place, place] * self._spread[column] ** 2 < 2.5:
            return []
        pull = np.zeros(len(point))
        pull[norm.free] = np.abs(norm.evened.precision[place])
        return others[np.argsort(-pull[others], kind="stable")[:2]].tolist()

    def clearest_partner(self, point: Floats, column: int, usable: Bools) -> list[int]:
        """The column, if any, which plotted against this one leaves the point far from all ordinary rows."""
        squared = (self.known - self.norm.deviations(point)) ** 2
        rank = min(2, len(squared) - 1)
        room = np.partition(squared + squared[:, [column]], rank, axis=0)[rank]
        best = int(np.where(usable, room, -1).argmax())
        return [best] if room[best] > max(room[column], 0.1) else []

    def _mended(self, trial: Trial, near: Floats) -> Bools:
        return (trial.evidence < self.norm.cutoff - MARGIN) & (trial.away < near)

    def _next_cells(self, points: Floats, mended: Floats, unknown: Bools, step: int) -> tuple[Bools, Trial]:
        """At first the one cell that helps most; for a row that is out in many columns, ever more at once."""
        ranked = np.argsort(np.where(unknown, np.inf, -self._suspicion(mended)), kind="stable")
        if step < CAREFUL_STEPS:
            return self._best_column(points, unknown, ranked[:, :TRIED])
        chosen = np.zeros_like(unknown)
        np.put_along_axis(chosen, ranked[:, : int(1.5 ** (step + 1 - CAREFUL_STEPS))], True, axis=1)
        return chosen & ~unknown, self.best_fill(points, unknown | chosen)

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
        suspicion[:, norm.identities.derived] += 100 * (norm.identities.misses(norm.linear(points)) > 1)
        return suspicion

    def _squared_distances(self, deviations: Floats, used: Bools) -> Floats:
        """To every ordinary row in the used cells, up to a constant for each point."""
        queries = np.where(used, deviations, 0).clip(-1e3, 1e3).astype(np.float32)
        return np.c_[used.astype(np.float32), -2 * queries] @ self._terms


def _update(state: Trial, rows: Ints, trial: Trial) -> None:
    for values, new in zip(state, trial, strict=True):
        values[rows] = new
