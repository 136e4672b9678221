"""Results that are worked out once, and live as long as what they belong to."""

from collections.abc import Callable, Hashable
from functools import wraps
from threading import RLock
from typing import Any, Concatenate, ParamSpec, TypeVar
from weakref import WeakValueDictionary

Owner = TypeVar("Owner")
P = ParamSpec("P")
T = TypeVar("T")

_locks: WeakValueDictionary[Hashable, RLock] = WeakValueDictionary()
_locking = RLock()


def remembered(function: Callable[Concatenate[Owner, P], T]) -> Callable[Concatenate[Owner, P], T]:
    """Keep the result on the first argument. Threads wait only for the result that they ask for."""

    @wraps(function)
    def once(owner: Owner, /, *args: P.args, **kwargs: P.kwargs) -> T:
        memo, key = _memo(owner), _key(function, args)
        if key not in memo:
            with _locking:
                lock = _locks.setdefault((id(memo), key), RLock())
            with lock:
                if key not in memo:
                    memo[key] = function(owner, *args, **kwargs)
        return memo[key]

    return once


def is_remembered(function: Callable[..., Any], owner: object, *args: Hashable) -> bool:
    return _key(function, args) in _memo(owner)


def sharing_memo(owner: object, twin: T) -> T:
    """From now on, what either remembers the other does too."""
    vars(twin)["_memo"] = _memo(owner)
    return twin


def _memo(owner: object) -> dict[Hashable, Any]:
    return vars(owner).setdefault("_memo", {})


def _key(function: Callable[..., Any], args: tuple[Any, ...]) -> Hashable:
    return function.__module__, function.__qualname__, *args
