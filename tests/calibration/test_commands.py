import numpy as np
import pandas as pd
import pytest

from tests.support.command import evalcore


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scores = np.append(np.linspace(0.05, 0.6, 40), np.linspace(0.45, 1, 60)).round(3)
    table = pd.DataFrame({"id": [f"{row:03}" for row in range(100)], "score.a": scores, "score.b": scores**2})
    table["actual_output"] = "=answer " + table["id"]
    table.to_csv("bare.csv", index=False)
    table["label"] = ["fail"] * 40 + ["pass"] * 60
    table.to_csv("labelled.csv", index=False)
    return table


def test_a_certified_policy_does_in_check_what_tune_said(files):
    tuned = evalcore(
        "tune", "labelled.csv", "--metric", "a", "--max-false-pass", 0.2, "-o", "p.toml", "--json"
    )
    assert (tuned.code, tuned.json["threshold"], tuned.json["false_pass"]["count"]) == (0, 0.56, 3)
    checked = evalcore("check", "labelled.csv", "--policy", "p.toml", "--json")
    assert checked.json["passed"] == (files["score.a"] >= 0.56).sum()


def test_the_threshold_is_given_on_both_scales(files):
    files.assign(**{"score.a": 5 - 4 * files["score.a"]}).to_csv("faults.csv", index=False)
    flags = ["faults.csv", "--metric", "a", "--scale", "a=1:5", "--json"]
    assert "runs backwards" in evalcore("tune", *flags).json["reason"]
    tuned = evalcore("tune", *flags, "--lower-is-better", "a").json
    assert tuned["own_threshold"] == pytest.approx(5 - 4 * tuned["threshold"])
    assert 0.45 < tuned["threshold"] < 0.6


def test_without_a_metric_the_whole_gate_is_tuned():
    tuned = evalcore("tune", "labelled.csv", "--cost", 3, "--json")
    assert (tuned.code, list(tuned.json["metrics"]), tuned.json["reason"]) == (0, ["a", "b"], None)
    assert "as much as 3 false blocks" in evalcore("tune", "labelled.csv", "--cost", 3).out


def test_no_recommendation_exits_with_1_and_writes_nothing(tmp_path):
    tuned = evalcore("tune", "bare.csv", "--metric", "a", "-o", "p.toml", "--json")
    assert (tuned.code, tuned.json["threshold"]) == (1, None)
    assert "No case is labelled" in tuned.json["reason"]
    assert not (tmp_path / "p.toml").exists()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--metric", "c"], "no metric named 'c'"),
        (["--max-false-pass", 10], "as in 0.1"),
        (["--confidence", 95], "as in 0.95"),
        (["--cost", 0], "above 0"),
        (["--cost", 2, "--max-false-pass", 0.1], "not both"),
    ],
)
def test_bad_flags(flags, words):
    tuned = evalcore("tune", "labelled.csv", *flags)
    assert tuned.code == 2
    assert words in tuned.err


@pytest.mark.parametrize(
    "save",
    [
        lambda table: table.to_csv("mine", index=False),
        lambda table: table.rename(columns=str.title).to_csv("mine", sep=";", encoding="utf-16"),
        lambda table: table.assign(label=table["label"].eq("pass") * 1.0).to_csv("mine", index=False),
        lambda table: table.rename(columns={"label": "label.a"}).to_excel(
            "mine", engine="openpyxl", index=False
        ),
    ],
)
def test_imported_labels_tune_as_the_files_own_do(files, save):
    save(files[["id", "label"]])
    assert evalcore("labels", "import", "bare.csv", "mine").out == "Imported 100 labels.\n"
    flags = ["--metric", "a", "--max-false-pass", 0.2, "--json"]
    assert evalcore("tune", "bare.csv", *flags).json["threshold"] == 0.56


def test_picked_labels_cannot_certify(files):
    files[["id", "label"]].iloc[10:70].to_csv("mine.csv", index=False)
    evalcore("labels", "import", "bare.csv", "mine.csv", "--picked")
    assert evalcore("tune", "bare.csv", "--metric", "a", "--max-false-pass", 0.2).code == 1
    assert evalcore("tune", "bare.csv", "--metric", "a").code == 0


def test_tune_tells_of_labels_that_a_second_look_changed(tmp_path):
    (tmp_path / "mine.csv").write_text("id,label\n039,pass\n")
    evalcore("labels", "import", "labelled.csv", "mine.csv", "--picked")
    caveats = evalcore("tune", "labelled.csv", "--max-false-pass", 0.2, "--json").json["caveats"]
    assert caveats[-1].startswith("A second look changed 1")


def test_labels_travel_to_another_workspace_but_not_to_a_changed_answer(files, tmp_path, monkeypatch):
    (tmp_path / "mine.csv").write_text(
        'id,label,note,labeller\n007,pass,"=1+1, né",Ana\n008,fail,,Ben\n', "utf-8"
    )
    evalcore("labels", "import", "bare.csv", "mine.csv")
    evalcore("labels", "export", "bare.csv", "-o", "first.csv")
    first = pd.read_csv("first.csv", dtype=str)
    assert first.loc[0, ["id", "note", "actual_output"]].tolist() == ["007", "'=1+1, né", "'=answer 007"]
    assert "2 were there already" in evalcore("labels", "import", "bare.csv", "first.csv").out

    monkeypatch.setenv("EVALCORE_HOME", str(tmp_path / "other"))
    files.replace("=answer 008", "another answer").to_csv("later.csv", index=False)
    assert "Left out 1 label" in evalcore("labels", "import", "later.csv", "first.csv").out
    evalcore("labels", "export", "later.csv", "-o", "second.csv")
    assert (
        pd.read_csv("second.csv", dtype=str).drop(columns="created").equals(first[:1].drop(columns="created"))
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "it is empty"),
        ("id,score\n001,1\n", "needs a column id"),
        ("id,label\n001,pass\n002,maybe\n", "row 3: the label 'maybe'"),
        ("id,label,metric\n001,pass,zeal\n", "no metric named 'zeal'"),
        ("id,label\nnobody,pass\n", "none of its cases"),
    ],
)
def test_a_bad_table_saves_nothing(text, words, tmp_path):
    (tmp_path / "mine.csv").write_text(text)
    imported = evalcore("labels", "import", "bare.csv", "mine.csv")
    assert imported.code == 2
    assert words in imported.err
    assert evalcore("labels", "export", "bare.csv", "-o", "out.csv").out.startswith("Wrote 0 labels")
