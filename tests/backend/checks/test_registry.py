import re
from pathlib import Path

import numpy as np

from mdv_dash import analyze, plot
from mdv_dash.backend import judgement, model
from mdv_dash.backend.checks.registry import CHECKS, KINDS
from mdv_dash.figures.theme import MARKERS
from tests.backend.made import put, samples


def test_the_check_in_the_manual_needs_only_its_line_in_the_registry(monkeypatch):
    page, names = Path(__file__).parents[3] / "docs/architecture.md", {}
    exec(re.search(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.S)[1], names)
    monkeypatch.setattr(model, "CHECKS", [*CHECKS, names["Fraction"]])
    monkeypatch.setattr(judgement, "KINDS", [*KINDS, names["Fraction"].kind])
    monkeypatch.setitem(MARKERS, names["Fraction"].kind, MARKERS["isolated"])  # Filled from KINDS on import.
    result = analyze(
        put(samples().assign(Eggs=np.random.default_rng(0).poisson(20, 400) * 1.0), 5, Eggs=19.5)
    )
    assert result.explain(5).kind == "fraction among counts"
    assert result.findings[result.finding_of[5]].text == "Row 6: Eggs is not whole."
    assert plot(result, "map", row=5).layout.yaxis.title.text == "Eggs"
