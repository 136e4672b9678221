import io
from html import escape

import numpy as np

from mdv_dash import __version__, analyze
from mdv_dash.export.report import write_report
from tests import planted


def report_of(analysis, **options):
    file = io.BytesIO()
    write_report(analysis, file, **options)
    return file.getvalue().decode()


def test_the_report_states_findings_assumptions_and_version():
    analysis = analyze(planted.assays(), k_max=80)
    page = report_of(analysis)
    for text in (analysis.summary, "k max: 80", "exact MDV", f"MDV Dash {__version__}", "Members: S-0100"):
        assert escape(text, quote=False) in page


def test_peoples_text_stays_text():
    analysis = analyze(planted.hostile())
    page = report_of(analysis, marks={analysis.table.lines[planted.EXTREME]: ("confirmed", planted.HOSTILE)})
    assert "<img src=x" not in page
    assert "<b>bold" not in page
    assert f"confirmed: {escape(planted.HOSTILE)}" in page


def test_a_clean_table_has_a_report_too():
    page = report_of(analyze(np.random.default_rng(0).random((200, 3))))
    assert "Nothing unusual here" in page
    assert "<article>" not in page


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
