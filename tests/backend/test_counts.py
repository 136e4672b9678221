"""What a sentence counts, it counts on every row, under the cutoff in force."""

import re

import numpy as np
import pandas as pd
import pytest

from mdv_dash import analyze
from mdv_dash.backend.explain.difference import difference


def test_all_is_said_only_when_no_chosen_row_differs():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(24_000, 2)), columns=["u", "v"])
    table["zone"] = rng.choice(["west", "east"], len(table))
    west, east = (np.flatnonzero(table["zone"] == zone) for zone in ("west", "east"))
    judged = analyze(table).judgement
    assert "All have zone “west”" in difference(judged, west[:10_000]).text
    assert "9,999 of 10,000 have zone “west”" in difference(judged, [*west[:9_999], east[777]]).text


@pytest.mark.parametrize("cutoff", ["calibrated", "paper", 1.5])
def test_the_populations_and_the_unusual_rows_add_up_to_the_table(cutoff):
    rng = np.random.default_rng(0)
    result = analyze(np.r_[rng.normal(size=(400, 3)), rng.normal(10, 1, (200, 3))]).rejudge(cutoff=cutoff)
    ordinary = ~result.is_outlier
    sizes = [int(ordinary[:400].sum()), int(ordinary[400:].sum())]
    assert cutoff == "calibrated" or sum(sizes) < 590
    assert re.findall(r"populations, of (\d+) and (\d+) rows", result.summary) == [tuple(map(str, sizes))]
    (population,) = result.populations
    assert len(population.rows) == len(result.explain(population.rows[0]).members) == sizes[1]
    assert f"{sizes[1]} rows" in population.text
