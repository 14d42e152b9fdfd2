"""The workspace in workspace-5 was written at commit fb6c954, before versions of a rubric were kept.

It has 40 cases that a G-Eval graded, a label with a note on each, a decision, and a draft on Score.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from evalcore.judge.threads import run_sync
from evalcore.metrics.g_eval import GradedEval
from evalcore.scoring.rubrics import RubricEditor, result_of
from evalcore.store import migrations
from evalcore.store.decisions import list_decisions
from evalcore.store.draft import load_draft
from evalcore.store.rubrics import load_rubric_draft, save_rubric_draft
from evalcore.store.run_labels import with_workspace_labels
from evalcore.store.runs import load_run
from evalcore.store.workspace import Workspace
from tests.releases.write import GRADED, FakeJudge


@pytest.fixture
def editor(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).with_name("workspace-5"), tmp_path / "kept")
    monkeypatch.setenv("EVALCORE_HOME", str(folder))
    run = with_workspace_labels(Workspace(), load_run(Workspace(), 1))
    opened = RubricEditor.open(Workspace(), run, GRADED)
    return replace(opened, metric=replace(opened.metric, model=FakeJudge()))


def test_it_is_brought_up_to_date_with_all_that_it_held(editor):
    with Workspace().connect() as db:
        assert migrations.version(db) == len(migrations.STEPS)
    assert (len(editor.halves.rows), editor.versions()) == (40, [])
    assert all(case.note == f"Note {case.row}." for case in editor.visible()[1])
    assert [entry.decision.name for entry in list_decisions(Workspace())] == ["Kept"]
    assert load_draft(Workspace()).options.max_calls == 50


def test_its_rubric_has_the_same_definition_and_answers_and_a_new_version_is_kept(editor):
    unchanged = run_sync(editor.job(editor.scorer).run())
    assert editor.metric.model.calls == 0
    assert unchanged.metrics[GRADED].info.definition == editor.scores.info.definition

    settings = editor.base | {"evaluation_steps": ["Check twice."]}
    save_rubric_draft(Workspace(), 1, GRADED, settings)
    scorer = GradedEval(**load_rubric_draft(Workspace(), 1, GRADED))
    editor.keep(scorer, run_sync(editor.job(scorer).run()))
    (version,) = editor.versions()
    assert (version.settings, result_of(version).finding) == (settings, "no clear difference")
