"""Every plot and export copes with a batch, however it differs from its history."""

import io

import pandas as pd
import pytest

from mdv_dash import Baseline
from mdv_dash.backend.views.focus import Focus
from mdv_dash.examples import tables
from mdv_dash.export.report import write_report
from mdv_dash.export.table import write_csv, write_excel
from mdv_dash.figures.batch import draw_change
from mdv_dash.figures.catalog import PLOTS
from tests import planted


def assays(spoil):
    return Baseline().fit(planted.accepted()), spoil(planted.assays(seed=1))


def log():
    table = tables.sensors()
    late = table["Time"] >= "2025-05-21"
    return Baseline().fit(table[~late]), table[late].rename(columns={"Time": "time"})


BATCHES = {
    "one row": lambda: assays(lambda table: table.iloc[[planted.EXTREME]]),
    "other columns": lambda: assays(lambda t: t.drop(columns="Zinc").rename(columns={"Lead": "LEAD"})),
    "a log": log,
}


@pytest.mark.parametrize("case", BATCHES)
def test_a_batch_is_drawn_against_its_history_and_exported_without_it(case):
    baseline, batch = BATCHES[case]()
    analysis = baseline.judge(batch)
    focus = Focus(analysis, int(analysis.is_outlier.argmax()))
    figures = {name: plot.figure(focus) for name, plot in PLOTS.items()}
    for name in ("map", "mahalanobis", "versus"):
        assert any("history" in trace.get("name", "") for trace in figures[name]["data"]), name
    write_csv(analysis, csv := io.BytesIO())
    write_excel(analysis, excel := io.BytesIO())
    for written in (pd.read_csv(io.BytesIO(csv.getvalue())), pd.read_excel(excel, engine="openpyxl")):
        assert list(written)[: batch.shape[1]] == list(batch)
        assert written["mdv_outlier"].tolist() == analysis.is_outlier.tolist()
    write_report(analysis, report := io.BytesIO())
    assert b"Judged against a history" in report.getvalue()


def test_then_and_now_show_each_sides_own_values():
    units, blanks, depot = map(draw_change, Baseline().fit(tables.before_week()).judge(tables.week()).changes)
    then, now = (trace["x"][trace["y"].index(max(trace["y"]))] for trace in units["data"])
    assert now / then == pytest.approx(100, rel=0.3)
    assert [trace["y"][0] for trace in blanks["data"]] == pytest.approx([0, 1 / 3])
    assert depot["layout"]["xaxis"]["ticktext"][-1] == "Westport"
    assert [trace["y"][-1] for trace in depot["data"]] == pytest.approx([0, 1 / 6])
