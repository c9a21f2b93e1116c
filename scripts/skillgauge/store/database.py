"""The SQLite file: opening it in this release's format, reading and writing."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from skillgauge.settings.errors import BadInput, CannotMeasure
from skillgauge.settings.paths import WHEN_READ_ONLY, state_folder
from skillgauge.store.migrations import MIGRATIONS

STORE_NAME = "store.sqlite3"
_WRITER_WAIT_S = 30.0
_PASSING_FAULTS = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_TOOBIG,
)


def can_save() -> bool:
    """Tell whether the state folder can be written, or made."""
    folder = Path(state_folder())
    return os.access(next(place for place in (folder, *folder.parents) if place.exists()), os.W_OK)


def now() -> str:
    """Return the time as the store keeps it: ISO 8601 in UTC."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class Store:
    """A connection that threads may share. Each statement commits by itself, and readers never wait for writers."""

    def __init__(self, *, create: bool = True, wait_s: float = _WRITER_WAIT_S, blank: bool = False) -> None:
        """Open the store in the state folder. Without `create`, a missing one reads as empty and stays missing.

        A `blank` one reads as empty whatever the state folder holds.
        """
        self.file = Path(state_folder(), STORE_NAME)
        self.is_empty = blank or (not create and not self.file.exists())
        self._lock = threading.Lock()
        try:
            if not self.is_empty and create:
                self.file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            is_read_only = not self.is_empty and not can_save()
            if is_read_only and create:
                raise PermissionError("its folder is read-only")
            place = ":memory:" if self.is_empty or is_read_only else self.file
            self._connection = sqlite3.connect(place, timeout=wait_s, isolation_level=None, check_same_thread=False)
            if is_read_only:
                self._copy_in()
            self._migrate(wait_s)
        except OSError as error:
            raise BadInput(f"{self.file} cannot be opened ({error}). {WHEN_READ_ONLY}") from error
        except sqlite3.Error as error:
            advice = "set SKILLGAUGE_HOME to a writable folder, or move a damaged file away"
            raise BadInput(f"{self.file} cannot be opened ({error}); {advice}") from error

    def _copy_in(self) -> None:
        """Copy a store in a read-only folder into memory.

        Even to read, SQLite makes files beside a store that has no log yet, unless it is opened as immutable.
        """
        how = "mode=ro" if os.path.exists(f"{self.file}-wal") else "immutable=1"
        with closing(sqlite3.connect(f"{self.file.absolute().as_uri()}?{how}", uri=True)) as saved:
            saved.backup(self._connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._connection.close()

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[sqlite3.Row]:
        with self._using() as connection:
            return connection.execute(sql, values).fetchall()

    def write(self, sql: str, values: Sequence[object] = ()) -> int:
        """Run and commit one statement, and return the id of the row that it added."""
        with self._using() as connection:
            return connection.execute(sql, values).lastrowid or 0

    @contextmanager
    def _using(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                yield self._connection
            except sqlite3.ProgrammingError:
                raise
            except UnicodeEncodeError as error:
                raise BadInput(
                    f"{error.object!a} is not UTF-8, so no result can be filed under it; rename it"
                ) from error
            except sqlite3.DatabaseError as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in _PASSING_FAULTS:
                    raise CannotMeasure(f"{self.file}: {error}. What was saved before this is kept") from error
                cause = " ".join(str(error)[:120].split())
                raise CannotMeasure(f"{self.file} is damaged ({cause}); move it away to start afresh") from error

    def _version(self) -> int:
        version: int = self._connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise BadInput(
                f"{self.file} is in format {version}, from a newer skillgauge; this one reads up to {len(MIGRATIONS)}. "
                "Update skillgauge, or set SKILLGAUGE_HOME to another folder"
            )
        return version

    def _migrate(self, wait_s: float) -> None:
        self._connection.row_factory = sqlite3.Row
        if self._version() == len(MIGRATIONS):
            return
        self._use_write_ahead_log(time.monotonic() + wait_s)
        with self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            for migration in MIGRATIONS[self._version() :]:
                migration(self._connection)
            self._connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _use_write_ahead_log(self, deadline: float) -> None:
        """Switch to the log, and retry while another first run does the same. SQLite's busy timeout does not apply."""
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)
