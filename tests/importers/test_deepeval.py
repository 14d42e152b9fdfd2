"""The fixtures' judge repeats the grade in each answer: 10, 7, 2, and a reply that cannot be read."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from evalcore.importers import load, read_cases, read_runs
from tests.importers.given import FIXTURES, counts, document, refusal, scores, texts, upload


@pytest.mark.parametrize("kind", ["run", "cache"])
@pytest.mark.parametrize("version", ["3.3.9", "4.1.10", "4.3.1"])
def test_every_version_gives_the_same_scores_and_thresholds(version, kind):
    run = load(FIXTURES / f"deepeval_{version}_{kind}.json")
    assert scores(run)["Correctness [GEval]"] == [1, 0.7, 0.2, None]
    assert scores(run)["Bias"] == [1, 0.5, 0, None]
    assert [run.metric(name).info.threshold for name in ("Correctness [GEval]", "Bias")] == [0.7, 0.1]
    assert any("Bias counts faults" in note for note in run.notes) == (version != "4.3.1")


@pytest.mark.parametrize("version", ["3.3.9", "4.1.10", "4.3.1"])
def test_as_many_pass_as_deepeval_said_and_an_error_is_not_a_fail(version):
    written = document(f"deepeval_{version}_run.json")["testRunData"]
    assert counts(load(upload(written))) == (written["testPassed"], written["testFailed"] - 1, 1)


def test_texts_tags_and_the_rubric_come_along():
    run = load(FIXTURES / "deepeval_4.3.1_run.json")
    info = run.metric("Correctness [GEval]").info
    assert run.ids.tolist() == ["hours", "fine", "renew", "room"]
    assert run.has_tag("tags", "loans").tolist() == [False, True, True, False]
    assert texts(run, "context")[1] == ["Books | 20 cents | a day"]
    assert texts(run, "reason.Correctness [GEval]")[1] == "The fake judge gives 7."
    assert [bool(error) for error in texts(run, "error.Bias")] == [False, False, False, True]
    assert info.judge == "fake-judge"
    assert info.definition["evaluation_steps"] == ["Check the facts.", "Ignore the tone."]


def test_an_old_strict_result_is_reversed_and_locked():
    toxicity = load(FIXTURES / "deepeval_3.3.9_run.json").metric("Toxicity")
    assert (toxicity.scores[:3].tolist(), toxicity.strict_kind) == ([1, 0, 0], "locked")


def test_rows_that_fit_both_directions_are_asked_about():
    score_only = {
        "testCases": [{"input": "q", "metricsData": [{"name": "Bias", "score": 0.2, "flaky": False}]}]
    }
    assert "fit both" in refusal(score_only)
    assert scores(load(upload(score_only), lower_is_better={"Bias": True})) == {"Bias": [0.8]}
    assert scores(load(upload(score_only), lower_is_better={"Bias": False})) == {"Bias": [0.2]}


def test_a_flaky_metric_and_one_without_a_threshold_decide_nothing():
    results = [
        {"name": "a", "score": 0.9, "threshold": 0.5},
        {"name": "b", "score": 0.1, "threshold": 0.5, "flaky": True},
        {"name": "c", "score": 0.1},
    ]
    assert counts(load(upload({"testCases": [{"input": "q", "metricsData": results}]}))) == (1, 0, 0)


def test_a_conversation_is_judged_on_its_last_turn():
    run = load(FIXTURES / "deepeval_4.3.1_conversation.json")
    assert scores(run) == {"Help [Conversational GEval]": [0.6]}
    assert texts(run, "input") == ["user: May I bring a dog?"]
    assert texts(run, "actual_output") == ["Guide dogs only. (grade 6)"]


def test_a_components_metric_is_named_after_its_span():
    run = load(FIXTURES / "deepeval_4.3.1_components.json")
    assert scores(run) == {"Lookup [GEval] (look_up)": [1, 0.7, 0.2]}
    assert not run.real_ids


def test_the_database_gives_each_run_and_is_left_as_it_was(tmp_path):
    database = shutil.copy(FIXTURES / "deepeval_4.3.1_store.db", tmp_path)
    first, second = read_runs(database)
    assert scores(first) == scores(load(FIXTURES / "deepeval_4.3.1_run.json"))
    assert scores(load(database, run=2)) == scores(second) == {"Help [Conversational GEval]": [0.6]}
    assert len(list(tmp_path.iterdir())) == 1


def test_another_programs_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE notes (text)")
    assert "not DeepEval's" in refusal((tmp_path / "other.db").read_bytes())


@pytest.mark.parametrize("kind", ["csv", "json", "jsonl"])
def test_a_dataset_gives_cases_to_score(kind):
    dataset = FIXTURES / f"deepeval_4.3.1_dataset.{kind}"
    cases = read_cases(dataset)
    assert texts(cases, "expected_output")[3] == "007"
    assert texts(cases, "context")[:2] == [
        ["It opens at 9.", "It is shut on Sundays."],
        ["Books | 20 cents | a day"],
    ]
    assert "evalcore score" in refusal(dataset.read_bytes())


def test_a_cloud_link_says_where_the_scores_are():
    assert ".deepeval-cache.json" in refusal({"testRunLink": "https://example.invalid/run"})


def test_a_metric_needs_a_name():
    assert "metricsData[0].name" in refusal({"testCases": [{"metricsData": [{"name": " ", "score": 1}]}]})


def test_a_run_with_fewer_cases_than_its_totals_or_with_no_totals_is_incomplete():
    whole = document("deepeval_4.3.1_run.json")
    run = whole.get("testRunData", whole)
    assert load(upload(run)).incomplete == ""
    assert "1 of the 4 cases" in load(upload(run | {"testCases": run["testCases"][:1]})).incomplete
    unfinished = run | {"testPassed": None, "testFailed": None, "runDuration": 0.0}
    assert "did not finish" in load(upload(unfinished)).incomplete


def test_version_3_saves_finished_runs_without_totals():
    run = document("deepeval_3.3.9_run.json")["testRunData"]
    read = load(upload(run | {"testPassed": None, "testFailed": None, "runDuration": 0.0}))
    assert (read.incomplete, "cannot show that the run finished" in read.warnings[0]) == ("", True)
