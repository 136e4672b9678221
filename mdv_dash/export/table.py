"""The person's own table with our findings beside it, as CSV or Excel."""

from collections.abc import Iterable
from typing import IO

from mdv_dash.backend import progress
from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.views.marks import Marks
from mdv_dash.export.table_csv import PLAIN, dialect_of, rows_as_csv
from mdv_dash.export.table_excel import check_fits_excel, rows_as_excel
from mdv_dash.export.table_rows import Changes, annotate


def write_csv(
    analysis: Analysis,
    file: IO[bytes],
    marks: Marks | None = None,
    without_confirmed: bool = False,
    also: Iterable[str] = (),
    *,
    as_it_came: bool = False,
    changes: Changes | None = None,
) -> None:
    """Write every row with its scores, verdict, kind and reason, as plain UTF-8 CSV for programs.

    `marks` adds the review's columns, and `also` the scores of further detectors.
    `without_confirmed` writes only the person's own columns, less the rows marked as confirmed.
    `as_it_came` keeps the file's separator, decimal mark and units, for a double click in Excel.
    `changes` gives values to write in place of cells, by (row position, column name).
    """
    with progress.stage(0, 0.5, "Writing the reasons"):
        sheet = annotate(analysis, marks, without_confirmed, also, changes or {})
    with progress.stage(0.5, 1, "Writing the table"):
        rows_as_csv(sheet, file, dialect_of(analysis.table) if as_it_came else PLAIN)


def write_excel(
    analysis: Analysis,
    file: IO[bytes],
    marks: Marks | None = None,
    without_confirmed: bool = False,
    also: Iterable[str] = (),
    *,
    changes: Changes | None = None,
) -> None:
    """As `write_csv`, with real numbers and dates, and the responsible cells highlighted."""
    check_fits_excel(len(analysis.table) - len(marks or ()) * without_confirmed, len(analysis.table.columns))
    with progress.stage(0, 0.2, "Writing the reasons"):
        sheet = annotate(analysis, marks, without_confirmed, also, changes or {})
    with progress.stage(0.2, 1, "Writing the table"):
        rows_as_excel(sheet, file)
