"""Run pure functions over blocks of work: on threads by default, on a Dask cluster on request."""

import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from numbers import Integral
from threading import Lock
from typing import Any, TypeVar

from joblib import cpu_count, parallel_config
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from mdv_dash.backend.errors import MDVDashError, SettingsError
from mdv_dash.backend.progress import report

T = TypeVar("T")
Tasks = Sequence[tuple[Any, ...]]

CONNECT_SECONDS = 5
# Tasks handed out for each thread. More would only pile up results.
AHEAD = 4
# How often a cluster may lose the same task.
RETRIES = 3
LARGE_BYTES = 100_000

_cores = cache(cpu_count)


class Shared:
    """A record of large arrays that many tasks read. Dask is sent it once."""

    @property
    def nbytes(self) -> int:
        return sum(getattr(value, "nbytes", sys.getsizeof(value)) for value in vars(self).values())


def spans(n: int, size: int) -> list[tuple[int, int]]:
    """Cut `range(n)` into (start, stop) pairs of at most `size`."""
    return [(start, min(start + size, n)) for start in range(0, n, size)]


def stream_blocks(func: Callable[..., T], tasks: Tasks) -> Iterator[T]:
    """Yield `func(*task)` for each task, in order, and report progress after each.

    Pass a large array or `Shared` as an argument of its own, the same object in every task: Dask then
    sends it once. A cancel takes effect between tasks, so keep each well under a second.
    """
    backend, n_jobs = get_active_backend()
    threads = min(n_jobs if n_jobs and n_jobs > 0 else _cores() + 1 + (n_jobs or -1), len(tasks))
    if len(tasks) > 1 and hasattr(backend, "client"):
        results = _on_cluster(backend.client, func, tasks)
    else:
        results = _on_threads(threads, func, tasks) if threads > 1 else (func(*task) for task in tasks)
    with closing(results):
        for done, result in enumerate(results, 1):
            report(done / len(tasks))
            yield result


def run_blocks(func: Callable[..., T], tasks: Tasks) -> list[T]:
    """`stream_blocks`, as a list."""
    return list(stream_blocks(func, tasks))


def _in_order(submit: Callable[..., Any], tasks: Tasks, threads: int) -> Generator[Any]:
    futures: deque[Any] = deque()
    for task in tasks:
        futures.append(submit(*task))
        if len(futures) >= AHEAD * threads:
            yield futures.popleft().result()
    while futures:
        yield futures.popleft().result()


def _on_threads(threads: int, func: Callable[..., T], tasks: Tasks) -> Generator[T]:
    # Not joblib's pool, which polls: that costs 10 ms, more than most small jobs.
    pool = ThreadPoolExecutor(threads)
    try:
        yield from _in_order(lambda *task: pool.submit(func, *task), tasks, threads)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _on_cluster(client: Any, func: Callable[..., T], tasks: Tasks) -> Generator[T]:
    """Dask cannot make again what was sent to a worker that died, so send it again and go on."""
    from distributed import KilledWorker

    sent: dict[int, Any] = {}

    def submit(*task: Any) -> Any:
        for arg in task:
            if getattr(arg, "nbytes", 0) > LARGE_BYTES and id(arg) not in sent:
                sent[id(arg)] = client.scatter([arg], hash=False)[0]
        return client.submit(func, *(sent.get(id(arg), arg) for arg in task), pure=False)

    done = failures = 0
    while failures <= RETRIES:
        sent.clear()
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
            for result in _in_order(submit, tasks[done:], max(sum(client.nthreads().values()), 1)):
                done, failures = done + 1, 0
                yield result
            return
        except (CancelledError, KilledWorker, OSError):
            failures += 1
    raise MDVDashError(
        "The Dask cluster keeps losing its workers. See whether they run out of memory, "
        "or leave out the scheduler to compute on this machine."
    )


class _OneBlasThread:
    """The limit is the whole process's, so the first to come sets it and the last to leave lifts it."""

    def __init__(self) -> None:
        self._lock, self._inside, self._limit = Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._inside:
                self._limit.enter_context(_blas().limit(limits=1, user_api="blas"))
            self._inside += 1
        try:
            yield
        finally:
            with self._lock:
                self._inside -= 1
                if not self._inside:
                    self._limit.close()


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  # The kernels use SciPy's BLAS, which must be loaded to be found.

    return ThreadpoolController()


one_blas_thread = _OneBlasThread()
"""`with one_blas_thread():` keeps BLAS to one thread. Any number of threads may be inside at once."""


@contextmanager
def workers(n_jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Run the blocks inside on `n_jobs` threads, or on the Dask cluster at the address `scheduler`.

    `None` and -1 take all there is: every core, or what an enclosing `joblib.parallel_config` allows.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise SettingsError(f"n_jobs must be a number of threads, or -1 for all cores; it is {n_jobs!r}.")
    with ExitStack() as stack:
        if scheduler:
            client = stack.enter_context(_connect(scheduler))
            stack.enter_context(parallel_config("dask", client=client))
        if n_jobs not in (None, -1):
            stack.enter_context(parallel_config(n_jobs=n_jobs))
        yield


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SettingsError(
            "A scheduler needs Dask, which is not installed. Run: pip install 'dask[distributed]'"
        ) from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise SettingsError(
            f"No Dask scheduler answers at {scheduler}. Check the address (tcp://HOST:8786), "
            "or leave it out to compute on this machine."
        ) from None
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        client.close()
        raise SettingsError(
            f"The Dask scheduler at {scheduler} has no workers. Start some: dask worker {scheduler}"
        ) from None
    return client
