"""Arrow releases the GIL, so blocks and columns can be worked on side by side."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 8


def in_order(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[tuple[Item, Result]]:
    """Each item with its result. Unlike `Executor.map`, this holds only a few items at a time."""
    threads = min(pa.cpu_count(), _MOST_THREADS)
    pending: deque[tuple[Item, Future[Result]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            try:
                pending.append((item, pool.submit(work, item)))
            except RuntimeError as error:  # no room for another thread's stack
                raise MemoryError from error
            if len(pending) > 2 * threads:
                first, future = pending.popleft()
                yield first, future.result()
        for item, future in pending:
            yield item, future.result()
