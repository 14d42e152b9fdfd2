"""The versions of a rubric that were tried, each with its result, and the one that is being written."""

import json
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from typing import Any

import numpy as np

from evalcore.cache import cache_per_object
from evalcore.run import Bools, Run
from evalcore.store.keys import content_keys, key_of
from evalcore.store.workspace import Workspace

Settings = dict[str, Any]  # A G-Eval's own, as a suite writes them.


@dataclass(frozen=True)
class StoredVersion:
    number: int  # Of the try, from 1.
    settings: Settings
    base: Settings  # Of the rubric that it was held against.
    judge: str
    labels: int  # A digest of the labels and the scores that it was held against.
    result: dict[str, Any]
    outcomes: dict[str, tuple[float, str]]  # By content key, the score and reason of each visible case.


_COLUMNS = [each.name for each in fields(StoredVersion)]
_JSON = ("settings", "base", "result", "outcomes")


@cache_per_object
def _cases_key(run: Run) -> int:
    return key_of(np.unique(content_keys(run)).astype("<i8").tobytes())


def add_version(workspace: Workspace, run: Run, metric: str, version: StoredVersion) -> None:
    cells = [
        json.dumps(cell) if name in _JSON else cell
        for name, cell in zip(_COLUMNS, astuple(version), strict=True)
    ]
    key = _cases_key(run)
    with workspace.transaction() as db:
        db.execute(
            f"INSERT INTO rubric_versions (cases, metric, {', '.join(_COLUMNS)})"
            f" VALUES (?, ?{', ?' * len(cells)})",
            (key, metric, *cells),
        )


def list_versions(workspace: Workspace, run: Run, metric: str) -> list[StoredVersion]:
    """Those that were tried on any of these cases, oldest first. A case more or less starts no new count."""
    with workspace.connect() as db:
        query = f"SELECT {', '.join(_COLUMNS)} FROM rubric_versions WHERE metric = ? ORDER BY number"
        rows = db.execute(query, (metric,)).fetchall()
    versions = (
        StoredVersion(
            *(json.loads(cell) if name in _JSON else cell for name, cell in zip(_COLUMNS, row, strict=True))
        )
        for row in rows
    )
    return [version for version in versions if in_sight(run, [version]).any()]


def in_sight(run: Run, versions: Iterable[StoredVersion]) -> Bools:
    """Which of the run's cases were visible when one of these versions was tried."""
    return np.isin(content_keys(run), [int(key) for version in versions for key in version.outcomes])


def load_rubric_draft(workspace: Workspace, run_id: int, metric: str) -> Settings | None:
    with workspace.connect() as db:
        query = "SELECT settings FROM rubric_drafts WHERE run = ? AND metric = ?"
        row = db.execute(query, (run_id, metric)).fetchone()
    return json.loads(row[0]) if row else None


def save_rubric_draft(workspace: Workspace, run_id: int, metric: str, settings: Settings) -> None:
    """It need not be complete."""
    with workspace.transaction() as db:
        db.execute(
            "REPLACE INTO rubric_drafts SELECT id, ?, ? FROM runs WHERE id = ?",
            (metric, json.dumps(settings), run_id),
        )
