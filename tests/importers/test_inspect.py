import io
import zipfile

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


def test_an_interrupted_log_is_read_with_a_warning():
    kept = {name: content for name, content in members().items() if name != "header.json"}
    run = load(upload(zipped(kept)))
    assert len(run) == 4
    assert "samples may be missing" in run.notes[0]


def test_a_log_without_samples_is_refused():
    assert "averages only" in refusal(document("inspect_graded.json") | {"samples": None})


def test_a_sample_logged_twice_is_reported():
    log = document("inspect_graded.json")
    log["samples"].append(log["samples"][0])
    assert "sample 9 repeats the id 'fine' of sample 1" in refusal(log)
