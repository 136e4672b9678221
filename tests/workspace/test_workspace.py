import errno
import gc
import io
import json
import os
import shutil
import weakref
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mdv_dash import Settings, analyze
from mdv_dash.workspace.store import Missing, StoreError
from mdv_dash.workspace.workspace import OPEN_ANALYSES, Workspace
from tests import planted
from tests.planted import BROKEN, EXTREME, GROUP, UNUSUAL

STORED = Path(__file__).parents[1] / "data" / "stored"


def finished(job):
    assert job.ended.wait(300)
    return job


def added(workspace, table=None, **settings):
    upload = io.BytesIO(planted.csv_bytes(planted.assays() if table is None else table))
    id = workspace.add("assays.csv", "me", upload, Settings(**settings))
    finished(workspace.job(id))
    return id


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("algorithm", ["exact", "fast"])
def test_a_reopened_analysis_equals_the_librarys(workspace, tmp_path, algorithm):
    id = added(workspace, algorithm=algorithm)
    assert workspace.change(id, cutoff=5.0, estimator="s") is None
    reopened = Workspace(tmp_path).analysis(id)
    expected = analyze(planted.assays(), algorithm=algorithm, cutoff=5.0, estimator="s")
    pd.testing.assert_frame_equal(reopened.scores, expected.scores)
    assert reopened.summary == expected.summary
    for row in (0, EXTREME, GROUP[0]):
        assert reopened.explain(row).text == expected.explain(row).text
        pd.testing.assert_frame_equal(reopened.space.mdv.profile(row), expected.space.mdv.profile(row))


@pytest.mark.parametrize("name", ["format-1-exact", "format-1-fast"])
def test_what_earlier_releases_stored_opens_whole(workspace, name):
    id = "a" * 32
    shutil.copytree(STORED / name, workspace.store.folder / id)
    analysis, record = workspace.analysis(id), workspace.store.record(id)
    assert (record.name, record.settings.log, analysis.algorithm) == (
        "assays.csv",
        ("Zinc",),
        name.split("-")[-1],
    )
    assert set(np.flatnonzero(analysis.is_outlier)) == UNUSUAL
    assert analysis.summary == record.summary
    assert workspace.marks(id) == {analysis.table.lines[EXTREME]: ("confirmed", "retest")}
    why = analysis.explain(GROUP[0])
    assert why.group_size == len(GROUP)
    assert why.scales.profile["z"].max() == pytest.approx(analysis.scores["mdv"].iloc[GROUP[0]], rel=1e-4)


def test_marks_stay_with_their_rows_through_new_runs(workspace):
    id = added(workspace)
    workspace.mark(id, [EXTREME], mark="confirmed")
    workspace.mark(id, [BROKEN], note="odd")
    workspace.mark(id, [BROKEN], mark="dismissed")
    gone = workspace.analysis(id).table.lines[EXTREME]
    finished(workspace.change(id, exclude=[gone], k_max=60))
    table = workspace.analysis(id).table
    assert table.row_names([BROKEN - 1]) == ["S-0021"]
    assert workspace.marks(id) == {gone: ("confirmed", ""), table.lines[BROKEN - 1]: ("dismissed", "odd")}
    assert len(workspace.store.record(id).flagged_before) == len(UNUSUAL)
    assert len(list((workspace.store.folder / id).glob("*.npz"))) == 1


def test_a_failed_run_leaves_the_earlier_results(workspace, tmp_path):
    id = added(workspace)
    before = files_in(tmp_path)
    assert "k_max=5000" in finished(workspace.change(id, k_max=5000)).error
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("writes_that_fit", [0, 1, 2])
def test_a_full_disk_gives_a_message_and_damages_nothing(workspace, tmp_path, monkeypatch, writes_that_fit):
    id = added(workspace)
    workspace.mark(id, [EXTREME], mark="confirmed")
    scores, room = workspace.analysis(id).scores, iter(range(writes_that_fit))

    def fsync(descriptor):
        if next(room, None) is None:
            os.ftruncate(descriptor, 3)
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    try:
        message = finished(workspace.change(id, k_max=60)).error
    except StoreError as error:
        message = str(error)
    assert "No space left" in message
    for write in (lambda: added(workspace), lambda: workspace.mark(id, [0], mark="dismissed")):
        with pytest.raises(StoreError, match="No space left"):
            write()
    restarted = Workspace(tmp_path)
    pd.testing.assert_frame_equal(restarted.analysis(id).scores, scores)
    assert len(restarted.marks(id)) == 1
    assert len(files_in(tmp_path)) == 4


def test_only_some_analyses_stay_in_memory_and_none_is_deleted(workspace):
    ids = [added(workspace, planted.assays().head(30)) for _ in range(OPEN_ANALYSES + 3)]
    held = [weakref.ref(workspace.analysis(id)) for id in ids]
    gc.collect()
    assert sum(reference() is not None for reference in held) == OPEN_ANALYSES
    assert [record.id for record in workspace.store.records("me")] == ids[::-1]


def test_only_the_owner_lists_and_deletes(workspace, tmp_path):
    id = added(workspace)
    assert workspace.store.records("someone else") == []
    with pytest.raises(StoreError, match="Only the browser"):
        workspace.delete(id, "someone else")
    workspace.delete(id, "me")
    assert files_in(tmp_path) == {}
    with pytest.raises(Missing):
        workspace.analysis(id)


def test_an_id_is_never_a_path(workspace):
    id = added(workspace)
    with pytest.raises(Missing):
        workspace.store.record(f"../analyses/{id}")


def test_stored_files_run_no_code_and_newer_ones_are_named(workspace, tmp_path):
    id = added(workspace)
    home = workspace.store.folder / id
    np.savez(next(home.glob("*.npz")), scores=np.array([object()]))
    with pytest.raises(StoreError, match="damaged"):
        Workspace(tmp_path).analysis(id)
    record = json.loads((home / "analysis.json").read_text())
    (home / "analysis.json").write_text(json.dumps(record | {"format": 99}))
    with pytest.raises(StoreError, match="newer version"):
        workspace.store.record(id)


def test_an_example_is_reused_until_it_is_touched(workspace):
    id = workspace.add_example("gaussian", "me")
    finished(workspace.job(id))
    assert workspace.add_example("gaussian", "me") == id
    workspace.mark(id, [0], note="seen")
    assert workspace.add_example("gaussian", "me") != id
