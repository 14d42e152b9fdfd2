import multiprocessing
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from itertools import count

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings

from evalcore import load
from evalcore.errors import InputError, WorkspaceError
from evalcore.run import OVERALL
from evalcore.store import migrations
from evalcore.store.draft import ScoringDraft, load_draft, save_draft
from evalcore.store.keys import content_keys
from evalcore.store.labels import Label, add_labels
from evalcore.store.runs import delete_run, list_runs, load_run, rename_run, save_run, save_runs
from evalcore.store.workspace import Workspace
from tests.support.command import evalcore
from tests.support.runs import make_run
from tests.support.strategies import random_run, runs

only_posix = pytest.mark.skipif(os.name != "posix", reason="It needs fork and resource limits.")


def assert_same(saved, run):
    assert saved.to_frame().astype(str).equals(run.to_frame().astype(str))
    assert list(saved.records()) == list(run.records())
    assert content_keys(saved).tolist() == content_keys(run).tolist()
    for name, metric in run.metrics.items():
        np.testing.assert_equal(vars(saved.metrics[name]), vars(metric))


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(runs)
def test_saving_and_opening_a_run_changes_nothing(run):
    assert_same(load_run(Workspace(), save_run(Workspace(), run)), run)


def test_a_run_is_saved_once_and_keeps_the_name_it_was_given():
    workspace = Workspace()
    run_id = save_run(workspace, random_run(1))
    rename_run(workspace, run_id, "March")
    assert save_run(workspace, random_run(1)) == run_id
    save_runs(workspace, [random_run(2), random_run(2)])
    assert [entry.name for entry in list_runs(workspace)] == ["March", "run", "run (2)"]
    with pytest.raises(InputError, match="Another run is named"):
        rename_run(workspace, run_id, "run")
    delete_run(workspace, run_id)
    with pytest.raises(InputError, match="no longer in the workspace"):
        load_run(workspace, run_id)


@pytest.mark.parametrize(
    ("phrase", "rows"), [("STRASSE", [0]), ('"50%"', [1]), ("%", [1]), ("input", []), ("n", [])]
)
def test_search_reads_the_texts_and_not_their_storage(phrase, rows):
    run = make_run({"a": [1, 1]}, texts={"input": ["Straße\nb", 'say "50%"']})
    assert load_run(Workspace(), save_run(Workspace(), run)).texts.search(phrase).tolist() == rows


def test_a_new_step_upgrades_an_existing_workspace(monkeypatch):
    run_id = save_run(Workspace(), random_run(1))
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, ("ALTER TABLE runs ADD COLUMN owner TEXT",)])
    assert_same(load_run(Workspace(), run_id), random_run(1))
    with Workspace().connect() as db:
        assert db.execute("SELECT owner FROM runs").fetchall() == [(None,)]


def test_the_first_releases_workspace_keeps_every_row_and_takes_a_draft(tmp_path, request):
    path = shutil.copy(request.config.rootpath / "tests/releases/0.1.0/workspace.db", tmp_path / "kept.db")
    tables = ("answers", "runs", "run_columns", "texts", "labels", "decisions")
    with closing(sqlite3.connect(path)) as db:
        assert migrations.version(db) == 1
        before = [db.execute(f"SELECT * FROM {table}").fetchall() for table in tables]
    workspace = Workspace(path)
    assert load_draft(workspace) == ScoringDraft()
    save_draft(workspace, draft := ScoringDraft(list_runs(workspace)[0].id, "version = 1"))
    assert load_draft(workspace) == draft
    with workspace.connect() as db:
        assert all(before)
        for table, rows in zip(tables, before, strict=True):  # Later steps add columns at the end.
            assert [row[: len(rows[0])] for row in db.execute(f"SELECT * FROM {table}")] == rows


def test_deleting_the_chosen_cases_keeps_the_drafted_metrics():
    workspace = Workspace()
    draft = ScoringDraft(save_run(workspace, random_run(1)), "version = 1")
    save_draft(workspace, draft)
    delete_run(workspace, draft.cases_id)
    assert load_draft(workspace) == ScoringDraft(None, draft.suite)
    save_draft(workspace, draft)
    assert load_draft(workspace) == ScoringDraft(None, draft.suite)


def test_a_step_that_fails_leaves_the_workspace_as_it_was(monkeypatch):
    save_run(Workspace(), random_run(1))
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "STEPS", [*migrations.STEPS, ("DELETE FROM runs", "NOT SQL")])
        with pytest.raises(WorkspaceError):
            list_runs(Workspace())
    assert len(list_runs(Workspace())) == 1


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(statement)


@pytest.fixture
def scores(tmp_path):
    (tmp_path / "scores.csv").write_text(
        "input,score.a\n" + "".join(f"{'q' * 900}{row},1\n" for row in range(900))
    )
    return tmp_path / "scores.csv"


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda path: path.write_bytes(b"not a database" * 99), "it is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "it is damaged"),
        (lambda path: execute(path, "PRAGMA user_version = 99"), "a newer evalcore wrote it"),
        (lambda path: execute(path, "PRAGMA application_id = 7"), "another program's database"),
    ],
)
@pytest.mark.parametrize("command", [[], ["import"]])
def test_an_unusable_workspace_is_explained_and_left_as_it_was(scores, command, harm, message):
    save_run(workspace := Workspace(), random_run(1))
    harm(workspace.path)
    before = workspace.path.read_bytes()
    ran = evalcore(*command, scores)
    assert (ran.code, message in ran.err) == (2, True)
    assert workspace.path.read_bytes() == before


def test_check_counts_the_workspaces_labels_and_does_not_depend_on_them(tmp_path):
    (file := tmp_path / "few.csv").write_text("input,actual_output,score.a\nq,one,0.9\nq,two,0.8\n")
    verdicts = zip(content_keys(load(file)).tolist(), ["pass", "fail"], strict=True)
    add_labels(
        workspace := Workspace(), [Label(key, OVERALL, "Kim", word, "random") for key, word in verdicts]
    )
    assert "1 of 2 labelled" in evalcore("check", file, "--threshold", "a=0.5").out
    workspace.path.write_bytes(b"not a database" * 99)
    assert evalcore("check", file, "--threshold", "a=0.5").code == 0


def test_damage_inside_a_runs_scores_is_noticed():
    run_id = save_run(workspace := Workspace(), run := random_run(1))
    stored = run.metrics["a"].scores[~np.isnan(run.metrics["a"].scores)]
    content = workspace.path.read_bytes()
    score = next(packed for value in stored if (packed := value.tobytes()) in content and value > 0)
    workspace.path.write_bytes(content.replace(score, np.float64(0.123).tobytes()))
    with pytest.raises(WorkspaceError, match="Import its file again"):
        load_run(workspace, run_id)


def import_after(preparation, file):
    script = (
        f"import os, resource, signal, sys\nfrom evalcore.cli import main\n{preparation}\nmain(sys.argv[1:])"
    )
    return subprocess.run([sys.executable, "-c", script, "import", file], capture_output=True, text=True)


@only_posix
def test_a_full_disk_is_explained_and_loses_nothing(scores):
    run_id = save_run(workspace := Workspace(), random_run(1))
    before = workspace.path.read_bytes()
    ran = import_after("resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))", scores)
    assert (ran.returncode, "may be full" in ran.stderr, "Traceback" in ran.stderr) == (2, True, False)
    assert workspace.path.read_bytes() == before
    assert [entry.id for entry in list_runs(workspace)] == [run_id]


@only_posix
def test_a_read_only_folder_is_explained_and_left_as_it_was(scores):
    save_run(workspace := Workspace(), random_run(1))
    before = workspace.path.read_bytes()
    workspace.path.chmod(0o444)
    workspace.path.parent.chmod(0o555)
    # Root may write anywhere, so it becomes somebody else once the file is read and the modules are loaded.
    as_nobody = (
        "from evalcore.store.workspace import Workspace as W; connect = W.connect\n"
        "W.connect = lambda self: (os.geteuid() or os.seteuid(65534), connect(self))[1]"
    )
    ran = import_after(as_nobody, scores)
    workspace.path.parent.chmod(0o755)
    assert (ran.returncode, "set EVALCORE_HOME" in ran.stderr, "Traceback" in ran.stderr) == (2, True, False)
    assert workspace.path.read_bytes() == before


def save_until_killed(workspace, pairs, acknowledge):
    for number in count():
        acknowledge.send(number)
        save_runs(workspace, pairs[number % len(pairs)])


@only_posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_kill_during_an_import_leaves_all_of_it_or_none(tmp_path):
    fork = multiprocessing.get_context("fork")
    chance = random.Random(0)
    pairs = [[random_run(2 * number), random_run(2 * number + 1)] for number in range(12)]
    for trial in range(50):
        workspace = Workspace(tmp_path / str(trial) / "workspace.db")
        heard, acknowledge = fork.Pipe(duplex=False)
        (importer := fork.Process(target=save_until_killed, args=(workspace, pairs, acknowledge))).start()
        acknowledged = [heard.recv() for _ in range(chance.randint(1, 3))][-1]
        time.sleep(chance.uniform(0, 0.04))
        importer.kill()
        importer.join()
        while heard.poll():
            acknowledged = heard.recv()

        entries = list_runs(workspace)
        assert len(entries) in (2 * min(acknowledged, 12), 2 * min(acknowledged + 1, 12))
        for entry, run in zip(entries, (run for pair in pairs for run in pair), strict=False):
            assert list(load_run(workspace, entry.id).records()) == list(run.records())
        with workspace.connect() as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        shutil.rmtree(workspace.path.parent)
