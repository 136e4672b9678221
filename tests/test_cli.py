import io
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from distributed import LocalCluster

from mdv_dash import Baseline, analyze
from mdv_dash.backend.settings import OPTIONS
from mdv_dash.cli import main
from tests import planted


@pytest.fixture
def file(tmp_path):
    planted.assays().to_csv(tmp_path / "assays.csv", index=False)
    return str(tmp_path / "assays.csv")


def test_score_reads_standard_input_and_writes_only_the_table_to_standard_output():
    table = planted.assays()
    done = subprocess.run(
        [sys.executable, "-m", "mdv_dash", "score", "-"],
        input=planted.csv_bytes(table),
        capture_output=True,
        check=True,
    )
    scored, expected = pd.read_csv(io.BytesIO(done.stdout)), analyze(table)
    ours = [f"mdv_{name}" for name in ("score", "overall", "outlier", "kind", "reason", "finding")]
    assert list(scored) == [*table, *ours]
    np.testing.assert_allclose(
        scored[["mdv_overall", "mdv_score"]], expected.scores[["overall", "mdv"]], rtol=1e-5
    )
    assert scored["mdv_reason"][planted.EXTREME] == expected.explain(planted.EXTREME).text
    assert expected.summary in done.stderr.decode()


def test_options_are_the_dashboards_settings(file, tmp_path):
    options = [
        *("--missing", "Lead=100,-999", "--range", "Iron=..11.9"),
        "--role",
        "pH=label",
        "--log",
        "Zinc,Iron",
        "--within",
        "Site",
        "--k-max",
        "60",
        "--cutoff",
        "paper",
    ]
    assert main(["score", file, "-o", str(tmp_path / "out.csv"), "--also", "lof", *options]) == 0
    expected = analyze(
        file,
        roles={"pH": "label"},
        missing={"Lead": [100, -999]},
        ranges={"Iron": (None, 11.9)},
        log=["Zinc", "Iron"],
        within="Site",
        k_max=60,
        cutoff="paper",
    )
    scored = pd.read_csv(tmp_path / "out.csv")
    np.testing.assert_array_equal(scored["mdv_outlier"], expected.is_outlier)
    np.testing.assert_allclose(scored["mdv_lof"], expected.detect("lof").scores, rtol=1e-5)


def test_excel_and_the_report_are_written_to_files(file, tmp_path):
    assert main(["score", file, "-qo", str(tmp_path / "out.xlsx")]) == 0
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").worksheets[0].max_row == 301
    assert main(["report", file, "-qo", str(tmp_path / "out.html")]) == 0
    assert "S-0007 · " in (tmp_path / "out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["{folder}/absent.csv"], 1, "absent.csv"),
        (["{file}", "--trim", "0.9"], 2, "trim must be"),
        (["{file}", "--columns", "Gold"], 2, "Gold"),
        (["{file}", "-o", "{folder}/out.parquet"], 2, "CSV or Excel"),
        (["{file}", "-o", "{file}"], 2, "replace the input"),
        (["{file}", "-o", "{folder}/absent/out.csv"], 1, "no folder"),
        (["{file}", "--baseline", "{file}"], 1, "assays.csv is not a baseline"),
        (["{file}", "--baseline", "{folder}/absent"], 1, "absent"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_files_alone(file, tmp_path, capsys, arguments, code, cause):
    (tmp_path / "out.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    arguments = [argument.format(file=file, folder=tmp_path) for argument in arguments]
    assert main(["score", "-o", str(tmp_path / "out.csv"), *arguments]) == code
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_help_lists_every_setting_and_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "mdv_dash", "score", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(f"--{name.replace('_', '-')}" in done.stdout for name in OPTIONS)
    assert "numpy" not in done.stderr


def test_a_scheduler_gives_the_same_table(file, tmp_path):
    outputs = [tmp_path / "here.csv", tmp_path / "there.csv"]
    assert main(["score", file, "--algorithm=fast", "-qo", str(outputs[0])]) == 0
    with LocalCluster(n_workers=1, processes=False, dashboard_address=None) as cluster:
        options = ["--algorithm=fast", "--scheduler", cluster.scheduler_address]
        assert main(["score", file, *options, "-qo", str(outputs[1])]) == 0
    assert outputs[0].read_bytes() == outputs[1].read_bytes()


def test_what_was_left_out_is_told(tmp_path, capsys):
    planted.assays().assign(Dilution=2.5).to_csv(tmp_path / "diluted.csv", index=False)
    assert main(["score", str(tmp_path / "diluted.csv"), "-o", str(tmp_path / "out.csv")]) == 0
    assert "Dilution" in capsys.readouterr().err


def test_a_scheduled_job_fits_once_and_fails_on_findings_only_if_asked(file, tmp_path, capsys):
    clean = planted.accepted(50, seed=2)
    tables = {"history": planted.accepted(), "clean": clean, "grams": clean.assign(Lead=clean["Lead"] * 1000)}
    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    baseline, out = str(tmp_path / "baseline"), tmp_path / "out"
    assert main(["fit", str(tmp_path / "history.csv"), "-o", baseline]) == 0
    assert "holds 300 of them" in capsys.readouterr().err

    def code(command, name, *options):
        return main(
            [command, str(tmp_path / f"{name}.csv"), "--baseline", baseline, "-o", str(out), *options]
        )

    assert code("score", "assays") == code("score", "clean", "--fail-on-findings") == 0
    assert code("score", "assays", "--fail-on-findings") == 3
    np.testing.assert_array_equal(pd.read_csv(out)["mdv_outlier"], Baseline.load(baseline).predict(file) < 0)
    assert code("report", "grams", "--fail-on-findings") == 3
    assert all(
        "Lead seems to be in other units" in told
        for told in (out.read_text("utf-8"), *capsys.readouterr()[1:])
    )
    assert code("score", "clean", "-o", baseline) == 2


def test_the_input_is_not_replaced_when_it_comes_through_standard_input(file, monkeypatch, capsys):
    with open(file) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert main(["report", "-o", file]) == 2
    assert "replace the input" in capsys.readouterr().err
    assert Path(file).read_bytes() == planted.csv_bytes(planted.assays())


def test_an_output_keeps_its_permissions_and_a_read_only_one_its_content(file, tmp_path, capsys):
    output = tmp_path / "out.csv"
    output.write_text("earlier")
    output.chmod(0o400)
    assert main(["score", file, "-qo", str(output)]) == 1
    assert ("read-only" in capsys.readouterr().err, output.read_text()) == (True, "earlier")
    output.chmod(0o600)
    mode = output.stat().st_mode
    assert main(["score", file, "-qo", str(output)]) == 0
    assert (output.stat().st_mode, output.read_text()[:6]) == (mode, "Sample")


def test_a_request_to_stop_leaves_no_draft(file, tmp_path, monkeypatch):
    def stopped(*_):
        assert len(list(tmp_path.glob(".out.csv.*"))) == 1
        assert callable(signal.getsignal(signal.SIGTERM))
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr("mdv_dash.backend.analysis.analyze", stopped)
    with pytest.raises(SystemExit, match="143"):
        main(["score", file, "-qo", str(tmp_path / "out.csv")])
    assert [path.name for path in tmp_path.iterdir()] == ["assays.csv"]
