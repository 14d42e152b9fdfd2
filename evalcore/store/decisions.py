"""The decision log. Each entry is kept as the text of its policy file, and belongs to one run."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from evalcore.errors import EvalcoreError, InputError
from evalcore.policy.decision import Decision, parse_policy, policy_text
from evalcore.policy.verdicts import apply_policy
from evalcore.store.runs import load_run
from evalcore.store.workspace import Workspace

DOUBLE_CLICK = "-10 seconds"
_NEXT_TURN = "(SELECT coalesce(max(turn), 0) + 1 FROM decisions)"

Share = Annotated[float, Field(gt=0, lt=1)]
Form = Literal["single", "blend", "gate"]  # The best single metric, a blend, or a threshold on each.


@dataclass(frozen=True)
class Aim:
    """What a recommendation was asked for."""

    metrics: tuple[str, ...]
    whole_gate: bool = False  # On the overall labels, though it may have one metric.
    max_false_pass: Share | None = None
    confidence: Share = 0.95
    cost: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    max_bad_share: Share | None = None
    form: Form = "gate"
    compared: bool = False  # The form was chosen by looking at the others.


@dataclass(frozen=True)
class Grounds:
    """What the log keeps beside a decision's file."""

    labelled_by: str = ""
    aims: tuple[Aim, ...] = ()  # Those that its policy meets.


_GROUNDS = TypeAdapter(Grounds)


@dataclass(frozen=True)
class LogEntry:
    id: int
    created: str  # UTC.
    decision: Decision
    grounds: Grounds
    run_id: int | None  # None while its run is not in the workspace.
    turn: int  # Rises each time that an entry is saved or restored.
    withdrawn: bool


def in_force(entries: Sequence[LogEntry], run_id: int) -> LogEntry | None:
    """Of the run's decisions that are not withdrawn, the last to be saved or restored."""
    standing = (entry for entry in entries if entry.run_id == run_id and not entry.withdrawn)
    return max(standing, key=lambda entry: entry.turn, default=None)


def save_decision(workspace: Workspace, fingerprint: str, decision: Decision, grounds: Grounds) -> None:
    """Put it in force for the run with this fingerprint. To save it twice in a row is to save it once."""
    text = policy_text(decision)
    with workspace.transaction() as db:
        last = db.execute(
            "SELECT id, policy, created > datetime('now', ?) FROM decisions"
            " WHERE fingerprint = ? AND NOT withdrawn ORDER BY turn DESC",
            (DOUBLE_CLICK, fingerprint),
        ).fetchone()
        # While others label, the evidence can change between two clicks.
        if last and (last[1] == text or (last[2] and _choice(_parsed(*last[:2])) == _choice(decision))):
            return
        db.execute(
            f"INSERT INTO decisions (policy, fingerprint, grounds, turn) VALUES (?, ?, ?, {_NEXT_TURN})",
            (text, fingerprint, _GROUNDS.dump_json(grounds).decode()),
        )


def _choice(decision: Decision) -> object:
    return decision.name, decision.note, decision.policy


@lru_cache(1024)
def _parsed(entry_id: int, text: str) -> Decision:
    return parse_policy(text.encode(), f"Decision {entry_id} in the workspace")


def list_decisions(workspace: Workspace) -> list[LogEntry]:
    """Newest first."""
    _tie_earlier_decisions(workspace)
    with workspace.connect() as db:
        rows = db.execute(
            "SELECT id, created, policy, grounds, run, turn, withdrawn"
            " FROM decisions LEFT JOIN fingerprints USING (fingerprint) ORDER BY id DESC"
        ).fetchall()
    return [
        LogEntry(
            number, created, _parsed(number, text), _GROUNDS.validate_json(grounds), run, turn, bool(off)
        )
        for number, created, text, grounds, run, turn, off in rows
    ]


def _tie_earlier_decisions(workspace: Workspace) -> None:
    """Earlier releases kept only the run's name. A later run, or one with other counts, merely shares it."""
    with workspace.connect() as db:
        earlier = "SELECT id, policy, created FROM decisions JOIN earlier_decisions ON id = decision"
        namesakes = "SELECT id, fingerprint FROM runs WHERE name = ? AND created <= ?"
        for number, text, created in db.execute(earlier).fetchall():
            with suppress(EvalcoreError):  # A policy that cannot read a run was not made on it.
                decision = _parsed(number, text)
                if made_on := decision.evidence:
                    for run_id, fingerprint in db.execute(namesakes, (made_on.run, created)).fetchall():
                        counts = apply_policy(load_run(workspace, run_id), decision.policy).counts
                        if astuple(counts) == (made_on.passed, made_on.failed, made_on.unscored):
                            db.execute(
                                "UPDATE decisions SET fingerprint = ? WHERE id = ?", (fingerprint, number)
                            )
            db.execute("DELETE FROM earlier_decisions WHERE decision = ?", (number,))


def restore_decision(workspace: Workspace, entry: LogEntry) -> None:
    with workspace.transaction() as db:
        db.execute(f"UPDATE decisions SET turn = {_NEXT_TURN}, withdrawn = 0 WHERE id = ?", (entry.id,))


def withdraw_decision(workspace: Workspace, entry: LogEntry) -> None:
    with workspace.transaction() as db:
        db.execute("UPDATE decisions SET withdrawn = 1 WHERE id = ?", (entry.id,))


def rename_decision(workspace: Workspace, entry: LogEntry, name: str) -> None:
    if not (name := name.strip()):
        raise InputError("A decision needs a name.")
    with workspace.transaction() as db:
        text = policy_text(replace(entry.decision, name=name))
        db.execute("UPDATE decisions SET policy = ? WHERE id = ?", (text, entry.id))
