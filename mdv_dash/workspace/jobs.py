"""Work that runs off the request thread, a few jobs at a time, with progress and cancel."""

import logging
import secrets
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Event, Lock

from mdv_dash.backend import progress
from mdv_dash.backend.errors import Cancelled, MDVDashError

REMEMBERED = 500
SECONDS_TO_JUDGE_PACE = 3

logger = logging.getLogger("mdv_dash")


def message_for(error: BaseException) -> str:
    """What to tell the user. A fault of ours is logged by its place alone: its text may quote a cell."""
    if isinstance(error, MDVDashError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The server ran out of memory. Try fewer rows or columns."
    logger.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return (
        "Something went wrong inside MDV Dash. Your stored analyses are safe; the server's log has the place."
    )


@dataclass(eq=False)
class Job:
    title: str
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    fraction: float = 0.0
    label: str = ""
    error: str = ""
    faulty: bool = False
    """Whether the error is ours."""
    cancelled: bool = False
    started: float | None = None
    ended: Event = field(default_factory=Event)
    future: Future[None] = field(default_factory=Future)

    @property
    def seconds_left(self) -> float | None:
        """At the pace so far, once there is enough of it to go by."""
        elapsed = time.monotonic() - self.started if self.started else 0
        if elapsed < SECONDS_TO_JUDGE_PACE or self.fraction < 0.02:
            return None
        return elapsed * (1 - self.fraction) / self.fraction

    def cancel(self) -> None:
        self.cancelled = not self.ended.is_set() or self.cancelled
        if self.future.cancel():
            self.ended.set()

    def run(self, work: Callable[[], object]) -> None:
        self.started = time.monotonic()
        try:
            with progress.listening(self._hear):
                work()
        except Cancelled:
            pass
        except Exception as error:
            self.error, self.faulty = message_for(error), not isinstance(error, MDVDashError)
        finally:
            self.ended.set()

    def _hear(self, fraction: float, label: str) -> None:
        if self.cancelled:
            raise Cancelled
        self.fraction, self.label = max(fraction, self.fraction), label


class Jobs:
    def __init__(self, at_once: int) -> None:
        self._pool = ThreadPoolExecutor(at_once, "job")
        self._jobs: dict[str, Job] = {}
        self._lock = Lock()

    def submit(self, title: str, work: Callable[[], object]) -> Job:
        job = Job(title)
        with self._lock:
            for old in [old for old in self._jobs.values() if old.ended.is_set()][:-REMEMBERED]:
                del self._jobs[old.id]
            job.future = self._pool.submit(job.run, work)
            self._jobs[job.id] = job
        return job

    def find(self, id: str | None) -> Job | None:
        return self._jobs.get(id or "")

    def place_in_queue(self, job: Job) -> int:
        """1 for the next to start; 0 once it has started."""
        with self._lock:
            waiting = [
                other for other in self._jobs.values() if not (other.future.running() or other.future.done())
            ]
        return waiting.index(job) + 1 if job in waiting else 0

    def close(self) -> None:
        for job in list(self._jobs.values()):
            job.cancel()
        self._pool.shutdown()
