"""Run pure functions over blocks of work: on threads by default, on a Dask cluster on request."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from numbers import Integral
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from joblib.parallel import get_active_backend

from mdv_dash.backend.errors import SettingsError
from mdv_dash.backend.progress import report

T = TypeVar("T")

CONNECT_SECONDS = 5


class Shared:
    """A record of large arrays that many tasks read. Dask sends an argument once if it says it is large."""

    def __sizeof__(self) -> int:
        return sum(getattr(value, "nbytes", sys.getsizeof(value)) for value in vars(self).values())


def spans(n: int, size: int) -> list[tuple[int, int]]:
    """Cut `range(n)` into (start, stop) pairs of at most `size`."""
    return [(start, min(start + size, n)) for start in range(0, n, size)]


def stream_blocks(func: Callable[..., T], tasks: Sequence[tuple[Any, ...]]) -> Iterator[T]:
    """Yield `func(*task)` for each task, in order, and report progress after each.

    Pass a large array or `Shared` as an argument of its own, the same object in every task: Dask then
    sends it once. A cancel waits for the running tasks, so keep each well under a second.
    """
    # One task runs in place: a pool costs 10 ms, which is more than most small jobs.
    n_jobs = (get_active_backend()[1] or -1) if len(tasks) > 1 else 1
    parallel = Parallel(n_jobs, prefer="threads", return_as="generator", batch_size=1)
    results = parallel(delayed(func)(*task) for task in tasks)
    try:
        for done, result in enumerate(results, 1):
            report(done / len(tasks))
            yield result
    except BaseException as error:
        results.throw(error)  # Drops the waiting tasks; closing would also warn about them.


def run_blocks(func: Callable[..., T], tasks: Sequence[tuple[Any, ...]]) -> list[T]:
    """`stream_blocks`, as a list."""
    return list(stream_blocks(func, tasks))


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
