import re
from pathlib import Path

import numpy as np

from benchmarks.accuracy import figure1
from mdv_dash import analyze, plot
from mdv_dash.backend import judgement, model
from mdv_dash.backend.checks.registry import CHECKS, KINDS
from mdv_dash.backend.checks.room import Room
from tests.backend.made import put, samples


def test_without_mdv_a_micro_cluster_has_no_size(monkeypatch):
    X, _ = figure1(np.random.default_rng(0))
    assert analyze(X).explain(-2).group_size == 15
    monkeypatch.setattr(model, "CHECKS", [check for check in CHECKS if check is not Room])
    assert analyze(X).explain(-2).group_size == 1


def test_the_check_in_the_manual_needs_only_its_line_in_the_registry(monkeypatch):
    page, names = Path(__file__).parents[3] / "docs/architecture.md", {}
    exec(re.search(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.S)[1], names)
    monkeypatch.setattr(model, "CHECKS", [*CHECKS, names["Fraction"]])
    monkeypatch.setattr(judgement, "KINDS", [*KINDS, names["Fraction"].kind])
    result = analyze(
        put(samples().assign(Eggs=np.random.default_rng(0).poisson(20, 400) * 1.0), 5, Eggs=19.5)
    )
    assert result.explain(5).kind == "fraction among counts"
    assert result.findings[result.finding_of[5]].text == "Row 6: Eggs is not whole."
    assert plot(result, "map", row=5).layout.yaxis.title.text == "Eggs"
