import io
import json
import zipfile

import pytest

from evalcore.importers import load
from evalcore.importers.archive import Archive
from tests.importers.given import (
    FIXTURES,
    document,
    everything,
    plain,
    refusal,
    scores,
    texts,
    upload,
    zipped,
)

LOG = (FIXTURES / "inspect_graded.eval").read_bytes()


def members():
    archive = Archive(LOG)
    return {name: archive.read(name) for name in archive.names}


def test_epochs_are_repeats_and_letters_are_grades():
    run = load(upload(LOG))
    metric = run.metric("model_graded_qa")
    assert run.ids.tolist() == ["fine", "hours", "renew", "room"]
    assert plain(metric.repeats) == [[0.5, 1], [1, 1], [0, 0], [None, None]]
    assert plain(metric.scores) == [0.75, 1, 0, None]
    assert "The catalogue is offline." in texts(run, "error.model_graded_qa")[3]
    assert metric.info.judge.endswith("fake-judge")


def test_json_deflate_and_zstandard_give_one_run():
    assert {member.compress_type for member in zipfile.ZipFile(io.BytesIO(LOG)).infolist()} == {93}
    expected = everything(load(upload(LOG)))
    assert everything(load(FIXTURES / "inspect_graded.json")) == expected
    assert everything(load(upload(zipped(members())))) == expected


def test_words_and_scales_are_asked_about():
    log = (FIXTURES / "inspect_mixed.eval").read_bytes()
    words = {"polite": 1, "curt": 0}
    assert "polite, curt" in refusal(log)
    assert "sample fine has 4 for form.stars" in refusal(log, words=words)
    assert scores(load(upload(log), words=words, scale={"form.stars": (1, 5)})) == {
        "form.short": [0, 1, 1, None],
        "form.stars": [0.75, 1, 1, None],
        "tone": [1, 1, 0, None],
    }


def test_an_interrupted_log_is_incomplete():
    kept = {name: content for name, content in members().items() if name != "header.json"}
    run = load(upload(zipped(kept)))
    assert len(run) == 4
    assert "ended as 'started': its log has 4 of the 4 planned samples" in run.incomplete


def test_a_log_without_samples_is_refused():
    assert "averages only" in refusal(document("inspect_graded.json") | {"samples": None})


def test_a_sample_logged_twice_is_reported():
    log = document("inspect_graded.json")
    log["samples"].append(log["samples"][0])
    assert "sample 9 repeats the id 'fine' of sample 1" in refusal(log)


def log_of(grades, config=None, dataset=None, **top):
    """From one string per sample, with one grade per epoch. A dash is an epoch that crashed."""
    samples = [
        {"id": sample, "epoch": epoch}
        | ({"error": {"message": "Crashed."}} if grade == "-" else {"scores": {"match": {"value": grade}}})
        for sample, letters in enumerate(grades, 1)
        for epoch, grade in enumerate(letters, 1)
    ]
    task = {"config": {"epochs": len(grades[0]), **(config or {})}, "dataset": dataset}
    return {"status": "success", "eval": task, "samples": samples} | top


@pytest.fixture(params=["json", "eval"])
def read_log(request):
    def as_archive(log):
        header = {key: part for key, part in log.items() if key not in ("samples", "reductions")}
        parts = {f"samples/{at}.json": sample for at, sample in enumerate(log["samples"])}
        parts |= {"header.json": header} | (
            {"reductions.json": log["reductions"]} if "reductions" in log else {}
        )
        return zipped({name: json.dumps(part) for name, part in parts.items()})

    return lambda log: load(upload(log if request.param == "json" else as_archive(log)))


@pytest.mark.parametrize("status", ["error", "cancelled", "started"])
def test_a_log_that_did_not_succeed_is_incomplete(read_log, status):
    run = read_log(log_of(["C"], dataset={"samples": 4}, status=status))
    assert run.incomplete == f"The evaluation ended as '{status}': its log has 1 of the 4 planned samples."
    assert "before any sample" in refusal(log_of(["C"], status=status, samples=[]))


@pytest.mark.parametrize(
    "log, count",
    [
        (log_of(["C"], dataset={"samples": 9, "sample_ids": [1, 2]}), "1 of the 2 planned samples."),
        (log_of(["C"], results={"total_samples": 3}), "1 of the 3 planned samples."),
        (log_of(["C"], {"limit": 2}, {"samples": 9}), "1 of the 2 planned samples."),
        (log_of(["CC", "C"], dataset={"samples": 2}), "(3 of 4, counting each epoch)."),
    ],
)
def test_samples_or_epochs_short_of_the_plan_are_incomplete(read_log, log, count):
    assert read_log(log).incomplete.endswith(count)


@pytest.mark.parametrize(
    "log, warning",
    [
        (log_of("CC", {"limit": 2}, {"samples": 9}), "limited to 2 of its 9 samples"),
        (log_of("CC", {"limit": [7, 20]}, {"samples": 9}), "limited to 2 of its 9 samples"),
        (log_of("C", {"sample_id": 1}, {"samples": 9}), "limited to 1 of its 9 samples"),
        (
            log_of("C", results={"total_samples": 2, "early_stopping": {"early_stops": [{}]}}),
            "skipped 1 sample",
        ),
        (log_of("C", invalidated=True), "marked as invalid"),
        (log_of("C", eval={"scorers": [{"name": "match"}, {"name": "tone"}]}), "1 of the log's 2 scorers"),
    ],
)
def test_a_whole_log_that_lacks_evidence_has_a_warning(read_log, log, warning):
    run = read_log(log)
    assert (run.incomplete, [warning in each for each in run.warnings]) == ("", [True])


@pytest.mark.parametrize(
    "reducer, expected",
    [
        ("median", [1, 0.25, 0.5]),
        ("mode", [1, 0, 1]),
        ("majority", [1, None, None]),
        ("max", [1, 1, 1]),
        ("min", [0, 0, 0]),
        ("at_least_3", [1, 0, 0]),
        ("pass_at_2", [1, 0.5, 0.833333333]),
        ("pass_k_2", [0.5, 0, 0.166666667]),
    ],
)
def test_the_logs_reducer_gives_the_score(read_log, reducer, expected):
    metric = read_log(log_of(["CCIC", "IPCI", "CICI"], {"epochs_reducer": [reducer]})).metric("match")
    assert (plain(metric.scores), metric.repeats) == (expected, None)


def test_epochs_that_crashed_are_announced_under_any_reducer(read_log):
    run = read_log(log_of(["CC", "C-", "--"], {"epochs_reducer": ["min"]}))
    assert (scores(run), texts(run, "error.match")) == ({"match": [1, 1, None]}, [None, None, "Crashed."])
    assert "some of its epochs on 1 of 3 samples" in run.warnings[0]


@pytest.mark.parametrize("reducer", ["my_own", "at_least_2"])
def test_the_logs_own_reductions_come_first(read_log, reducer):
    reduced = [{"scorer": "match", "reducer": reducer, "samples": [{"sample_id": 1, "value": 1}]}]
    run = read_log(log_of(["CP", "CC"], {"epochs_reducer": [reducer]}, reductions=reduced))
    assert (scores(run), run.warnings) == ({"match": [1, None]}, ())


def test_a_reducer_that_cannot_be_repeated_is_refused_or_announced():
    assert "'my_own', which evalcore does not know" in refusal(log_of(["CI"], {"epochs_reducer": ["my_own"]}))
    assert "counts as correct" in load(upload(log_of(["CP"], {"epochs_reducer": ["at_least_2"]}))).warnings[0]


def test_each_of_several_reducers_is_a_metric(read_log):
    run = read_log(log_of(["CI"], {"epochs_reducer": ["max", "at_least_2", "mean"]}))
    assert scores(run) == {"match (max)": [1], "match (at_least_2)": [0], "match (mean)": [0.5]}
