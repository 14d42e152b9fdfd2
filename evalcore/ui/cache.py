"""Runs, their labels and their verdicts in memory, shared by every browser tab."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from threading import Lock

import streamlit as st

from evalcore.cache import cache_per_object
from evalcore.policy.decision import Decision
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import Verdicts, apply_policy
from evalcore.run import Run
from evalcore.store.labels import LabelSettings, label_settings
from evalcore.store.run_labels import RunLabels
from evalcore.store.runs import RunEntry, list_runs, load_run
from evalcore.store.textless import remembered_runs
from evalcore.store.workspace import Workspace

RUNS_KEPT = 6
VERDICTS_KEPT = 8


@dataclass
class _Latest:
    saved: Run
    labels: RunLabels | None = None
    remembered: int = 0
    lock: Lock = field(default_factory=Lock)


@st.cache_resource(max_entries=RUNS_KEPT, show_spinner=False)
def _latest(path: str, run_id: int, version: str, _workspace: Workspace) -> _Latest:
    return _Latest(load_run(_workspace, run_id))


def _latest_of(workspace: Workspace, entry: RunEntry) -> _Latest:
    return _latest(str(workspace.path), entry.id, repr(entry), workspace)


def saved_run(workspace: Workspace, entry: RunEntry) -> Run:
    return _latest_of(workspace, entry).saved


def run_labels(workspace: Workspace, entry: RunEntry) -> RunLabels:
    """Only the labels that are new since any tab last asked are read."""
    latest = _latest_of(workspace, entry)
    with latest.lock:
        remembered = remembered_runs(workspace)
        if latest.labels is None or latest.remembered != remembered:
            latest.labels = RunLabels.read(workspace, latest.saved)
            latest.remembered = remembered
        else:
            latest.labels = latest.labels.caught_up(workspace)
        return latest.labels


def load_ahead(run_ids: list[int]) -> None:
    workspace = Workspace()
    for entry in list_runs(workspace):
        if entry.id in run_ids and entry.metrics:
            run_labels(workspace, entry)


def as_set(run: Run, settings: LabelSettings) -> Run:
    return _with_own_labels_only(run) if settings.own_labels_only else run


@cache_per_object
def _with_own_labels_only(run: Run) -> Run:
    return replace(run, own_labels_only=True)


def labelled_run(workspace: Workspace, entry: RunEntry) -> Run:
    return as_set(run_labels(workspace, entry).run, label_settings(workspace, entry.id))


@lru_cache(VERDICTS_KEPT)
def cached_verdicts(run: Run, policy: Policy | Decision) -> Verdicts:
    """Keyed on the whole policy, so that no kind of rule can be left out."""
    return apply_policy(run, policy)
