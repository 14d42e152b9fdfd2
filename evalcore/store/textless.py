"""Recognising a labelled run whose file has no answer texts, however that file is sorted or read.

Such a case has a key that depends on its whole run. So when it is first labelled, the run's scores are kept
with its keys, and a later run takes those keys over if its scores show that it holds the same answers.
"""

import json
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd

from evalcore.run import Rows, Run
from evalcore.store.columns import to_parquet
from evalcore.store.keys import NO_KEY, Keys, content_keys, input_keys, key_of, lacks_answer
from evalcore.store.workspace import Workspace

SCORE = "score."
# Where cases or metrics have come or gone, this many of the shared scores must differ from their metric's
# commonest. Two runs in which nearly everything passes could agree by chance on fewer.
TELLING_SCORES = 20


def label_keys(workspace: Workspace, run: Run) -> Keys:
    """The key that each row's labels hang on."""
    if not lacks_answer(run).any() or not run.metrics:
        return content_keys(run)
    _upgrade(workspace, run)
    keys = content_keys(run).copy()
    unknown = lacks_answer(run).copy()
    if not (remembered := _remembered(workspace, run)):
        return keys
    cases = _cases(run, keys)
    # Earlier releases let two readings of one file each have labels of their own.
    for known in sorted(remembered, key=lambda known: not known["key"].equals(cases["key"])):
        rows, theirs = _same_answers(cases, known)
        keys[rows[unknown[rows]]] = known["key"].to_numpy()[theirs[unknown[rows]]]
        unknown[rows] = False
    if any(known["key"].isin(keys[unknown]).any() for known in remembered):
        # Other answers, with the same ids and the same scores from 0 to 1.
        keys[unknown] ^= key_of(cases.drop(columns="key").to_csv().encode())
    return keys


def remember_keys(workspace: Workspace, run: Run, keys: Keys) -> None:
    """Call it before labels are saved under these keys."""
    if not lacks_answer(run).any() or not run.metrics:
        return
    digest = key_of(np.sort(keys).tobytes() + _metric_names(run).encode())
    with workspace.connect() as db:
        if not db.execute("SELECT 1 FROM textless_runs WHERE digest = ?", (digest,)).fetchone():
            db.execute(
                "INSERT OR IGNORE INTO textless_runs (digest, metrics, parquet) VALUES (?, ?, ?)",
                (digest, _metric_names(run), to_parquet(_cases(run, keys))),
            )


def exported_keys(run: Run) -> Keys:
    """Keys that any workspace can work out from the file. With ids, its order and reading do not matter."""
    if not lacks_answer(run).any() or not run.real_ids:
        return content_keys(run)
    cases = _cases(run, content_keys(run)).drop(columns="key").sort_values("id")
    scores = sorted(name for name in cases.columns if name.startswith(SCORE))
    millionths = np.nan_to_num(np.rint(cases[scores].to_numpy() * 1e6), nan=0.5) + 0.0  # No minus zero.
    named = "\0".join([*scores, *cases["id"].tolist()]).encode()
    whole = key_of(named + cases["input"].to_numpy("<i8").tobytes() + millionths.astype("<f8").tobytes())
    return np.where(lacks_answer(run), np.argsort(cases.index) + whole // 2, content_keys(run))


def remembered_runs(workspace: Workspace) -> int:
    """When this changes, `label_keys` may."""
    with workspace.connect() as db:
        return int(db.execute("SELECT coalesce(max(id), 0) FROM textless_runs").fetchone()[0])


def _metric_names(run: Run) -> str:
    return json.dumps(sorted(name.casefold() for name in run.metrics))


def _remembered(workspace: Workspace, run: Run) -> list[pd.DataFrame]:
    """Those that have all of this run's metrics, or none but its own. Oldest first."""
    ours = set(json.loads(_metric_names(run)))
    with workspace.connect() as db:
        return [
            pd.read_parquet(BytesIO(parquet))
            for metrics, parquet in db.execute("SELECT metrics, parquet FROM textless_runs ORDER BY id")
            if ours <= (theirs := set(json.loads(metrics))) or theirs <= ours
        ]


def _cases(run: Run, keys: Keys) -> pd.DataFrame:
    """With the file's own numbers, which no scale or direction changes."""
    cases = pd.DataFrame({"key": keys, "input": input_keys(run)})
    if run.real_ids:
        cases["id"] = run.ids.to_numpy()
    else:
        words = run.tags[sorted(run.tags.columns)].reindex(cases.index).assign(group=run.groups)
        cases["tags"] = words.astype("str").fillna("").sum(axis=1)
    for name, metric in run.metrics.items():
        cases[SCORE + name.casefold()] = metric.info.scale.to_own(metric.scores)
    return cases


def _same_answers(cases: pd.DataFrame, known: pd.DataFrame) -> tuple[Rows, Rows]:
    """The rows of the cases that both have; none, if a single score says that the answers differ."""
    scores = sorted(name for name in cases.columns.intersection(known.columns) if name.startswith(SCORE))
    none = np.empty(0, np.intp), np.empty(0, np.intp)
    if "id" in cases and "id" in known:
        found = pd.Index(known["id"]).get_indexer(pd.Index(cases["id"]))
        rows = np.flatnonzero(found >= 0)
        theirs = found[rows]
    elif "tags" in cases and "tags" in known and len(cases) == len(known):
        order = ["input", *scores, "tags"]
        rows, theirs = (side.round(6).sort_values(order).index.to_numpy() for side in (cases, known))
        # Without ids, any two runs with as many passes would look like one run in two orders.
        told_apart = len(cases[["input", *scores]].drop_duplicates())
        if (rows != theirs).any() and told_apart < min(TELLING_SCORES, len(cases)):
            return none
    else:
        return none
    ours, others = cases.iloc[rows], known.iloc[theirs]
    inputs = np.array([ours["input"], others["input"]])
    if ((inputs[0] != inputs[1]) & (inputs != NO_KEY).all(axis=0)).any():
        return none
    if not np.allclose(ours[scores], others[scores], rtol=0, atol=1e-7, equal_nan=True):
        return none
    whole = cases.shape == known.shape and len(rows) == len(cases)
    telling = sum(ours[name].value_counts().iloc[1:].sum() for name in scores)
    return (rows, theirs) if whole or telling >= TELLING_SCORES else none


def _upgrade(workspace: Workspace, run: Run) -> None:
    """Earlier releases kept labels under a run's own keys, and nothing by which to know the run again."""
    as_given = {
        name: metric.rescaled(replace(metric.info.scale, lower_is_better=False))
        for name, metric in run.metrics.items()
    }
    for reading in (run, replace(run, metrics=as_given)):
        keys = content_keys(reading)
        span = int(keys[lacks_answer(run)].min()), int(keys[lacks_answer(run)].max())
        with workspace.connect() as db:
            query = "SELECT 1 FROM earlier_keys WHERE case_key BETWEEN ? AND ?"
            if db.execute(query, span).fetchone():
                remember_keys(workspace, run, keys)
                db.execute("DELETE FROM earlier_keys WHERE case_key BETWEEN ? AND ?", span)
