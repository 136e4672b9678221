import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mdv_dash import analyze, separation_index
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.settings import ESTIMATORS
from mdv_dash.backend.views import distances
from mdv_dash.examples import EXAMPLES
from tests.backend.robust.reference import flagged, frame

pytestmark = pytest.mark.filterwarnings("error")


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def example(key):
    return analyze(EXAMPLES[key].load(), EXAMPLES[key].settings)


def test_hbk_shows_the_planted_rows_that_the_classical_fit_masks():
    view = distances.mahalanobis(analyze(frame("hbk")))
    assert flagged(view.robust > view.robust_cutoff) == list(range(14))
    assert flagged(view.masked) == [*range(11), 12]
    assert not view.swamped.any()


def test_a_clump_masks_itself_and_swamps_others():
    view = distances.mahalanobis(example("masking"))
    assert view.masked[-28:].mean() > 0.8
    assert view.swamped[:-28].any()


@pytest.mark.parametrize("estimator", ["mcd", "mve", "s", "fqn"])
def test_clustered_outliers_leave_the_near_both_corner_empty(estimator):
    analysis = example("clustered").rejudge(estimator=estimator)
    view = distances.versus(analysis, 429)
    assert view.members.tolist() == list(range(400, 430))
    assert not ((view.to_majority <= view.majority_cutoff) & (view.to_group <= view.group_cutoff)).any()
    assert view.separation > 0.3
    assert "A clear gap parts the group of 30" in view.reading
    assert not view.approximate
    along = distances.separating_plane(analysis, 429)[:, 0]
    assert along[400:].min() > along[:400].max()


def test_scattered_outliers_give_a_fit_that_covers_the_majority():
    view = distances.versus(example("scattered"), 429)
    assert (view.to_group[:400] <= view.group_cutoff).mean() > 0.9
    assert view.separation < -0.3
    assert "no separate cluster" in view.reading


def test_each_group_has_its_own_fit_and_a_tiny_one_is_approximate():
    X = np.r_[normal(500, 3), normal(20, 3) * 0.3 + 10, normal(4, 3) * 0.2 - 10]
    analysis = analyze(X)
    large, tiny = distances.versus(analysis, 510), distances.versus(analysis, 522)
    assert (large.name, large.approximate) == ("the group of 20", False)
    assert (tiny.name, tiny.approximate) == ("the group of 4", True)
    assert flagged(tiny.to_group <= tiny.group_cutoff) == [520, 521, 522, 523]
    assert distances.versus(analysis, 500).key == large.key != tiny.key


def test_the_separation_is_that_of_the_two_fits_in_the_users_units():
    X = np.r_[normal(500, 3), normal(20, 3, seed=1) * 0.3 + 30] * [1, 50, 0.01]
    view = distances.versus(analyze(X, estimator="classical"), 510)
    assert view.separation == pytest.approx(
        separation_index(X.mean(axis=0), np.cov(X.T), X[500:].mean(axis=0), np.cov(X[500:].T)).index
    )


def test_a_group_that_shares_one_value_is_still_measured_in_that_column():
    X = normal(500, 3)
    X[:20] = X[:20] * 0.2
    X[:20, 1] = 61.7
    view = distances.versus(analyze(X), 0)
    assert (view.to_group[20:] > view.group_cutoff).all()
    assert view.separation > 0.9


def test_one_of_three_populations_is_set_against_the_rest():
    X = normal(600, 2) + np.repeat([[0, 0], [14, 0], [7, 14]], [220, 200, 180], axis=0)
    analysis = analyze(X)
    for row in (300, 500):
        view = distances.versus(analysis, row)
        assert "population" in view.name
        assert (view.to_majority[view.members] > view.majority_cutoff).mean() > 0.9


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(
    "X",
    [
        normal(8, 2),
        normal(30, 80),
        np.random.default_rng(0).random((200, 2)),
        normal(200, 3).round(),
        np.r_[normal(200, 3), np.full((12, 3), 9.0)],
        normal(100, 2) @ [[1, 0, 1], [0, 1, 1]],
    ],
    ids=["8 rows", "wide", "uniform", "rounded", "copies", "total"],
)
def test_there_is_always_something_to_show(X, estimator):
    analysis, row = analyze(X + 0.25, estimator=estimator), len(X) - 1
    view, plane = distances.versus(analysis, row), distances.separating_plane(analysis, row)
    assert np.isfinite([view.to_group, view.to_majority, *plane.T]).all()
    assert -1 <= view.separation <= 1
    assert plane.std(axis=0).min() > 0


def test_one_column_has_no_projection():
    with pytest.raises(NotApplicable, match="two independent columns"):
        distances.separating_plane(analyze(normal(50, 1)), 0)


def test_ellipses_are_in_the_users_units():
    table = pd.DataFrame(normal(300, 3) @ [[1, 30, 0], [0, 50, 0], [0, 0, 1]] + 100, columns=["a", "b", "c"])
    analysis, pair = analyze(table), table[["b", "a"]]
    outlines = distances.ellipses(analysis, "b", "a")
    assert list(outlines) == ["Classical 97.5%", "MCD 97.5%"]
    offsets = outlines["Classical 97.5%"] - pair.mean().to_numpy()
    assert_allclose((offsets @ np.linalg.inv(pair.cov()) * offsets).sum(axis=1), -2 * np.log(0.025))
    assert distances.ellipses(analysis, "a", "a") == {}


def test_few_ordinary_rows_pass_a_cutoff_even_with_long_tails():
    view = distances.mahalanobis(analyze(np.random.default_rng(0).standard_t(3, (600, 10))))
    assert (view.robust > view.robust_cutoff)[view.ordinary].mean() < 0.03
    assert (view.classical > view.classical_cutoff)[view.ordinary].mean() < 0.03


def test_a_fit_does_not_collapse_onto_a_majority_with_two_columns_equal():
    X = normal(600, 3)
    X[:420, 1] = X[:420, 0] + 1e-3 * X[:420, 1]
    assert distances.mahalanobis(analyze(X)).robust_cutoff < 12


def test_clicks_on_rows_outside_the_sample_share_one_fit(monkeypatch):
    X = normal(4000, 3)
    X[:2800, 1] = X[:2800, 0] + 1e-3 * X[:2800, 1]
    analysis, fitted = analyze(X), []
    first, *others = np.flatnonzero(~analysis.is_outlier)[:8]
    distances.mahalanobis(analysis, analysis.explain(first).plot_view(True))
    monkeypatch.setattr(distances, "robust_fit", lambda *given: fitted.append(given))
    for row in others:
        assert row in distances.mahalanobis(analysis, analysis.explain(row).plot_view(True)).rows
    assert not fitted
