"""Whether two runs hold the same results, though their fingerprints differ.

A fingerprint covers every bit of a score, the thresholds and the labels, and an export can change all three.
"""

import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from evalcore.conversation import CONVERSATION
from evalcore.policy.verdicts import billionths
from evalcore.run import Floats, Labels, MetricScores, Rows, Run
from evalcore.store.columns import record_json
from evalcore.store.textless import label_keys
from evalcore.store.workspace import Workspace


def score_total(run: Run) -> int:
    """Equal for the same results, and kept in a run's header so that few runs have to be opened."""
    return sum(int(np.nansum(billionths(metric.scores))) for metric in run.metrics.values())


def matching_rows(saved: Run, run: Run) -> Rows | None:
    """For each saved case its row in `run`, if the two differ at most in order, rules and labels."""
    if (len(saved), saved.real_ids, set(saved.metrics)) != (len(run), run.real_ids, set(run.metrics)):
        return None
    rows = np.arange(len(run))
    rows[saved.ids.argsort()] = run.ids.argsort()
    same = (
        all(_same_scores(metric, run.metrics[name].take(rows)) for name, metric in saved.metrics.items())
        and _names(saved).equals(_names(run).iloc[rows].reset_index(drop=True))
        and _same_texts(saved, run, rows)
    )
    return rows if same else None


def _same_scores(saved: MetricScores, given: MetricScores) -> bool:
    def about(metric: MetricScores) -> Any:
        return json.loads(
            record_json(asdict(replace(metric.info, threshold=None, strict=False, flaky=False)))
        )

    def numbers(metric: MetricScores) -> list[Floats]:
        none = np.full(len(metric.scores), np.nan)
        skipped = none if metric.not_applicable is None else np.where(metric.not_applicable, 1, none)
        parts = [metric.scores, metric.every_score, metric.strict_answers, skipped]
        if saved.info.threshold == given.info.threshold and saved.info.strict == given.info.strict:
            parts.append(metric.recorded)  # A tool's own verdicts follow its thresholds.
        return [np.nan_to_num(billionths(none if part is None else part), nan=-1) for part in parts]

    return about(saved) == about(given) and all(map(np.array_equal, numbers(saved), numbers(given)))


def _names(run: Run) -> pd.DataFrame:
    columns = {"id": run.ids, "group": run.groups} | {
        f"tag {tag}": run.tags[tag] for tag in sorted(run.tags.columns)
    }
    given = {
        name: cells.array for name, cells in columns.items() if cells is not None and cells.notna().any()
    }
    return pd.DataFrame(given).astype("str").fillna("")


def _same_texts(saved: Run, run: Run, rows: Rows) -> bool:
    def filled(record: dict[str, Any]) -> str:  # A table cannot tell an empty text from none.
        if isinstance(metadata := record.get("metadata"), dict):  # Earlier releases kept no turns there.
            record = record | {
                "metadata": {key: part for key, part in metadata.items() if key != CONVERSATION}
            }
        return record_json({key: text for key, text in record.items() if text})

    if saved.texts.empty and run.texts.empty:
        return True
    pages = np.array_split(rows, len(rows) // 2000 + 1)
    given = (record for page in pages for record in run.texts.page(page))
    return all(filled(one) == filled(other) for one, other in zip(saved.records(), given, strict=True))


def labels_differ(saved: Run, run: Run, rows: Rows, workspace: Workspace | None = None) -> int:
    """On how many cases. With a workspace, not counting labels that were given in it, as an export has."""
    unlabelled = Labels(np.full(len(saved), np.nan))
    differing = np.zeros(len(saved), dtype=bool)
    for scope in {*saved.labels, *run.labels}:
        ours = saved.labels.get(scope, unlabelled)
        theirs = run.labels.get(scope, unlabelled)
        values = theirs.values[rows]
        changed = np.nan_to_num(values, nan=-1) != np.nan_to_num(ours.values, nan=-1)
        if workspace and len(given := _ever_given(workspace, scope)):
            changed &= ~pd.MultiIndex.from_arrays([label_keys(workspace, saved), values]).isin(given)
        else:  # The workspace's labels change who gave a scope's labels, and which count as drawn.
            redrawn = theirs.not_at_random[rows] != ours.not_at_random
            changed |= ~np.isnan(values) & (redrawn | (theirs.source != ours.source))
        differing |= changed
    return int(differing.sum())


def _ever_given(workspace: Workspace, scope: str) -> list[tuple[int, float]]:
    """Also those that were changed since, so that an old export does not bring them back."""
    with workspace.connect() as db:
        query = (
            "SELECT case_key, verdict = 'pass' FROM labels WHERE scope = ? AND verdict IN ('pass', 'fail')"
        )
        return db.execute(query, (scope,)).fetchall()
