import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mdv_dash import analyze
from mdv_dash.backend.errors import NotApplicable
from mdv_dash.backend.views import compare

KEYS = ["mdv", "knn", "robust_distance"]
TRUTH = np.arange(200) >= 180


def labelled(labels):
    X = np.random.default_rng(0).normal(size=(200, 3)) * np.where(TRUTH, 3, 1)[:, None]
    return analyze(
        pd.DataFrame(X, columns=["a", "b", "c"]).assign(state=labels), roles={"state": "known labels"}
    )


@pytest.fixture(scope="module")
def analysis():
    return labelled(np.where(TRUTH, "bad", "good"))


def top(analysis, key, count):
    return set(np.argsort(-analysis.detect(key).scores)[:count].tolist())


def test_agreement_is_the_jaccard_index(analysis):
    view = compare.agreement(analysis, KEYS)
    sets = [set(np.flatnonzero(analysis.detect(key).is_outlier)) for key in KEYS]
    assert view.counts.tolist() == [len(rows) for rows in sets]
    assert_allclose(view.overlap, [[len(a & b) / len(a | b) for b in sets] for a in sets])


def test_a_rows_standing_follows_a_cutoff_set_by_hand(analysis):
    row = int(np.argsort(-analysis.detect("knn").scores)[49])
    standing = compare.for_row(analysis, KEYS, row)["knn"]
    assert (standing.rank, standing.flagged) == (50, False)
    assert compare.for_row(analysis.rejudge(detector_cutoffs={"knn": 0.0}), KEYS, row)["knn"].flagged


def test_precision_and_recall_count_the_top_rows(analysis):
    view = compare.against_labels(analysis, KEYS)
    assert view.positive == "bad"
    for key in ("mdv", "robust_distance"):
        hits = np.array([TRUTH[list(top(analysis, key, round(200 * share)))].sum() for share in view.shares])
        assert_allclose(view.recall[key], hits / 20)
        assert_allclose(view.precision[key], hits / (200 * view.shares))


def test_composition_splits_the_top_rows_three_ways(analysis):
    view, true = compare.composition(analysis, "mdv", "lof"), set(range(180, 200))
    a, b = top(analysis, "mdv", 20), top(analysis, "lof", 20)
    assert view.shared[0] == pytest.approx(len(a & b & true) / 20)
    assert view.alone["lof"][0] == pytest.approx(len((b - a) & true) / 20)
    assert view.false["mdv"][0] == pytest.approx(len(a - true) / 20)


def test_tied_scores_earn_what_chance_would():
    view = compare.curves({"flat": np.ones(200)}, TRUTH, np.array([0.1, 0.5]), "bad")
    assert_allclose(view.precision["flat"], 0.1)
    assert_allclose(view.recall["flat"], [0.1, 0.5])


def test_several_rare_labels_count_together_and_blanks_not_at_all():
    view = compare.against_labels(labelled([None] * 100 + ["ok"] * 80 + ["burnt", "bent"] * 10), ["knn"])
    assert view.positive == "not ok"
    assert view.precision["knn"][-1] == pytest.approx(view.recall["knn"][-1] * 20 / 50)


def test_without_labels_it_says_what_is_needed():
    with pytest.raises(NotApplicable, match="role of known labels"):
        compare.against_labels(analyze(np.random.default_rng(0).normal(size=(30, 2))), KEYS)
    with pytest.raises(NotApplicable, match="two values"):
        compare.composition(labelled("good"), "mdv", "lof")


def test_known_outliers_may_be_ticked_and_the_rest_left_blank():
    analysis = labelled(np.where(TRUTH, "x", None))
    assert compare.against_labels(analysis, ["knn"]).positive == "x"
    judged = analysis.rejudge(cutoff=float(np.median(analysis.scores["overall"])))
    flagged = judged.is_outlier
    expected = compare.Hits(flagged.sum(), TRUTH.sum(), (flagged & TRUTH).sum())
    assert compare.at_cutoffs(judged, ["overall"]) == {"overall": expected}
