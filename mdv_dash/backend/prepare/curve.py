"""A column's way from the user's units to spreads, and back. Strong skew is evened out by a logarithm."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtr

from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.prepare.spread import blur, centre_and_spread, mainland, quantiles

FARTHEST = 1e9
"""Prepared values stop here, so that a cell such as 1e300 cannot overflow a squared distance."""
HEAP = 0.3
"""A value with this share of a column, such as the days without rain, says nothing about the others."""
SKEWED = 0.4
"""The logarithm of a long side over the short one, from which a column is evened out."""


@dataclass(frozen=True)
class Curve:
    centre: float = 0.0
    spread: float = 1.0
    side: int = 0
    """+1 or -1 for a logarithm that shortens the upper or the lower tail; 0 for a straight line."""
    origin: float = 0.0
    knee: float = 1.0
    """Nearer to the origin than this, the logarithm gives way to a straight line."""
    step: float = 0.0
    """What the values are rounded to, in the user's units."""
    heap: float = np.nan

    @classmethod
    def fit(cls, values: Floats, log: bool | None = None) -> Self:
        """Of values without blanks. `log` forces a logarithm or a straight line."""
        levels, counts = np.unique(values.clip(-1e305, 1e305), return_counts=True)
        top, values = counts.argmax(), np.repeat(levels, counts)
        curve, shape = cls(step=_resolution(levels, counts)), values
        at_one_end = min(counts[:top].sum(), counts[top + 1 :].sum()) < 0.05 * len(values)
        if counts[top] > HEAP * len(values) and len(levels) > 1 and (at_one_end or not curve.step):
            curve, shape = replace(curve, heap=float(levels[top])), values[values != levels[top]]
        if np.isnan(curve.heap):
            shape = _main_part(values, curve.step)
        if log:
            curve = curve._about(0.0, 1, values)
        elif log is None and len(shape) >= 20:
            curve = curve._evened(np.sort(shape + curve.step * blur(np.arange(len(shape)))), values)
        bent = curve._bent(shape if np.isnan(curve.heap) else values)
        centre, spread = centre_and_spread(bent)
        if np.isnan(curve.heap):  # A far group must not stretch the scale by which it is far.
            low, high = quantiles(bent, [0.2, 0.8])
            centre, inner = centre_and_spread(bent[np.abs(bent - centre) <= 2.5 * (high - low)])
            spread = inner if high > low else spread
        return replace(curve, centre=centre, spread=spread or 1.0)

    def forward(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return ((self._bent(values) - self.centre) / self.spread).clip(-FARTHEST, FARTHEST)

    def back(self, prepared: Floats) -> Floats:
        bent = prepared * self.spread + self.centre
        if not self.side:
            return bent
        logs = np.minimum(self.side * bent, 300)
        return self.origin + self.side * self.knee * np.where(logs > 0, np.exp(logs), 1 + logs)

    def grain(self, values: Floats) -> Floats | float:
        """The rounding step at these values, in spreads."""
        if not self.side or not self.step:
            return self.step / self.spread
        return self.step / self.spread / np.maximum(self.side * (values - self.origin), self.knee)

    def _bent(self, values: Floats) -> Floats:
        if not self.side:
            return values
        reach = self.side * (values - self.origin) / self.knee
        return self.side * (np.log(np.maximum(reach, 1)) + np.minimum(reach - 1, 0))

    def _evened(self, shape: Floats, values: Floats) -> Self:
        """Three quantiles tell the skew: first inner ones, which outliers cannot move, then outer ones."""
        inner = self._through(quantiles(shape, ndtr([-0.9, 0, 0.9])), shape)._bent(shape)
        low, middle, high = quantiles(inner, ndtr([-0.9, 0, 0.9]))
        kept = shape[np.abs(inner - middle) <= 1.8 * (high - low)]
        marks = quantiles(kept, ndtr([-1.5, 0, 1.5]))
        if (
            abs(lean := _lean(marks)) < max(SKEWED, 6.5 / np.sqrt(len(kept)))
            or np.diff(marks).max() < 4 * self.step
        ):
            return self
        # The logarithm of the values themselves straightens power laws, so it goes first where it will do.
        if lean > 0 and marks[0] > 0 and abs(_lean(np.log(marks))) < 0.75 * lean:
            return self._about(0.0, 1, values)
        return self._through(marks, shape)

    def _through(self, marks: Floats, shape: Floats) -> Self:
        """The shifted logarithm that puts three quantiles at even steps."""
        if abs(lean := _lean(marks)) < 1e-3:
            return self
        side = 1 if lean > 0 else -1
        reach = np.abs(marks - marks[1]).max() / np.expm1(abs(lean))
        origin = float(marks[1] - side * reach)
        edge = side * (quantiles(shape, [0.5 - side * 0.45])[0] - origin)
        return replace(self, side=side, origin=origin, knee=float(max(edge, reach / 8, self.step)))

    def _about(self, origin: float, side: int, values: Floats) -> Self:
        positive = values[values > 0]
        if not len(positive):
            return self
        # Where zero is a usual value it must stay near; elsewhere it is as far off as a slip by 100.
        small = quantiles(positive, [0.05])[0]
        return replace(
            self,
            side=side,
            origin=origin,
            knee=float(small if (values <= 0).mean() > 0.005 else max(small / 100, min(self.step, small))),
        )


def _main_part(ordered: Floats, step: float, again: bool = True) -> Floats:
    """Without any far group, which would pass for skew. A second look finds the nearer of a row of groups."""
    lengths = ordered[len(ordered) // 3 :] - ordered[: len(ordered) - len(ordered) // 3]
    start = int(lengths.argmin())  # Of the densest third.
    if lengths[start] <= 2 * step:
        return ordered
    main = mainland(ordered, ordered[start + len(ordered) // 6], 2 * lengths[start])
    return main if len(main) > 0.9 * len(ordered) or not again else _main_part(main, step, again=False)


def _lean(marks: Floats) -> float:
    below, above = np.diff(marks)
    least = max(below, above) / 50
    return float(np.log(max(above, least) / max(below, least))) if least > 0 else 0.0


def _resolution(levels: Floats, counts: np.ndarray) -> float:
    """The step to which a column is rounded; 0 if no two neighbouring values both repeat."""
    gaps, tied = np.diff(levels), np.minimum(counts[1:], counts[:-1])
    if len(levels) == 1 or (len(levels) > 2 and tied.max() == 1):
        return 0.0
    return float(min(gaps[tied.argmax()], np.median(gaps)))
