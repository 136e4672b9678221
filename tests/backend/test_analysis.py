import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mdv_dash import analyze, read_table
from mdv_dash.backend import progress
from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.errors import Cancelled, SettingsError


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(300, 3))
    X[:10] = rng.normal(4, 0.05, (10, 3))
    X[10, 1] = -5
    return pd.DataFrame(X, columns=["a", "<b>", "c"], index=range(1000, 1300))


@pytest.fixture(scope="module")
def result(table):
    return analyze(table)


def test_the_result_lines_up_with_the_table(table, result):
    assert result.scores.index.equals(table.index)
    assert list(result.scores) == ["overall", "mdv", "robust_distance"]
    assert_array_equal(result.is_outlier, result.scores["overall"] > result.cutoff)
    assert_array_equal(result.is_outlier, result.kinds != "ordinary")
    assert result.summary == "11 unusual rows: a group of 10, 1 extreme value."


def test_another_cutoff_needs_no_refit(result):
    paper = result.rejudge(cutoff="paper")
    assert paper.model is result.model and paper.space.mdv is result.space.mdv
    assert_array_equal(paper.is_outlier, result.scores["mdv"] > 3)
    assert result.rejudge(cutoff=1e6).summary.startswith("Nothing unusual here by your cutoff.")
    assert result.is_outlier.sum() == 11


def test_the_estimator_and_other_detectors_never_change_the_verdict(result):
    other = result.rejudge(estimator="classical", detector_cutoffs={"knn": 0.0})
    assert not other.has("robust_distance") and other.has("overall")
    assert other.scores["robust_distance"].max() < result.scores["robust_distance"].max()
    assert other.detect("knn").is_outlier.all()
    assert_array_equal(other.is_outlier, result.is_outlier)


def test_stored_arrays_give_the_same_analysis(result):
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **result.to_arrays())
    file.seek(0)
    with np.load(file) as arrays:
        again = Analysis.from_arrays(result.table, result.settings, arrays)
    assert again.scores.equals(result.scores) and again.summary == result.summary
    assert [why.text for why in again.reasons(range(20))] == [why.text for why in result.reasons(range(20))]


def test_stored_arrays_are_refused_for_another_table(table, result):
    for other in (table.iloc[:-1], table.assign(c=table.c * 3)):
        with pytest.raises(ValueError, match="do not fit this table"):
            Analysis.from_arrays(read_table(other), result.settings, result.to_arrays())


def test_a_row_can_be_named_by_its_label(table, result):
    assert result.explain(label=1010).row == 10
    nested = analyze(table.set_axis(pd.MultiIndex.from_product([["x", "y", "z"], range(100)])))
    assert nested.explain(label=("y", 7)).row == 107
    for analysis, label in ((result, 10), (nested, ("w", 7)), (nested, "y")):
        with pytest.raises(KeyError, match="must name one row"):
            analysis.explain(label=label)
    with pytest.raises(KeyError, match="names 2"):
        analyze(table.set_axis(np.arange(300) // 2)).explain(label=4)
    with pytest.raises(SettingsError, match="Name one row"):
        result.explain(3, label=1003)


def test_mistakes_get_a_message(table, result):
    with pytest.raises(SettingsError, match="'kmin' cannot be set"):
        analyze(table, kmin=5)
    with pytest.raises(SettingsError, match="'trim' cannot be set"):
        result.rejudge(trim=0.1)
    with pytest.raises(SettingsError, match="no detector 'forest'"):
        result.detect("forest")
    with pytest.raises(IndexError, match="by position"):
        result.explain(1000)


def test_progress_only_moves_forward_and_can_cancel(table):
    seen = []
    with progress.listening(lambda fraction, label: seen.append(fraction)):
        analyze(table.mask(table > 0.97))
    assert np.diff(seen).min() > -1e-9 and seen[-1] == 1

    def cancel(fraction, label):
        if label == "Judging the rows":
            raise Cancelled

    with pytest.raises(Cancelled), progress.listening(cancel):
        analyze(table)


def test_notebook_display_escapes_the_table(result):
    for html in (result._repr_html_(), result.explain(10)._repr_html_()):
        assert "&lt;b&gt; is -5" in html and "<b> is" not in html
