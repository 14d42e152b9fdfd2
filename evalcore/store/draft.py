"""What is being set up on the Score screen. A workspace has one draft."""

from dataclasses import dataclass

from evalcore.store.workspace import Workspace


@dataclass(frozen=True)
class ScoringDraft:
    cases_id: int | None = None  # The run whose cases are chosen.
    suite: str | None = None  # A suite file's text. Empty is no metrics, and None is those of the run.


def load_draft(workspace: Workspace) -> ScoringDraft:
    with workspace.connect() as db:
        row = db.execute("SELECT cases, suite FROM scoring_draft").fetchone()
    return ScoringDraft(*row or ())


def save_draft(workspace: Workspace, draft: ScoringDraft) -> None:
    with workspace.transaction() as db:
        # Another tab may have deleted the run since it was chosen.
        db.execute(
            "REPLACE INTO scoring_draft VALUES (1, (SELECT id FROM runs WHERE id = ?), ?)",
            (draft.cases_id, draft.suite),
        )
