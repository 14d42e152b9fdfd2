"""Labels in the workspace. Rows are only ever added; a labeller's latest on a case and scope counts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Literal

import numpy as np
import pandas as pd

from evalcore.run import OVERALL, Labels, Run
from evalcore.store.keys import beyond_sample, content_keys, draw_order
from evalcore.store.workspace import Workspace

LabelValue = Literal["pass", "fail", "skip", "none"]  # "none" takes back the one before it.
# "queue": from the app's random queue. "random": an imported table says so. "picked": anything else.
Draw = Literal["queue", "random", "picked"]
THE_FILE = "the file"


@dataclass(frozen=True)
class Label:
    case_key: int
    scope: str
    labeller: str
    verdict: LabelValue
    draw: Draw
    note: str = ""


COLUMNS = [column.name for column in fields(Label)]
IDENTITY = ["case_key", "scope", "labeller"]


def add_labels(workspace: Workspace, labels: Iterable[Label]) -> None:
    """All are saved by the time this returns, or none."""
    with workspace.transaction() as db:
        db.executemany(
            f"INSERT INTO labels ({', '.join(COLUMNS)}) VALUES (?, ?, ?, ?, ?, ?)",
            (tuple(vars(label).values()) for label in labels),
        )


def labels_revision(workspace: Workspace) -> int:
    """Changes whenever the labels do."""
    with workspace.connect() as db:
        return int(db.execute("SELECT coalesce(max(id), 0) FROM labels").fetchone()[0])


def latest_labels(workspace: Workspace, run: Run) -> pd.DataFrame:
    """Each labeller's latest word on this run's cases, oldest first: a Label's fields and `created`.

    `looks` counts their verdicts on the case, and `first` is the earliest. A second look does not change how
    the case was drawn, so `draw` is that of the first.
    """
    with workspace.connect() as db:
        rows = db.execute(f"SELECT {', '.join(COLUMNS)}, created FROM labels ORDER BY id").fetchall()
    table = pd.DataFrame(rows, columns=[*COLUMNS, "created"]).astype({"case_key": np.int64})
    if table.empty:
        return table.assign(looks=0, first="")
    keys = pd.Index(content_keys(run))
    table = table[table["case_key"].isin(keys[keys.isin(table["case_key"])])]
    table = table[table["scope"].isin([OVERALL, *run.metrics])]
    table = table.drop(index=_taken_back(table))
    history = table.groupby(IDENTITY)
    earliest = history[["draw", "verdict"]].transform("first")
    table = table.assign(
        draw=earliest["draw"], first=earliest["verdict"], looks=history["draw"].transform("size")
    )
    return table.drop_duplicates(IDENTITY, keep="last").reset_index(drop=True)


def _taken_back(table: pd.DataFrame) -> list[int]:
    """Each "none" row, and the label that it undoes."""
    touched = table[table["case_key"].isin(table["case_key"][table["verdict"] == "none"])]
    earlier: defaultdict[tuple[object, ...], list[int]] = defaultdict(list)
    gone = []
    for row, verdict, *identity in touched[["verdict", *IDENTITY]].itertuples():
        stack = earlier[tuple(identity)]
        if verdict != "none":
            stack.append(row)
        else:
            gone += [row, stack.pop()] if stack else [row]
    return gone


def with_workspace_labels(workspace: Workspace, run: Run) -> Run:
    """The run with the workspace's labels laid over its file's."""
    labels = dict(run.labels)
    notes = list(run.notes)
    latest = latest_labels(workspace, run)
    for scope in latest["scope"].unique():
        given = latest[latest["scope"] == scope]
        if (given["verdict"] != "skip").any():
            labels[scope], disputed, revised = _merge(run, scope, given)
            about = f" for {scope}" if scope else ""
            if disputed:
                notes.append(
                    f"Labellers disagree on {disputed:,} of the cases{about}. The majority counts, and a tie"
                    " counts as fail; the Label screen lists them."
                )
            if revised:
                notes.append(
                    f"A second look changed {revised:,} of the random labels{about}. If only those that the"
                    " judge disputes get a second look, error rates and certificates flatter the judge."
                )
            own = run.labels.get(scope)
            if own and (overruled := (labels[scope].values == 1 - own.values).sum()) > revised:
                notes.append(f"The workspace's labels overrule {overruled:,} of the file's{about}.")
    return run if latest.empty else replace(run, labels=labels, notes=tuple(notes))


def _merge(run: Run, scope: str, given: pd.DataFrame) -> tuple[Labels, int, int]:
    """The labels of one scope; how many cases labellers dispute; how many random labels were revised."""
    keys = content_keys(run)
    from_file = run.labels.get(scope)
    voted = given["verdict"] != "skip"
    blind = given["first"].where(given["draw"] != "picked", "skip")
    tally = pd.DataFrame(
        {
            "passes": given["verdict"] == "pass",
            "votes": voted,
            "declared": voted & (given["draw"] == "random"),
            "blind_passes": blind == "pass",
            "blind_votes": blind != "skip",
        }
    )
    tally = tally.groupby(given["case_key"]).sum()
    found = tally.index.get_indexer(pd.Index(keys))
    rows = np.flatnonzero(found >= 0)
    passes, votes, declared, blind_passes, blind_votes = tally.to_numpy()[found[rows]].T

    values = np.full(len(keys), np.nan) if from_file is None else from_file.values.copy()
    at_first = np.where(blind_votes > 0, 2 * blind_passes > blind_votes, values[rows])
    sampled = ~np.isnan(values)
    if from_file is not None and from_file.picked is not None:
        sampled &= ~from_file.picked
    # One label covers every copy of a case, but was one draw.
    sampled[rows[(declared > 0) & ~pd.Index(keys[rows]).duplicated()]] = True
    values[rows[votes > 0]] = (2 * passes > votes)[votes > 0]
    known = ~np.isnan(values)
    seen = known.copy()
    seen[rows] = True
    drawn = known & ~sampled & ~beyond_sample(draw_order(run), seen)
    # A pick that happens to come first in the order must not turn a finished set into a growing one.
    if not (given["draw"] == "queue").any() and not seen.all():
        drawn[:] = False

    sources = list(given["labeller"][voted].unique())
    if from_file is not None and not np.isnan(from_file.values).all():
        sources.insert(0, from_file.source or THE_FILE)
    growing = bool((drawn[rows] & (declared == 0)).any()) or (from_file is not None and from_file.growing)
    merged = Labels(values, ", ".join(sources), known & ~sampled & ~drawn, growing)
    disputed = (tally["passes"] > 0) & (tally["passes"] < tally["votes"])
    revised = (sampled | drawn)[rows] & (values[rows] == 1 - at_first)
    return merged, int(disputed.sum()), int(revised.sum())
