"""Results that are in the workspace already are not saved again, and nothing of their file is lost unsaid."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from evalcore.exporters import WRITERS, export_bytes
from evalcore.importers import load, read_runs
from evalcore.policy.rules import Policy, Rule
from evalcore.run import OVERALL, Labels, MetricInfo, MetricScores
from evalcore.store.jobs import save_attempt
from evalcore.store.keys import content_keys
from evalcore.store.labels import Label, add_labels
from evalcore.store.run_labels import with_workspace_labels
from evalcore.store.runs import (
    import_runs,
    linked_run_ids,
    list_runs,
    load_run,
    packed_runs,
    save_run,
    save_runs,
)
from evalcore.store.workspace import Workspace
from evalcore.ui.sample import bundled
from tests.importers.given import FIXTURES, everything, upload
from tests.support.command import evalcore
from tests.support.runs import floats, make_run
from tests.support.strategies import random_run

each_format = pytest.mark.parametrize("extension", WRITERS)


def exported(run_id, extension=".csv", policy=None):
    run = with_workspace_labels(Workspace(), load_run(Workspace(), run_id))
    return load(upload(export_bytes(run, policy or Policy.of(run), extension)))


def bring(run):
    (imported,) = import_runs(Workspace(), [run])
    return imported


def small(scores=(0.2, 0.9, 0.6), **changes):
    fields = {"texts": {"actual_output": ["No", "Yes", "So"]}, "labels": [0, 1, None], "ids": list("xyz")}
    return make_run({"a": scores}, **fields | changes)


@each_format
@pytest.mark.parametrize(
    "make",
    [
        lambda: load(upload("id,score.stars\nx,5\ny,2\n"), scale=(1, 5)),
        lambda: random_run(3),
        lambda: read_runs(FIXTURES / "deepeval_3.3.9_run.json")[0],
        lambda: read_runs(FIXTURES / "promptfoo_0.126.0.json")[0],
        lambda: read_runs(FIXTURES / "inspect_graded.eval")[0],
        lambda: load(bundled("sample_cases") / "technest_v1.jsonl"),
    ],
    ids=["whole scale", "float noise", "DeepEval", "promptfoo", "Inspect", "sample"],
)
def test_an_export_is_known_under_its_own_rules_and_under_others(make, extension):
    run_id = save_run(Workspace(), run := make())
    fingerprint = list_runs(Workspace())[0].fingerprint
    untouched = bring(exported(run_id, extension))
    assert (untouched.id, untouched.known, untouched.remark) == (run_id, True, "")
    before = load_run(Workspace(), run_id)

    name = next(iter(run.metrics))
    policy = Policy.of(run).with_rule(name, threshold=0.97, flaky=True)
    tuned = bring(exported(run_id, extension, policy))
    assert (tuned.id, tuned.known, tuned.policy) == (run_id, True, policy)
    assert f"The file has {name} ≥ 0.97, flaky (saved: {Policy.of(run).rule(name)})" in tuned.remark
    after = load_run(Workspace(), run_id)
    assert (everything(after), after.warnings) == (everything(run), before.warnings)
    assert [entry.fingerprint for entry in list_runs(Workspace())] == [fingerprint]


def test_a_sorted_export_is_known():
    run_id = save_run(Workspace(), random_run(1))
    header, *rows = export_bytes(random_run(1), None, ".csv").splitlines()
    assert bring(load(upload(b"\n".join([header, *rows[7:], *rows[:7]])))).id == run_id


@pytest.mark.parametrize(
    "other",
    [
        small((0.9, 0.2, 0.6)),
        small((0.200000001, 0.899999999, 0.6)),
        small(ids=list("xyw")),
        small(texts={"actual_output": ["No", "Yes", "Hm"]}),
        small(texts={}),
        small(tags={"topic": list("aab")}),
        small(groups=list("aab")),
        small(MetricScores(MetricInfo("a", judge="another"), floats([0.2, 0.9, 0.6]))),
        small(MetricScores(MetricInfo("a"), floats([0.2, 0.9, 0.6]), strict_answers=floats([0, 1, 0]))),
        small(MetricScores(MetricInfo("a"), floats([0.2, 0.9, 0.6]), recorded=floats([0, 1, 0]))),
    ],
)
def test_any_other_difference_makes_another_run(other):
    save_run(Workspace(), small())
    assert not bring(other).known


@pytest.mark.parametrize(
    "labels",
    [
        Labels(floats([0, 1, 1])),
        Labels(floats([1, 1, None])),
        Labels(floats([0, None, None])),
        Labels(floats([0, 1, None]), picked=np.array([True, False, False])),
    ],
)
def test_a_file_with_other_labels_is_kept_and_says_why(labels):
    first = save_run(Workspace(), small())
    imported = bring(replace(small(), labels={OVERALL: labels}))
    assert "cases and scores of run, but other labels on 1 case" in imported.remark
    for run_id, values in [(first, floats([0, 1, None])), (imported.id, labels.values)]:
        np.testing.assert_equal(load_run(Workspace(), run_id).labels[OVERALL].values, values)


def test_the_workspaces_own_labels_come_back_in_an_export_and_change_nothing():
    run_id = save_run(Workspace(), small())
    keys = content_keys(small()).tolist()
    add_labels(Workspace(), [Label(key, OVERALL, "Kim", "pass", "queue") for key in keys])
    old_export = exported(run_id)
    add_labels(Workspace(), [Label(keys[2], OVERALL, "Kim", "fail", "picked")])
    assert old_export.notes
    assert bring(old_export).id == run_id
    saved = load_run(Workspace(), run_id)
    assert saved.notes == ()
    assert with_workspace_labels(Workspace(), saved).labels[OVERALL].values.tolist() == [1, 1, 0]


def stricter(**changes):
    return small(MetricScores(MetricInfo("a", threshold=0.8), floats([0.2, 0.9, 0.6])), **changes)


def test_the_doubts_of_a_file_with_other_rules_are_not_lost():
    run_id = save_run(Workspace(), small())
    imported = bring(stricter(warnings=("A doubt.",), incomplete="It crashed."))
    assert imported.remark.endswith("Only the file warns: A doubt.")
    assert load_run(Workspace(), run_id).incomplete == "It crashed."


def test_twins_in_one_file_stay_two():
    first = save_run(Workspace(), small())
    assert save_runs(Workspace(), [stricter(), stricter()]) == [first, first + 1]


def test_a_link_to_the_file_finds_the_run_that_stands_for_it():
    run_id = save_run(Workspace(), small())
    start = packed_runs([stricter()])[0].fingerprint[:12]
    assert linked_run_ids(Workspace(), start) == set()
    bring(stricter())
    assert linked_run_ids(Workspace(), start) == {run_id}


def test_scoring_again_under_other_rules_still_makes_a_run_with_them():
    save_attempt(Workspace(), small(), finished=True)
    again = load_run(Workspace(), save_attempt(Workspace(), stricter(), finished=True))
    assert (again.name, Policy.of(again).rule("a")) == ("run (2)", Rule(0.8))


@each_format
def test_the_command_knows_the_runs_of_the_first_release(extension, tmp_path, monkeypatch, request):
    kept = shutil.copytree(request.config.rootpath / "tests/releases/0.1.0", tmp_path / "kept")
    monkeypatch.setenv("EVALCORE_HOME", str(kept))
    before = {entry.fingerprint: entry.id for entry in list_runs(Workspace())}
    again = tmp_path / f"again{extension}"
    assert evalcore("export", "graded", "-o", again, "--threshold", "Exact Match=1").code == 0
    for file in (again, kept / f"results{extension}"):
        assert evalcore("import", file).out.startswith("Already there as run 2, graded")
    assert {entry.fingerprint: entry.id for entry in list_runs(Workspace())} == before
    assert [linked_run_ids(Workspace(), each[:12]) for each in before] == [{1}, {2}]
