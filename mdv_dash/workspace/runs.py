"""One run of an analysis: make it from the upload, or take it back from the store."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdv_dash.backend import progress
from mdv_dash.backend.analysis import Analysis, analyze
from mdv_dash.backend.arrays import Floats
from mdv_dash.backend.baseline.file import BaselineError, read
from mdv_dash.backend.baseline.fitted import Fitted
from mdv_dash.backend.errors import MDVDashError, TableError
from mdv_dash.backend.settings import OPTIONS, READING, Settings
from mdv_dash.backend.tables import Table, read_table
from mdv_dash.backend.wording import count
from mdv_dash.workspace.changes import judged, judging, unjudged
from mdv_dash.workspace.masking import PREFIX, AllRows
from mdv_dash.workspace.reading import Reading, read_as_before
from mdv_dash.workspace.record import Record
from mdv_dash.workspace.store import Store

DAMAGED = "The stored results were damaged, or did not fit this version of MDV Dash"
OTHER_READING = "This version of MDV Dash reads the file differently"
OTHER_ROWS = "No setting gives the same rows as before, and marks stay on their line numbers: check them."
OTHER_UPLOAD = "The stored file has changed, and marks may no longer be on the rows that they were given for"
RUN_AGAIN = "{}, so it was run again. Marks and notes are kept; findings may differ."


class Stale(Exception):
    """Stored results cannot be used. The message says why."""


@dataclass(frozen=True)
class Run:
    analysis: Analysis
    all_rows: AllRows | None
    """Present when rows are set aside."""


@dataclass(frozen=True)
class Fresh:
    run: Run
    reading: Reading
    arrays: dict[str, Any]
    notice: str


def reopen(store: Store, record: Record) -> Run:
    reading, arrays = store.reading(record), store.results(record)
    if not (reading and arrays):
        raise Stale(DAMAGED)
    table = None if _is_batch(store, record) else _read_again(store, record)
    try:
        if table is None:
            analysis = _judged_again(store, record, reading, arrays["scores"])
        else:
            _check_reading(store, record, table, reading)
            model = {name: array for name, array in arrays.items() if not name.startswith(PREFIX)}
            analysis = Analysis.from_arrays(table, unjudged(record.settings), model)
        all_rows = AllRows.from_arrays(arrays) if record.settings.exclude else None
        return Run(judged(analysis, record.settings), all_rows)
    except (ValueError, LookupError, TypeError):
        raise Stale(DAMAGED) from None


def _read_again(store: Store, record: Record) -> Table:
    try:
        return read_table(store.upload(record.id), record.settings, record.name)
    except MDVDashError as error:
        # Too little memory, or a file that cannot be opened just now, says nothing against the results.
        if isinstance(error, TableError) and isinstance(error.__context__, MemoryError | OSError):
            raise
        raise Stale(OTHER_READING) from None


def _judged_again(store: Store, record: Record, reading: Reading, scores: Floats) -> Analysis:
    """Judging a batch needs no fit, so only its scores are stored, to tell whether they still hold."""
    analysis = _judge(_baseline_of(store, record), store, record, record.settings)
    _check_reading(store, record, analysis.table, reading)
    if not np.allclose(analysis.detect("overall").scores, scores, rtol=1e-4, atol=1e-4):
        raise Stale(DAMAGED)
    return analysis


def _check_reading(store: Store, record: Record, table: Table, earlier: Reading) -> None:
    now = Reading.of(store.upload(record.id), table)
    if now.upload != earlier.upload:
        raise Stale(OTHER_UPLOAD)
    if now.table != earlier.table:
        raise Stale(OTHER_READING)


def compute(store: Store, record: Record, earlier: Run | None) -> Fresh:
    """Analyse the upload under the record's wanted settings."""
    if _is_batch(store, record):
        return _compute_batch(store, record)
    upload, settings, remarks = store.upload(record.id), record.wanted, []
    unasked = bool(record.stale) and unjudged(settings) == unjudged(record.settings)
    with progress.stage(0, 0.1, "Reading the table"):
        if unasked:
            # Format 1 has a score for each row, and no other trace of how the file was read.
            rows = len(store.results(record).get("scores", ())) or None
            table, settings, same = read_as_before(upload, record.name, settings, store.reading(record), rows)
            filled = [name for name in READING if getattr(settings, name) != getattr(record.wanted, name)]
            if filled:
                told = ", ".join(f"{OPTIONS[name].title}: {getattr(settings, name)}" for name in filled)
                remarks.append(f"To keep its rows, Data & settings now says “{told}”.")
            if not same:
                remarks.append(f"It now has {count(len(table), 'row')}. {OTHER_ROWS}")
        else:
            table = read_table(upload, settings, record.name)
        reading = Reading.of(upload, table)

    all_rows = _all_rows_of(earlier, settings)
    share = 0.55 if settings.exclude and not all_rows else 1
    with progress.stage(0.1, share):
        fresh = analyze(table, unjudged(settings))
    if share < 1:
        with progress.stage(share, 1):
            all_rows = AllRows.of(analyze(upload, replace(unjudged(settings), exclude=())))
    try:
        analysis = judged(fresh, settings)
    except MDVDashError as error:
        if not unasked:
            raise
        analysis = fresh.rejudge(**judging(settings) | {"estimator": Settings().estimator})
        remarks.append(f"The estimate is back at its default. {error}")

    notice = [RUN_AGAIN.format(record.stale), *remarks]
    arrays = fresh.to_arrays() | (all_rows.to_arrays() if all_rows else {})
    return Fresh(Run(analysis, all_rows), reading, arrays, " ".join(notice) if record.stale else "")


def _is_batch(store: Store, record: Record) -> bool:
    return bool(record.baseline_name) or store.baseline(record.id).exists()


def _baseline_of(store: Store, record: Record) -> Fitted:
    try:
        with store.baseline(record.id).open("rb") as file:
            return read(file, "The baseline stored with this analysis")
    except FileNotFoundError:
        raise BaselineError(
            "The baseline stored with this analysis is gone. Check the file against it again."
        ) from None


def _judge(fitted: Fitted, store: Store, record: Record, settings: Settings) -> Analysis:
    return fitted.judge(store.upload(record.id), unjudged(settings), record.name)


def _compute_batch(store: Store, record: Record) -> Fresh:
    fitted, settings, all_rows = _baseline_of(store, record), record.wanted, None
    with progress.stage(0, 0.5 if settings.exclude else 1):
        fresh = _judge(fitted, store, record, settings)
    if settings.exclude:
        with progress.stage(0.5, 1):
            all_rows = AllRows.of(_judge(fitted, store, record, replace(settings, exclude=())))
    arrays = {"scores": fresh.detect("overall").scores} | (all_rows.to_arrays() if all_rows else {})
    reading = Reading.of(store.upload(record.id), fresh.table)
    notice = record.stale and RUN_AGAIN.format(record.stale)
    return Fresh(Run(judged(fresh, settings), all_rows), reading, arrays, notice)


def _all_rows_of(earlier: Run | None, settings: Settings) -> AllRows | None:
    """What an earlier run knows, if it differs only in the rows set aside."""
    if not (earlier and settings.exclude):
        return None
    if unjudged(replace(earlier.analysis.settings, exclude=settings.exclude)) != unjudged(settings):
        return None
    return earlier.all_rows or AllRows.of(earlier.analysis)
