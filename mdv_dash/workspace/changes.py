"""Settings that several people change: each changes only what they touched."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from mdv_dash.backend.analysis import JUDGING, Analysis
from mdv_dash.backend.errors import SettingsError
from mdv_dash.backend.settings import OPTIONS, Settings


class Conflict(SettingsError):
    """Someone else has given a setting another value."""


def merged(seen: Settings, mine: Settings, now: Settings, insist: bool = False) -> Settings:
    """`now`, with what `mine` changes of `seen`. Columns and lines count one by one."""
    changes: dict[str, Any] = {}
    for name in (field.name for field in fields(Settings)):
        old, new, theirs = (getattr(settings, name) for settings in (seen, mine, now))
        if new == old:
            continue
        if name in ("log", "exclude"):
            removed = set(old) - set(new)
            added = [item for item in new if item not in set(old)] if name == "log" else set(new) - set(old)
            changes[name] = tuple(item for item in dict.fromkeys([*theirs, *added]) if item not in removed)
        elif isinstance(new, Mapping):
            kept = {key: value for key, value in theirs.items() if key in new or key not in old}
            changes[name] = kept | {key: value for key, value in new.items() if value != old.get(key)}
        elif theirs in (old, new) or insist:
            changes[name] = new
        else:
            title = OPTIONS[name].title if name in OPTIONS else name.capitalize()
            raise Conflict(
                f"Someone else has just set {title} to {'automatic' if theirs is None else theirs}."
            )
    return replace(now, **changes)


def judging(settings: Settings) -> dict[str, Any]:
    """The settings that can change without a new run."""
    return {name: getattr(settings, name) for name in JUDGING}


def unjudged(settings: Settings) -> Settings:
    """Results are stored under these, so that moving a cutoff rewrites only the record."""
    return replace(settings, **judging(Settings()))


def judged(analysis: Analysis, settings: Settings) -> Analysis:
    """Raises if a setting does not fit the table: once stored, it would keep the page from opening."""
    if judging(analysis.settings) != judging(settings):
        analysis = analysis.rejudge(**judging(settings))
    if settings.estimator != Settings().estimator:
        analysis.detect("robust_distance")
    return analysis
