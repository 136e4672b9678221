"""MDV as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from mdv_dash.backend.arrays import Ints
from mdv_dash.backend.blocks import workers
from mdv_dash.backend.mdv.fit import PAPER_CUTOFF, MDVFit
from mdv_dash.backend.settings import Settings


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
        settings = Settings(**{name: value for name, value in self.get_params().items() if name != "n_jobs"})
        with workers(self.n_jobs):
            return self._adopt(MDVFit(validate_data(self, X, dtype=np.float64, order="C"), settings))

    def fit_predict(self, X: ArrayLike, y: object = None) -> Ints:
        """Fit, and return -1 for outliers and +1 for the other rows."""
        return np.where(self.fit(X).is_outlier_, -1, 1)

    def profile(self, row: int) -> pd.DataFrame:
        """One row at each scale: k, z, radius, log10_v, log10_mu and log10_sigma. The largest z is its score.

        z and radius are always finite. With many copies V, μ or σ can be zero, and its logarithm is -inf.
        """
        check_is_fitted(self)
        return self._fit.profile(row)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """What `from_arrays` needs, as plain arrays."""
        check_is_fitted(self)
        return self._fit.to_arrays()

    @classmethod
    def from_arrays(cls, X: ArrayLike, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """The fit of the same `X` again, without scoring it again."""
        model = cls()
        fit = MDVFit.from_arrays(validate_data(model, X, dtype=np.float64, order="C"), arrays)
        settings = {name: getattr(fit.settings, name) for name in model.get_params() if name != "n_jobs"}
        return model.set_params(**settings)._adopt(fit)

    def _adopt(self, fit: MDVFit) -> Self:
        self._fit, self.algorithm_, self.scales_, self.notes_ = fit, fit.algorithm, fit.scales, fit.notes
        self.scores_, self.cutoff_ = fit.scores(), fit.cutoff()
        self.mdv3_ = self.scores_ > PAPER_CUTOFF
        self.is_outlier_ = self.scores_ > self.cutoff_
        return self
