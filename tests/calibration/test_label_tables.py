"""Tables of labels, and labels on results that hold no answer's text."""

import numpy as np
import pandas as pd
import pytest

from tests.support.command import evalcore


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": [f"c{row}" for row in range(60)], "topic": rng.choice(["a", "b"], 60)})
    table["score.cost"] = rng.random(60)
    table["score.tone"] = rng.random(60).round(1)
    table.to_csv("results.csv", index=False)
    labels = table[["id"]].assign(label=np.where(table["score.cost"] < 0.5, "pass", "fail"))
    labels.to_csv("labels.csv", index=False)
    return table


def labels_on(table, *flags):
    """Each row's label, as a run that is exported with them has it."""
    table.to_csv("read.csv", index=False)
    ran = evalcore("export", "read.csv", "-o", "out.csv", *flags)
    assert ran.code == 0, ran.err
    return pd.read_csv("out.csv").get("label", pd.Series()).dropna().tolist()


def right_labels(table):
    return np.where(table["score.cost"] < 0.5, "pass", "fail").tolist()


SAME_ANSWERS = {
    "sorted": (lambda table: table.sort_values("score.tone"), []),
    "turned round": (lambda table: table, ["--lower-is-better", "cost"]),
    "sorted and on another scale": (lambda table: table[::-1], ["--scale", "tone=0:5"]),
    "a metric ignored": (lambda table: table, ["--ignore", "tone"]),
    "a metric added": (lambda table: table.assign(**{"score.new": 0.5})[::-1], []),
    "rows removed": (lambda table: table[10:], []),
    "saved with fewer digits": (lambda table: table.round(9), []),
}


@pytest.mark.parametrize(("change", "flags"), SAME_ANSWERS.values(), ids=SAME_ANSWERS)
def test_labels_stay_when_the_same_answers_are_read_otherwise(results, change, flags):
    evalcore("labels", "import", "results.csv", "labels.csv")
    assert labels_on(change(results), *flags) == right_labels(change(results))
    assert "60 were there already" in evalcore("labels", "import", "results.csv", "labels.csv").out


def test_following_the_advice_to_reverse_a_metric_gives_a_threshold(results):
    evalcore("labels", "import", "results.csv", "labels.csv")
    assert '--lower-is-better "cost"' in evalcore("tune", "results.csv", "--metric", "cost").out
    tuned = evalcore("tune", "results.csv", "--metric", "cost", "--lower-is-better", "cost", "--json")
    assert tuned.json["own_threshold"] == pytest.approx(0.5, abs=0.03)


def test_labels_follow_sorted_rows_that_have_no_ids(results):
    results.drop(columns="id").to_csv("bare.csv", index=False)
    evalcore("export", "bare.csv", "-o", "ids.csv")
    pd.read_csv("ids.csv")[["id"]].assign(label=right_labels(results)).to_csv("labels.csv", index=False)
    evalcore("labels", "import", "bare.csv", "labels.csv")
    ordered = results.drop(columns="id").sort_values("score.tone")
    assert labels_on(ordered) == right_labels(ordered)


def test_without_ids_a_run_with_as_many_passes_is_not_taken_for_a_sorted_one(results):
    monday = pd.DataFrame({"score.cost": [0, 1] * 30})
    monday.to_csv("bare.csv", index=False)
    evalcore("export", "bare.csv", "-o", "ids.csv")
    pd.read_csv("ids.csv")[["id"]].assign(label=right_labels(monday)).to_csv("labels.csv", index=False)
    evalcore("labels", "import", "bare.csv", "labels.csv")
    assert labels_on(monday, "--lower-is-better", "cost") == right_labels(monday)
    assert labels_on(pd.DataFrame({"score.cost": [0, 0, 1, 1] * 15})) == []


def test_exported_labels_go_to_any_order_and_reading_of_the_file_and_to_no_other(
    results, tmp_path, monkeypatch
):
    evalcore("labels", "import", "results.csv", "labels.csv")
    results.sort_values("score.tone").to_csv("sorted.csv", index=False)
    evalcore("labels", "export", "sorted.csv", "--lower-is-better", "cost", "-o", "exported.csv")
    assert "60 were there already" in evalcore("labels", "import", "results.csv", "exported.csv").out
    monkeypatch.setenv("EVALCORE_HOME", str(tmp_path / "another"))
    one_score_changed(results).to_csv("other.csv", index=False)
    assert "none of its cases" in evalcore("labels", "import", "other.csv", "exported.csv").err
    evalcore("labels", "import", "results.csv", "exported.csv")
    assert labels_on(results) == right_labels(results)


def one_score_changed(table):
    table = table.copy()
    table.loc[7, "score.tone"] = (table.loc[7, "score.tone"] + 0.5) % 1
    return table


OTHER_ANSWERS = {
    "one score differs": (one_score_changed, []),
    "other ids": (lambda table: table.assign(id="x" + table["id"]), []),
    "mirrored": (
        lambda table: table.assign(**{"score.cost": 1 - table["score.cost"]}),
        ["--lower-is-better", "cost"],
    ),
    "another metric in place of one": (
        lambda table: table.drop(columns="score.tone").assign(**{"score.style": 0.5}),
        [],
    ),
    "too little in common": (lambda table: table[:5], []),
}


@pytest.mark.parametrize(("change", "flags"), OTHER_ANSWERS.values(), ids=OTHER_ANSWERS)
def test_they_never_attach_to_another_runs_answers(results, change, flags):
    evalcore("labels", "import", "results.csv", "labels.csv")
    assert labels_on(change(results), *flags) == []


def test_nor_to_equal_scores_on_other_questions(results):
    results.assign(input="Asked in May: " + results["id"]).to_csv("may.csv", index=False)
    evalcore("labels", "import", "may.csv", "labels.csv")
    assert labels_on(results.assign(input="Asked in June: " + results["id"])) == []


@pytest.mark.parametrize(
    ("rows", "told"),
    [
        ("id,label\nc1,pass\nc2,pass\nc1,fail", "gives 'c1' a pass in row 2 and a fail in row 4"),
        ("id,label,labeller\nc1,no,Ana\nc1,yes,ANA ", "a pass in row 3 and a fail in row 2"),
        ("id,label,metric,label.tone\nc1,pass,tone,fail", "a pass in row 2 and a fail in row 2"),
    ],
)
def test_one_persons_pass_and_fail_for_one_case_is_refused(results, tmp_path, rows, told):
    (tmp_path / "both.csv").write_text(rows)
    ran = evalcore("labels", "import", "results.csv", "both.csv")
    assert (ran.code, told in ran.err) == (2, True), ran.err
    assert labels_on(results) == []


def test_so_are_opposite_labels_on_two_copies_of_an_answer(results, tmp_path):
    results.assign(actual_output="Yes.").to_csv("copies.csv", index=False)
    (tmp_path / "both.csv").write_text("id,label\nc1,pass\nc2,fail")
    assert (
        "the one answer that 'c1' and 'c2' share"
        in evalcore("labels", "import", "copies.csv", "both.csv").err
    )


def test_repeated_rows_are_one_label_and_a_second_import_changes_nothing(results, tmp_path):
    rows = "id,label,note,labeller\nc1,pass,Fine,Ana\nc1,skip,Short,ana\nc1,fail,,Ben\nc2,,Look again,Ben"
    (tmp_path / "twice.csv").write_text(rows)
    ran = [evalcore("labels", "import", "results.csv", "twice.csv").out for _ in range(2)]
    assert ran == [
        "Imported 2 labels, and 1 note with no label.\n",
        "Imported 0 labels. 3 were there already.\n",
    ]
    evalcore("export", "results.csv", "-o", "out.jsonl")
    assert "disagree on 1 of the cases" in (tmp_path / "out.jsonl").read_text()


def test_notes_and_final_verdicts_travel_to_another_workspace(results, tmp_path, monkeypatch):
    rows = "id,label,note,labeller,key,final\nc1,pass,,Ana,,\nc1,fail,,Ben,,\n"
    rows += "c2,,Why?,Ben,,\nc1,pass,Agreed,Ben,,yes"
    (tmp_path / "team.csv").write_text(rows)
    tables = []
    for source, home in [("team.csv", "one"), ("one.csv", "two")]:
        monkeypatch.setenv("EVALCORE_HOME", str(tmp_path / home))
        assert evalcore("labels", "import", "results.csv", source).code == 0
        evalcore("labels", "export", "results.csv", "-o", f"{home}.csv")
        tables.append(
            pd.read_csv(f"{home}.csv", keep_default_na=False)[["id", "label", "note", "labeller", "final"]]
        )
        assert labels_on(results) == ["pass"]
    assert tables[0].equals(tables[1])
    assert tables[1].to_numpy()[2:].tolist() == [
        ["c2", "", "Why?", "Ben", ""],
        ["c1", "pass", "Agreed", "Ben", "yes"],
    ]


def test_a_final_verdict_without_its_reason_is_refused(results, tmp_path):
    (tmp_path / "final.csv").write_text("id,label,key,final\nc1,pass,,yes")
    assert (
        "row 2: a final verdict needs its reason"
        in evalcore("labels", "import", "results.csv", "final.csv").err
    )
