"""What the neighbour search, the robust fits and MDV promise together: a light import, and any width."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from mdv_dash import MDV, robust_fit
from mdv_dash.backend.neighbors import nearest
from mdv_dash.backend.robust.second_fit import SecondFit
from mdv_dash.backend.settings import ESTIMATORS

SCORERS = {
    "exact": lambda X: MDV(algorithm="exact").fit(X).scores_,
    "fast": lambda X: MDV(algorithm="fast").fit(X).scores_,
    "nearest": lambda X: nearest(X, 5).distances[:, -1],
    "second fit": lambda X: SecondFit.of(robust_fit(X), X[-1:]).project(X)[:, 0],
    **{method: lambda X, method=method: robust_fit(X, method).distances for method in ESTIMATORS},
}


def test_the_engine_imports_neither_scikit_learn_nor_scipy_stats():
    code = "import sys, mdv_dash.backend.mdv.fit, mdv_dash.backend.robust.second_fit; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "numba" in modules
    assert not modules & {"sklearn", "scipy.stats"}


@pytest.mark.parametrize("name", SCORERS)
def test_a_wide_table_needs_no_square_of_its_columns(name):
    X = np.random.default_rng(0).normal(size=(20, 2000))
    X[-1] *= 3
    SCORERS[name](X[:, :50])  # Compiling takes memory too.
    tracemalloc.start()
    try:
        scores, peak = SCORERS[name](X), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert scores.argmax() == 19
    assert peak < 4 * 2000**2
