"""Analyses on disk: one folder each, nothing ever half written, nothing that runs code when read.

upload              the bytes as they arrived
analysis.json       a `Record`; written last, so it only ever names files that are whole
spare.json          a copy of it
results-XXXX.npz    the fitted model, as plain arrays
results-XXXX.json   the `Reading` that it was fitted to
baseline            for a batch, the baseline's file as it was then
review.jsonl        marks and notes; see `Review`
"""

import json
import re
import secrets
import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from threading import RLock
from typing import IO, Any, NamedTuple

import numpy as np

from mdv_dash.backend.atomic import replacing
from mdv_dash.backend.baseline.file import read
from mdv_dash.backend.settings import Settings
from mdv_dash.workspace.errors import Missing, NoRoom, StoreError, writing
from mdv_dash.workspace.reading import Reading
from mdv_dash.workspace.record import Record, decode, encode, salvage
from mdv_dash.workspace.review import Review

ID_BYTES = 16
OPEN_REVIEWS = 64


class Against(NamedTuple):
    """A baseline as a new analysis takes it."""

    id: str
    """Empty unless it is one of the workspace's own."""
    name: str
    content: bytes
    settings: Settings

    @classmethod
    def of(cls, id: str, name: str, content: bytes) -> "Against":
        """Raises if the file cannot be used."""
        return cls(id, name, content, read(BytesIO(content), name).batch_settings)


class Store:
    def __init__(self, folder: Path, quota: float | None = None) -> None:
        """Uploads are refused once the analyses would take more than `quota` bytes."""
        self.folder, self.quota = folder / "analyses", quota
        self._lock = RLock()
        self._review_in = lru_cache(OPEN_REVIEWS)(Review)
        with writing():
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            # Half an upload, left by a kill, belongs to no analysis, so nobody could delete it.
            for draft in self.folder.glob("*/.upload.*"):
                if time.time() - draft.stat().st_mtime > 3600:
                    draft.unlink()

    def check_room(self, size: int) -> None:
        if self.quota is None:
            return
        used = 0
        for path in self.folder.parent.glob("*/*/*"):  # Baselines too.
            with suppress(FileNotFoundError):
                used += path.stat().st_size
        if used + size > self.quota:
            raise NoRoom(
                f"This server keeps at most {self.quota / 1e9:g} GB of analyses, and has no room for this "
                "file. Delete analyses that you no longer need, or ask whoever runs it to raise --quota."
            )

    def create(
        self,
        name: str,
        owner: str,
        upload: IO[bytes],
        settings: Settings,
        example: str | None,
        against: Against | None = None,
    ) -> Record:
        record = Record(new_id(), name, owner, time.time(), settings, example, pending=settings)
        if against:
            record = replace(record, baseline=against.id, baseline_name=against.name)
        home = self._home(record.id)
        try:
            with writing():
                home.mkdir()
                with replacing(home / "upload") as file:
                    shutil.copyfileobj(upload, file, 1 << 20)
            if against:
                write_whole(self.baseline(record.id), against.content)
            self.check_room(0)  # Uploads that arrive together each found room.
            self._save(record)
        except BaseException:
            shutil.rmtree(home, ignore_errors=True)
            raise
        return record

    def record(self, id: str) -> Record:
        home, damaged = self._home(id), []
        with self._lock:  # Windows cannot replace a file that is being read.
            for path in (home / "analysis.json", home / "spare.json"):
                with suppress(FileNotFoundError, NotADirectoryError):
                    if record := decode(id, content := path.read_bytes()):
                        return record
                    damaged.append(salvage(id, content, path.stat().st_mtime))
        if not damaged:
            raise Missing
        return damaged[0]

    def records(self, owner: str) -> list[Record]:
        """One browser's analyses, newest first."""
        found = []
        for home in self.folder.iterdir():
            with suppress(StoreError, OSError):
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

    def baseline(self, id: str) -> Path:
        return self._home(id) / "baseline"

    def review(self, id: str) -> Review:
        self.record(id)
        return self._review_in(self._home(id))

    def results(self, record: Record) -> dict[str, np.ndarray]:
        """Empty if they are damaged."""
        try:
            with self._results(record).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                return dict(arrays)
        except MemoryError:
            raise
        except Exception:  # Zip and numpy have a dozen ways to say so.
            return {}

    def reading(self, record: Record) -> Reading | None:
        with suppress(OSError, ValueError, TypeError):
            return Reading(**json.loads(self._results(record).with_suffix(".json").read_bytes()))
        return None

    def save_results(self, id: str, reading: Reading, arrays: Mapping[str, Any], **changes: Any) -> Record:
        home, stem = self._home(id), f"results-{secrets.token_hex(4)}"
        try:
            with writing(), replacing(home / f"{stem}.npz") as file:
                np.savez(file, allow_pickle=False, **arrays)
            write_whole(home / f"{stem}.json", json.dumps(asdict(reading)).encode())
            return self.update(id, results=f"{stem}.npz", **changes)
        finally:
            # Earlier results, or these if they were not saved, and whatever a killed job left.
            sweep(home.glob("*results-*"), self._results(self.record(id)).stem)

    def _results(self, record: Record) -> Path:
        return self._home(record.id) / Path(str(record.results)).name

    def _home(self, id: str) -> Path:
        if not is_id(id):
            raise Missing
        return self.folder / id

    def _save(self, record: Record) -> None:
        write_whole(self._home(record.id) / "analysis.json", content := encode(record))
        with suppress(NoRoom):
            write_whole(self._home(record.id) / "spare.json", content)


def new_id() -> str:
    return secrets.token_hex(ID_BYTES)


def is_id(text: str) -> bool:
    """Nothing else is ever made part of a path."""
    return bool(re.fullmatch("[0-9a-f]{2}" * ID_BYTES, text))


def sweep(paths: Iterable[Path], stem: str) -> None:
    """Delete all but the files of this stem, as far as they can be."""
    for path in paths:
        with suppress(OSError):
            if path.stem != stem:
                path.unlink()


def write_whole(path: Path, content: bytes) -> None:
    with writing(), replacing(path) as file:
        file.write(content)
