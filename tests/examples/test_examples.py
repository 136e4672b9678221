"""What each example's notice and buttons promise is what the product shows."""

import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest

from mdv_dash import Baseline, analyze
from mdv_dash.backend.views import distances, spatial
from mdv_dash.examples import EXAMPLES
from mdv_dash.resources import ASSETS


@cache
def opened(key):
    """The example's analysis, and the rows of its buttons."""
    example = EXAMPLES[key]
    rows = [sight.row for sight in example.sights]
    if example.is_batch:
        return Baseline(example.settings).fit(example.history()).judge(example.load()), rows
    return analyze(example.load(), example.settings), rows


def known(analysis):
    return analysis.table.cells[analysis.table.named("known labels")[0]].to_numpy()


def test_listing_the_examples_imports_nothing_heavy():
    code = "import sys, mdv_dash.examples; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("key", EXAMPLES)
def test_an_example_is_always_the_same_and_its_buttons_lead_somewhere(key):
    example, (analysis, rows) = EXAMPLES[key], opened(key)
    pd.testing.assert_frame_equal(example.load(), example.load())
    assert max(rows) < len(analysis.table) == len(example.load())
    assert all(set(sight.axes or ()) <= set(analysis.space.columns) for sight in example.sights)
    assert (ASSETS / "examples" / f"{key}.svg").is_file()


def test_lab_shows_its_four_slips_and_one_group():
    analysis, rows = opened("lab")
    lead, code, swap, relation, acid = map(analysis.explain, rows)
    assert set(np.flatnonzero(analysis.is_outlier)) == {*rows, *acid.members}
    assert (lead.columns[0], "× 10" in lead.brief) == ("Lead (µg/L)", True)
    assert "-999" in code.brief
    assert "swapped" in swap.brief
    assert (relation.kind, "Conductivity (µS/cm)" in relation.columns[:2]) == ("broken relation", True)
    assert (acid.kind, acid.group_size, "Old Mine" in acid.text) == ("small group", 15, True)


def test_the_sensor_log_has_four_faults_and_two_that_no_limit_would_catch():
    analysis, rows = opened("sensors")
    spike, stuck, *_ = reasons = list(map(analysis.explain, rows))
    assert [why.kind for why in reasons] == ["spike", "stuck reading", "step", "missing-value code"]
    assert sorted(analysis.finding_of[rows]) == list(range(len(analysis.findings)))
    for why in (spike, stuck):
        values = analysis.table.numbers(why.columns[0])
        assert 0.02 < np.mean(values < values[why.row]) < 0.98


def test_the_week_has_three_changes_and_then_one_odd_row():
    analysis, (slip, new) = opened("week")
    units, blanks, depot, odd = analysis.findings
    assert (units.brief, blanks.kind, len(blanks.rows)) == ("Price × 100", "more blanks", 150 / 3)
    assert (depot.kind, new in depot.rows) == ("new category", True)
    assert (odd.rows.tolist(), odd.brief) == ([slip], "Distance (km) × 10")


def test_the_survey_has_four_findings():
    analysis, rows = opened("survey")
    found = [analysis.findings[place] for place in analysis.finding_of[rows]]
    assert len(analysis.findings) == 4
    assert [(finding.kind, len(finding.rows)) for finding in found] == [
        ("misspelt level", 1),
        ("odd combination", 1),
        ("entered twice", 2),
        ("missing-value code", 7),
    ]


def test_figure1_gives_the_papers_three_volume_plots():
    analysis, rows = opened("figure1")
    lone, member, ordinary = (analysis.explain(row).scales.profile.set_index("k") for row in rows)
    assert (lone["z"] > 10).all()
    assert (member["z"].loc[:28] < 3).all()
    assert member["log10_v"].diff().idxmax() == 30
    assert 90 <= member["log10_sigma"].loc[30:].idxmin() <= 110
    assert (ordinary["z"] < 3).all()
    assert np.abs(ordinary["log10_v"] - ordinary["log10_mu"]).max() < 0.3
    assert (analysis.is_outlier == (known(analysis) == "planted")).all()


@pytest.mark.parametrize(("key", "rare", "rows"), [("cancer", "malignant", 397), ("ionosphere", "bad", 250)])
def test_the_rare_class_is_a_tenth_and_gathers_at_the_top(key, rare, rows):
    analysis, (odd, usual) = opened(key)
    is_rare = known(analysis) == rare
    assert (len(is_rare), is_rare.sum()) == (rows, round(rows / 10))
    assert is_rare[np.argsort(-analysis.scores["overall"].to_numpy())[: rows // 10]].mean() >= 0.5
    assert is_rare[[odd, usual]].tolist() == analysis.is_outlier[[odd, usual]].tolist() == [True, False]


def test_masking_and_swamping_both_happen():
    analysis, (masked, swamped) = opened("masking")
    view, planted = distances.mahalanobis(analysis), known(analysis) == "planted"
    assert view.masked[planted].all()
    assert planted[masked]
    assert view.swamped[swamped]
    assert not analysis.is_outlier[swamped]


def test_only_distance_against_distance_tells_clustered_from_scattered():
    (clustered, (row, _)), (scattered, _) = opened("clustered"), opened("scattered")
    far = [np.median(distances.mahalanobis(analysis).robust[row:]) for analysis in (clustered, scattered)]
    assert far[0] == pytest.approx(far[1], rel=0.1)
    assert distances.versus(clustered, row).separation > 0.2
    assert distances.versus(scattered, row).separation < -0.2
    assert clustered.is_outlier[row:].all()
    assert scattered.is_outlier[row:].all()


def test_a_planted_value_is_found_only_if_it_lands_far_out():
    analysis, rows = opened("gaussian")
    assert known(analysis)[rows].tolist() == ["planted", "planted"]
    assert analysis.is_outlier[rows].tolist() == [True, False]


def test_columbus_has_alike_neighbours_and_one_that_is_not():
    analysis, (row,) = opened("columbus")
    assert spatial.moran(analysis, "Crime per 1,000 households").slope > 0.4
    assert all(analysis.detect(key).is_outlier[row] for key in ("spatial_z", "spatial_multivariate"))
