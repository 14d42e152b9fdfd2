"""Other programs' SQLite files, which are only ever read."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from evalcore import limits
from evalcore.errors import InputError


def deepeval_runs(data: bytes, path: Path | None) -> list[tuple[str, str]]:
    """Each run's name and JSON, oldest first."""
    try:
        with _private_copy(data, path) as copy, closing(sqlite3.connect(copy)) as db:
            db.execute("PRAGMA trusted_schema = OFF")
            # A view or a generated column by these names could compute for ever.
            columns = db.execute(
                "SELECT count(*) FROM sqlite_schema AS t, pragma_table_xinfo(t.name) AS c"
                " WHERE t.type = 'table' AND t.name = 'test_runs' AND NOT c.hidden"
                " AND c.name IN ('id', 'identifier', 'payload_json')"
            ).fetchone()[0]
            if columns != 3:
                raise InputError("it is an SQLite database, but not DeepEval's: it has no test runs.")
            limits.check_count(
                db.execute("SELECT count(*) FROM test_runs").fetchone()[0], limits.MAX_RUNS, "runs"
            )
            rows = db.execute("SELECT id, identifier, payload_json FROM test_runs ORDER BY id").fetchall()
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise InputError("it is an SQLite database that is damaged or cut off. Copy it again.") from error
    return [(f"{identifier or 'run'} {number}", str(payload)) for number, identifier, payload in rows]


@contextmanager
def _private_copy(data: bytes, path: Path | None) -> Iterator[Path]:
    """Even a read-only connection leaves files beside a database in write-ahead mode, as DeepEval's is."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "copy.db"
        copy.write_bytes(data)
        if path and (log := Path(f"{path}-wal")).is_file():
            shutil.copyfile(log, f"{copy}-wal")
        yield copy
