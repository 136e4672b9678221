import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.distance import mahalanobis

from mdv_dash.backend.verdict.core import Core, Identities


def test_distances_are_mahalanobis_with_a_fitted_row_left_out():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3)) @ rng.normal(size=(3, 3))
    X[:30] += 30
    core = Core.fit(X, np.abs(X).sum(axis=1), np.zeros(3))
    assert not core.rows[:30].any()
    naive = []
    for row in range(200):
        others = X[core.rows & (np.arange(200) != row)]
        naive.append(mahalanobis(X[row], others.mean(axis=0), np.linalg.inv(np.cov(others.T))))
    assert_allclose(core.distances(X), naive, rtol=0.01)


def test_a_total_is_an_identity_and_a_close_relation_is_not():
    rng = np.random.default_rng(1)
    a, b, noise = rng.normal(size=(3, 300))
    X = np.c_[a, b, a + b, a + 0.1 * noise]
    X[0, 2] += 0.05
    identities = Identities.fit(X, np.arange(300) > 0)
    assert identities.derived.tolist() == [2]
    assert np.flatnonzero(identities.misses(X) > 1).tolist() == [0]
