"""A saved run's texts, read from the workspace a page at a time."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalcore.run import Rows, record_contains
from evalcore.store.workspace import Workspace


def record_json(record: dict[str, Any]) -> str:
    text = json.dumps(record, ensure_ascii=False, sort_keys=True, separators=(",", ":"), default=str)
    return text.encode(errors="replace").decode()  # Half a surrogate pair cannot be stored.


@dataclass(frozen=True, eq=False)
class StoredTexts:
    workspace: Workspace
    run_id: int
    empty: bool

    def page(self, rows: Sequence[int] | Rows) -> list[dict[str, Any]]:
        positions = [int(row) for row in rows]
        found: dict[int, str] = {}
        if not self.empty:
            with self.workspace.connect() as db:
                query = (
                    "SELECT position, record FROM texts"
                    " WHERE run = ? AND position IN (SELECT value FROM json_each(?))"
                )
                found = dict(db.execute(query, (self.run_id, json.dumps(positions))))
        return [json.loads(found.get(position, "{}")) for position in positions]

    def search(self, phrase: str) -> Rows:
        folded = phrase.casefold()
        as_stored = json.dumps(folded, ensure_ascii=False)[1:-1]
        with self.workspace.connect() as db:
            records = db.execute(
                "SELECT position, record FROM texts WHERE run = ? ORDER BY 1", (self.run_id,)
            )
            # The first test spares parsing most records; the second rules out a match in a key.
            rows = [
                position
                for position, record in records
                if as_stored in record.casefold() and record_contains(json.loads(record), folded)
            ]
        return np.array(rows, dtype=np.intp)
