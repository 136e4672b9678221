import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mdv_dash.backend.neighbors import canonical_order, copy_counts


@pytest.mark.parametrize("seed", range(8))
def test_order_is_lexical_and_copies_are_counted(seed):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(500, 5)) * rng.choice([0, 0.3, 1, 1000], 5)).round()
    order = canonical_order(X)
    assert_array_equal(order, np.lexsort(X.T[::-1]))
    starts, counts = copy_counts(X[order])
    distinct, expected = np.unique(X + 0.0, axis=0, return_counts=True)
    assert_array_equal(X[order][starts], distinct)
    assert_array_equal(counts, expected)
