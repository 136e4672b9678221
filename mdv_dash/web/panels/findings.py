"""The list of findings. `assets/findings.js` draws it, so that it follows the review without a request."""

import json

from dash import Output, html
from dash.development.base_component import Component

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.views.marks import heading_of, own_lines, own_rows
from mdv_dash.export.corrections import suggested
from mdv_dash.web.page import Key, Page, View
from mdv_dash.web.parts import attributes

ASKED_FOR_SUGGESTIONS = 20
"""A finding's corrections can be accepted unseen only if each of its first rows has one."""


def layout(analysis: Analysis) -> Component:
    return html.Div(id="finding-list", **attributes(data_findings=_listed(analysis)))


def register(page: Page) -> None:
    @page.callback(Output("finding-list", "data-findings"), on=[Key.JUDGED], initial=False)
    def list_anew(view: View) -> str:
        return _listed(view.analysis)


def _listed(analysis: Analysis) -> str:
    listed = []
    for place, finding in enumerate(analysis.findings):
        rows = own_rows(analysis, place)
        flagged = bool((analysis.finding_of[rows] == place).all())
        asked = rows[: ASKED_FOR_SUGGESTIONS if flagged else 0]
        mended = {line for line, _ in suggested(analysis, asked)}
        listed.append(
            {
                "text": finding.text,
                "heading": heading_of(finding),
                "flagged": flagged,
                "suggests": 0 < len(mended) == len(asked),
                "rows": rows.tolist(),
                "lines": own_lines(analysis, place),
            }
        )
    return json.dumps(listed, separators=(",", ":"))
