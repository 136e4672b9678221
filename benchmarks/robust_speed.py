"""The robust estimators against scikit-learn's MCD: python -m benchmarks.robust_speed"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.covariance import MinCovDet

from benchmarks.timing import best_seconds, print_table
from mdv_dash import robust_fit
from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.robust.second_fit import SecondFit
from mdv_dash.backend.settings import ESTIMATORS

rng = np.random.default_rng(0)


def contaminated(n: int, p: int) -> Floats:
    """Normal data with one row in ten shifted."""
    return rng.normal(size=(n, p)) + 5 * (rng.random((n, 1)) < 0.1)


def against_peer() -> Iterator[list[str]]:
    for n, p in ((1000, 10), (569, 30), (100_000, 10)):
        X = contaminated(n, p)
        peer = best_seconds(partial(MinCovDet(random_state=0).fit, X), repeats=1 if n > 1000 else 3)
        ours = [best_seconds(partial(robust_fit, X, method)) for method in ESTIMATORS]
        yield [f"{n:,} × {p}", f"{peer:.3g} s", *(f"{own:.2g} s ({peer / own:.0f}×)" for own in ours)]


def other_shapes() -> Iterator[list[str]]:
    for n, p in ((2000, 100), (200, 1900), (200, 19_000), (20_000, 500), (1_000_000, 10)):
        yield [f"{n:,} × {p:,}", f"{best_seconds(partial(robust_fit, contaminated(n, p)), repeats=1):.2g} s"]


def both_fits() -> Iterator[list[str]]:
    def fit(X: Floats, method: str) -> None:
        SecondFit.of(robust_fit(X, method), X[X[:, 0] > 3]).distances(X)

    for n, p in ((600, 2), (2000, 3)):
        times = [best_seconds(partial(fit, contaminated(n, p), method)) for method in ESTIMATORS]
        yield [f"{n:,} × {p}", *(f"{1000 * seconds:.1f} ms" for seconds in times)]


if __name__ == "__main__":
    robust_fit(contaminated(100, 3))
    print_table(["Rows × columns", "scikit-learn's MCD", *ESTIMATORS.values()], against_peer())
    print_table(["Rows × columns", "MCD"], other_shapes())
    print_table(["A fit and a second fit", *ESTIMATORS.values()], both_fits())
