"""One server's analyses: start them, keep them, and hold the recent ones open."""

import io
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock, RLock
from typing import IO, Any
from weakref import WeakValueDictionary

import numpy as np
from cachetools import LRUCache

from mdv_dash.backend import progress
from mdv_dash.backend.analysis import JUDGING, Analysis, analyze
from mdv_dash.backend.blocks import workers
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.errors import Cancelled
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables import read_table
from mdv_dash.backend.views.focus import refusal
from mdv_dash.backend.views.ranking import Marks
from mdv_dash.examples import EXAMPLES
from mdv_dash.workspace.jobs import Job, Jobs, message_for
from mdv_dash.workspace.store import Record, Store, StoreError

OPEN_ANALYSES = 12
OPEN_CELLS = 36_000_000


class Workspace:
    def __init__(
        self, folder: Path, jobs: int = 2, n_jobs: int | None = None, scheduler: str | None = None
    ) -> None:
        with workers(n_jobs, scheduler):  # A wrong address should fail now, not at the first upload.
            self.store = Store(folder)
        self.jobs = Jobs(jobs)
        self._workers = (n_jobs, scheduler)
        self._open: LRUCache[str, Analysis] = LRUCache(OPEN_CELLS, getsizeof=_weight)
        self._running: WeakValueDictionary[str, Job] = WeakValueDictionary()
        self._locks: WeakValueDictionary[str, RLock] = WeakValueDictionary()
        self._lock = Lock()

    def add(
        self,
        name: str,
        owner: str,
        upload: IO[bytes],
        settings: Settings | None = None,
        example: str | None = None,
    ) -> str:
        """Store a file, start its analysis and return its id."""
        record = self.store.create(name, owner, upload, settings or Settings(), example)
        self._start(record, record.settings)
        return record.id

    def add_example(self, key: str, owner: str) -> str:
        """The owner's untouched copy of an example, or else a new one."""
        example = EXAMPLES[key]
        for record in self.store.records(owner):
            untouched = record.example == key and record.results and record.settings == example.settings
            if untouched and not self.store.marks(record.id, ""):
                return record.id
        return self.add(example.title, owner, io.BytesIO(example.load().to_parquet()), example.settings, key)

    def analysis(self, id: str) -> Analysis:
        with self._lock_for(id):
            with self._lock:
                if id in self._open:
                    return self._open[id]
            record = self.store.record(id)
            if record.results is None:
                raise StoreError("This table has not been analysed yet.")
            table = read_table(self.store.upload(id), record.settings, record.name)
            stored = Analysis.from_arrays(table, _unjudged(record.settings), self.store.results(record))
            return self._hold(id, _judged(stored, record.settings))

    def job(self, id: str) -> Job | None:
        """The latest run of this analysis since the server started."""
        return self._running.get(id)

    def apply(self, id: str, settings: Settings) -> Job | None:
        """Change the settings, by a job if they need a new run. Until it ends, the old ones stand."""
        with self._lock_for(id):
            record = self.store.record(id)
            if record.results and _unjudged(settings) == _unjudged(record.settings):
                analysis = _judged(self.analysis(id), settings)
                self.store.update(id, settings=settings, summary=analysis.summary)
                self._hold(id, analysis)
                return None
            return self._start(self.store.update(id, pending=settings, error=""), settings)

    def change(self, id: str, **changes: Any) -> Job | None:
        return self.apply(id, replace(self.store.record(id).settings, **changes))

    def resume(self, id: str) -> Job:
        """Run again what was interrupted, cancelled or failed."""
        record = self.store.record(id)
        settings = record.pending or record.settings
        return self._start(self.store.update(id, pending=settings, error=""), settings)

    def cancel(self, id: str) -> None:
        if job := self.job(id):
            job.cancel()
        self.store.update(id, pending=None)

    def detect(self, id: str, keys: list[str]) -> Job:
        """Compute further detectors as a job."""

        def work() -> None:
            analysis = self.analysis(id)
            for done, key in enumerate(keys):
                step = progress.stage(done / len(keys), (done + 1) / len(keys), DETECTORS[key].title)
                with workers(*self._workers), step:
                    refusal(analysis, key)

        return self.jobs.submit("Scoring the rows", work)

    def marks(self, id: str) -> Marks:
        return self.store.marks(id, self._sheet(id))

    def mark(self, id: str, rows: Iterable[int], mark: str | None = None, note: str | None = None) -> None:
        lines = self.analysis(id).table.lines[list(rows)]
        self.store.set_marks(id, self._sheet(id), lines.tolist(), mark, note)

    def delete(self, id: str, owner: str) -> None:
        with self._lock_for(id):
            if self.store.record(id).owner != owner:
                raise StoreError("Only the browser that started an analysis can delete it.")
            if job := self.job(id):
                job.cancel()
            self.store.delete(id)
            with self._lock:
                self._open.pop(id, None)

    def _start(self, record: Record, settings: Settings) -> Job:
        with self._lock_for(record.id):
            if earlier := self.job(record.id):
                earlier.cancel()
            job = self.jobs.submit(f"Analysing {record.name}", lambda: self._run(record, settings))
            self._running[record.id] = job
        return job

    def _run(self, record: Record, settings: Settings) -> None:
        try:
            with progress.stage(0, 0.1, "Reading the table"):
                table = read_table(self.store.upload(record.id), settings, record.name)
            with workers(*self._workers), progress.stage(0.1, 0.97):
                fresh = analyze(table, _unjudged(settings))
            before = self._flagged_before(record, settings)
            with self._lock_for(record.id), progress.stage(0.97, 1, "Saving"):
                # A cutoff moved while the job ran stays where it was put.
                now = self.store.record(record.id).settings
                moved = [name for name in JUDGING if getattr(now, name) != getattr(record.settings, name)]
                settings = replace(settings, **{name: getattr(now, name) for name in moved})
                analysis = _judged(fresh, settings)
                changes = {"settings": settings, "summary": analysis.summary, "flagged_before": before}
                self.store.save_results(record.id, fresh.to_arrays(), pending=None, error="", **changes)
                self._hold(record.id, analysis)
        except Cancelled:
            raise
        except Exception as error:
            message = message_for(error)
            first_run = {"error": message, "settings": settings} if record.results is None else {}
            with suppress(StoreError):
                self.store.update(record.id, pending=None, **first_run)
            raise StoreError(message) from None

    def _flagged_before(self, record: Record, settings: Settings) -> list[int]:
        if record.results is None or not settings.exclude:
            return []
        if settings.exclude == record.settings.exclude:
            return list(record.flagged_before)
        before = self.analysis(record.id)
        return before.table.lines[np.flatnonzero(before.is_outlier)].tolist()

    def _sheet(self, id: str) -> str:
        return self.analysis(id).table.assumed.get("sheet") or ""

    def _hold(self, id: str, analysis: Analysis) -> Analysis:
        with self._lock:
            self._open[id] = analysis
        return analysis

    def _lock_for(self, id: str) -> RLock:
        with self._lock:
            return self._locks.setdefault(id, RLock())


def _weight(analysis: Analysis) -> int:
    return min(max(analysis.table.cells.size, OPEN_CELLS // OPEN_ANALYSES), OPEN_CELLS)


def _unjudged(settings: Settings) -> Settings:
    """Results are stored under these, so that moving a cutoff rewrites only the record."""
    return replace(settings, **{name: getattr(Settings(), name) for name in JUDGING})


def _judged(analysis: Analysis, settings: Settings) -> Analysis:
    if analysis.settings == settings:
        return analysis
    return analysis.rejudge(**{name: getattr(settings, name) for name in JUDGING})
