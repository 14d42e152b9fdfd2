"""The decision log. Each entry is kept as the text of its policy file."""

from dataclasses import dataclass

from evalcore.policy.decision import Decision, parse_policy, policy_text
from evalcore.store.workspace import Workspace


@dataclass(frozen=True)
class LogEntry:
    id: int
    created: str  # UTC.
    decision: Decision


def save_decision(workspace: Workspace, decision: Decision) -> None:
    with workspace.transaction() as db:
        db.execute("INSERT INTO decisions (policy) VALUES (?)", (policy_text(decision),))


def list_decisions(workspace: Workspace) -> list[LogEntry]:
    """Newest first."""
    with workspace.connect() as db:
        rows = db.execute("SELECT id, created, policy FROM decisions ORDER BY id DESC").fetchall()
    return [
        LogEntry(entry_id, created, parse_policy(text.encode(), f"Decision {entry_id} in the workspace"))
        for entry_id, created, text in rows
    ]
