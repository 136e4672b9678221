import errno
import gc
import os
import weakref

import numpy as np
import pandas as pd
import pytest

from mdv_dash import analyze
from mdv_dash.workspace.errors import Missing, NoRoom, StoreError
from mdv_dash.workspace.review import Edit
from mdv_dash.workspace.workspace import OPEN_ANALYSES, Workspace
from tests import planted
from tests.planted import BROKEN, EXTREME, GROUP
from tests.workspace.helpers import added, files_in, finished, mark, marks_of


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


def test_marks_stay_with_their_rows_through_new_runs(workspace):
    id = added(workspace)
    mark(workspace, id, [EXTREME], mark="confirmed")
    mark(workspace, id, [BROKEN], note="odd")
    mark(workspace, id, [BROKEN], mark="dismissed")
    gone = workspace.analysis(id).table.lines[EXTREME]
    finished(workspace.change(id, exclude=[gone], k_max=60))
    table = workspace.analysis(id).table
    assert table.row_names([BROKEN - 1]) == ["S-0021"]
    assert marks_of(workspace, id) == {gone: ("confirmed", ""), table.lines[BROKEN - 1]: ("dismissed", "odd")}
    assert len(list((workspace.store.folder / id).glob("*.npz"))) == 1


def test_a_failed_run_leaves_the_earlier_results(workspace, tmp_path):
    id = added(workspace)
    before = files_in(tmp_path)
    assert "k_max=5000" in finished(workspace.change(id, k_max=5000)).error
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("writes_that_fit", range(5))
def test_a_full_disk_gives_a_message_and_damages_nothing(workspace, tmp_path, monkeypatch, writes_that_fit):
    id = added(workspace)
    mark(workspace, id, [EXTREME], mark="confirmed")
    scores, room = workspace.analysis(id).scores, iter(range(writes_that_fit))

    def fsync(descriptor):
        if next(room, None) is None:
            os.ftruncate(descriptor, os.fstat(descriptor).st_size - 3)
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    try:
        message = finished(workspace.change(id, k_max=60)).error
    except StoreError as error:
        message = str(error)
    assert "No space left" in message
    for write in (lambda: added(workspace), lambda: mark(workspace, id, [0], mark="dismissed")):
        with pytest.raises(StoreError, match="No space left"):
            write()
    restarted = Workspace(tmp_path)
    pd.testing.assert_frame_equal(restarted.analysis(id).scores, scores)
    assert len(marks_of(restarted, id)) == 1
    assert len(files_in(tmp_path)) == 6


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


def test_refused_files_do_not_pile_up(workspace):
    kept = added(workspace)
    refused = [added(workspace, planted.assays()[["Sample"]]) for _ in range(3)]
    assert [record.id for record in workspace.store.records("me")] == [refused[-1], kept]
    for id in (kept, refused[-1]):
        workspace.forget_if_refused(id, "me")
    assert [home.name for home in workspace.store.folder.iterdir()] == [kept]


def test_past_the_quota_uploads_are_refused_and_marks_are_not(workspace, tmp_path):
    id = added(workspace)
    workspace.store.quota = sum(map(len, files_in(tmp_path).values())) + 100
    with pytest.raises(NoRoom, match="Delete analyses"):
        added(workspace)
    mark(workspace, id, [0], note="x" * 200)
    workspace.delete(id, "me")
    assert workspace.store.record(added(workspace)).ready


def test_a_file_that_another_program_has_open_is_replaced_once_it_is_free(workspace, monkeypatch):
    id, replace, refusals = added(workspace), os.replace, [PermissionError()] * 2

    def as_on_windows(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(os, "replace", as_on_windows)
    workspace.change(id, cutoff=9.0)
    assert (workspace.store.record(id).settings.cutoff, refusals) == (9.0, [])


def test_an_example_is_reused_until_it_is_touched(workspace):
    id = workspace.add_example("gaussian", "me")
    finished(workspace.job(id))
    assert workspace.add_example("gaussian", "me") == id
    mark(workspace, id, [0], note="seen")
    second = workspace.add_example("gaussian", "me")
    assert second != id
    finished(workspace.job(second))
    workspace.store.review(second).apply(Edit(cells={(1, "x"): "0"}))
    assert workspace.add_example("gaussian", "me") not in (id, second)


def test_marks_on_a_tables_rows_are_not_taken_for_marks_on_its_columns(workspace):
    id = added(workspace, pd.DataFrame(np.random.default_rng(0).normal(size=(30, 30))).add_prefix("m"))
    mark(workspace, id, [3], mark="confirmed")
    for orientation, marks in (("columns", 0), ("rows", 1)):
        assert not finished(workspace.change(id, orientation=orientation)).error
        assert len(marks_of(workspace, id)) == marks
