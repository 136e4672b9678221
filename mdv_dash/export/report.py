"""One HTML file that opens offline and prints well, drawn by the same code as the screen."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from datetime import date
from typing import IO

from jinja2 import Environment, PackageLoader
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from mdv_dash import __version__
from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.baseline.batch import changes_of
from mdv_dash.backend.settings import OPTIONS
from mdv_dash.backend.tables.cells import as_text
from mdv_dash.backend.views.focus import Focus
from mdv_dash.backend.views.marks import Marks, decision, heading_of, of_rows, own_lines, own_rows, reviewed
from mdv_dash.backend.views.ranking import Ranking
from mdv_dash.backend.wording import count, number
from mdv_dash.export.corrections import Corrections, log_of
from mdv_dash.figures import theme
from mdv_dash.figures.batch import draw_change
from mdv_dash.figures.catalog import DIAGNOSTICS, PLOTS
from mdv_dash.resources import ASSETS

FINDINGS_DRAWN, ROWS_LISTED, MEMBERS_NAMED = 10, 100, 40


def write_report(
    analysis: Analysis, file: IO[bytes], marks: Marks | None = None, corrections: Corrections | None = None
) -> None:
    marks, corrections, table = marks or {}, corrections or {}, analysis.table
    corrected = {line for line, _ in corrections}
    overview = Focus(analysis)
    figures = {name: PLOTS[name].figure(overview, ringed=False) for name in ("map", "scores")}
    changes = changes_of(analysis)[:FINDINGS_DRAWN]
    figures |= {f"change-{number}": draw_change(change) for number, change in enumerate(changes, 1)}
    entries = []
    for place, finding in enumerate(analysis.findings):
        focus = replace(overview, row=int(own_rows(analysis, place)[0]), finding=place, axes="best")
        is_drawn = place < FINDINGS_DRAWN and analysis.finding_of[focus.row] == place
        drawn = ("map", *DIAGNOSTICS) if is_drawn else ()
        figures |= {f"{name}-{place + 1}": PLOTS[name].figure(focus) for name in drawn}
        entries.append(
            {
                "number": place + 1,
                "finding": finding,
                "heading": heading_of(finding),
                "why": focus.why,
                "is_change": place < len(changes),
                "members": table.row_names(finding.rows[:MEMBERS_NAMED]),
                "review": _review(marks, corrected, own_lines(analysis, place)),
                "captions": {name: PLOTS[name].caption(focus) for name in drawn},
            }
        )
    ranking = Ranking(analysis, kind="unusual", marks=marks, corrected=corrected)
    unusual = ranking.rows()
    settings = {
        option.title: table.assumed.get(name, getattr(analysis.settings, name))
        for name, option in OPTIONS.items()
    }
    templates = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True)
    page = templates.get_template("report.html").render(
        analysis=analysis,
        entries=entries,
        listed=ranking.describe(unusual[:ROWS_LISTED]),
        unusual=len(unusual),
        reviewed=reviewed(table, marks, ROWS_LISTED),
        marked=sum(map(any, of_rows(marks).values())),
        changes=log_of(table, dict(sorted(corrections.items())[:ROWS_LISTED]), marks).map(as_text).to_numpy(),
        changed=len(corrections),
        settings={title: value for title, value in settings.items() if value is not None},
        plots=PLOTS,
        diagnostics=DIAGNOSTICS,
        count=count,
        number=number,
        version=__version__,
        today=date.today(),
        css=(ASSETS / "theme.css").read_text(encoding="utf-8") + theme.kind_colours(),
        plotly=get_plotlyjs(),
        markers=(ASSETS / "markers.js").read_text(encoding="utf-8"),
        # Plotly's encoder escapes <, > and /, so no cell can close the script.
        drawings=to_json_plotly({"figures": figures, "config": theme.CONFIG | {"responsive": True}}),
    )
    file.write(page.encode())


def _review(marks: Marks, corrected: Collection[int], lines: Collection[int]) -> str:
    """The marks and notes of a finding's rows, each with its count unless all of them have it."""
    entries = [decision(marks, corrected, line) for line in lines if line in marks or line in corrected]
    told = [
        "; ".join(
            text if times == len(lines) else f"{text} ({times:,} of {len(lines):,} rows)"
            for text, times in Counter(filter(None, texts)).most_common(MEMBERS_NAMED)
        )
        for texts in zip(*entries, strict=True)
    ]
    return ": ".join(filter(None, told))
