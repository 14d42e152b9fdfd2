"""What any release stored opens, whole, in this one."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from evalcore import evaluate, load
from evalcore.calibration.recorded import guarantees
from evalcore.policy.decision import read_policy
from evalcore.run import OVERALL
from evalcore.scoring.suite import read_suite
from evalcore.store.decisions import list_decisions
from evalcore.store.run_labels import with_workspace_labels
from evalcore.store.runs import list_runs, load_run
from evalcore.store.workspace import Workspace
from evalcore.ui.address import decode_policy
from tests.releases.write import CASES, GRADED, POLICY, FakeJudge, metrics, write
from tests.support.board import headline, open_board
from tests.support.command import evalcore

RELEASES = ["0.1.0", "0.2.0"]
CALIBRATIONS = [Path(__file__).parent / release for release in RELEASES[1:]]


@pytest.fixture(params=[*RELEASES, "the next release"])
def kept(request, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_HOME", str(folder := tmp_path / "kept"))
    if request.param in RELEASES:
        shutil.copytree(Path(__file__).parent / request.param, folder)
    else:
        write(folder)
    return folder


def assert_whole(run):
    correctness = run.metrics[GRADED]
    assert run.ids.tolist() == ["002", "004", "007", "009"]
    assert correctness.scores.tolist() == [0.2, 0.4, 0.7, 0.9]
    assert correctness.strict_answers.tolist() == [0, 0, 0, 1]
    assert correctness.info.judge == "fake judge"
    assert correctness.info.definition["evaluation_steps"] == ["Check the facts."]
    assert run.metrics["Exact Match"].info.threshold is None
    assert run.has_tag("tags", "prices").tolist() == [False, False, True, True]
    for case, record in zip(CASES, run.records(), strict=True):
        assert (record["input"], record["retrieval_context"]) == (case.input, case.retrieval_context)
        assert record[f"reason.{GRADED}"] == f"It says {case.name[-1]}."
    np.testing.assert_equal(
        with_workspace_labels(Workspace(), run).labels[OVERALL].values, [0, np.nan, 1, np.nan]
    )


def test_the_workspace_keeps_its_runs_labels_and_decisions(kept):
    entries = {entry.name: entry.id for entry in list_runs(Workspace())}
    assert list(entries) == ["strict", "graded"]
    assert_whole(load_run(Workspace(), entries["graded"]))
    assert load_run(Workspace(), entries["strict"]).metrics[GRADED].strict_kind == "locked"
    assert [entry.decision for entry in list_decisions(Workspace())] == [read_policy(kept / "policy.toml")]


@pytest.mark.parametrize("strict", [False, True])
def test_its_judge_answers_are_not_paid_for_again(kept, strict):
    result = evaluate(CASES, metrics(judge := FakeJudge(), strict))
    assert (judge.calls, sum(each.success for each in result.test_results)) == (0, 1 if strict else 2)


@pytest.mark.parametrize("kind", ["jsonl", "csv", "xlsx"])
def test_results_open_and_the_policy_gates_them(kept, kind):
    assert_whole(load(kept / f"results.{kind}"))
    ran = evalcore("check", kept / f"results.{kind}", "--policy", kept / "policy.toml", "--json")
    assert (ran.code, ran.json["passed"], ran.json["stale"]) == (0, 2, [])


def test_the_policy_a_link_to_it_and_the_suite_are_as_they_were(kept):
    decision = read_policy(kept / "policy.toml")
    assert decision.policy == decode_policy((kept / "link.txt").read_text()) == POLICY
    assert (decision.note, decision.evidence.passed) == ("Two lines,\nwith ünïcode.", 2)
    suite = read_suite(kept / "suite.toml")
    assert [(each.name, each.threshold) for each in suite] == [(GRADED, 0.5), ("Exact Match", None)]


def test_exported_labels_import_into_a_new_workspace(kept, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_HOME", str(tmp_path / "new"))
    assert evalcore("labels", "import", kept / "results.jsonl", kept / "labels.csv").code == 0
    assert_whole(load(kept / "results.jsonl"))


@pytest.mark.parametrize("folder", CALIBRATIONS, ids=lambda folder: folder.name)
def test_a_certified_blend_keeps_its_verdicts_and_its_guarantee(folder):
    ran = evalcore("check", folder / "steps.csv", "--policy", folder / "certified.toml", "--json")
    assert (ran.code, ran.json["passed"], ran.json["stale"]) == (1, 45, [])
    decision = read_policy(folder / "certified.toml")
    assert decision.policy.blends == {"Blend": {"a": 0.26, "b": 0.74}}
    assert decision.evidence.expected.false_pass == 0.123333
    (guarantee,) = guarantees(decision)
    assert "95%" in guarantee
    assert "at most 20%" in guarantee


@pytest.mark.parametrize("folder", CALIBRATIONS, ids=lambda folder: folder.name)
def test_a_whole_address_shows_what_its_sender_saw(folder, page, serve):
    open_board(page, f"{serve(folder / 'steps.csv')}/?{(folder / 'address.txt').read_text()}")
    expect(headline(page)).to_have_text("10 of 100 pass")
    expect(page.get_by_text("39 fewer than at the pinned policy")).to_be_visible()
    expect(page.get_by_text("41 cases", exact=True)).to_be_visible()
    expect(page.get_by_text("cut off or damaged")).to_have_count(0)
