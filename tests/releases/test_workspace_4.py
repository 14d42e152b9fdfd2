"""The files in workspace-4 were written at commit e2c5cae, whose labels hung on a run's order and reading.

`saved.csv` was imported, and 12 of its cases were labelled from the random queue. `unsaved.csv` was only
labelled, from a table. A run named "gone" got a decision and was deleted, and another took its name.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evalcore import load
from evalcore.run import OVERALL
from evalcore.store.decisions import in_force, list_decisions
from evalcore.store.run_labels import with_workspace_labels
from evalcore.store.runs import list_runs
from evalcore.store.workspace import Workspace
from tests.support.command import evalcore


@pytest.fixture
def kept(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).with_name("workspace-4"), tmp_path / "kept")
    monkeypatch.setenv("EVALCORE_HOME", str(folder))
    return folder


def right_labels(table, **reading):
    """Those that the workspace has on this table, once they are seen to be on the right cases."""
    labels = with_workspace_labels(Workspace(), load(table, **reading)).labels[OVERALL]
    np.testing.assert_equal(labels.values[labels.known], (table["score.cost"] < 0.5)[labels.known].to_numpy())
    return labels


def test_a_saved_runs_labels_are_found_in_a_sorted_file_and_still_certify(kept):
    labels = right_labels(pd.read_csv(kept / "saved.csv").sort_values("score.cost"))
    assert (labels.at_random.sum(), labels.growing, labels.source) == (12, True, "a test")


def test_those_of_a_file_that_was_never_saved_are_found_when_it_is_turned_round_and_then_sorted(kept):
    table = pd.read_csv(kept / "unsaved.csv")
    assert right_labels(table, lower_is_better={"cost": True}).known.all()
    assert right_labels(table[::-1]).known.all()


def test_its_exported_labels_import_into_a_new_workspace(kept, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_HOME", str(tmp_path / "new"))
    assert (
        evalcore("labels", "import", kept / "saved.csv", kept / "labels.csv").out == "Imported 12 labels.\n"
    )
    assert right_labels(pd.read_csv(kept / "saved.csv")[::-1]).at_random.sum() == 12


def test_a_decision_goes_to_its_own_run_and_not_to_a_later_one_of_that_name(kept):
    runs = {entry.name: entry.id for entry in list_runs(Workspace())}
    log = list_decisions(Workspace())
    assert [entry.decision.name for entry in log] == ["On a deleted run", "Kept"]
    assert (in_force(log, runs["saved"]), in_force(log, runs["gone"])) == (log[1], None)


def test_nor_to_an_earlier_one_that_was_given_its_name(kept):
    with closing(sqlite3.connect(kept / "workspace.db")) as db, db:
        db.execute(
            "UPDATE runs SET name = CASE name WHEN 'gone' THEN 'saved' ELSE 'old' END, created = '2000'"
        )
    assert [entry.run_id for entry in list_decisions(Workspace())] == [None, None]
