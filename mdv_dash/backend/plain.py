"""Records as plain data: named arrays, and one JSON text that says how they fit together.

Reading runs no code from the file. It can only fill the record types that the caller allows.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def _name(kind: type) -> str:
    """With its module, because two checks may give their records one name."""
    return f"{kind.__module__.rpartition('.')[2]}.{kind.__name__}"


def to_plain(record: object) -> Arrays:
    """Arrays of one type are laid end to end, because a wide table's model has thousands."""
    parts: dict[str, list[NDArray[Any]]] = {}
    sizes: dict[str, int] = {}

    def encoded(item: Any) -> Any:
        if isinstance(item, np.ndarray):
            start = sizes.get(name := item.dtype.name, 0)
            parts.setdefault(name, []).append(item.ravel())
            sizes[name] = start + item.size
            return {"array": [name, start, item.shape]}
        if is_dataclass(item):
            return {
                "record": [
                    _name(type(item)),
                    {f.name: encoded(getattr(item, f.name)) for f in fields(item)},
                ]
            }
        if isinstance(item, dict):
            return {"dict": [[encoded(key), encoded(value)] for key, value in item.items()]}
        if isinstance(item, tuple | list):
            items = [encoded(part) for part in item]
            return {"tuple": items} if isinstance(item, tuple) else items
        return item.item() if isinstance(item, np.generic) else item

    layout = np.frombuffer(json.dumps(encoded(record)).encode(), np.uint8)
    return {"layout": layout} | {f"all_{name}": np.concatenate(own) for name, own in parts.items()}


def from_plain(arrays: Mapping[str, NDArray[Any]], allowed: Iterable[type]) -> Any:
    """Raises `ValueError`, `LookupError` or `TypeError` if the arrays hold no such record."""
    types, held = {_name(kind): kind for kind in allowed}, dict(arrays)

    def decoded(item: Any) -> Any:
        match item:
            case {"array": [name, start, shape]}:
                return held[f"all_{name}"][start : start + int(np.prod(shape))].reshape(shape)
            case {"record": [name, dict(values)]}:
                return types[name](**{key: decoded(value) for key, value in values.items()})
            case {"dict": pairs}:
                return {decoded(key): decoded(value) for key, value in pairs}
            case {"tuple": parts}:
                return tuple(map(decoded, parts))
            case list():
                return list(map(decoded, item))
        return item

    return decoded(json.loads(held["layout"].tobytes()))
