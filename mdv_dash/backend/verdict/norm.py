"""What is usual in one population, and how far any point is from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdv_dash.backend import progress
from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.prepare.blanks import predict
from mdv_dash.backend.verdict.core import Core, Identities
from mdv_dash.backend.verdict.rulers import POWER, Ruler, cell_ruler, distance_ruler, largest_cell
from mdv_dash.backend.verdict.tails import Tails

FEW, NEIGHBOUR_SHARE = 4, 0.05
"""The distance to neighbours is the mean of the radii that take in so many rows, and this share of them."""
LANDMARKS = 100
SECOND = 0.3
"""When the plain distance is beyond the cutoff, the evened one may fall this far short of it."""
ALONE = 0.7
"""When the plain distance is not, the evened one counts at this share, if the relations are `bent`."""


def evenly(rows: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of the rows, at even steps. In canonical order this is a stratified sample."""
    return rows if len(rows) <= count else rows[((np.arange(count) + 0.5) * len(rows) / count).astype(int)]


class Tests(NamedTuple):
    """The evidence against each point, in standard deviations, so that one cutoff serves all."""

    cell: Floats
    """Its most extreme cell."""
    combination: Floats
    """Its robust distance, with long tails allowed for."""
    identity: Floats
    """An exact relation that it breaks."""
    robust: Floats
    """Its robust distance as the values stand. This ranks, but is no evidence: a long tail raises it."""
    tangled: Bools
    """Whether its distance comes from how the columns move together, more than from their sizes."""

    @property
    def evidence(self) -> Floats:
        return np.max([self.cell, self.combination, self.identity], axis=0)


@dataclass(frozen=True)
class Norm:
    cutoff: float
    trust: float
    """Below 1 for a population with too few rows for the table's cutoff."""
    tails: Tails
    plain: Core
    """On the values as they stand."""
    identities: Identities
    free: Ints
    """The columns that no identity fixes."""
    evened: Core
    """On the free columns, straightened."""
    bent: bool
    """Whether straightening made the relations tighter, as it does for power laws."""
    references: Floats
    """The deviations of the rows among which neighbours are sought."""
    landmarks: Floats
    """A few of the rows as points, to tell which population is nearest."""
    rulers: dict[str, Ruler]

    @classmethod
    def fit(cls, sample: Floats, cutoff: float, trust: float, references: int) -> "Norm":
        tails = Tails.fit(sample)
        deviations, linear = tails.cautious.deviations(sample), tails.linear.deviations(sample)
        start = np.linalg.norm(deviations, axis=1)
        # A column that hardly varies among the central rows must not make every other value look remote.
        rounding, heaped = tails.step**2 / 12, np.where(tails.heap > 0.5, tails.heap**2, 0)
        plain = Core.fit(linear, start, rounding + 1e-6)
        progress.report(0.4)
        # With no allowance for rounding, the core sheds the rows that miss a total by a single unit.
        identities = Identities.fit(linear, Core.fit(linear, plain.distances(linear), heaped + 1e-10).rows)
        progress.report(0.7)
        free = np.setdiff1d(np.arange(sample.shape[1]), identities.derived)
        straight = tails.straight.deviations(sample)[:, free]
        floor = (np.maximum(rounding, heaped) + 1e-4)[free]
        evened = Core.fit(straight, start, floor)
        gain = _log_volume(linear[plain.rows][:, free], floor) - _log_volume(straight[evened.rows], floor)
        nearby, landmarks = evenly(deviations, references).astype(np.float32), evenly(sample, LANDMARKS)
        count = len(sample)
        rulers = {
            "plain": distance_ruler(plain.distances(linear), len(free), count),
            "evened": distance_ruler(evened.distances(straight), len(free), count),
            "neighbours": distance_ruler(_radii(evenly(deviations, 2000), nearby), len(free), count),
            "cell": cell_ruler(largest_cell(deviations)),
        }
        return cls(
            cutoff, trust, tails, plain, identities, free, evened, gain > 0.1, nearby, landmarks, rulers
        )

    def deviations(self, points: Floats) -> Floats:
        """How far out each cell is in its column, in standard deviations, with long tails allowed for."""
        return self.tails.cautious.deviations(points)

    def linear(self, points: Floats) -> Floats:
        return self.tails.linear.deviations(points)

    def straightened(self, points: Floats) -> Floats:
        return self.tails.straight.deviations(points)[:, self.free]

    def test(self, points: Floats) -> Tests:
        straight, linear = self.straightened(points), self.linear(points)
        distances = self.evened.distances(straight)
        evened = self.rulers["evened"].read(distances**POWER)
        plain = self.rulers["plain"].read(self.plain.distances(linear) ** POWER)
        miss = self.identities.misses(linear).max(axis=1, initial=0)
        # Evening the tails can bend a straight relation, so the plain distance has a say.
        second = np.maximum(plain, ALONE * evened) if self.bent else plain
        return Tests(
            cell=self.trust * self.rulers["cell"].read(largest_cell(self.deviations(points))),
            combination=self.trust * np.minimum(evened + SECOND, second),
            identity=np.where(miss > 1, self.cutoff + np.log(np.maximum(miss, 1)), -np.inf),
            robust=plain,
            tangled=(miss > 1) | (distances > 1.6 * np.linalg.norm(straight, axis=1)),
        )

    def remoteness(self, points: Floats) -> Floats:
        """The distance to neighbours, in standard deviations above the usual."""
        return self.rulers["neighbours"].read(_radii(self.deviations(points), self.references) ** POWER)

    def predictions(self, points: Floats, unknown: Bools) -> tuple[Floats, Floats]:
        """`points` with the unknown cells as the others predict them: as they stand, and straightened."""
        curve, free = self.tails.straight, self.free
        centre, precision = self._linear_fit
        linear = self.tails.linear.points(centre + predict(self.linear(points) - centre, unknown, precision))
        centre = self.evened.centre
        deviations = curve.deviations(linear)
        offsets = deviations[:, free] - centre
        deviations[:, free] = centre + predict(offsets, unknown[:, free], self.evened.precision)
        return np.where(unknown, linear, points), np.where(unknown, curve.points(deviations), points)

    @cached_property
    def _linear_fit(self) -> tuple[Floats, Floats]:
        """The plain centre and precision, held to the identities, which its floor for rounding blurs."""
        identities, centre = self.identities, self.plain.centre
        firm = identities.weights / (identities.slack[:, None] + 1e-4)
        off = identities.weights @ (centre - identities.centre)
        return centre - np.linalg.pinv(identities.weights) @ off, self.plain.precision + firm.T @ firm


def _radii(deviations: Floats, references: Floats) -> Floats:
    queries = deviations.astype(np.float32)
    k = min(max(4, int(NEIGHBOUR_SHARE * len(references))), len(references) // 2)
    squared = queries @ (-2 * references.T)
    squared += np.einsum("ij,ij->i", references, references)
    squared.partition(k, axis=1)
    few = min(FEW, k)
    radii = np.c_[np.partition(squared[:, : k + 1], few, axis=1)[:, few], squared[:, k]]
    radii += np.einsum("ij,ij->i", queries, queries)[:, None]
    return np.sqrt(np.maximum(radii, 0), dtype=float).mean(axis=1)


def _log_volume(rows: Floats, floor: Floats) -> float:
    covariance = np.atleast_2d(np.cov(rows.T, bias=True))
    return float(np.linalg.slogdet(covariance + np.diag(floor + 1e-9 * np.diag(covariance)))[1])
