"""MDV as a scikit-learn estimator."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.blocks import workers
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


class MDV(OutlierMixin, BaseEstimator):
    """Multi-scale Deviation of the Volume (Hu and Sung, "Finding Outliers at Multiple Scales").

    At scale k, a row's volume is that of the ball out to its (k // 2)-th nearest neighbour. Its z is the
    distance of that volume from the trimmed mean over its k nearest neighbours and itself, in trimmed
    standard deviations. Its score is its largest z. Columns are used as given: scale them first.

    Parameters
    ----------
    k_min, k_max, k_step : the scales. `k_max=None` is half the rows; `k_min` shrinks to fit under it.
    trim : the share of volumes left out at each end.
    algorithm : "exact", "fast" (fewer scales, large ones from samples) or "auto" (exact if it is quick).
    n_jobs : threads. -1 or None takes every core, or what an enclosing `joblib.parallel_config` allows.

    Attributes
    ----------
    scores_ : (n,) the paper's score. Always finite; above 1e150 it only keeps the order.
    mdv3_ : (n,) the paper's crisp set, `scores_ > 3`. It holds a quarter or more of clean data.
    is_outlier_, cutoff_ : (n,) `scores_ > cutoff_`, a fence on the scores that flags about 1% of clean data.
    algorithm_ : "exact" or "fast", whichever ran.
    scales_ : the values of k that it visited.
    notes_ : sentences on anything it had to assume.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((200, 2))
    >>> X[7] = 3
    >>> int(MDV().fit(X).scores_.argmax())
    7
    """

    def __init__(
        self,
        k_min: int = 20,
        k_max: int | None = None,
        k_step: int = 2,
        trim: float = 0.15,
        algorithm: str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self.k_min = k_min
        self.k_max = k_max
        self.k_step = k_step
        self.trim = trim
        self.algorithm = algorithm
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Score the rows of `X`, of shape (n, d). `y` is ignored."""
        return self._fit(X, {})

    def fit_predict(self, X: ArrayLike, y: object = None) -> Ints:
        """Fit, and return -1 for outliers and +1 for the other rows."""
        return np.where(self.fit(X).is_outlier_, -1, 1)

    def profile(self, row: int) -> pd.DataFrame:
        """One row at each scale: k, z, radius, log10_v, log10_mu and log10_sigma. The largest z is its score.

        A volume of zero, as a row with many copies has, is -inf.
        """
        check_is_fitted(self)
        d, logs = self.n_features_in_, self._engine.profile(self._place[row])
        log_unit = d / 2 * math.log(math.pi) - math.lgamma(1 + d / 2) - d * math.log(self._factor)
        log10 = {
            name: np.where(values > LOG_ZERO / 2, (values + log_unit) / math.log(10), -np.inf)
            for name, values in zip(("log10_v", "log10_mu", "log10_sigma"), logs, strict=True)
        }
        radius = np.exp(logs.log_v / d) / self._factor
        return pd.DataFrame({"k": self.scales_, "z": z_scores(*logs), "radius": radius, **log10})

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """What `from_arrays` needs, as plain arrays."""
        check_is_fitted(self)
        return {
            "settings": np.array([self.k_min, self.k_max or 0, self.k_step, self.trim]),
            "algorithm": np.array(self.algorithm_),
            "scores": self.scores_,
            **(self._engine.to_arrays() if isinstance(self._engine, Fast) else {}),
        }

    @classmethod
    def from_arrays(cls, X: ArrayLike, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """The fit of the same `X` again, without scoring it again."""
        k_min, k_max, k_step, trim = arrays["settings"]
        model = cls(int(k_min), int(k_max) or None, int(k_step), float(trim), str(arrays["algorithm"]))
        return model._fit(X, arrays)

    def _fit(self, table: ArrayLike, stored: Mapping[str, NDArray[Any]]) -> Self:
        Settings(**{name: value for name, value in self.get_params().items() if name != "n_jobs"})
        X = validate_data(self, table, dtype=np.float64, order="C")
        scales, self.notes_ = choose_scales(len(X), self.k_min, self.k_max, self.k_step)
        self.algorithm_, preparing = self._choose_algorithm(len(X), X.shape[1], len(scales))
        with workers(self.n_jobs):
            with stage(0, preparing):
                order = canonical_order(X)
                self._place = np.empty_like(order)
                self._place[order] = np.arange(len(X))
                self._factor = safe_factor(X)
                X = X[order]
                X *= self._factor
                self._engine: Fast | exact.Exact = (
                    Fast(X, scales, self.trim, stored)
                    if self.algorithm_ == "fast"
                    else exact.Exact(X, scales, self.trim)
                )
                starts, counts = copy_counts(X)
                del X
            with stage(preparing, 1):
                self.scores_ = stored["scores"] if stored else self._engine.scores()[self._place]
        self.scales_ = self._engine.scales
        self.cutoff_ = _fence(np.repeat(self.scores_[order[starts]], np.minimum(counts, COPIES_IN_FENCE)))
        self.mdv3_ = self.scores_ > PAPER_CUTOFF
        self.is_outlier_ = self.scores_ > self.cutoff_
        return self

    def _choose_algorithm(self, n: int, d: int, n_scales: int) -> tuple[str, float]:
        """The algorithm, and the share of its time that goes before the scoring."""
        ranking, scoring = exact.seconds(n, d, n_scales)
        if self.algorithm == "fast" or (self.algorithm == "auto" and ranking + scoring > EXACT_SECONDS):
            return "fast", 0.05
        exact.check_size(n, n_scales)
        return "exact", ranking / (ranking + scoring)


def _fence(scores: Floats) -> float:
    """Tukey's fence on arcsinh(score), which tames the long tail of r ** d. Never below the paper's 3."""
    low, high = np.quantile(np.arcsinh(scores), [0.25, 0.75])
    return max(math.sinh(min(high + 1.5 * (high - low), 700)), PAPER_CUTOFF)
