"""`evalcore score` and the suite file."""

import asyncio
import os
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from evalcore import load
from evalcore.scoring.estimates import estimate
from evalcore.scoring.job import Job
from evalcore.scoring.rescoring import lacking_strict, metrics_of, strict_questions, with_strict_answers
from evalcore.scoring.runs import run_of
from evalcore.scoring.suite import parse_suite, suite_text
from evalcore.scoring.summary import gaps, summary
from evalcore.store.runs import list_runs
from evalcore.store.workspace import Workspace
from tests.scoring.given import GRADED_ONLY, SKIPPING, SUITE, grade_by_number, make_cases, write_inputs
from tests.support.command import evalcore
from tests.support.fake_judge import error

RELEVANCY = '[[metric]]\ntype = "answer_relevancy"\nthreshold = "none"\n'


def test_the_results_hold_both_answers_and_a_second_run_is_free(judge, tmp_path):
    judge.respond = grade_by_number
    arguments = write_inputs(tmp_path, 20)
    assert "10 of 20 pass, 10 fail, 0 unscored." in evalcore(*arguments).out
    assert "Spent 0 judge calls; 40 answers reused." in evalcore(*arguments).out
    metric = load(tmp_path / "results.jsonl").metrics["Correctness"]
    assert metric.scores.tolist() == [n % 11 / 10 for n in range(20)]
    assert metric.strict_answers.tolist() == [1, 0] * 10
    assert (metric.info.judge, metric.info.method, judge.calls) == ("fake-judge", "weighted", 40)
    assert set(metric.info.definition) == {"type", "version", "evaluation_params", "evaluation_steps"}
    assert len(list_runs(Workspace())) == 1
    assert not any(b"fake-key" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_ids_tags_groups_and_labels_carry_over_and_no_key_is_needed(default_server, tmp_path):
    arguments = write_inputs(tmp_path, 1, '[[metric]]\ntype = "word_overlap"\nthreshold = 0')
    arguments[1] = tmp_path / "cases.csv"
    arguments[1].write_text(
        "id,input,actual_output,expected_output,group,system,label\n"
        "007,q,a b,b,g,v1,pass\n8,q,x,y,g,v1,fail\n"
    )
    assert evalcore(*arguments).code == 0
    run = load(tmp_path / "results.jsonl")
    assert run.to_frame().to_dict("list") == {
        "id": ["007", "8"],
        "group": ["g", "g"],
        "system": ["v1", "v1"],
        "score.Word Overlap": [1, 0],
        "label": [1, 0],
    }
    assert run.metrics["Word Overlap"].info.threshold == 0


def test_a_dry_run_counts_what_the_real_run_then_pays(judge, tmp_path):
    suite = SUITE.replace('evaluation_steps = ["Check the facts."]', 'criteria = "Be right."') + RELEVANCY
    arguments = write_inputs(tmp_path, 5, suite)
    assert "21 judge calls needed, 0 cached" in evalcore(*arguments, "--dry-run").out
    assert (judge.calls, (tmp_path / "results.jsonl").exists()) == (0, False)
    stopped = evalcore(*arguments, "--max-calls", 8)
    assert (stopped.code, judge.calls, "limit of 8 judge calls" in stopped.err) == (2, 8, True)
    assert "13 judge calls needed, 8 cached" in evalcore(*arguments, "--dry-run").out
    assert (evalcore(*arguments, "--max-calls", 13).code, judge.calls) == (0, 21)


def test_editing_one_metric_judges_only_that_metric_again(judge, tmp_path):
    evalcore(*write_inputs(tmp_path, 5, GRADED_ONLY + RELEVANCY))
    evalcore(*write_inputs(tmp_path, 5, GRADED_ONLY.replace("facts", "tone") + RELEVANCY))
    assert ["Check the tone." in request.prompt for request in judge.requests[15:]] == [True] * 5


def test_a_quota_spent_at_case_seven_keeps_six_and_resumes_with_fourteen(judge, tmp_path):
    judge.respond = lambda request: (
        error(429, "No credit", "insufficient_quota") if request.number > 6 else None
    )
    arguments = write_inputs(tmp_path, 20, GRADED_ONLY)
    ran = evalcore(*arguments, "--concurrency", 1)
    assert (ran.code, judge.calls, "14 cases unscored. The quota" in ran.out) == (2, 7, True)
    assert (
        np.isnan(load(tmp_path / "results.jsonl").metrics["Correctness"].scores).tolist()
        == [False] * 6 + [True] * 14
    )
    judge.respond = lambda request: None
    assert (evalcore(*arguments).code, judge.calls) == (0, 7 + 14)


def test_a_bad_key_leaves_earlier_results_alone(judge, tmp_path):
    judge.respond = lambda request: error(401, "No")
    (tmp_path / "results.jsonl").write_text("earlier")
    ran = evalcore(*write_inputs(tmp_path, 3))
    assert (ran.code, ran.err.count("\n"), (tmp_path / "results.jsonl").read_text()) == (2, 1, "earlier")
    assert list_runs(Workspace()) == []


def test_a_dry_run_needs_no_key_and_a_real_one_says_so(default_server, tmp_path):
    arguments = write_inputs(tmp_path, 2)
    assert "4 judge calls needed" in evalcore(*arguments, "--dry-run").out
    ran = evalcore(*arguments)
    assert (ran.code, "set OPENAI_API_KEY" in ran.err, default_server.calls) == (2, True, 0)


@pytest.mark.parametrize("flags", [[], ["--batch"]])
def test_no_key_is_needed_while_every_answer_is_cached(default_server, tmp_path, monkeypatch, flags):
    default_server.respond = grade_by_number
    with monkeypatch.context() as with_key:
        with_key.setenv("OPENAI_API_KEY", "fake-key")
        assert evalcore(*write_inputs(tmp_path, 2)).code == 0
    (tmp_path / "results.jsonl").unlink()

    ran = evalcore(*write_inputs(tmp_path, 2), *flags)
    assert (ran.code, "4 answers reused" in ran.out) == (0, True)
    assert load(tmp_path / "results.jsonl").metric("Correctness").scores.tolist() == [0.0, 0.1]

    ran = evalcore(*write_inputs(tmp_path, 3), *flags)
    assert (ran.code, "set OPENAI_API_KEY" in ran.err, default_server.calls) == (2, True, 4)
    assert len(list_runs(Workspace())) == 1


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        ("", "has no metrics"),
        ("[metric]\ntype = 'bias'", "[[metric]]"),
        ("[[metric]\n", "not valid TOML"),
        ("version = 2\n" + SUITE, "newer evalcore"),
        ("base_url = 'http://127.0.0.1:1'\n" + SUITE, "judge is set in the environment"),
        (SUITE + "base_url = 'http://127.0.0.1:1'", "no setting named 'base_url'"),
        (SUITE + "threshold = 70", "must be from 0 to 1"),
        (SUITE + "threshold = true", "must be from 0 to 1"),
        (SUITE + SUITE, "Two metrics are named 'Correctness'"),
        (SUITE.replace('"geval"', '"g_eval"'), "did you mean 'geval'?"),
        (SUITE.replace('"input"', '"question"'), "evaluation_params"),
        (SUITE.replace("evaluation_steps", "#"), "needs evaluation_steps, or criteria"),
        ("[[metric]]\nname = 'x'", "type: Field required"),
        ("[[metric]]\ntype = 'function'\nfunction = 'absent:check'", "cannot be loaded"),
        ("[[metric]]\ntype = 'json_correctness'\nexpected_schema = {type = 'thing'}", "not a JSON Schema"),
        ("[[metric]]\ntype = 'exact_match'", "The case has no expected_output"),
    ],
)
def test_a_bad_suite_is_one_sentence_and_costs_nothing(judge, tmp_path, suite, message):
    ran = evalcore(*write_inputs(tmp_path, 1, suite))
    assert (ran.code, judge.calls, ran.err.count("\n")) == (2, 0, 1)
    assert message in ran.err


@pytest.mark.parametrize(
    "option", ["--concurrency=0", "--repeats=0", "--suite=absent.toml", "--output={}/cases.jsonl"]
)
def test_a_bad_option_costs_nothing(judge, tmp_path, option):
    assert (evalcore(*write_inputs(tmp_path, 1), option.format(tmp_path)).code, judge.calls) == (2, 0)


def test_a_suite_names_a_function_beside_it_and_an_upload_may_not(tmp_path):
    (tmp_path / "my_checks.py").write_text(
        "def ends_in_one(case):\n    return case.actual_output.endswith('1')\n"
    )
    suite = '\ufeff[[metric]]\r\ntype = "function"\r\nfunction = "my_checks:ends_in_one"'
    assert evalcore(*write_inputs(tmp_path, 2, suite)).code == 0
    assert load(tmp_path / "results.jsonl").metrics["ends_in_one"].scores.tolist() == [0, 1]
    with pytest.raises(ValueError, match="names Python code"):
        parse_suite(suite.encode(), "upload")


def test_a_suite_survives_being_written_and_being_scored(judge, tmp_path):
    suite = f"""{SUITE}strict_mode = true\nrubric = [{{score_range = [1, 5], expected_outcome = "Any"}}]
{RELEVANCY}flaky = true
[[metric]]\ntype = "json_correctness"\nexpected_schema = {{type = "object"}}"""
    metrics = parse_suite(suite.encode(), "suite")
    assert parse_suite(suite_text(metrics).encode(), "written") == metrics
    evalcore(*write_inputs(tmp_path, 1, suite))
    assert metrics_of(load(tmp_path / "results.jsonl")) == metrics


def strict_job(run, workspace):
    metrics = strict_questions([run.metrics["Correctness"].info], [])
    return Job(run, metrics, workspace, only=lacking_strict(run))


@pytest.mark.parametrize("graded_are_cached", [True, False])
def test_only_the_strict_answers_are_fetched(judge, tmp_path, graded_are_cached):
    judge.respond = grade_by_number
    evalcore(*write_inputs(tmp_path, 4, GRADED_ONLY))
    run = load(tmp_path / "results.jsonl")
    workspace = Workspace() if graded_are_cached else Workspace(tmp_path / "other.db")
    whole = with_strict_answers(run, asyncio.run(strict_job(run, workspace).run()))
    assert [request.strict for request in judge.requests[4:]] == [True] * 4
    assert whole.metrics["Correctness"].scores.tolist() == [0, 0.1, 0.2, 0.3]
    assert whole.metrics["Correctness"].strict_answers.tolist() == [1, 0, 1, 0]
    assert whole.texts.page([3])[0]["strict_reason.Correctness"] == "about case 3"
    assert lacking_strict(whole) == {}


def test_strict_answers_are_fetched_only_beside_a_grade_that_has_none(judge, tmp_path):
    judge.respond = grade_by_number
    evalcore(*write_inputs(tmp_path, 4), "--max-calls=3", "--concurrency=1")
    run = load(tmp_path / "results.jsonl")
    job = strict_job(run, Workspace(tmp_path / "other.db"))
    assert (asyncio.run(estimate(job)).needed, job.total) == (1, 1)
    whole = with_strict_answers(run, asyncio.run(job.run()))
    np.testing.assert_equal(whole.metrics["Correctness"].strict_answers, [1, 0, np.nan, np.nan])
    assert (judge.calls, gaps(whole)) == (
        4,
        ["Correctness: 2 cases unscored. The limit of 3 judge calls was reached."],
    )


def test_a_deepeval_run_gets_its_strict_answers_by_its_own_steps(judge, request, monkeypatch):
    monkeypatch.setenv("JUDGE_MODEL", "another")
    run = load(request.config.rootpath / "tests/importers/fixtures/deepeval_4.3.1_run.json")
    rows = lacking_strict(run)
    infos = [run.metrics[name].info for name in rows]
    job = Job(run, strict_questions(infos, ["input", "actual_output"]), only=rows)
    whole = with_strict_answers(run, asyncio.run(job.run()))
    assert all(each.strict for each in judge.requests)
    assert any(infos[0].definition["evaluation_steps"][0] in each.prompt for each in judge.requests)
    assert (lacking_strict(whole), whole.metrics[infos[0].name].strict_kind) == ({}, "asked")
    assert "the strict answers are by another, and the grades by fake-judge" in whole.warnings[-1]


def test_the_case_view_marks_the_claim_that_cost_the_point(judge, tmp_path):
    judge.respond = lambda request: {
        "statements": ["It ships free.", "Cats purr."],
        "verdicts": [{"verdict": "yes"}, {"verdict": "no", "reason": "Off topic."}],
    }
    evalcore(*write_inputs(tmp_path, 1, '[[metric]]\ntype = "answer_relevancy"\nthreshold = 0.9'))
    assert evalcore("report", tmp_path / "results.jsonl", "-o", tmp_path / "report.html").code == 0
    shown = " ".join(re.sub("<[^>]+>", " ", (tmp_path / "report.html").read_text("utf-8")).split())
    assert "✓ It ships free. relevant ✕ Cats purr. irrelevant: Off topic." in shown


@pytest.mark.parametrize(("expected", "applies"), [("", 0), ("answer 0", 1)])
def test_the_summary_says_to_how_many_cases_a_metric_applied(tmp_path, expected, applies):
    arguments = write_inputs(tmp_path, 0, SKIPPING)
    arguments[1] = tmp_path / "cases.csv"
    arguments[1].write_text(f"input,actual_output,expected_output\nq,answer 0,{expected}\nq,answer 1,\n")
    ran = evalcore(*arguments)
    assert ran.code == 0
    assert f"Warning: Exact Match applies to {applies} of 2 cases" in ran.out
    assert "Pattern Match applies" not in ran.out


def test_an_early_stop_is_incomplete_and_the_cases_keep_their_remarks(judge):
    cases = replace(run_of(make_cases(3), "cases"), notes=("A note.",), warnings=("Rows are gone.",))
    job = Job(cases, parse_suite(GRADED_ONLY.encode(), "suite"), concurrency=1)
    job.budget.max_calls = 1
    run = asyncio.run(job.run())
    assert (run.notes[0], run.warnings) == ("A note.", ("Rows are gone.",))
    assert run.incomplete == "Scoring stopped early. The limit of 1 judge calls was reached."
    assert "calls was reached.\nWarning: Rows are gone." in summary(run, job)
    assert "A note." in summary(run, job)


def test_the_command_and_the_library_print_to_a_windows_pipe(tmp_path):
    def printed(*arguments):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        return subprocess.check_output([sys.executable, *arguments], env=environment).decode("cp1252")

    script = """
from evalcore import evaluate
from evalcore.metrics import FunctionMetric
from evalcore.test_case import LLMTestCase
metric = FunctionMetric(lambda case: (1, "\\u2713 caf\\xe9 \\u4e2d"))
metric.verbose_mode = True
metric.measure(LLMTestCase(input="q"))
evaluate([LLMTestCase(input="q")], [metric])
"""
    library = printed("-c", script)
    assert "+ café \\u4e2d" in library
    assert ">= 0.5" in library
    assert ">= 1" in printed("-m", "evalcore", *write_inputs(tmp_path, 1, SKIPPING))


def test_answers_of_another_workspace_are_added_once_and_replace_none(tmp_path):
    ours, theirs = Workspace(), Workspace(tmp_path / "other" / "workspace.db")
    for workspace, rows in ((ours, [("a", "ours")]), (theirs, [("a", "theirs"), ("b", "theirs")])):
        with workspace.transaction() as db:
            db.executemany("INSERT INTO answers (key, judge, answer) VALUES (?, 'judge', ?)", rows)
    said = [evalcore("answers", "add", folder).out for folder in (tmp_path / "other", ours.path.parent)]
    assert said == ["Added 1 judge answer.\n", "Added 0 judge answers.\n"]
    with ours.connect() as db:
        assert db.execute("SELECT key, answer FROM answers").fetchall() == [("a", "ours"), ("b", "theirs")]
    assert "holds no workspace" in evalcore("answers", "add", tmp_path / "none").err
