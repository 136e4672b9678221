import json

import numpy as np
import pandas as pd
import pytest

from mdv_dash import Baseline, MDVDashError, Settings
from mdv_dash.backend import model
from mdv_dash.backend.baseline import fitted
from mdv_dash.backend.prepare import preparation
from mdv_dash.examples.tables import sensors, survey
from tests import planted


@pytest.fixture
def path(tmp_path):
    Baseline().fit(planted.accepted()).save(tmp_path / "assays.baseline")
    return tmp_path / "assays.baseline"


def rewrite(path, **changes):
    with np.load(path) as stored:
        arrays = dict(stored)
    with path.open("wb") as file:
        np.savez(file, **arrays | changes)


def about(path, **changes):
    with np.load(path) as stored:
        return np.frombuffer(json.dumps(json.loads(stored["about"].tobytes()) | changes).encode(), np.uint8)


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[content.index(b"values_0") + 200] ^= 1
    path.write_bytes(content)


def with_limits():
    table = planted.accepted()
    return table.assign(Lead=table["Lead"].astype(str).mask(table["Lead"] < 8.5, "<8.5"))


@pytest.mark.parametrize("make", [with_limits, sensors, survey])
def test_a_loaded_baseline_judges_as_the_saved_one_did(tmp_path, make):
    table, settings = make(), Settings(cutoff=5.0)
    saved = Baseline(settings).fit(table[:-80])
    saved.save(tmp_path / "saved")
    loaded = Baseline.load(tmp_path / "saved")
    np.testing.assert_array_equal(loaded.score_samples(table[-80:]), saved.score_samples(table[-80:]))
    assert (loaded.offset_, loaded.feature_names_in_.tolist()) == (-5, list(table))
    assert [path.name for path in tmp_path.iterdir()] == ["saved"]


def test_it_holds_no_ids_and_of_a_long_history_only_some_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(preparation, "SAMPLE", 200)
    monkeypatch.setattr(fitted, "WHOLE", 400)
    Baseline().fit(planted.accepted(1000)).save(tmp_path / "saved")
    with np.load(tmp_path / "saved") as stored:
        assert 200 <= len(stored["values_0"]) <= 202
        assert not any(b"S-00" in array.tobytes() for array in stored.values())
    analysis = Baseline.load(tmp_path / "saved").judge(planted.assays(seed=1))
    assert analysis.notes[0] == "Judged against a history of 1,000 rows."
    assert analysis.is_outlier[list(planted.UNUSUAL)].all()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:2000]), "damaged or cut short"),
        (flip_a_bit, "damaged"),
        (lambda path: rewrite(path, sample=np.array([print])), "damaged"),
        (lambda path: path.write_text("Zinc,Iron\n1,2\n"), "not a baseline"),
        (lambda path: pd.DataFrame({"a": [1]}).to_excel(path, engine="openpyxl"), "workbook"),
        (lambda path: rewrite(path, about=about(path, baseline_format=99, written_by="9.0")), r"newer.*9\.0"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_with_the_cause(path, spoil, cause):
    spoil(path)
    with pytest.raises(MDVDashError, match=cause) as raised:
        Baseline.load(path)
    assert "assays.baseline" in str(raised.value)


def test_a_model_of_another_version_is_fitted_again_from_the_rows_and_says_so(path, monkeypatch):
    batch = planted.assays(seed=1)
    before = Baseline.load(path).judge(batch)
    monkeypatch.setattr(model, "VERSION", model.VERSION + 1)
    after = Baseline.load(path).judge(batch)
    np.testing.assert_allclose(after.detect("overall").scores, before.detect("overall").scores)
    assert ["fitted again" in " ".join(one.notes) for one in (before, after)] == [False, True]
    Baseline.load(path).save(path)
    assert Baseline.load(path).judge(batch).notes == before.notes
