import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from mdv_dash import Baseline, MDVDashError, Settings
from tests import planted


@pytest.fixture(scope="module")
def baseline():
    return Baseline().fit(planted.accepted())


@pytest.fixture
def batch():
    table = planted.accepted(60, seed=1)
    table.loc[5, "Lead"] *= 100
    return table


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_is_a_scikit_learn_estimator():
    check_estimator(Baseline(n_jobs=1))


def test_its_methods_agree_and_keep_the_signs_of_scikit_learn(baseline, batch):
    assert np.flatnonzero(baseline.judge(batch).is_outlier).tolist() == [5]
    assert baseline.predict(batch).tolist() == [1] * 5 + [-1] + [1] * 54
    assert baseline.score_samples(batch).argmin() == 5
    decisions = baseline.decision_function(batch)
    np.testing.assert_allclose(decisions, baseline.score_samples(batch) - baseline.offset_)
    np.testing.assert_array_equal(np.sign(decisions), baseline.predict(batch))


def test_it_works_in_a_pipeline(batch):
    columns = ["Zinc", "Iron", "Lead", "pH"]
    pipeline = make_pipeline(StandardScaler(), Baseline()).fit(planted.accepted()[columns])
    assert np.flatnonzero(pipeline.predict(batch[columns]) < 0).tolist() == [5]


def test_it_pickles_after_use(baseline, batch):
    scores = baseline.score_samples(batch)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(baseline)).score_samples(batch), scores)


def test_a_row_scores_the_same_alone_as_in_its_batch_whatever_the_order_of_the_columns(baseline, batch):
    alone = [baseline.score_samples(batch.iloc[[row], ::-1])[0] for row in (0, 5)]
    np.testing.assert_allclose(alone, baseline.score_samples(batch)[[0, 5]], rtol=1e-5)
    assert baseline.judge(batch.iloc[[5]]).explain(0).brief == "Lead × 100"


def test_a_new_row_is_drawn_among_the_history(baseline, batch):
    why = baseline.judge(batch.iloc[[5]]).explain(0)
    assert len(why.view) == 1 + len(planted.accepted())
    assert why.scales.profile["z"].max() > 10


def test_a_small_group_that_was_accepted_is_no_finding_again():
    history, batch = planted.assays().drop([planted.EXTREME, planted.BROKEN]), planted.assays(seed=1)
    flagged = np.flatnonzero(Baseline().fit(history).judge(batch).is_outlier)
    assert flagged.tolist() == [planted.EXTREME, planted.BROKEN]


def test_slips_that_were_left_in_the_history_excuse_no_new_one(batch):
    history = planted.accepted()
    history.loc[:4, "Lead"] *= 100
    assert np.flatnonzero(Baseline().fit(history).judge(batch).is_outlier).tolist() == [5]


def test_the_historys_settings_hold_for_every_batch(batch):
    baseline = Baseline(Settings(ranges={"pH": (0, 12.5)}, missing={"Zinc": [-1]})).fit(planted.accepted())
    batch.loc[[8, 9], ["pH", "Zinc"]] = [[12.6, batch.loc[8, "Zinc"]], [10, -1]]
    assert np.flatnonzero(baseline.judge(batch).is_outlier).tolist() == [5, 8]
    assert not baseline.judge(batch, cutoff=1e9).is_outlier.any()
    with pytest.raises(MDVDashError, match="'log' cannot be changed here"):
        baseline.judge(batch, log=["Zinc"])


def test_another_table_is_refused_with_the_columns_that_it_lacks(baseline):
    with pytest.raises(MDVDashError, match="does not fit the baseline: it lacks Zinc, Iron"):
        baseline.judge(pd.DataFrame({"Height": [170, 182, 165], "Weight": [70, 81, 59]}))
