"""Named baselines on disk, one folder each.

about.json       an `About`; written last, so it only ever names a file that is whole
baseline-XXXX    the file that `Baseline.load` reads
"""

import json
import secrets
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from io import BytesIO
from pathlib import Path
from threading import RLock

import numpy as np

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.baseline import file
from mdv_dash.backend.baseline.batch import BatchAnalysis
from mdv_dash.backend.baseline.fitted import Fitted, settings_of
from mdv_dash.backend.baseline.history import History
from mdv_dash.backend.baseline.reading import has_columns
from mdv_dash.backend.views.marks import lines_marked
from mdv_dash.workspace.errors import StoreError, writing
from mdv_dash.workspace.memory import Memory
from mdv_dash.workspace.reading import sheet_of
from mdv_dash.workspace.review import Review
from mdv_dash.workspace.store import Store, is_id, new_id, sweep, write_whole

FORMAT = 1
LONGEST_NAME = 80
GONE = "This baseline is no longer here. It may have been deleted."


@dataclass(frozen=True)
class About:
    id: str
    name: str
    owner: str
    created: float
    file: str = ""
    rows: int = 0
    columns: list[str] = field(default_factory=list)
    """Those that it judges."""
    analyses: list[str] = field(default_factory=list)
    """The ids of those whose rows it holds."""
    memory: Memory = field(default_factory=Memory)


class Baselines:
    def __init__(self, store: Store) -> None:
        self._store, self.folder, self._lock = store, store.folder.with_name("baselines"), RLock()
        self._changing = RLock()  # Held through a fit, which must not keep anyone from reading.

    def about(self, id: str, owner: str | None = None) -> About:
        """Raises unless it is there and, if an `owner` is named, theirs."""
        try:
            with self._lock:
                stored = json.loads((self._home(id) / "about.json").read_bytes())
            if stored["format"] > FORMAT:
                raise StoreError("A newer version of MDV Dash stored this baseline. Upgrade to use it.")
            known = {field.name: stored[field.name] for field in fields(About)}
            about = replace(About(**known), memory=Memory(**stored["memory"]))
        except FileNotFoundError:
            raise StoreError(GONE) from None
        except StoreError:
            raise
        except (ValueError, KeyError, TypeError):
            raise StoreError(
                f"The description of this baseline is damaged. Its rows are still in {self._home(id)}."
            ) from None
        if owner not in (None, about.owner):
            raise StoreError("Only the browser that made a baseline can use or change it.")
        return about

    def of(self, owner: str) -> list[About]:
        """One browser's baselines, newest first."""
        found = []
        for home in self.folder.glob("*"):
            with suppress(StoreError, OSError):
                found.append(self.about(home.name, owner))
        return sorted(found, key=lambda about: -about.created)

    def matching(self, owner: str, names: list[str]) -> list[About]:
        return [about for about in self.of(owner) if has_columns(about.columns, names)]

    def content(self, id: str) -> bytes:
        with self._lock:
            try:
                return (self._home(id) / Path(self.about(id).file).name).read_bytes()
            except FileNotFoundError:
                raise StoreError(
                    "The file of this baseline is gone. Restore it from a copy, or make the baseline again."
                ) from None

    def fitted(self, id: str) -> Fitted:
        return file.read(BytesIO(self.content(id)), self.about(id).name)

    def create(self, name: str, owner: str, source: str, analysis: Analysis, review: Review) -> About:
        """From the analysis with the id `source`."""
        if not (name := "".join(filter(str.isprintable, name)).strip()[:LONGEST_NAME]):
            raise StoreError("A baseline needs a name. Type one, such as “Weekly assays”.")
        history = _accepted(analysis, review)
        fitted = Fitted.of(history, settings_of(analysis.table, analysis.settings), len(history))
        memory = Memory().taught(analysis, review.marks(sheet_of(analysis)))
        about = About(new_id(), name, owner, time.time(), analyses=[source], memory=memory)
        try:
            return self._save(about, fitted)
        except BaseException:
            shutil.rmtree(self._home(about.id), ignore_errors=True)
            raise

    def extend(self, id: str, owner: str, source: str, analysis: BatchAnalysis, review: Review) -> About:
        """Add a batch's accepted rows, once, and remember its review."""
        with self._changing:
            about = self.about(id, owner)
            about = replace(about, memory=about.memory.taught(analysis, review.marks(sheet_of(analysis))))
            if source in about.analyses:
                return self._save(about)
            fitted = self.fitted(id).extended(analysis.as_history(_accepted(analysis, review)))
            return self._save(replace(about, analyses=[*about.analyses, source]), fitted)

    def remember(self, id: str, owner: str, change: Callable[[Memory], Memory]) -> About:
        with self._changing:
            about = self.about(id, owner)
            return self._save(replace(about, memory=change(about.memory)))

    def delete(self, id: str, owner: str) -> None:
        with self._changing, self._lock, writing():
            shutil.rmtree(self._home(self.about(id, owner).id))

    def _save(self, about: About, fitted: Fitted | None = None) -> About:
        home = self._home(about.id)
        if fitted:
            content = file.to_bytes(fitted)
            self._store.check_room(len(content))
            about = replace(
                about,
                file=f"baseline-{secrets.token_hex(4)}",
                rows=fitted.count,
                columns=list(fitted.history.values),
            )
            with writing():
                home.mkdir(parents=True, exist_ok=True, mode=0o700)
            write_whole(home / about.file, content)
        with self._lock:
            write_whole(home / "about.json", json.dumps({"format": FORMAT} | asdict(about)).encode())
            sweep(home.glob("*baseline-*"), about.file)
        return about

    def _home(self, id: str) -> Path:
        if not is_id(id):
            raise StoreError(GONE)
        return self.folder / id


def _accepted(analysis: Analysis, review: Review) -> History:
    """With the corrections, and without the confirmed rows or those that the baseline has already."""
    table, sheet = analysis.table, sheet_of(analysis)
    places = {line: row for row, line in enumerate(table.lines.tolist())}
    corrections = {
        (places[line], name): value
        for (line, name), value in review.corrections(sheet).items()
        if line in places
    }
    left_out = np.isin(table.lines, lines_marked(review.marks(sheet), "confirmed"))
    if isinstance(analysis, BatchAnalysis):
        left_out[analysis.sent_again] = True
    return History.of(table).corrected(corrections, table.decimal).take(np.flatnonzero(~left_out))
