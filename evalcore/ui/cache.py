"""Runs and their verdicts in memory, shared by every browser tab."""

from functools import lru_cache

import streamlit as st

from evalcore.policy.decision import Decision
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import Verdicts, apply_policy
from evalcore.run import Run
from evalcore.store.labels import labels_revision, with_workspace_labels
from evalcore.store.runs import RunEntry, load_run
from evalcore.store.workspace import Workspace

RUNS_KEPT = 6
VERDICTS_KEPT = 8


@st.cache_resource(max_entries=RUNS_KEPT, show_spinner=False)
def _saved_run(path: str, entry: RunEntry, _workspace: Workspace) -> Run:
    return load_run(_workspace, entry.id)


@st.cache_resource(max_entries=RUNS_KEPT, show_spinner=False)
def _labelled_run(path: str, entry: RunEntry, revision: object, _workspace: Workspace) -> Run:
    return with_workspace_labels(_workspace, _saved_run(path, entry, _workspace))


def saved_run(workspace: Workspace, entry: RunEntry) -> Run:
    return _saved_run(str(workspace.path), entry, workspace)


def labelled_run(workspace: Workspace, entry: RunEntry) -> Run:
    return _labelled_run(str(workspace.path), entry, labels_revision(workspace), workspace)


@lru_cache(VERDICTS_KEPT)
def cached_verdicts(run: Run, policy: Policy | Decision) -> Verdicts:
    """Keyed on the whole policy, so that no kind of rule can be left out."""
    return apply_policy(run, policy)
