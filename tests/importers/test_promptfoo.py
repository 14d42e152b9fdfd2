import json

import pytest

from evalcore.importers import ImportOptions, load, read_runs
from tests.importers.given import (
    FIXTURES,
    counts,
    document,
    everything,
    labels,
    plain,
    refusal,
    scores,
    texts,
    upload,
)

NEW = "promptfoo_0.126.0.json"


def row(number, *checks, **more):
    grading = {"pass": all(check["pass"] for check in checks), "componentResults": checks}
    return {
        "testIdx": number,
        "vars": {"q": number},
        "success": grading["pass"],
        "gradingResult": grading,
    } | more


def check(kind, score, passed, **assertion):
    return {"pass": passed, "score": score, "assertion": {"type": kind, **assertion}}


def test_each_prompt_and_provider_is_a_run():
    plain, chatty = read_runs(FIXTURES / NEW)
    assert (plain.name, chatty.name) == ("plain · echo", "chatty · echo")
    assert plain.ids.tolist() == chatty.ids.tolist() == ["hours", "fine", "renew", "room", "maps"]
    assert (scores(plain)["starts-with"][0], scores(chatty)["starts-with"][0]) == (1, 0)
    assert "2 runs" in refusal(document(NEW))
    assert load(FIXTURES / NEW, run="chatty").name == chatty.name


def test_assertions_keep_their_meaning():
    run = load(FIXTURES / NEW, run=1)
    thresholds = {name: metric.info.threshold for name, metric in run.metrics.items()}
    assert scores(run)["Correctness"][:2] == [1, 0.7]
    assert thresholds["Correctness"] == 0.7
    assert scores(run)["contains #2"][0] == 1
    assert thresholds["levenshtein"] == 0.5  # Its own 10 counts edits.
    assert thresholds["Length"] is None  # It has no weight.
    assert (scores(run)["weighted score"][2], thresholds["Correctness (part)"]) == (0.8, None)
    assert (scores(run)["Directions"][4], thresholds["Directions"]) == (0.5, 0.5)


def test_a_check_that_broke_is_an_error_and_not_a_zero():
    run = load(FIXTURES / NEW, run=1)
    assert scores(run)["javascript"][3] is scores(run)["Correctness"][3] is None
    assert "threw error" in texts(run, "error.javascript")[3]


def test_a_count_unlike_promptfoos_own_is_announced():
    run = load(FIXTURES / NEW, run=1)
    assert counts(run) == (4, 0, 1)
    assert "promptfoo passed 3 cases; its scores and thresholds pass 4." in run.warnings


def test_the_bare_summary_and_json_lines_read_like_the_whole_file():
    summary = document(NEW)["results"]
    lines = "\n".join(map(json.dumps, summary["results"]))
    whole = everything(load(FIXTURES / NEW, run=2))
    assert everything(load(upload(summary), run=2)) == everything(load(upload(lines), run=2)) == whole


@pytest.mark.parametrize("kind", ["json", "csv"])
def test_version_2(kind):
    plain, chatty = read_runs(FIXTURES / f"promptfoo_0.43.1.{kind}")
    assert (counts(plain), counts(chatty)) == ((1, 1, 1), (0, 2, 1))
    assert dict(zip(texts(plain, "actual_output"), scores(plain)["Hour"], strict=True)) == {
        "At 9. (grade 10)": 1,
        "No. (grade 2)": 0,
        "Room 007.": None,
    }


@pytest.mark.parametrize("retype", [str, str.upper])
def test_the_csv_with_a_block_of_columns_a_prompt(retype):
    header, _, body = (FIXTURES / "promptfoo_0.126.0.csv").read_text("utf-8").partition("\n")
    plain, chatty = read_runs(upload(f"{retype(header)}\n{body}"))
    assert scores(plain)["score"] == [1, 0.7, 0.8, None, 0.5]
    assert scores(chatty)["Correctness"][:3] == [1, 0.7, 0.2]
    assert texts(chatty, "actual_output")[0] == "Well, At 9. (grade 10)"


def test_a_persons_rating_is_a_label_and_not_a_metric():
    rows = [
        row(0, check("llm-rubric", 0.9, True), check("human", 0, False)),
        row(1, check("llm-rubric", 0.8, True), check("human", 1, True)),
        row(2, check("llm-rubric", 0.1, False)),
    ]
    run = load(upload({"results": rows}))
    assert (scores(run), labels(run)) == ({"llm-rubric": [0.9, 0.8, 0.1]}, {"": [0, 1, None]})


def test_a_providers_error_leaves_the_case_unscored():
    failed = {"failureReason": 2, "error": "429", "testCase": {"assert": [{"type": "contains"}]}}
    run = load(upload({"results": [row(0, check("contains", 1, True)), row(1, **failed)]}))
    assert (counts(run), texts(run, "error.contains")[1]) == ((1, 0, 1), "429")


def test_repeats_of_a_test_count_apart_unless_merged():
    rows = [
        row(number, check("llm-rubric", score, True), vars={"q": 1}) for number, score in enumerate([1, 0.6])
    ]
    assert load(upload({"results": rows})).groups.nunique() == 1
    (merged,) = read_runs(upload({"results": rows}), ImportOptions(merge_repeats=True))
    assert scores(merged) == {"llm-rubric": [0.8]}


def test_a_providers_key_is_not_kept():
    provider = {"id": "openai:gpt", "config": {"apiKey": "secret-key"}}
    run = load(
        upload({"results": [row(0, check("llm-rubric", 1, True, provider=provider), provider=provider)]})
    )
    assert run.metric("llm-rubric").info.judge == "openai:gpt"
    assert "secret-key" not in str(everything(run))


@pytest.mark.parametrize("version, total", [("0.126.0", 10), ("0.43.1", 6)])
def test_fewer_results_than_promptfoo_counted_is_incomplete(version, total):
    file = document(f"promptfoo_{version}.json")
    assert {run.incomplete for run in read_runs(upload(file))} == {""}
    del file["results"]["results"][-1]
    assert {run.incomplete for run in read_runs(upload(file))} == {
        f"The file has {total - 1} of the {total} results that promptfoo counted."
    }


def test_an_evaluation_that_was_interrupted_or_ran_out_of_time_says_so():
    file = document("promptfoo_0.126.0.json")
    file["results"] = {"results": [row for row in file["results"]["results"] if row["testIdx"] < 2]}
    assert "results for 2 of the 5 tests" in load(upload(file), run=1).warnings[0]
    file["results"]["results"][0] |= {"failureReason": 2, "error": "Evaluation exceeded max duration of 9ms"}
    assert "ran out of time with 1 of its 4 tests" in load(upload(file), run=1).incomplete


@pytest.mark.parametrize(
    "test, metric",
    [
        ({}, "equals"),
        ({"assert": [{"type": "equals"}]}, "equals"),
        ({"assert": [{"type": "equals"}], "threshold": 0.5}, "weighted score"),
    ],
)
def test_a_repeat_that_broke_is_a_gap_among_the_repeats(test, metric):
    graded = {"pass": True, "score": 1, "assertion": {"type": "equals"}}
    rows = [
        {"testIdx": 0, "success": True, "testCase": test, "gradingResult": graded},
        {"testIdx": 1, "success": False, "testCase": test, "failureReason": 2, "error": "Timed out."},
    ]
    (run,) = read_runs(upload({"results": rows}), ImportOptions(merge_repeats=True))
    assert plain(run.metric(metric).repeats) == [[1, None]]
    assert [name for name, got in run.metrics.items() if got.info.threshold is not None] == [metric]
