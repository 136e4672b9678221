"""The baseline as a scikit-learn estimator."""

from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from mdv_dash.backend.analysis import changed
from mdv_dash.backend.arrays import Floats, Ints
from mdv_dash.backend.atomic import replacing
from mdv_dash.backend.baseline import file
from mdv_dash.backend.baseline.batch import BatchAnalysis
from mdv_dash.backend.baseline.fitted import Fitted
from mdv_dash.backend.blocks import workers
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables import Source, read_table


class Baseline(BaseEstimator):
    """Accepted history, against which new rows are judged.

    It takes what `analyze` takes: a DataFrame, an array or a file. Columns are matched by name.

    Parameters
    ----------
    settings : a `Settings`, for the history and for every batch. By default all is worked out from the table.
    n_jobs : threads. -1 or None takes every core, or what an enclosing `joblib.parallel_config` allows.

    Attributes
    ----------
    offset_ : `decision_function` is `score_samples` less this: the cutoff, with its sign changed.
    n_features_in_, feature_names_in_ : the history's columns.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(10, 1, (200, 3))
    >>> Baseline().fit(X).predict([[10, 10, 10], [10, 30, 10]]).tolist()
    [1, -1]
    """

    def __init__(self, settings: Settings | None = None, n_jobs: int | None = -1) -> None:
        self.settings = settings
        self.n_jobs = n_jobs

    def fit(self, X: Source, y: object = None) -> Self:
        """Learn what is usual from accepted rows. `y` is ignored."""
        settings = self.settings or Settings()
        if _is_array(X):
            X = check_array(X, ensure_all_finite=False, ensure_min_samples=2)
        with workers(self.n_jobs):
            return self._adopt(Fitted.fit(read_table(X, settings), settings), named=not _is_array(X))

    def judge(self, X: Source, **changes: Any) -> BatchAnalysis:
        """The analysis of new rows. `changes` are fields of `Settings`, such as `sheet` or `cutoff`."""
        check_is_fitted(self)
        settings = changed(self._fitted.batch_settings, changes, [field.name for field in fields(Settings)])
        if _is_array(X):
            numbers = validate_data(self, X, reset=False, ensure_all_finite=False)
            X = pd.DataFrame(numbers, columns=list(self._fitted.history.roles))
        with workers(self.n_jobs):
            return self._fitted.judge(X, settings)

    def score_samples(self, X: Source) -> Floats:
        """The scores of `judge` with their sign changed: lower is stranger."""
        return -self.judge(X).judgement.ruling.scores.astype(float)

    def decision_function(self, X: Source) -> Floats:
        """Negative for the rows that `judge` flags."""
        ruling = self.judge(X).judgement.ruling
        return ruling.cutoff - ruling.scores.astype(float)

    def predict(self, X: Source) -> Ints:
        """-1 for the rows that `judge` flags, and +1 for the others."""
        return np.where(self.judge(X).is_outlier, -1, 1)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file of plain data, whole or not at all. It holds some or all of the history's rows."""
        check_is_fitted(self)
        with replacing(Path(path).resolve()) as target:
            file.write(self._fitted, target)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read what `save` or `mdv-dash fit` wrote, in this release or an earlier one. It runs no code."""
        fitted = file.load(path)
        return cls(fitted.settings)._adopt(fitted, named=next(iter(fitted.history.roles)) != "Column 1")

    def _adopt(self, fitted: Fitted, named: bool) -> Self:
        self._fitted, self.n_features_in_ = fitted, len(fitted.history.roles)
        self.offset_ = -fitted.cutoff
        if named:
            self.feature_names_in_ = np.array(list(fitted.history.roles), object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def __sklearn_tags__(self) -> Tags:
        # Not an "outlier_detector": scikit-learn requires those to flag some rows of clean data.
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _is_array(X: object) -> bool:
    is_table = isinstance(X, pd.DataFrame | pd.Series | dict | str | PathLike | bytes)
    is_records = isinstance(X, list) and any(isinstance(row, dict) for row in X[:1])
    return issparse(X) or not (is_table or is_records or hasattr(X, "read") or hasattr(X, "to_pandas"))
