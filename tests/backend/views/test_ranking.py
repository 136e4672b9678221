from dataclasses import replace

import numpy as np
import pytest

from mdv_dash import analyze
from mdv_dash.backend.findings import REMARK
from mdv_dash.backend.views.marks import own_rows
from mdv_dash.backend.views.ranking import Ranking
from tests import planted
from tests.planted import BROKEN, EXTREME, GROUP, UNUSUAL


@pytest.fixture(scope="module")
def analysis():
    return analyze(planted.assays())


def test_rows_sort_by_score_or_name(analysis):
    for key in ("overall", "mdv"):
        scores = analysis.scores[key]
        assert scores[Ranking(analysis, key).rows()].tolist() == sorted(scores, reverse=True)
    assert Ranking(analysis, sort="name").rows().tolist() == list(range(300))


def test_filters_combine(analysis):
    lines = analysis.table.lines
    marks = {lines[EXTREME]: ("confirmed", ""), lines[BROKEN]: ("", "only a note")}
    assert set(Ranking(analysis, kind="unusual", mark="unmarked", marks=marks).rows()) == UNUSUAL - {EXTREME}
    assert Ranking(analysis, sort="mark", marks={lines[5]: ("confirmed", "")}).rows()[0] == 5
    assert set(Ranking(analysis, kind="new", flagged_before=lines[GROUP]).rows()) == {EXTREME, BROKEN}
    assert set(Ranking(analysis, kind="finding", finding=analysis.finding_of[GROUP[0]]).rows()) == set(GROUP)
    north = set(planted.assays().query("Site == 'north'").index)
    assert set(Ranking(analysis, kind="small group", search=" NORTH").rows()) == north & set(GROUP)


def test_search_prefers_the_exact_name():
    analysis = analyze(planted.assays().drop(columns="Sample"))
    assert Ranking(analysis, search="10").best_match() == 9
    numbered = analyze(planted.assays().assign(Sample=np.arange(300)[::-1]))
    assert Ranking(numbered, search="9").best_match() == 290
    assert Ranking(analysis, search="(").best_match() is None


def test_stepping_goes_on_from_a_row_that_the_filter_has_just_dropped(analysis):
    ranked = Ranking(analysis).rows().tolist()
    ranking = Ranking(analysis, mark="unmarked", marks={analysis.table.lines[ranked[3]]: ("dismissed", "")})
    assert [ranking.beside(ranked[3], by) for by in (-1, 1)] == [ranked[2], ranked[4]]
    assert ranking.beside(ranked[2], 1, skipped=[ranked[4]]) == ranked[5]
    assert ranking.beside(ranked[0], -1) is None


def test_notes_and_corrections_are_shown_filtered_and_searched(analysis):
    lines = analysis.table.lines
    marks = {lines[EXTREME]: ("confirmed", ""), lines[5]: ("", "Cracked vial")}
    ranking = Ranking(analysis, marks=marks, corrected={lines[BROKEN]})
    assert replace(ranking, mark="noted").rows().tolist() == [5]
    assert replace(ranking, search="vial").rows().tolist() == [5]
    assert replace(ranking, mark="corrected").rows().tolist() == [BROKEN]
    assert set(replace(ranking, kind="unusual", mark="unmarked").rows()) == set(GROUP)
    shown = [(row["mark"], row["note"]) for row in ranking.describe(np.array([EXTREME, BROKEN, 5]))]
    assert shown == [("confirmed", ""), ("corrected", ""), ("", "Cracked vial")]


def test_a_taught_order_puts_reviewed_rows_last_and_ignores_later_marks(analysis):
    lines = analysis.table.lines.tolist()
    ranking = Ranking(analysis, taught=((lines[GROUP[0]],), (lines[EXTREME],)))
    rows = ranking.rows()
    assert set(rows[-2:]) == {GROUP[0], EXTREME}
    assert (np.diff(analysis.rerank([GROUP[0]], [EXTREME])[rows[:-2]]) <= 0).all()
    assert replace(ranking, marks={lines[rows[0]]: ("dismissed", "")}).rows().tolist() == rows.tolist()


def test_a_decision_on_a_remark_spares_the_rows_of_other_findings():
    analysis = analyze(planted.assays())
    analysis.findings.append(replace(analysis.findings[0], rows=np.array([3, EXTREME, 4]), sort=REMARK))
    assert own_rows(analysis, len(analysis.findings) - 1).tolist() == [3, 4]


def test_names_sort_as_people_would():
    names = ["a", "a2", "A10", "a10b9", "a10b10", "ab", "b", *(f"Zone {n}" for n in range(30))]
    table = planted.assays().head(len(names)).assign(Sample=names[::-1])
    analysis = analyze(table)
    assert analysis.table.row_names(Ranking(analysis, sort="name").rows()) == names


def test_unusual_rows_are_those_of_the_chosen_method(analysis):
    cutoff = analysis.detect("lof").scores.copy()
    cutoff.sort()
    judged = analysis.rejudge(detector_cutoffs={"lof": cutoff[-101]})
    assert len(Ranking(judged, "lof", kind="unusual").rows()) == 100
