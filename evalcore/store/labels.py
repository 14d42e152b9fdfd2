"""The log of labels in the workspace, and how a run is to be labelled. The log is only ever added to."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Literal, NamedTuple

from evalcore.store.workspace import Workspace

# "none" takes back the labeller's verdict before it. "note" changes their note and leaves their verdict.
LabelValue = Literal["pass", "fail", "skip", "none", "note"]
# "queue": from the app's random queue. "random": an imported table says so. "picked": anything else.
Draw = Literal["queue", "random", "picked"]


class Label(NamedTuple):
    case_key: int
    scope: str
    labeller: str
    verdict: LabelValue
    draw: Draw
    note: str = ""
    final: bool = False  # It settles a conflict, for the reason in `note`; with "none", it reopens one.
    id: int = 0  # This and the next are given when it is saved.
    created: str = ""


_GIVEN = Label._fields[:-2]


def add_labels(workspace: Workspace, labels: Iterable[Label]) -> None:
    """All are saved by the time this returns, or none."""
    with workspace.transaction() as db:
        db.executemany(
            f"INSERT INTO labels ({', '.join(_GIVEN)}) VALUES ({', '.join('?' * len(_GIVEN))})",
            (label[: len(_GIVEN)] for label in labels),
        )


def labels_after(workspace: Workspace, last_id: int = 0) -> list[Label]:
    """Those of every run, oldest first."""
    with workspace.connect() as db:
        query = f"SELECT {', '.join(Label._fields)} FROM labels WHERE id > ? ORDER BY id"
        return list(map(Label._make, db.execute(query, (last_id,))))


@dataclass(frozen=True)
class LabelSettings:
    double_share: float = 0.1  # Of the random queue's cases, those that go to two people.
    own_labels_only: bool = False  # A metric with labels of its own borrows no overall ones.


def label_settings(workspace: Workspace, run_id: int) -> LabelSettings:
    with workspace.connect() as db:
        query = "SELECT double_share, own_labels_only FROM label_settings WHERE run = ?"
        row = db.execute(query, (run_id,)).fetchone()
    return LabelSettings(row[0], bool(row[1])) if row else LabelSettings()


def save_label_settings(workspace: Workspace, run_id: int, settings: LabelSettings) -> None:
    with workspace.transaction() as db:
        db.execute(
            "REPLACE INTO label_settings SELECT id, ?, ? FROM runs WHERE id = ?", (*astuple(settings), run_id)
        )
