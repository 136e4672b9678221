"""Marks, notes and corrections, kept as a journal of edits: one line of JSON each, only ever appended.

So an edit that arrives twice counts once, any edit can be undone, and damage costs only the lines it hits.
"""

import json
import os
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple

from mdv_dash.backend.views.marks import Marks
from mdv_dash.workspace.errors import writing

BETWEEN_NOTES = " | "
CELL = "cell "
"""With a column's name after it, the field of a corrected cell."""
BLANK = " "
"""The value of a cell corrected to a blank, since an empty value is no correction."""

_TEXT = r'"(?:[^"\\]|\\.)*"'
_FORMAT_1 = re.compile(rf'({_TEXT}): \{{|"(\d+)": (\[{_TEXT}, {_TEXT}\])')


class Place(NamedTuple):
    sheet: str
    line: int
    field: str
    """ "mark", "note", or `CELL` and a column."""


class Entry(NamedTuple):
    value: str = ""
    revision: int = 0
    window: str = ""


@dataclass(frozen=True)
class Edit:
    """One action of one person: give `field` this `value` on every one of `lines`."""

    sheet: str = ""
    lines: Sequence[int] = ()
    field: str = "mark"
    value: str = ""
    seen: int | None = None
    """The revision that they saw. What another window has set since then stands."""
    was: str = ""
    """The note that they were changing. Any other text on the row stays beside theirs."""
    cells: Mapping[tuple[int, str], str | None] | None = None
    """Instead of one value for all, a correction for each (line, column). `None` takes one back."""
    undo: Sequence[str] = ()
    """Instead of all that, the ids of edits to take back, oldest first."""
    window: str = ""
    id: str = ""


@dataclass
class _Done:
    changes: dict[Place, tuple[str, str]] = field(default_factory=dict)
    """The value before and after."""
    skipped: int = 0


class Review:
    _lock = RLock()

    def __init__(self, home: Path) -> None:
        self._path = home / "review.jsonl"
        self._entries: dict[Place, Entry] = {}
        self._done: dict[str, _Done] = {}
        self._marks: dict[str, Marks] = {}
        self._revision = self._read = 0
        self._damaged = False
        with suppress(FileNotFoundError):
            self._take_format_1((home / "marks.json").read_text(encoding="utf-8", errors="replace"))

    @property
    def damaged(self) -> bool:
        """Whether something could not be read, and nobody has said `accept_damage` since."""
        with self._current():
            return self._damaged

    @property
    def untouched(self) -> bool:
        with self._current():
            return not (self._revision or self._entries)

    def accept_damage(self) -> None:
        with self._current():
            self._append({"id": secrets.token_hex(8), "accepted": True, "set": []})

    def marks(self, sheet: str) -> Marks:
        with self._current():
            if sheet not in self._marks:
                lines = {at.line for at, _ in self._filled(sheet) if not at.field.startswith(CELL)}
                self._marks[sheet] = {
                    line: (self._at(sheet, line, "mark").value, self._at(sheet, line, "note").value)
                    for line in sorted(lines)
                }
            return self._marks[sheet]

    def corrections(self, sheet: str) -> dict[tuple[int, str], str]:
        """The corrected cells, by (line, column): a number with a decimal point, a text, or "" if blank."""
        with self._current():
            return {
                (at.line, at.field.removeprefix(CELL)): "" if value == BLANK else value
                for at, value in self._filled(sheet)
                if at.field.startswith(CELL)
            }

    def _filled(self, sheet: str) -> Iterator[tuple[Place, str]]:
        return ((at, entry.value) for at, entry in self._entries.items() if at.sheet == sheet and entry.value)

    def since(self, sheet: str, revision: int | None) -> dict[str, Any]:
        """What a window that has seen `revision` lacks: everything, if that is none of ours."""
        with self._current():
            after = -1 if revision is None or revision > self._revision else revision
            entries = self._entries.items() if after < self._revision else ()
            changes = [
                (at.line, at.field, entry.value)
                for at, entry in entries
                if at.sheet == sheet and entry.revision > after
            ]
            return {"revision": self._revision, "complete": after < 0, "changes": changes}

    def has(self, edit: Edit) -> bool:
        with self._current():
            return edit.id in self._done

    def apply(self, edit: Edit) -> int:
        """Store an edit. Returns how many of its rows were left as another window had set them."""
        with self._current():
            id = edit.id or secrets.token_hex(8)
            if id not in self._done:
                values, skipped = self._undoing(edit.undo) if edit.undo else self._setting(edit)
                lines: dict[tuple[str, str, str], list[int]] = {}
                for at, value in values.items():
                    lines.setdefault((at.sheet, at.field, value), []).append(at.line)
                changes = [[*what, where] for what, where in lines.items()]
                self._append({"id": id, "window": edit.window, "skipped": skipped, "set": changes})
            return self._done[id].skipped

    def _setting(self, edit: Edit) -> tuple[dict[Place, str], int]:
        values, skipped = {}, 0
        wanted = {Place(edit.sheet, int(line), edit.field): edit.value for line in edit.lines}
        if edit.cells is not None:
            wanted = {
                Place(edit.sheet, line, CELL + name): "" if text is None else text or BLANK
                for (line, name), text in edit.cells.items()
            }
        for at, value in wanted.items():
            now = self._at(*at)
            unseen = edit.seen is not None and now.revision > edit.seen and now.window != edit.window
            if at.field == "note":
                values[at] = _merged(now.value, edit.was, value)
            elif now.value == value:
                continue
            elif unseen and now.value:
                skipped += 1
            else:
                values[at] = value
        return values, skipped

    def _undoing(self, ids: Sequence[str]) -> tuple[dict[Place, str], int]:
        values: dict[Place, str] = {}
        skipped = set()
        for id in reversed(ids):
            for at, (before, after) in self._done.get(id, _Done()).changes.items():
                if values.get(at, self._at(*at).value) == after:
                    values[at] = before
                else:
                    skipped.add(at)
        return values, len(skipped)

    def _at(self, sheet: str, line: int, field: str) -> Entry:
        return self._entries.get(Place(sheet, line, field), Entry())

    def _append(self, content: dict[str, Any]) -> None:
        with writing(), self._path.open("ab", buffering=0) as file:
            end = file.seek(0, os.SEEK_END)
            try:
                # The line break comes first, so that a line cut short by a kill spoils no other.
                rest = memoryview(f"\n{json.dumps(content)}".encode())
                while rest:
                    rest = rest[file.write(rest) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(end)
                raise
        self._read = min(self._read, end)
        self._catch_up()

    @contextmanager
    def _current(self) -> Iterator[None]:
        with self._lock:
            self._catch_up()
            yield

    def _catch_up(self) -> None:
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            file.seek(self._read)
            for line in filter(bytes.strip, file):
                self._revision += 1
                self._marks = {}
                try:
                    self._take(json.loads(line))
                except (ValueError, KeyError, TypeError):
                    self._damaged = True
            self._read = file.tell()

    def _take(self, content: dict[str, Any]) -> None:
        done = self._done[content["id"]] = _Done(skipped=content.get("skipped", 0))
        self._damaged &= not content.get("accepted")
        for sheet, name, value, lines in content["set"]:
            entry = Entry(str(value), self._revision, content["window"])
            for at in (Place(sheet, int(line), name) for line in lines):
                done.changes[at] = (self._at(*at).value, entry.value)
                self._entries[at] = entry

    def _take_format_1(self, text: str) -> None:
        """`{sheet: {line: [mark, note]}}`, entry by entry, so that a damaged file gives what it can."""
        sheet = ""
        try:
            self._damaged = not isinstance(json.loads(text), dict)
        except ValueError:
            self._damaged = True
        for name, line, pair in _FORMAT_1.findall(text):
            with suppress(ValueError):
                sheet = json.loads(name) if name else sheet
                for what, value in zip(("mark", "note"), json.loads(pair), strict=True):
                    self._entries[Place(sheet, int(line), what)] = Entry(value)


def _merged(now: str, was: str, new: str) -> str:
    """The row's note, with `new` in the place of `was` and everyone else's words left in."""
    parts = now.split(BETWEEN_NOTES)
    place = len(parts)
    for part in reversed(was.split(BETWEEN_NOTES)):
        if part in parts:
            place = len(parts) - 1 - parts[::-1].index(part)
            del parts[place]
    parts.insert(place, new)
    return BETWEEN_NOTES.join(filter(None, parts))
