"""What `analysis.json` holds, in every format so far, and what can be saved of a damaged one."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from mdv_dash.backend.settings import Settings
from mdv_dash.workspace.errors import StoreError

FORMAT = 2

EARLIER_VERSION = "An earlier version of MDV Dash stored this analysis"
LOST_SETTINGS = "The stored settings were damaged, and some may be back at their defaults"


@dataclass(frozen=True)
class Record:
    id: str
    name: str
    owner: str
    """Stands for the browser that lists it; empty until one opens it."""
    created: float
    settings: Settings
    example: str | None = None
    results: str | None = None
    """The file that holds the results for `settings`, once there are any."""
    summary: str = ""
    pending: Settings | None = None
    """The settings of a job that was asked for and has not ended."""
    error: str = ""
    """Why there are no results."""
    stale: str = ""
    """Why the results cannot be used, so that the analysis must run again."""
    notice: str = ""
    """What the page says about a run that nobody asked for."""
    baseline: str = ""
    """The id of the baseline that it is judged against. Its own copy of that is what counts."""
    baseline_name: str = ""

    @property
    def ready(self) -> bool:
        return bool(self.results) and not self.stale

    @property
    def refused(self) -> bool:
        """Whether the file could never be analysed, so that it holds nobody's work."""
        return bool(self.error) and not (self.results or self.stale)

    @property
    def wanted(self) -> Settings:
        """The settings last asked for."""
        return self.pending or self.settings


def encode(record: Record) -> bytes:
    return json.dumps({"format": FORMAT} | asdict(record)).encode()


def decode(id: str, content: bytes) -> Record | None:
    """`None` if it is damaged."""
    try:
        stored = json.loads(content)
        if (version := stored["format"]) <= FORMAT:
            record = Record(
                **{name: _checked(name, stored[name]) for name in _KINDS if name in stored}, id=id
            )
            return replace(record, stale=EARLIER_VERSION) if version == 1 and record.results else record
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    raise StoreError("A newer version of MDV Dash stored this analysis. Upgrade to open it.")


def salvage(id: str, content: bytes, created: float) -> Record:
    """A record of the fields that can still be read, to be run again."""
    text, found = content.decode(errors="replace"), {}
    for name in ("name", "owner", "created", "settings", "example", "baseline", "baseline_name"):
        with suppress(ValueError, TypeError, AttributeError):
            value, _ = json.JSONDecoder().raw_decode(text.partition(f'"{name}": ')[2])
            found[name] = _checked(name, value)
    return replace(Record(id, "table", "", created, Settings(), stale=LOST_SETTINGS), **found)


_KINDS: dict[str, Any] = {field.name: field.type for field in fields(Record) if field.name != "id"}


def _checked(name: str, value: Any) -> Any:
    if name in ("settings", "pending") and value is not None:
        value = Settings(
            **{field.name: value[field.name] for field in fields(Settings) if field.name in value}
        )
    if not isinstance(value, _KINDS[name]):
        raise TypeError(name)
    return value
