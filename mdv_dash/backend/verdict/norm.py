"""What is usual in one population, and how far any point is from it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from mdv_dash.backend.arrays import Bools, Floats
from mdv_dash.backend.prepare.blanks import predict
from mdv_dash.backend.verdict.core import Core, Identities
from mdv_dash.backend.verdict.tails import Tails

NEIGHBOUR_SHARE = 0.05
REFERENCES = 1000
ALONE = 0.6


def evenly(rows: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of the rows, at even steps. In canonical order this is a stratified sample."""
    return rows if len(rows) <= count else rows[((np.arange(count) + 0.5) * len(rows) / count).astype(int)]


class Ruler(NamedTuple):
    """Reads a distance as the number of standard deviations by which it exceeds the usual one."""

    middle: float
    unit: float

    @classmethod
    def fit(cls, values: Floats, cutoff: float, least: float) -> "Ruler":
        kept = values
        for _ in range(3):  # Again without the outliers, or a tenth of them would stretch the ruler.
            middle, upper = np.quantile(kept, [0.5, 0.84])
            ruler = cls(middle, max(upper - middle, least))
            kept = values[ruler.read(values) < cutoff]
        return ruler

    def read(self, values: Floats) -> Floats:
        return (values - self.middle) / self.unit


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
    tangled: np.ndarray
    """Whether its distance comes from how the columns move together, more than from their sizes."""

    @property
    def evidence(self) -> Floats:
        return np.max([self.cell, self.combination, self.identity], axis=0)


@dataclass
class Norm:
    cutoff: float
    tails: Tails
    plain: Core
    identities: Identities
    free: np.ndarray
    """The columns that no identity fixes."""
    evened: Core
    """On the free columns' deviations."""
    references: Floats
    rulers: dict[str, Ruler] = field(default_factory=dict)

    @classmethod
    def fit(cls, sample: Floats, cutoff: float, references: int = REFERENCES) -> "Norm":
        tails = Tails.fit(sample)
        deviations = tails.deviations(sample)
        start = np.linalg.norm(deviations, axis=1)
        rounding = (tails.step / tails.spread) ** 2 / 12
        heaped = np.where(tails.heap > 0.5, tails.heap**2, 0)
        plain = Core.fit(sample, start, (rounding + HEAPED * heaped + 1e-6) * tails.spread**2)
        identities = Identities.fit(sample, plain.rows)
        free = np.setdiff1d(np.arange(sample.shape[1]), identities.derived)
        evened = Core.fit(deviations[:, free], start, (np.maximum(rounding, heaped) + 1e-4)[free])
        norm = cls(
            cutoff, tails, plain, identities, free, evened, evenly(deviations, references).astype(np.float32)
        )
        # The power 2/3 makes the distances of normal data normal (Wilson and Hilferty).
        distances = {
            "plain": plain.distances(sample),
            "evened": evened.distances(deviations[:, free]),
            "neighbours": norm._neighbour_distances(evenly(deviations, 2000)),
        }
        for name, values in distances.items():
            norm.rulers[name] = Ruler.fit(
                values ** (2 / 3), cutoff, 0.03 * np.mean(np.minimum(values, 10)) ** (2 / 3) + 1e-3
            )
        ruler = Ruler.fit(_largest_cell(deviations), cutoff, 1.0)
        norm.rulers["cell"] = Ruler(max(ruler.middle, 0), ruler.unit)
        return norm

    def test(self, points: Floats) -> Tests:
        deviations = self.tails.deviations(points)
        distances = self.evened.distances(deviations[:, self.free])
        evened = self.rulers["evened"].read(distances ** (2 / 3))
        plain = self.rulers["plain"].read(self.plain.distances(points) ** (2 / 3))
        miss = self.identities.misses(points).max(axis=1, initial=0)
        return Tests(
            cell=self.rulers["cell"].read(_largest_cell(deviations)),
            # Evening the tails can bend a straight relation, so the plain distance has a say.
            combination=np.minimum(evened, np.maximum(plain, ALONE * evened)),
            identity=np.where(miss > 1, self.cutoff + np.log(np.maximum(miss, 1)), -np.inf),
            robust=plain,
            tangled=(miss > 1) | (distances > 1.6 * np.linalg.norm(deviations[:, self.free], axis=1)),
        )

    def remoteness(self, points: Floats) -> Floats:
        """The distance that takes in a twentieth of the rows, in standard deviations above the usual."""
        return self.rulers["neighbours"].read(
            self._neighbour_distances(self.tails.deviations(points)) ** (2 / 3)
        )

    def predictions(self, points: Floats, unknown: Bools) -> tuple[Floats, Floats]:
        """`points` with the unknown cells as the others predict them: by straight relations, then evened."""
        centre = self.plain.centre
        straight = centre + predict(points - centre, unknown, self.plain.precision)
        deviations, free, centre = self.tails.deviations(straight), self.free, self.evened.centre
        deviations[:, free] = centre + predict(
            deviations[:, free] - centre, unknown[:, free], self.evened.precision
        )
        return np.where(unknown, straight, points), np.where(unknown, self.tails.points(deviations), points)

    def _neighbour_distances(self, deviations: Floats) -> Floats:
        queries, references = deviations.astype(np.float32), self.references
        k = min(max(4, int(NEIGHBOUR_SHARE * len(references))), len(references) // 2)
        squared = queries @ (-2 * references.T)
        squared += np.einsum("ij,ij->i", references, references)
        squared.partition(k, axis=1)
        return np.sqrt(np.maximum(squared[:, k] + np.einsum("ij,ij->i", queries, queries), 0), dtype=float)


HEAPED = 0.0


def _largest_cell(deviations: Floats) -> Floats:
    """Each row's largest deviation, discounted for the number of cells that had the chance."""
    largest, width = np.abs(deviations).max(axis=1), deviations.shape[1]
    near = np.clip(largest, 1e-3, 8)
    chance = -np.expm1(width * np.log1p(-2 * ndtr(-near)))
    return -ndtri(np.minimum(chance, 0.999)) + largest - near
