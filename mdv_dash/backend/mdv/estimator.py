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
from mdv_dash.backend.mdv.scales import choose_scales
from mdv_dash.backend.neighbors import canonical_order, copy_counts
from mdv_dash.backend.progress import stage
from mdv_dash.backend.settings import Settings

PAPER_CUTOFF = 3.0
COPIES_IN_FENCE = 10


class MDV(OutlierMixin, BaseEstimator):
    """Multi-scale Deviation of the Volume."""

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
        return self._fit(X, None)

    def _fit(self, X: ArrayLike, scores: Floats | None) -> Self:
        Settings(
            k_min=self.k_min, k_max=self.k_max, k_step=self.k_step, trim=self.trim, algorithm=self.algorithm
        )
        X = validate_data(self, X, dtype=np.float64)
        n, d = X.shape
        self.scales_, self.notes_ = choose_scales(n, self.k_min, self.k_max, self.k_step)
        self.algorithm_ = "exact"
        exact.check_size(n, len(self.scales_))
        order = canonical_order(X)
        X = X[order]
        self._place = np.argsort(order)
        self._radius_ranks = np.unique(
            np.r_[1:21, np.geomspace(20, max(n // 2, 20), 40).astype(int)].clip(max=n - 1)
        )
        with workers(self.n_jobs):
            with stage(0, 0.2):
                self._engine = exact.Exact(X, self.scales_, self.trim, self._radius_ranks)
            with stage(0.2, 1):
                self.scores_ = self._engine.scores()[self._place] if scores is None else scores
        starts, counts = copy_counts(X)
        self.cutoff_ = _fence(np.repeat(self.scores_[order[starts]], np.minimum(counts, COPIES_IN_FENCE)))
        self.mdv3_ = self.scores_ > PAPER_CUTOFF
        self.is_outlier_ = self.scores_ > self.cutoff_
        return self

    def fit_predict(self, X: ArrayLike, y: object = None) -> Ints:
        """Fit, and return -1 for outliers and +1 for the other rows."""
        return np.where(self.fit(X).is_outlier_, -1, 1)

    def profile(self, row: int) -> pd.DataFrame:
        check_is_fitted(self)
        d = self.n_features_in_
        logs = self._engine.profile(self._place[row])
        sphere = d / 2 * math.log(math.pi) - math.lgamma(1 + d / 2)
        log10 = {
            name: np.where(values > LOG_ZERO / 2, (values + sphere) / math.log(10), -np.inf)
            for name, values in zip(("log10_v", "log10_mu", "log10_sigma"), logs, strict=True)
        }
        return pd.DataFrame(
            {"k": self.scales_, "z": z_scores(*logs), "radius": np.exp(logs.log_v / d), **log10}
        )

    def radii(self, j: int) -> Floats:
        return self._engine.radii[np.abs(np.log(self._radius_ranks / j)).argmin()][self._place]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        settings = [self.k_min, self.k_max or 0, self.k_step, self.trim]
        return {
            "settings": np.array(settings),
            "algorithm": np.array(self.algorithm_),
            "scores": self.scores_,
        }

    @classmethod
    def from_arrays(cls, X: ArrayLike, arrays: Mapping[str, NDArray[Any]]) -> Self:
        k_min, k_max, k_step, trim = arrays["settings"]
        model = cls(int(k_min), int(k_max) or None, int(k_step), float(trim), str(arrays["algorithm"]))
        return model._fit(X, arrays["scores"])


def _fence(scores: Floats) -> float:
    low, high = np.quantile(np.arcsinh(scores), [0.25, 0.75])
    return max(math.sinh(min(high + 1.5 * (high - low), 700)), PAPER_CUTOFF)
