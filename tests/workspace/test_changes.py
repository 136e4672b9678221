"""Settings that change while a run is under way, or in two windows."""

from threading import Event

import numpy as np
import pytest

from mdv_dash import Settings, analyze
from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.errors import MDVDashError, NotApplicable
from mdv_dash.workspace import runs
from mdv_dash.workspace.changes import Conflict, merged
from mdv_dash.workspace.workspace import Workspace
from tests import planted
from tests.planted import BROKEN, EXTREME
from tests.workspace.helpers import added, finished


@pytest.fixture
def id(workspace):
    return added(workspace)


@pytest.fixture
def go(id, monkeypatch):
    """Runs wait for this."""
    event = Event()
    monkeypatch.setattr(runs, "analyze", lambda *given: event.wait(300) and analyze(*given))
    yield event
    event.set()


def test_each_person_changes_only_what_they_touched():
    seen = Settings(log=["a", "b"], roles={"c": "label"})
    mine = Settings(log=["b", "d"], roles={"c": "label", "e": "id"}, k_max=60)
    theirs = Settings(log=["a", "b", "f"], roles={"c": "x"}, trim=0.2)
    expected = Settings(log=["b", "f", "d"], roles={"c": "x", "e": "id"}, k_max=60, trim=0.2)
    assert merged(seen, mine, theirs) == expected
    with pytest.raises(Conflict, match="k max to 70"):
        merged(seen, mine, Settings(k_max=70))
    assert merged(seen, mine, Settings(k_max=70), insist=True).k_max == 60


def test_changes_made_during_a_run_add_up(workspace, id, go):
    workspace.change(id, k_max=60)
    job = workspace.change(id, trim=0.2)
    assert workspace.change(id, cutoff=9.0) is job
    assert workspace.analysis(id).settings == Settings(cutoff=9.0)
    go.set()
    finished(job)
    assert workspace.analysis(id).settings == Settings(k_max=60, trim=0.2, cutoff=9.0)


def test_going_back_to_the_old_settings_stops_the_run(workspace, id, go):
    job = workspace.change(id, k_max=60)
    assert workspace.change(id, k_max=None) is None
    go.set()
    finished(job)
    record = workspace.store.record(id)
    assert (record.settings, record.pending) == (Settings(), None)


def test_an_estimate_that_does_not_fit_is_refused_and_never_locks_the_analysis(
    workspace, id, tmp_path, monkeypatch
):
    detect = Analysis.detect

    def without_fqn(analysis, key):
        if key == "robust_distance" and analysis.settings.estimator == "fqn":
            raise NotApplicable("Too many columns.")
        return detect(analysis, key)

    monkeypatch.setattr(Analysis, "detect", without_fqn)
    with pytest.raises(MDVDashError, match="Too many"):
        workspace.change(id, estimator="fqn")
    assert "Too many" in finished(workspace.change(id, estimator="fqn", k_max=60)).error
    assert workspace.store.record(id).settings == Settings()
    workspace.store.update(id, settings=Settings(estimator="fqn", cutoff=9.0))  # As 0.1.0 did.
    assert Workspace(tmp_path).analysis(id).settings == Settings(cutoff=9.0)


def test_masking_is_measured_against_the_whole_table_in_every_round_and_at_any_cutoff(
    workspace, id, tmp_path
):
    for changes in ({"exclude": [EXTREME + 2]}, {"exclude": [EXTREME + 2, BROKEN + 2]}, {"log": ["Lead"]}):
        finished(workspace.change(id, **changes))
        all_rows = Workspace(tmp_path).open(id)[1].all_rows
        whole = analyze(planted.assays(), log=changes.get("log", ()))
        for cutoff in ("calibrated", "paper", float(np.median(whole.scores["overall"]))):
            flagged = np.flatnonzero(whole.rejudge(cutoff=cutoff).is_outlier) + 2
            assert all_rows.flagged(cutoff).tolist() == flagged.tolist()
