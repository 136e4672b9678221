import io

import numpy as np
from markupsafe import escape

from mdv_dash import Baseline, __version__, analyze
from mdv_dash.export.report import write_report
from mdv_dash.export.summary import summary_lines
from tests import planted


def report_of(analysis, **options):
    file = io.BytesIO()
    write_report(analysis, file, **options)
    return file.getvalue().decode()


def test_the_report_states_findings_assumptions_and_version():
    analysis = analyze(planted.assays(), k_max=80)
    page = report_of(analysis)
    for text in (analysis.summary, "k max: 80", "exact MDV", f"MDV Dash {__version__}"):
        assert escape(text) in page
    places = [page.index(escape(finding.text)) for finding in analysis.findings]
    assert len(places) == 3
    assert places == sorted(places)
    assert places[-1] < page.index('id="map"')


def test_neither_the_report_nor_the_summary_waits_for_mdv_of_every_row():
    analysis = analyze(planted.assays(8000))
    assert "S-0007" in report_of(analysis)
    assert "S-0007" in "".join(summary_lines(analysis))
    assert not analysis.has("mdv")


def test_the_summary_numbers_the_findings_and_cannot_steer_a_terminal():
    table = planted.assays()
    table.loc[planted.EXTREME, "Sample"] = "red\x1b[31m\nline"
    analysis = analyze(table)
    first, *rest = summary_lines(analysis)
    assert first == analysis.summary
    assert [line.split(":")[0] for line in rest] == [
        f" {n}. {f.sort}" for n, f in enumerate(analysis.findings, 1)
    ]
    assert "red?[31m line" in rest[analysis.finding_of[planted.EXTREME]]


def test_peoples_text_stays_text():
    analysis = analyze(planted.hostile())
    lines = analysis.table.lines
    marks = {lines[planted.EXTREME]: ("confirmed", planted.HOSTILE)}
    page = report_of(analysis, marks=marks, corrections={(lines[3], "Site"): planted.HOSTILE})
    assert f"<td>{escape(planted.HOSTILE)}</td><td></td></tr>" in page
    assert "<img src=x" not in page
    assert "<b>bold" not in page
    assert f"confirmed: {escape(planted.HOSTILE)}" in page


def test_a_clean_table_has_a_report_too():
    page = report_of(analyze(np.random.default_rng(0).random((200, 3))))
    assert "Nothing unusual here" in page
    assert "<article" not in page


def test_reviewed_rows_are_named_even_when_set_aside():
    marks = {planted.EXTREME + 1: ("confirmed", "retest"), 201: ("", "fine")}
    page = report_of(analyze(planted.assays(), exclude=[planted.EXTREME + 1]), marks=marks)
    assert "<td>S-0007 (set aside)</td><td>confirmed</td><td>retest</td>" in page
    assert "<td>S-0200</td><td></td><td>fine</td>" in page


def test_one_members_mark_is_not_shown_as_its_groups():
    analysis = analyze(planted.assays())
    lines = analysis.table.lines[analysis.explain(planted.GROUP[0]).members]
    marks = dict.fromkeys(lines, ("dismissed", "batch")) | {lines[0]: ("confirmed", "batch")}
    told = f"dismissed ({len(lines) - 1} of {len(lines)} rows); confirmed (1 of {len(lines)} rows): batch<"
    assert told in report_of(analysis, marks=marks)


def test_a_batchs_change_has_its_picture_and_a_decision_of_its_own():
    batch = planted.assays(seed=1).assign(
        Sample=lambda rows: "T" + rows["Sample"], pH=lambda rows: rows["pH"] * 100
    )
    analysis = Baseline().fit(planted.assays()).judge(batch)
    (change,) = analysis.changes
    page = report_of(analysis, marks={change.line: ("confirmed", "new meter")})
    assert f"{escape(change.text)} <b>Review:</b> confirmed: new meter</p>" in page
    assert page.count("<b>Review:</b>") == 1
    assert 'id="change-1"' in page
    assert '"change-1":{' in page
