"""A reviewed analysis becomes a baseline, which remembers the review for the next file."""

import io
import json

import pandas as pd
import pytest

from mdv_dash.backend import model
from mdv_dash.workspace.errors import StoreError
from mdv_dash.workspace.review import Edit
from mdv_dash.workspace.workspace import Workspace
from tests import planted
from tests.planted import BROKEN, EXTREME
from tests.workspace.helpers import added, files_in, finished, mark, marks_of

EARLIER = ("dismissed", "Dismissed in an earlier file.")


def made(workspace, id):
    assert not finished(workspace.make_baseline(id, "Assays", "me")).error
    return workspace.baselines.of("me")[0]


def checked(workspace, about, table):
    upload = io.BytesIO(planted.csv_bytes(table))
    id = workspace.add("week.csv", "me", upload, against=workspace.baseline(about.id, "me"))
    finished(workspace.job(id))
    return id


def add(workspace, id):
    assert not finished(workspace.add_to_baseline(id, "me")).error
    return workspace.baselines.of("me")[0]


def held(workspace, about):
    return workspace.baselines.fitted(about.id).history.values


@pytest.fixture
def about(workspace):
    return made(workspace, added(workspace, planted.accepted()))


def test_it_has_the_corrections_and_not_the_confirmed_rows(workspace):
    id = added(workspace)
    mark(workspace, id, [EXTREME], mark="confirmed")
    workspace.store.review(id).apply(Edit(cells={(BROKEN + 2, "Iron"): "11", (2, "Site"): ""}))
    expected = planted.assays().drop(columns="Sample")
    expected.loc[BROKEN, "Iron"], expected.loc[0, "Site"] = 11, None
    kept = held(workspace, made(workspace, id)).astype({"Site": "str"})
    pd.testing.assert_frame_equal(kept, expected.drop(EXTREME).reset_index(drop=True))


def test_a_correction_replaces_a_limit_or_becomes_one_and_a_wrong_time_is_not_kept(workspace):
    table = planted.accepted().astype({"Lead": object})
    table["Date"] = pd.date_range("2024-01-01", periods=len(table)).strftime("%Y-%m-%d")
    table.loc[[0, 1], "Lead"], table.loc[len(table) - 1, "Date"] = "<8", "2204-01-01"
    id = added(workspace, table)
    cells = {(2, "Lead"): "9.5", (4, "Zinc"): ">11.5", (len(table) + 1, "Date"): "2024-12-01"}
    workspace.store.review(id).apply(Edit(cells=cells))
    history = workspace.baselines.fitted(made(workspace, id).id).history
    assert history.values["Lead"][:2].tolist() == [9.5, 8]
    assert history.limits["Lead"][:2].tolist() == [0, -1]
    assert (history.values["Zinc"][2], history.limits["Zinc"][2]) == (11.5, 1)
    assert pd.isna(history.time.values).nonzero()[0].tolist() == [len(table) - 1]


def test_a_dismissal_speaks_for_its_like_but_not_for_far_worse_and_can_be_forgotten(workspace):
    history, batch = planted.accepted(), planted.accepted(40, seed=1)
    history.loc[3, "Lead"], batch.loc[[5, 6], "Lead"] = 27, [26, 3e7]
    mark(workspace, id := added(workspace, history), [3], mark="dismissed")
    about = made(workspace, id)
    id = checked(workspace, about, batch)
    assert workspace.analysis(id).is_outlier[[5, 6]].all()
    assert marks_of(workspace, id) == {5 + 2: EARLIER}
    workspace.baselines.remember(about.id, "me", lambda memory: memory.without("dismissed", None))
    assert marks_of(workspace, checked(workspace, about, batch)) == {}


def test_a_mark_follows_its_id_while_the_values_stay(workspace):
    id = added(workspace)
    mark(workspace, id, [EXTREME, BROKEN], mark="confirmed", note="retest")
    batch = planted.assays().iloc[[BROKEN, EXTREME]]
    batch.loc[BROKEN, "Iron"] = 11
    id = checked(workspace, made(workspace, id), batch)
    assert marks_of(workspace, id) == {3: ("confirmed", "retest")}
    mark(workspace, id, [1], mark="")
    finished(workspace.change(id, k_max=40))
    assert marks_of(workspace, id) == {3: ("", "retest")}


def test_a_batch_is_added_once_under_the_historys_names_and_units(workspace, about):
    batch = planted.accepted(60, seed=1)
    id = checked(workspace, about, batch.assign(Lead=batch["Lead"] * 1000).rename(columns={"pH": "PH"}))
    mark(workspace, id, [0], mark="confirmed")
    assert add(workspace, id).rows == add(workspace, id).rows == 359
    new = held(workspace, about)[["Lead", "pH"]].tail(59)
    assert new.to_numpy() == pytest.approx(batch[["Lead", "pH"]].tail(59).to_numpy())
    assert "300 rows" in Workspace(workspace.store.folder.parent).open(id)[1].analysis.notes[0]


def test_a_file_that_grows_adds_only_its_new_rows(workspace, about):
    grown = pd.concat([planted.accepted(), planted.accepted(60, seed=1)])
    assert add(workspace, checked(workspace, about, grown)).rows == 360


def test_a_dismissed_change_is_remembered_and_speaks_for_no_other(workspace, about):
    id = checked(workspace, about, planted.accepted(60, seed=1).drop(columns="Lead"))
    (change,) = workspace.analysis(id).changes
    workspace.store.review(id).apply(Edit("", [change.line], "mark", "dismissed"))
    add(workspace, id)
    id = checked(workspace, about, planted.accepted(60, seed=2).drop(columns=["Lead", "Site"]))
    assert (len(workspace.analysis(id).changes), marks_of(workspace, id)) == (2, {change.line: EARLIER})


def test_it_is_offered_to_its_owner_for_a_file_with_its_columns_even_of_one_row(workspace, about):
    one_row = workspace.store.record(added(workspace, planted.accepted(1, seed=1)))
    assert (workspace.matching(one_row, "me"), workspace.matching(one_row, "you")) == ([about], [])
    with pytest.raises(StoreError, match="Only the browser that made"):
        workspace.check(one_row.id, about.id, "you")
    finished(workspace.job(id := workspace.check(one_row.id, about.id, "me")))
    assert len(workspace.analysis(id).table) == 1
    other = workspace.store.record(added(workspace, planted.accepted().add_prefix("other ")))
    assert workspace.matching(other, "me") == []


def test_a_file_that_does_not_fit_is_refused_and_changes_nothing(workspace, about):
    before = files_in(workspace.baselines.folder)
    id = checked(workspace, about, pd.DataFrame({"Height": range(150, 190), "Weight": range(50, 90)}))
    assert "does not fit the baseline" in workspace.store.record(id).error
    assert files_in(workspace.baselines.folder) == before


def test_a_damaged_or_newer_one_is_named_and_left_alone(workspace, about):
    home = workspace.baselines.folder / about.id
    (home / about.file).write_bytes((home / about.file).read_bytes()[:500])
    with pytest.raises(ValueError, match="Assays is damaged"):
        workspace.baseline(about.id, "me")
    (home / "about.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(StoreError, match="newer version"):
        workspace.baseline(about.id, "me")
    assert len(files_in(home)) == 2


def test_a_batch_outlives_its_baseline_and_the_version_of_its_model(workspace, about, tmp_path, monkeypatch):
    id = checked(workspace, about, planted.assays(seed=1))
    mark(workspace, id, [EXTREME], mark="confirmed", note="retest")
    workspace.baselines.delete(about.id, "me")
    monkeypatch.setattr(model, "VERSION", model.VERSION + 1)
    later = Workspace(tmp_path)
    assert later.analysis(id).is_outlier[EXTREME]
    assert "fitted again" in later.analysis(id).notes[1]
    assert marks_of(later, id) == {EXTREME + 2: ("confirmed", "retest")}
