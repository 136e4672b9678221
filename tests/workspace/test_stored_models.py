"""Stored models open in every later version: as they are, or else fitted again from their rows."""

import io
import json
import shutil

import numpy as np
import pytest

from mdv_dash import Baseline
from mdv_dash.backend import model
from tests import planted
from tests.workspace.helpers import finished, marks_of
from tests.workspace.store_fixtures import STORED, next_week

ID = "a" * 32
ANALYSES = sorted(path.parent for path in STORED.glob("format-*/review.jsonl"))
BASELINES = sorted(STORED.glob("baseline-*"))


@pytest.fixture(params=[False, True], ids=["this model", "a later model"])
def later(request, monkeypatch):
    monkeypatch.setattr(model, "VERSION", model.VERSION + request.param)
    return request.param


@pytest.mark.parametrize("home", ANALYSES, ids=lambda home: home.name)
def test_an_analysis_keeps_its_review_and_says_if_it_was_fitted_again(workspace, home, later):
    shutil.copytree(home, workspace.store.folder / ID)
    shown, analysis = json.loads((home / "shown.json").read_bytes()), workspace.analysis(ID)
    corrections = workspace.store.review(ID).corrections("")
    assert [[*cell, text] for cell, text in corrections.items()] == shown["corrections"]
    marks = marks_of(workspace, ID)
    assert list(map(list, marks.values())) == list(shown["review"].values())
    assert analysis.is_outlier[np.isin(analysis.table.lines, list(marks))].all()
    assert not later or "again" in " ".join([workspace.store.record(ID).notice, *analysis.notes])


@pytest.mark.parametrize("home", BASELINES, ids=lambda home: home.name)
def test_a_baseline_loads_judges_remembers_and_grows(workspace, home, later):
    baseline = Baseline.load(next(home.glob("baseline-*")))
    analysis = baseline.judge(next_week())
    assert (baseline.settings.log, baseline.settings.ranges) == (("Zinc",), {"Zinc": (0, 50)})
    assert (analysis.findings[0].brief, np.flatnonzero(analysis.is_outlier).tolist()) == ("pH × 100", [5, 6])

    shutil.copytree(home, workspace.baselines.folder / json.loads((home / "about.json").read_bytes())["id"])
    (about,) = workspace.baselines.of("me")
    upload = io.BytesIO(planted.csv_bytes(next_week()))
    id = workspace.add("week.csv", "me", upload, against=workspace.baseline(about.id, "me"))
    finished(workspace.job(id))
    assert {line: mark for line, (mark, _) in marks_of(workspace, id).items()} == {5 + 2: "dismissed"}
    finished(workspace.add_to_baseline(id, "me"))
    assert workspace.baselines.about(about.id).rows == 198 + 60
