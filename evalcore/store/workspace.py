"""Opening the workspace, and turning SQLite's failures into messages."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from evalcore.errors import WorkspaceError
from evalcore.files import workspace_path
from evalcore.store import migrations

BUSY_SECONDS = 60
ELSEWHERE = "set EVALCORE_HOME to another folder"
ADVICE = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space and try again; what was saved is still there",
    sqlite3.SQLITE_IOERR: "the disk refused a read or write, and may be full. Check it and try again",
    sqlite3.SQLITE_READONLY: f"it is read-only. Make its folder writable, or {ELSEWHERE}",
    sqlite3.SQLITE_CANTOPEN: f"it cannot be opened. Make its folder writable, or {ELSEWHERE}",
    sqlite3.SQLITE_CORRUPT: f"it is damaged. Restore it from a backup, or {ELSEWHERE}",
    sqlite3.SQLITE_NOTADB: f"it is damaged. Restore it from a backup, or {ELSEWHERE}",
    sqlite3.SQLITE_BUSY: "another program keeps it locked. Close that program and try again",
}


@dataclass(frozen=True)
class Workspace:
    path: Path = field(default_factory=workspace_path)

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        """A connection on the current schema, on which each statement commits by itself."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise self._unusable(f"its folder cannot be made ({error.strerror}); {ELSEWHERE}") from error
        with self.explained(), closing(sqlite3.connect(self.path, BUSY_SECONDS, isolation_level=None)) as db:
            self._prepare(db)
            yield db

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All of the block's writes are kept, or none."""
        with self.connect() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            raise self._unusable(ADVICE.get(primary_code, f"{error}; {ELSEWHERE}")) from error

    def _prepare(self, db: sqlite3.Connection) -> None:
        found, owner, tables = db.execute(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)"
            " FROM pragma_user_version, pragma_application_id"
        ).fetchone()
        if tables and owner != migrations.APPLICATION_ID:
            raise self._unusable(f"it is another program's database; {ELSEWHERE}")
        if found > len(migrations.STEPS):
            raise self._unusable(f"a newer evalcore wrote it. Upgrade evalcore, or {ELSEWHERE}")
        db.execute("PRAGMA foreign_keys = ON")
        if found < len(migrations.STEPS):
            _use_write_ahead_log(db)
            with db:
                db.execute("BEGIN IMMEDIATE")
                migrations.migrate(db)

    def _unusable(self, cause: str) -> WorkspaceError:
        return WorkspaceError(f"The workspace {self.path} cannot be used: {cause}.")


def _use_write_ahead_log(db: sqlite3.Connection) -> None:
    # SQLite does not wait for this switch, so two processes that create one workspace have to take turns.
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
        else:
            return
