"""The person's own table with our findings beside it, as CSV or Excel."""

from collections.abc import Iterable
from typing import IO

from mdv_dash.backend import progress
from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.views.ranking import Marks
from mdv_dash.export.table_csv import rows_as_csv
from mdv_dash.export.table_excel import check_fits_excel, rows_as_excel
from mdv_dash.export.table_rows import annotate


def write_csv(
    analysis: Analysis,
    file: IO[bytes],
    marks: Marks | None = None,
    without_confirmed: bool = False,
    also: Iterable[str] = (),
) -> None:
    """Write every row and value as it was, with scores, verdict, kind and reason, as UTF-8.

    `marks` adds the review's columns, and `also` the scores of further detectors.
    `without_confirmed` writes only the person's own columns, less the rows marked as confirmed.
    """
    with progress.stage(0, 0.5, "Writing the reasons"):
        annotated = annotate(analysis, marks, without_confirmed, also)
    with progress.stage(0.5, 1, "Writing the table"):
        rows_as_csv(annotated, file)


def write_excel(
    analysis: Analysis,
    file: IO[bytes],
    marks: Marks | None = None,
    without_confirmed: bool = False,
    also: Iterable[str] = (),
) -> None:
    """As `write_csv`, with real numbers and dates, and the responsible cells highlighted."""
    check_fits_excel(len(analysis.table) - len(marks or ()) * without_confirmed, len(analysis.table.columns))
    with progress.stage(0, 0.2, "Writing the reasons"):
        annotated = annotate(analysis, marks, without_confirmed, also)
    with progress.stage(0.2, 1, "Writing the table"):
        rows_as_excel(annotated, file)
