"""Analyses on disk: one folder each, every file replaced atomically, nothing that runs code when read.

upload              the bytes as they arrived
analysis.json       a `Record`; written last, so it only ever names files that are whole
results-XXXX.npz    plain arrays
marks.json          {sheet: {line: [mark, note]}}
"""

import json
import re
import secrets
import shutil
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from threading import RLock
from typing import IO, Any
from zipfile import BadZipFile

import numpy as np

from mdv_dash.backend.atomic import replacing
from mdv_dash.backend.errors import MDVDashError
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.views.ranking import Marks

FORMAT = 1
ID_BYTES = 16


class StoreError(MDVDashError):
    """An analysis cannot be found, read or written."""


class Missing(StoreError):
    def __init__(self) -> None:
        super().__init__("There is no analysis at this address. It may have been deleted.")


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
    flagged_before: Collection[int] = ()
    """The lines that were unusual before `settings.exclude` set rows aside."""


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder / "analyses"
        self._lock = RLock()
        with writing():
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            # Half an upload, left by a kill, belongs to no analysis, so nobody could delete it.
            for draft in self.folder.glob("*/.upload.*"):
                if time.time() - draft.stat().st_mtime > 3600:
                    draft.unlink()

    def create(
        self, name: str, owner: str, upload: IO[bytes], settings: Settings, example: str | None
    ) -> Record:
        record = Record(
            secrets.token_hex(ID_BYTES), name, owner, time.time(), settings, example, pending=settings
        )
        home = self._home(record.id)
        try:
            with writing():
                home.mkdir()
                with replacing(home / "upload") as file:
                    shutil.copyfileobj(upload, file, 1 << 20)
            self._save(record)
        except BaseException:
            shutil.rmtree(home, ignore_errors=True)
            raise
        return record

    def record(self, id: str) -> Record:
        with _reading():
            fields = json.loads((self._home(id) / "analysis.json").read_bytes())
            if fields.pop("format") > FORMAT:
                raise StoreError("A newer version of MDV Dash stored this analysis. Upgrade to open it.")
            settings = {key: Settings(**fields[key]) for key in ("settings", "pending") if fields[key]}
            return Record(**fields | settings | {"id": id})

    def records(self, owner: str) -> list[Record]:
        """One browser's analyses, newest first."""
        found = []
        for home in self.folder.iterdir():
            with suppress(StoreError):
                found.append(self.record(home.name))
        return sorted(
            (record for record in found if record.owner == owner), key=lambda record: -record.created
        )

    def update(self, id: str, **changes: Any) -> Record:
        with self._lock:
            record = replace(self.record(id), **changes)
            self._save(record)
        return record

    def delete(self, id: str) -> None:
        with self._lock, writing():
            shutil.rmtree(self._home(id))

    def upload(self, id: str) -> Path:
        return self._home(id) / "upload"

    def results(self, record: Record) -> dict[str, np.ndarray]:
        with _reading(), np.load(self._home(record.id) / str(record.results), allow_pickle=False) as arrays:
            return dict(arrays)

    def save_results(self, id: str, arrays: Mapping[str, Any], **changes: Any) -> Record:
        path = self._home(id) / f"results-{secrets.token_hex(4)}.npz"
        with writing(), replacing(path) as file:
            np.savez(file, allow_pickle=False, **arrays)
        try:
            record = self.update(id, results=path.name, **changes)
        except StoreError:
            path.unlink(missing_ok=True)
            raise
        # Earlier results, and whatever a killed job left half written.
        for stale in set(path.parent.glob("*results-*")) - {path}:
            stale.unlink(missing_ok=True)
        return record

    def marks(self, id: str, sheet: str) -> Marks:
        return {int(line): (mark, note) for line, (mark, note) in self._all_marks(id).get(sheet, {}).items()}

    def set_marks(
        self, id: str, sheet: str, lines: Iterable[int], mark: str | None, note: str | None
    ) -> None:
        """Set the mark, the note or both; `None` leaves that part as it is."""
        with self._lock:
            everything = self._all_marks(id)
            marks = everything.setdefault(sheet, {})
            for line in map(str, lines):
                old_mark, old_note = marks.get(line, ("", ""))
                marks[line] = (old_mark if mark is None else mark, old_note if note is None else note)
            self._write_json(self._home(id) / "marks.json", everything)

    def _all_marks(self, id: str) -> dict[str, dict[str, tuple[str, str]]]:
        path = self._home(id) / "marks.json"
        with _reading():
            return json.loads(path.read_bytes()) if path.exists() else {}

    def _home(self, id: str) -> Path:
        if not re.fullmatch(f"[0-9a-f]{{{2 * ID_BYTES}}}", id):
            raise Missing
        return self.folder / id

    def _save(self, record: Record) -> None:
        self._write_json(self._home(record.id) / "analysis.json", {"format": FORMAT} | asdict(record))

    def _write_json(self, path: Path, content: object) -> None:
        with writing(), replacing(path) as file:
            file.write(json.dumps(content).encode())


@contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"The data folder cannot be written to: {error.strerror or 'the disk may be full'}. "
            "Nothing stored earlier was changed. Free some space or delete old analyses, then try again."
        ) from None


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except StoreError:
        raise
    except FileNotFoundError:
        raise Missing from None
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile):
        raise StoreError("The stored files of this analysis are damaged. Upload the table again.") from None
