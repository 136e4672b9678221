"""One server to a data folder: jobs and open analyses live in its memory."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from mdv_dash.workspace.errors import StoreError, writing


class Tenancy:
    """Holds the folder for as long as it lives. The system frees it however the process ends."""

    def __init__(self, folder: Path) -> None:
        self._address = folder / "server.txt"
        with writing():
            folder.mkdir(parents=True, exist_ok=True)
        try:
            # SQLite's is the one file lock in the standard library that works on every system.
            self._lock = sqlite3.connect(folder / "server.lock", timeout=1, check_same_thread=False)
            self._lock.execute("PRAGMA journal_mode = OFF")
            self._lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise StoreError(f"The data folder {folder} cannot be written to: {error}.") from None
            where = ""
            with suppress(OSError):
                where = self._address.read_text(encoding="utf-8")
            raise StoreError(
                f"MDV Dash is already running on the data folder {folder}{where and f', at {where}'}. "
                "Use that one, stop it, or give this one another --data-dir."
            ) from None
        self.announce("")

    def announce(self, address: str) -> None:
        with suppress(OSError):  # A full disk must not stop the server through which analyses are deleted.
            self._address.write_text(address, encoding="utf-8")
