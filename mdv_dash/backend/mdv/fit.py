"""MDV on a matrix, without scikit-learn, whose import takes longer than most fits."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.mdv import exact
from mdv_dash.backend.mdv.deviation import LOG_ZERO, z_scores
from mdv_dash.backend.mdv.fast import Fast
from mdv_dash.backend.mdv.scales import choose_scales
from mdv_dash.backend.neighbors import canonical_order, copy_counts
from mdv_dash.backend.neighbors.tree import safe_factor
from mdv_dash.backend.progress import stage
from mdv_dash.backend.settings import Settings

PAPER_CUTOFF = 3.0
# A heap of copies counts only so many times in the fence, or it would be both quartiles.
COPIES_IN_FENCE = 10
EXACT_SECONDS = 1.0


class Plan(NamedTuple):
    scales: Ints
    notes: list[str]
    algorithm: str
    preparing: float


def plan(settings: Settings, n: int, d: int) -> Plan:
    """How `n` rows of `d` columns would be scored. Raises if the settings do not fit them."""
    scales, notes = choose_scales(n, settings.k_min, settings.k_max, settings.k_step)
    return Plan(scales, notes, *_choose_algorithm(settings.algorithm, n, d, len(scales)))


class MDVFit:
    """The engine of `MDV`, for finite `X` of shape (n, d). `stored` is an earlier `to_arrays`.

    Of `settings` it reads the scales, the trim and the algorithm. An exact fit scores all rows only when
    asked to: one row's profile needs a third of that time.
    """

    def __init__(
        self, X: Floats, settings: Settings | None = None, stored: Mapping[str, NDArray[Any]] | None = None
    ) -> None:
        s = self.settings = settings or Settings()
        (n, self._d), stored = X.shape, stored or {}
        scales, self.notes, self.algorithm, self._preparing = plan(s, n, self._d)
        with stage(0, self._preparing):
            order = canonical_order(X)
            self._place = np.empty_like(order)
            self._place[order] = np.arange(n)
            self._factor = safe_factor(X)
            X = np.ascontiguousarray(X[order], np.float64)
            X *= self._factor
            self._engine: Fast | exact.Exact = (
                Fast(X, scales, s.trim, stored)
                if self.algorithm == "fast"
                else exact.Exact(X, scales, s.trim)
            )
            starts, counts = copy_counts(X)
            del X
        self.scales = self._engine.scales
        self._in_fence = np.repeat(order[starts], np.minimum(counts, COPIES_IN_FENCE))
        self._scores = stored.get("scores")
        if self.algorithm == "fast":  # Its profiles rest on what the scoring finds.
            self.scores()

    @classmethod
    def from_arrays(cls, X: Floats, arrays: Mapping[str, NDArray[Any]]) -> "MDVFit":
        """The fit of the same `X` again, without scoring it again."""
        k_min, k_max, k_step, trim = arrays["settings"]
        settings = Settings(
            k_min=int(k_min),
            k_max=int(k_max) or None,
            k_step=int(k_step),
            trim=float(trim),
            algorithm=str(arrays["algorithm"]),
        )
        return cls(X, settings, arrays)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """What `from_arrays` needs, as plain arrays."""
        s = self.settings
        return {
            "settings": np.array([s.k_min, s.k_max or 0, s.k_step, s.trim]),
            "algorithm": np.array(self.algorithm),
            "scores": self.scores(),
            **(self._engine.to_arrays() if isinstance(self._engine, Fast) else {}),
        }

    def scores(self) -> Floats:
        """Each row's largest z."""
        if self._scores is None:
            with stage(self._preparing, 1):
                self._scores = self._engine.scores()[self._place]
        return self._scores

    def cutoff(self) -> float:
        """Tukey's fence on arcsinh(score), which tames the long tail of r ** d. At least the paper's 3."""
        low, high = np.quantile(np.arcsinh(self.scores()[self._in_fence]), [0.25, 0.75])
        return max(math.sinh(min(high + 1.5 * (high - low), 700)), PAPER_CUTOFF)

    def profile(self, row: int) -> pd.DataFrame:
        """See `MDV.profile`."""
        d, logs = self._d, self._engine.profile(self._place[row])
        log_unit = d / 2 * math.log(math.pi) - math.lgamma(1 + d / 2) - d * math.log(self._factor)
        log10 = {
            name: np.where(values > LOG_ZERO / 2, (values + log_unit) / math.log(10), -np.inf)
            for name, values in zip(("log10_v", "log10_mu", "log10_sigma"), logs, strict=True)
        }
        radius = np.exp(logs.log_v / d) / self._factor
        return pd.DataFrame({"k": self.scales, "z": z_scores(*logs), "radius": radius, **log10})


def _choose_algorithm(asked: str, n: int, d: int, n_scales: int) -> tuple[str, float]:
    """The algorithm, and the share of its time that goes before the scoring."""
    ranking, scoring = exact.seconds(n, d, n_scales)
    if asked == "fast" or (asked == "auto" and ranking + scoring > EXACT_SECONDS):
        return "fast", 0.05
    exact.check_size(n, n_scales)
    return "exact", ranking / (ranking + scoring)
