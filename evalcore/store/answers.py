"""The cache of judge answers."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from evalcore.store.workspace import Workspace


@dataclass(frozen=True)
class AnswerCache:
    workspace: Workspace
    db: sqlite3.Connection

    def get(self, key: str) -> str | None:
        with self.workspace.explained():
            row = self.db.execute("SELECT answer FROM answers WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def put(self, key: str, judge: str, answer: str) -> str:
        """The first answer to a question stands, so that two processes agree on it."""
        with self.workspace.explained():
            added = self.db.execute(
                "INSERT OR IGNORE INTO answers (key, judge, answer) VALUES (?, ?, ?)", (key, judge, answer)
            ).rowcount
        return answer if added else self.get(key) or answer


@contextmanager
def open_answer_cache(workspace: Workspace) -> Iterator[AnswerCache]:
    with workspace.connect() as db:
        # A commit then survives kill -9 without waiting for the disk. A power cut can lose the last few.
        db.execute("PRAGMA synchronous = NORMAL")
        yield AnswerCache(workspace, db)
