import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mdv_dash.backend.prepare.blanks import fill_blanks, predict


def filled(points, blank):
    points = np.where(blank, np.nan, points)
    fill_blanks(points)
    return points


def test_prediction_is_the_conditional_mean():
    rng = np.random.default_rng(0)
    covariance, offsets = np.cov(rng.normal(size=(5, 20))), rng.normal(size=(30, 5))
    unknown = rng.random((30, 5)) < 0.4
    result = predict(offsets, unknown, np.linalg.inv(covariance))
    for row, out, got in zip(offsets, unknown, result, strict=True):
        slopes = covariance[np.ix_(out, ~out)] @ np.linalg.inv(covariance[np.ix_(~out, ~out)])
        assert_allclose(got[out], slopes @ row[~out], atol=1e-9)
        assert_array_equal(got[~out], row[~out])


def test_filled_rows_keep_a_total():
    rng = np.random.default_rng(1)
    parts = rng.normal(size=(400, 3))
    points = filled(np.c_[parts, parts.sum(axis=1)], rng.random((400, 4)) < 0.15)
    assert_allclose(points[:, :3].sum(axis=1), points[:, 3], atol=1e-5)


@pytest.mark.parametrize(("width", "share"), [(3, 0.5), (40, 0.2)])
def test_filled_cells_make_no_heap(width, share):
    rng = np.random.default_rng(2)
    blank = rng.random((600, width)) < share
    points = filled(rng.normal(size=(600, width)), blank)
    assert 0.6 < points[blank].std() < 1.2


def test_a_row_borrows_from_its_own_population():
    rng = np.random.default_rng(3)
    points, blank = rng.normal(0, 0.2, (400, 3)), np.zeros((400, 3), bool)
    points[:100] += 3
    blank[::10, 0] = True
    assert np.abs(filled(points, blank) - points).max() < 1.2
