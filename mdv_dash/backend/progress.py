"""Progress and cancelling, carried by context so that no numerical signature has to."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import NamedTuple

Listener = Callable[[float, str], None]


class _Span(NamedTuple):
    listener: Listener
    start: float
    width: float
    label: str


_current = ContextVar("progress", default=_Span(lambda fraction, label: None, 0.0, 1.0, ""))  # noqa: B039
_reported = ContextVar("reported", default=0.0)


@contextmanager
def _inside(span: _Span) -> Iterator[None]:
    token = _current.set(span)
    try:
        report(0.0)
        yield
        report(1.0)
    finally:
        _current.reset(token)


def listening(listener: Listener) -> AbstractContextManager[None]:
    """Tell `listener(fraction, label)` of the work done inside. It may raise `Cancelled`."""
    return _inside(_Span(listener, 0.0, 1.0, ""))


def stage(start: float, end: float, label: str = "") -> AbstractContextManager[None]:
    """Make the work inside count as the part from `start` to `end` of the enclosing stage."""
    outer = _current.get()
    width = (end - start) * outer.width
    return _inside(_Span(outer.listener, outer.start + start * outer.width, width, label or outer.label))


def report(fraction: float) -> None:
    """Say how much of the current stage is done. This is also where a cancel takes effect."""
    span = _current.get()
    _reported.set(span.start + fraction * span.width)
    checkpoint()


def checkpoint() -> None:
    """Repeat the last report, so that a cancel takes effect inside a long step."""
    span = _current.get()
    span.listener(_reported.get(), span.label)
