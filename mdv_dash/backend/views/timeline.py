"""The selected row's series over time, with the band of what was expected."""

import numpy as np

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.arrays import Bools, Floats, Ints
from mdv_dash.backend.checks.cell import CellCheck
from mdv_dash.backend.checks.check import quantity_coordinate, time_coordinate
from mdv_dash.backend.checks.extreme import Extreme
from mdv_dash.backend.checks.spike import Spike
from mdv_dash.backend.errors import NotApplicable, SettingsError
from mdv_dash.backend.explain.reasons import evidenced
from mdv_dash.backend.prepare.rows import At, Rows
from mdv_dash.backend.views.focus import Focus, recent
from mdv_dash.backend.views.plane import Axis, Band, Plane
from mdv_dash.backend.wording import count

NO_TIME = "A timeline needs a measurement and a time. Give a column the role of time in Data & settings."


def columns(analysis: Analysis) -> list[str]:
    """Those that can be drawn over time."""
    rows = analysis.space.rows
    return [quantity.name for quantity in rows.quantities[: rows.width]] if rows.timing else []


def column_of(focus: Focus) -> str:
    if not (names := columns(focus.analysis)):
        raise NotApplicable(NO_TIME)
    if focus.series and focus.series not in names:
        raise SettingsError(f"A series must be a measured column, and {focus.series!r} is not one.")
    return focus.series or next((name for name in focus.why.columns if name in names), names[0])


def in_series(rows: Rows, row: int, at: At = slice(None)) -> Bools:
    """Which of the rows `at` are of this row's series."""
    key = _key(rows)
    return np.asarray((rows.levels[at][:, key] == rows.levels[row, key]).all(axis=1))


def where(rows: Rows, row: int) -> str:
    """The words that name a row's series, if there are several."""
    return f" where {rows.whose(row, tuple(_key(rows)))}" if _key(rows) else ""


def timeline_plane(focus: Focus) -> Plane:
    analysis, rows, name = focus.analysis, focus.analysis.space.rows, column_of(focus)
    column, series = columns(analysis).index(name), rows.levels[focus.row, _key(rows)].tolist()
    key, check = f"timeline {column} {series}", _witness(analysis, column)

    def make() -> Plane:
        assert rows.time is not None
        own = in_series(rows, focus.row)
        at = np.flatnonzero(own & ~np.isnan(rows.time) & ~np.isnan(rows.written[:, column]))
        if not len(at):
            raise NotApplicable(f"This row's series has no reading of {name}. Choose another column.")

        def limits(places: Ints) -> Floats:
            assert check is not None
            return np.array([(c.low, c.expected, c.high) for c in check.cells(rows, column, at[places])]).T

        x, y = (Axis.of(rows, c) for c in (time_coordinate(rows, at), quantity_coordinate(rows, column, at)))
        band = Band("9 readings in 10", limits, flags=False) if check else None
        return Plane(key, x, y, at, np.isin(at, _flagged_for(analysis, name)), band, rows.has_series)

    return recent(analysis, ("plane", key), make)


def reading(focus: Focus) -> str:
    rows, plane, name = focus.analysis.space.rows, timeline_plane(focus), column_of(focus)
    text = f"{count(len(plane), 'reading')} of {name}{where(rows, focus.row)}."
    if check := _witness(focus.analysis, columns(focus.analysis).index(name)):
        witness = "the readings around" if isinstance(check, Spike) else "the whole column"
        text += f" The band follows {witness}." if len(plane) <= Band.MOST else " Zoom in for the band."
    return text


def _flagged_for(analysis: Analysis, name: str) -> list[int]:
    """The rows whose reason blames this column. A spike in another one is no spike here."""
    return [
        row
        for row, reason in evidenced(analysis.judgement.verdict).items()
        if name in (*reason.columns[:1], *(cell.column for cell in reason.cells))
    ]


def _key(rows: Rows) -> list[int]:
    return list((rows.timing and rows.timing.key) or ())


def _witness(analysis: Analysis, column: int) -> CellCheck | None:
    """The check on neighbours in time or, where they predict nothing, that on the column as a whole."""
    checks = [c for kind in (Spike, Extreme) for c in analysis.judgement.evidence if isinstance(c, kind)]
    return next((check for check in checks if column in check.witnesses), None)
