"""One server's analyses: start them, keep them, and hold the recent ones open."""

import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock, RLock
from typing import IO, Any
from weakref import WeakValueDictionary

from cachetools import LRUCache

from mdv_dash.backend import progress
from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.baseline.batch import BatchAnalysis
from mdv_dash.backend.baseline.file import to_bytes
from mdv_dash.backend.baseline.fitted import Fitted
from mdv_dash.backend.blocks import workers
from mdv_dash.backend.detectors.registry import DETECTORS
from mdv_dash.backend.errors import Cancelled, MDVDashError
from mdv_dash.backend.settings import READING, Settings
from mdv_dash.backend.tables import read_table
from mdv_dash.backend.views.focus import refusal
from mdv_dash.backend.views.marks import Marks
from mdv_dash.examples import EXAMPLES
from mdv_dash.workspace.baselines import About, Baselines
from mdv_dash.workspace.changes import judged, judging, unjudged
from mdv_dash.workspace.errors import NotReady, StoreError
from mdv_dash.workspace.jobs import Job, Jobs, message_for
from mdv_dash.workspace.reading import sheet_of
from mdv_dash.workspace.record import Record
from mdv_dash.workspace.runs import Run, Stale, compute, reopen
from mdv_dash.workspace.store import Against, Store

OPEN_ANALYSES = 12
OPEN_CELLS = 36_000_000
SHORT_FILE = 100_000


class Workspace:
    def __init__(
        self,
        folder: Path,
        jobs: int = 2,
        n_jobs: int | None = None,
        scheduler: str | None = None,
        quota: float | None = None,
        baseline: Path | None = None,
    ) -> None:
        """With the file of a `baseline`, every upload is judged against that unless it names another."""
        self.against = Against.of("", baseline.name, baseline.read_bytes()) if baseline else None
        with workers(n_jobs, scheduler):  # A wrong address should fail now, not at the first upload.
            self.store = Store(folder, quota)
        self.baselines = Baselines(self.store)
        # Exports have a queue of their own, so that none waits behind a long analysis.
        self.jobs, self.exports = Jobs(jobs), Jobs(jobs)
        self._workers = (n_jobs, scheduler)
        self._open: LRUCache[str, Run] = LRUCache(OPEN_CELLS, getsizeof=_weight)
        self._running: WeakValueDictionary[str, Job] = WeakValueDictionary()
        self._locks: WeakValueDictionary[str, RLock] = WeakValueDictionary()
        self._lock = Lock()

    def close(self) -> None:
        self.jobs.close()
        self.exports.close()

    def add(
        self,
        name: str,
        owner: str,
        upload: IO[bytes],
        settings: Settings | None = None,
        example: str | None = None,
        against: Against | None = None,
    ) -> str:
        """Store a file, start its analysis and return its id. It takes the place of files refused earlier."""
        against = against or (None if example else self.against)
        settings = settings or (against.settings if against else Settings())
        record = self.store.create(name, owner, upload, settings, example, against)
        for earlier in self.store.records(owner):
            self.forget_if_refused(earlier.id, owner)
        self._start(record.id, record.settings)
        return record.id

    def add_example(self, key: str, owner: str) -> str:
        """The owner's untouched copy of an example, or else a new one."""
        example = EXAMPLES[key]
        for record in self.store.records(owner):
            as_given = record.example == key and record.ready and record.settings == example.settings
            if as_given and self.store.review(record.id).untouched:
                return record.id
        against = None
        if (history := example.history()) is not None:
            fitted = Fitted.fit(read_table(history, example.settings), example.settings)
            against = Against("", "the earlier weeks", to_bytes(fitted), example.settings)
        return self.add(
            example.title, owner, io.BytesIO(example.load().to_parquet()), example.settings, key, against
        )

    def baseline(self, id: str, owner: str) -> Against:
        return Against.of(id, self.baselines.about(id, owner).name, self.baselines.content(id))

    def check(self, id: str, baseline: str, owner: str) -> str:
        """Start a new analysis, of this one's file against a baseline, and return its id."""
        record, against = self.store.record(id), self.baseline(baseline, owner)
        chosen = {
            name: value
            for name in READING
            if (value := getattr(record.settings, name)) != getattr(Settings(), name)
        }
        with self.store.upload(id).open("rb") as upload:
            return self.add(record.name, owner, upload, replace(against.settings, **chosen), against=against)

    def matching(self, record: Record, owner: str) -> list[About]:
        """The owner's baselines that a file could be checked against, even one too short to analyse alone."""
        if record.baseline_name or not self.baselines.of(owner):
            return []
        names = list(reading.roles) if (reading := self.store.reading(record)) else []
        if record.refused and self.store.upload(record.id).stat().st_size < SHORT_FILE:
            with suppress(MDVDashError):
                names = list(read_table(self.store.upload(record.id), record.settings).columns)
        return self.baselines.matching(owner, names)

    def make_baseline(self, id: str, name: str, owner: str) -> Job:
        def work() -> None:
            with workers(*self._workers):
                self.baselines.create(name, owner, id, self.analysis(id), self.store.review(id))

        return self.jobs.submit("Making the baseline", work)

    def add_to_baseline(self, id: str, owner: str, rows: bool = True) -> Job:
        """Teach a batch's baseline its marks, and with `rows` add those that are accepted."""

        def work() -> None:
            analysis, baseline = self.analysis(id), self.store.record(id).baseline
            if rows and isinstance(analysis, BatchAnalysis):
                with workers(*self._workers):
                    self.baselines.extend(baseline, owner, id, analysis, self.store.review(id))
            else:
                self.baselines.remember(
                    baseline, owner, lambda old: old.taught(analysis, self.marks(id, analysis))
                )

        return self.jobs.submit("Adding to the baseline", work)

    def open(self, id: str) -> tuple[Record, Run]:
        """The record and its results. Raises `NotReady`, having started a job, if they must be made again."""
        with self._lock_for(id):
            record = self.store.record(id)
            if record.ready:
                try:
                    return record, self._held(id) or self._hold(id, reopen(self.store, record))
                except Stale as reason:
                    record = self.store.update(id, stale=str(reason))
            if record.stale and not record.error and not self.is_running(id):
                self._start(id, record.wanted)
            again = f"{record.stale}, so it is being run again."
            raise NotReady(
                record.error or (again if record.stale else "This table has not been analysed yet.")
            )

    def analysis(self, id: str) -> Analysis:
        """The results, after a wait if they must be made again."""
        with suppress(NotReady):
            return self.open(id)[1].analysis
        job = self.job(id) if self.store.record(id).stale else None
        while job and not job.ended.wait(0.1):
            progress.report(0)
        return self.open(id)[1].analysis

    def job(self, id: str) -> Job | None:
        """The latest run of this analysis since the server started."""
        return self._running.get(id)

    def is_running(self, id: str) -> bool:
        return bool((job := self.job(id)) and not job.ended.is_set() and not job.cancelled)

    def wanted(self, record: Record) -> Settings:
        """The settings that a change starts from: those of the run under way, if there is one."""
        return record.wanted if self.is_running(record.id) or not record.ready else record.settings

    def revise(self, id: str, change: Callable[[Settings], Settings]) -> Job | None:
        """Change the settings last asked for, by a job if need be. Until it ends, the old ones stand."""
        with self._lock_for(id):
            record = self.store.record(id)
            base = self.wanted(record)
            settings = change(base)
            if record.ready and unjudged(settings) == unjudged(record.settings):
                self._judge(id, settings, pending=None)
                self._stop(id)
                return None
            if not (self.is_running(id) and unjudged(settings) == unjudged(base)):
                return self._start(id, settings)
            # The run under way serves, and takes up the new cutoff when it ends.
            if record.ready:
                self._judge(id, replace(record.settings, **judging(settings)), pending=settings)
            else:
                self.store.update(id, pending=settings)
            return self.job(id)

    def change(self, id: str, **changes: Any) -> Job | None:
        return self.revise(id, lambda settings: replace(settings, **changes))

    def resume(self, id: str) -> Job:
        """Run again what was interrupted, cancelled or failed."""
        return self._start(id, self.store.record(id).wanted)

    def cancel(self, id: str) -> None:
        with self._lock_for(id):
            self._stop(id)
            self.store.update(id, pending=None)

    def detect(self, id: str, keys: list[str]) -> Job:
        """Compute further detectors as a job."""

        def work() -> None:
            analysis = self.open(id)[1].analysis
            for done, key in enumerate(keys):
                step = progress.stage(done / len(keys), (done + 1) / len(keys), DETECTORS[key].title)
                with workers(*self._workers), step:
                    refusal(analysis, key)

        return self.jobs.submit("Scoring the rows", work)

    def marks(self, id: str, analysis: Analysis) -> Marks:
        return self.store.review(id).marks(sheet_of(analysis))

    def delete(self, id: str, owner: str) -> None:
        with self._lock_for(id):
            if self.store.record(id).owner != owner:
                raise StoreError("Only the browser that started an analysis can delete it.")
            self._stop(id)
            self.store.delete(id)
            with self._lock:
                self._open.pop(id, None)

    def forget_if_refused(self, id: str, owner: str) -> None:
        with suppress(StoreError):
            if self.store.record(id).refused:
                self.delete(id, owner)

    def _judge(self, id: str, settings: Settings, pending: Settings | None) -> None:
        run = self.open(id)[1]
        analysis = judged(run.analysis, settings)
        self.store.update(id, settings=settings, summary=analysis.summary, pending=pending)
        self._hold(id, replace(run, analysis=analysis))

    def _stop(self, id: str) -> None:
        if job := self._running.get(id):
            job.cancel()

    def _start(self, id: str, settings: Settings) -> Job:
        with self._lock_for(id):
            record = self.store.update(id, pending=settings, error="")
            self._stop(id)
            job = self._running[id] = self.jobs.submit(f"Analysing {record.name}", lambda: self._run(record))
        return job

    def _run(self, record: Record) -> None:
        id = record.id
        try:
            with workers(*self._workers), progress.stage(0, 0.97):
                fresh = compute(self.store, record, self._held(id))
            # A job is stopped under this lock, and a stage does not begin in a stopped job.
            with self._lock_for(id), progress.stage(0.97, 1, "Saving"):
                analysis, wanted = fresh.run.analysis, self.store.record(id).wanted
                if judging(wanted) != judging(record.wanted):
                    analysis = judged(analysis, wanted)
                done = {"settings": analysis.settings, "summary": analysis.summary, "notice": fresh.notice}
                if record.baseline and not record.results:
                    self._recall(record, analysis)
                self.store.save_results(id, fresh.reading, fresh.arrays, pending=None, stale="", **done)
                self._hold(id, replace(fresh.run, analysis=analysis))
        except Cancelled:
            raise
        except Exception as error:
            message = message_for(error)
            with self._lock_for(id), progress.stage(1, 1), suppress(StoreError):
                unusable = {} if record.ready else {"error": message}
                first = {} if record.results else {"settings": record.wanted}
                self.store.update(id, pending=None, **unusable, **first)
            raise StoreError(message) from None

    def _recall(self, record: Record, analysis: Analysis) -> None:
        try:
            memory = self.baselines.about(record.baseline).memory
        except StoreError:  # It was deleted while the batch waited.
            return
        for edit in memory.edits(analysis):
            self.store.review(record.id).apply(edit)

    def _held(self, id: str) -> Run | None:
        with self._lock:
            return self._open.get(id)

    def _hold(self, id: str, run: Run) -> Run:
        with self._lock:
            self._open[id] = run
        return run

    def _lock_for(self, id: str) -> RLock:
        with self._lock:
            return self._locks.setdefault(id, RLock())


def _weight(run: Run) -> int:
    return min(max(run.analysis.table.cells.size, OPEN_CELLS // OPEN_ANALYSES), OPEN_CELLS)
