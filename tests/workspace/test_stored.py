"""Whatever was stored opens with every row, setting, mark and note, and is run again if need be."""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.tables import read_table
from mdv_dash.workspace import reading, runs
from mdv_dash.workspace.errors import NotReady, StoreError
from mdv_dash.workspace.workspace import Workspace
from tests.planted import EXTREME
from tests.workspace.helpers import added, files_in, mark, marks_of

STORED = Path(__file__).parents[1] / "data" / "stored"
ID = "a" * 32
REVIEW = {EXTREME + 2: ("confirmed", "retest")}


def restored(workspace, name):
    return Path(shutil.copytree(STORED / name, workspace.store.folder / ID))


def read_with(monkeypatch, **guesses):
    """Stands for a later reader, which guesses otherwise wherever the settings leave it free to."""

    def read(source, settings, name=None):
        free = {key: value for key, value in guesses.items() if not getattr(settings, key)}
        return read_table(source, replace(settings, **free), name)

    for module in (reading, runs):
        monkeypatch.setattr(module, "read_table", read)


@pytest.fixture
def home(workspace):
    id = added(workspace, k_max=60, log=["Zinc"])
    workspace.change(id, cutoff=9.0)
    mark(workspace, id, [EXTREME], mark="confirmed", note="retest")
    return workspace.store.folder / id


def reopened(home):
    """The record and analysis after a restart, which must have kept everything that `home` was given."""
    workspace = Workspace(home.parents[1])
    analysis = workspace.analysis(home.name)
    record = workspace.store.record(home.name)
    assert (len(analysis.table), marks_of(workspace, home.name)) == (300, REVIEW)
    assert (record.settings.k_max, record.settings.log, record.settings.cutoff) == (60, ("Zinc",), 9.0)
    return record, analysis


@pytest.mark.parametrize("name", sorted(path.name for path in STORED.glob("format-*")))
def test_what_earlier_releases_stored_opens_whole(workspace, tmp_path, name):
    home = restored(workspace, name)
    stored, shown = (json.loads((home / f"{file}.json").read_bytes()) for file in ("analysis", "shown"))
    analysis, record = workspace.analysis(ID), workspace.store.record(ID)
    table = analysis.table
    assert table.cells.iloc[:, 0].tolist() == shown["rows"]
    names = {
        line: name
        for t in (table, table.aside)
        for line, name in zip(t.lines, t.cells.iloc[:, 0], strict=True)
    }
    assert {names[line]: list(entry) for line, entry in marks_of(workspace, ID).items()} == shown["review"]
    assert len(table.named("measurement")) == len(shown["measured"])
    given = {key: value for key, value in stored["settings"].items() if value is not None}
    assert json.loads(json.dumps(asdict(record.settings))).items() >= given.items()
    assert (record.name, record.owner, record.created) == (stored["name"], stored["owner"], stored["created"])
    assert stored["format"] > 1 or "earlier version" in record.notice
    pd.testing.assert_frame_equal(Workspace(tmp_path).open(ID)[1].analysis.scores, analysis.scores)


def test_format_1_gives_no_array_to_the_model_and_keeps_the_marks_of_other_sheets(workspace, monkeypatch):
    restored(workspace, "format-1-second-sheet")
    monkeypatch.delattr(Analysis, "from_arrays")
    with pytest.raises(NotReady, match="being run again"):
        workspace.open(ID)
    assert workspace.analysis(ID).table.assumed["sheet"] == "June"
    assert workspace.store.review(ID).marks("May") == {9: ("dismissed", "of May")}


@pytest.mark.parametrize("guess", [{"totals": "totals"}, {"header": 2}])
def test_format_1_keeps_its_rows_under_a_reader_that_would_drop_one(workspace, monkeypatch, guess):
    restored(workspace, "format-1-exact")
    read_with(monkeypatch, **guess)
    assert workspace.analysis(ID).table.lines.tolist() == list(range(2, 302))
    assert "To keep its rows" in workspace.store.record(ID).notice


def test_rows_that_no_setting_brings_back_are_owned_up_to(workspace):
    upload = restored(workspace, "format-1-exact") / "upload"
    upload.write_bytes(b"".join(upload.read_bytes().splitlines(keepends=True)[:200]))
    assert marks_of(workspace, ID) == REVIEW
    assert "No setting gives the same rows" in workspace.store.record(ID).notice
    assert workspace.analysis(ID).table.cells["Sample"].size == 199


def test_unchanged_results_are_not_run_again(home):
    before = files_in(home)
    assert reopened(home)[0].notice == ""
    assert files_in(home) == before


@pytest.mark.parametrize("guess", [{"totals": "totals"}, {"header": 2}, {"roles": {"Lead": "label"}}])
def test_results_are_never_joined_to_another_reading(home, monkeypatch, guess):
    read_with(monkeypatch, **guess)
    record, analysis = reopened(home)
    assert "reads the file differently" in record.notice
    assert "Lead" in analysis.space.columns
    assert reopened(home)[0].results == record.results


def test_a_changed_upload_is_noticed(home):
    (home / "upload").write_bytes((home / "upload").read_bytes().replace(b"S-0007", b"T-0007"))
    assert "file has changed" in reopened(home)[0].notice


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*.npz", lambda path: path.write_bytes(path.read_bytes()[:900])),
        ("*.npz", lambda path: np.savez(path, scores=np.array([object()]))),
        ("*.npz", lambda path: np.savez(path, unknown=np.zeros(3))),
        ("*.npz", Path.unlink),
        ("results-*.json", lambda path: path.write_text("null")),
    ],
)
def test_damaged_results_are_made_again(home, pattern, damage):
    damage(next(home.glob(pattern)))
    assert "damaged" in reopened(home)[0].notice


@pytest.mark.parametrize("content", ["null", "", "[1]", '{"format": 2, "name": 5}', '{"format": 2, "na'])
def test_a_damaged_record_is_read_from_its_spare(home, content):
    (home / "analysis.json").write_text(content)
    assert reopened(home)[0].owner == "me"


def test_without_a_spare_what_is_left_opens_lists_and_deletes(workspace):
    record = restored(workspace, "format-1-exact") / "analysis.json"
    text = record.read_text()
    record.write_text("null")
    assert workspace.store.records("owner") == []
    record.write_text(text[: text.index('"results"')])
    assert [found.name for found in workspace.store.records("owner")] == ["assays.csv"]
    assert (workspace.analysis(ID).settings.log, marks_of(workspace, ID)) == (("Zinc",), REVIEW)
    record.write_text(text[:150])
    (record.parent / "spare.json").unlink()
    workspace.delete(ID, "owner")
    assert list(workspace.store.folder.iterdir()) == []


def test_a_newer_format_is_named_and_left_alone(home, workspace):
    record = json.loads((home / "analysis.json").read_text())
    (home / "analysis.json").write_text(json.dumps(record | {"format": 99}))
    with pytest.raises(StoreError, match="newer version"):
        workspace.store.record(home.name)
