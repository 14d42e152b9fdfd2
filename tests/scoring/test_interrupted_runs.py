"""A run that stopped is marked incomplete, and is finished in place."""

import asyncio
import threading
import time

import pytest

from evalcore import EvalcoreError, evaluate, load
from evalcore.scoring.estimates import estimate
from evalcore.scoring.job import Job
from evalcore.scoring.rescoring import lacking_strict, metrics_of, strict_questions, with_strict_answers
from evalcore.scoring.runners import BackgroundRun
from evalcore.scoring.runs import run_of
from evalcore.scoring.suite import parse_suite
from evalcore.store.runs import delete_run, list_runs, load_run, rename_run, save_run
from evalcore.store.workspace import Workspace
from tests.scoring.given import GRADED_ONLY, SKIPPING, SUITE, correctness, make_cases, write_inputs
from tests.support.command import evalcore


def titles():
    return [(entry.id, entry.title) for entry in list_runs(Workspace())]


def ended(scoring):
    deadline = time.monotonic() + 60
    while scoring.running:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return scoring


def test_attempts_share_one_run_on_which_the_gate_cannot_decide_until_it_is_finished(judge, tmp_path):
    judge.respond = lambda request: {"score": 9, "reason": "r"}
    arguments = write_inputs(tmp_path, 10, GRADED_ONLY)
    for _ in range(2):
        assert evalcore(*arguments, "--max-calls=4").code == 2
        assert titles() == [(1, "cases (incomplete)")]
    assert "cases (incomplete)" in evalcore("runs", "list").out
    assert evalcore("check", tmp_path / "results.jsonl", "--min-pass-rate=0.5").code == 2
    rename_run(Workspace(), 1, "nightly")
    assert (evalcore(*arguments).code, titles()) == (0, [(1, "nightly")])
    finished = load_run(Workspace(), 1)
    assert [set(record) for record in finished.records()] == [
        {"input", "actual_output", "reason.Correctness"}
    ] * 10
    assert evalcore("check", tmp_path / "results.jsonl", "--min-pass-rate=0.5").code == 0


def test_only_an_unfinished_attempt_at_the_same_job_is_replaced(judge, tmp_path, monkeypatch):
    evalcore(*write_inputs(tmp_path, 10, GRADED_ONLY), "--max-calls=4")
    evalcore(*write_inputs(tmp_path, 3, GRADED_ONLY))
    evalcore(*write_inputs(tmp_path, 10, GRADED_ONLY.replace("Correctness", "Tone")))
    monkeypatch.setenv("JUDGE_MODEL", "another")
    evalcore(*write_inputs(tmp_path, 3, GRADED_ONLY))
    assert [title for _, title in titles()] == ["cases (incomplete)", "cases (2)", "cases (3)", "cases (4)"]


def test_evaluate_finishes_its_own_run(judge):
    with pytest.raises(EvalcoreError):
        evaluate(make_cases(5), [correctness()], max_calls=2)
    evaluate(make_cases(5), [correctness()])
    assert titles() == [(1, "evaluate")]


def test_stop_does_not_wait_for_a_server_that_hangs(judge):
    release = threading.Event()
    judge.respond = lambda request: release.wait(100) and None if request.number > 3 else None
    job = Job(run_of(make_cases(50), "cases"), parse_suite(GRADED_ONLY.encode(), "suite"), concurrency=2)
    scoring = BackgroundRun(job, lambda cases, scored: scored)
    while judge.calls < 5:
        time.sleep(0.01)
    scoring.stop()
    assert "47 unscored" in ended(scoring).headline
    assert (judge.calls, titles()) == (5, [(1, "cases (incomplete)")])
    release.set()


def test_deleting_the_cases_while_they_are_scored_loses_no_text(judge):
    release = threading.Event()
    judge.respond = lambda request: release.wait(100) and None
    cases = load_run(Workspace(), cases_id := save_run(Workspace(), run_of(make_cases(3), "cases")))
    scoring = BackgroundRun(Job(cases, parse_suite(SUITE.encode(), "suite")), lambda cases, scored: scored)
    delete_run(Workspace(), cases_id)
    release.set()
    saved = load_run(Workspace(), ended(scoring).run_id)
    assert [record["actual_output"] for record in saved.records()] == ["answer 0", "answer 1", "answer 2"]
    with pytest.raises(EvalcoreError, match="no longer in the workspace"):
        next(cases.records())


@pytest.mark.parametrize("suite", [GRADED_ONLY, SUITE, SUITE + SKIPPING])
def test_a_run_that_is_opened_again_needs_no_call(judge, tmp_path, suite):
    evalcore(*write_inputs(tmp_path, 4, suite))
    run = load(tmp_path / "results.jsonl")
    assert asyncio.run(estimate(Job(run, metrics_of(run)))).needed == 0
    assert metrics_of(run) == parse_suite(suite.encode(), "suite")


def test_nor_does_one_with_only_strict_answers(judge):
    run = evaluate(make_cases(4), [correctness(strict_mode=True)]).run
    assert asyncio.run(estimate(Job(run, metrics_of(run)))).needed == 0


def test_a_copy_with_strict_answers_is_finished_in_place_too(judge, tmp_path):
    evalcore(*write_inputs(tmp_path, 4, GRADED_ONLY))
    for source, limit, title in ((1, 1, " (incomplete)"), (2, 1, " (incomplete)"), (2, None, "")):
        run = load_run(Workspace(), source)
        job = Job(run, strict_questions([run.metrics["Correctness"].info], []), only=lacking_strict(run))
        job.budget.max_calls = limit
        ended(BackgroundRun(job, with_strict_answers))
        assert titles() == [(1, "cases"), (2, f"cases with strict answers{title}")]
