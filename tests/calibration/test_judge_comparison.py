"""Two runs with the same answers: it is the judge that changed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evalcore as library
from evalcore.analysis.carry_over import equivalent_threshold
from evalcore.analysis.gate import decide
from evalcore.calibration.judge_figures import AurocsCompared, Cost
from evalcore.errors import InputError
from evalcore.judge.prices import Usage
from evalcore.policy.decision import read_policy
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import metric_verdicts
from evalcore.run import Labels, MetricInfo, MetricScores
from evalcore.scoring.runs import with_cost_note
from evalcore.stats.paired import PairedDifference
from tests.support.command import evalcore
from tests.support.judges import GOOD, GRADES, LENIENT, write_judged
from tests.support.runs import floats, make_run

ANSWERS = [f"answer {row}" for row in range(len(GRADES))]


def scored(grades, judge="", name="a"):
    return MetricScores(MetricInfo(name, judge=judge), floats(grades) / 10)


def judged(grades, name, judge="", answers=ANSWERS, metric="a", **fields):
    texts = answers and {"input": ["question"] * len(answers), "actual_output": answers}
    return make_run({metric: scored(grades, judge, metric)}, name=name, texts=texts, **fields)


@pytest.fixture
def files(tmp_path):
    return write_judged(tmp_path / "old.csv", GRADES, GOOD), write_judged(tmp_path / "new.csv", LENIENT)


def test_a_lenient_judge_is_not_called_better(files):
    ran = evalcore("compare", *files)
    assert "it is the judge that changed" in ran.out.splitlines()[0]
    assert "bad answers that pass go from 2 to 8 of 12" in ran.out
    assert not {"better", "fixed", "broken", "leads"} & set(ran.out.lower().replace(".", " ").split())
    assert all(words in ran.out for words in ("labelled bad", "old gave 3", "new gave 5"))
    printed = evalcore("compare", *files, "--json").json
    assert printed["labels"] == {
        "base": {"false_passes": 2, "false_blocks": 9},
        "new": {"false_passes": 8, "false_blocks": 1},
    }
    assert (printed["same_answers"], printed["fixed"]) == (True, 14)
    assert printed["equivalent_thresholds"] == {"Correctness": 0.7}
    assert printed["judges"]["still_changed"]["count"] == 0


def test_the_carried_policy_is_fresh_and_has_no_certificate(tmp_path):
    base = judged(GRADES, "old", "small", labels=GOOD)
    new = judged(LENIENT, "new", "large")
    advice = library.recommend(base, max_false_pass=0.5)
    assert library.check(new, advice.policy).stale
    library.compare(base, new, advice.policy).carried_policy.save(tmp_path / "policy.toml")
    carried = read_policy(tmp_path / "policy.toml")
    check = library.check(new, carried)
    assert (check.stale, check.counts) == ([], library.check(base, advice.policy).counts)
    assert library.check(base, carried).stale
    assert "stale on old already" in library.compare(base, new, carried).carry_over.doubts[-1]
    assert advice.policy.evidence.tuning[0].certificate.confidence == 0.95
    assert "confidence" not in (tmp_path / "policy.toml").read_text()


def test_the_command_writes_a_policy_only_for_the_same_answers(files, tmp_path):
    policy = tmp_path / "policy.toml"
    other = write_judged(tmp_path / "other.csv", LENIENT, answer="reply")
    refused = evalcore("compare", files[0], other, "-o", policy)
    assert (refused.code, "same answers" in refused.err, policy.exists()) == (2, True, False)
    assert evalcore("compare", files[0], other, "--json").json["same_answers"] is False
    assert evalcore("compare", files[0], other, "--same-answers").code == 2
    assert evalcore("compare", *files, "-o", files[1]).code == 2
    assert evalcore("compare", *files, "-o", policy).code == 0
    assert evalcore("check", files[1], "--policy", policy, "--json").json["passed"] == 21


def test_without_labels_nothing_shows_which_is_right():
    comparison = library.compare(judged(GRADES, "old"), judged(LENIENT, "new"))
    assert "nothing shows which judge is right" in comparison.finding
    assert comparison.equivalent_thresholds == {"a": 0.7}


def test_a_judge_that_ranks_more_reliably_is_named():
    comparison = library.compare(
        judged([5, 4] * 20, "old"), judged(np.multiply(GOOD, 10), "new", labels=GOOD)
    )
    assert "new tells good from bad more reliably" in comparison.finding
    assert comparison.equivalent_thresholds == {"a": 1.0}


def test_labels_are_pooled_and_those_in_dispute_are_left_out():
    base = judged(GRADES, "old", labels=GOOD[:20] + [None] * 20)
    comparison = library.compare(base, judged(LENIENT, "new", labels=[1] + [None] * 19 + GOOD[20:]))
    errors = comparison.errors().base
    assert (errors.false_pass.counts(), errors.false_block.total) == ("1 of 11", 28)
    assert "label 1 answer differently" in comparison.warnings[0]


def test_a_rubric_s_own_examples_do_not_speak_for_it():
    definition = {"type": "geval", "examples": [{"actual_output": ANSWERS[2]}]}
    revised = replace(scored(LENIENT), info=MetricInfo("a", definition=definition))
    new = make_run({"a": revised}, name="new", texts={"actual_output": ANSWERS})
    comparison = library.compare(judged(GRADES, "old", labels=GOOD), new)
    assert comparison.errors().new.false_pass.counts() == "7 of 11"
    assert "1 label that may have shaped a rubric" in " ".join(comparison.notes)


def test_one_metric_s_own_labels_do_not_decide_between_it_and_another():
    run = make_run({"a": scored(GRADES), "b": scored(LENIENT, name="b")}, labels=GOOD)
    flattered = replace(run, labels={**run.labels, "b": Labels(floats(np.array(LENIENT) >= 5))})
    fair, found = (library.compare(each, each, metrics={"a": "b"}) for each in (run, flattered))
    assert (found.errors(), found.aurocs) == (fair.errors(), fair.aurocs)


def test_the_workspace_s_labels_count(tmp_path):
    files = write_judged(tmp_path / "old.csv", GRADES), write_judged(tmp_path / "new.csv", LENIENT)
    (labels := tmp_path / "labels.csv").write_text("id,label\nc2,fail\nc13,pass")
    assert evalcore("labels", "import", files[0], labels).code == 0
    assert evalcore("compare", *files, "--json").json["labels"] == {
        "base": {"false_passes": 0, "false_blocks": 1},
        "new": {"false_passes": 1, "false_blocks": 0},
    }


def test_runs_without_texts_are_not_guessed_at():
    base = judged(GRADES, "old", answers=None, labels=GOOD)
    new = judged(LENIENT, "new", answers=None)
    unknown = library.compare(base, new)
    assert (unknown.same_answers, unknown.carried_policy) == (None, None)
    assert "if one judge scored both." in unknown.finding
    assert unknown.finding.endswith(
        "pass go from 2 to 8 of 12, and the good answers that are blocked go from 9 to 1 of 28."
    )
    assert "labels" not in library.compare(base, new, same_answers=False).finding
    assert library.compare(base, new, same_answers=True).errors().new.false_pass.count == 8
    labelled = replace(new, labels=base.labels)
    assert "labels agree on all 40" in library.compare(base, labelled).notes[0]
    assert library.compare(base, labelled, same_answers=False).same_answers is False
    assert (
        library.compare(base, judged(LENIENT, "new", answers=None, labels=[1, *GOOD[1:]])).same_answers
        is None
    )


def test_no_winner_is_named_when_both_the_answers_and_the_judge_changed():
    others = [f"reply {row}" for row in range(40)]
    named = library.compare(judged(GRADES, "old", "small"), judged(LENIENT, "new", "large", others))
    unnamed = library.compare(
        judged(GRADES, "old"), judged(LENIENT, "new", answers=ANSWERS[:20] + others[20:])
    )
    for comparison in (named, unnamed):
        assert (comparison.same_answers, "better" in comparison.finding) == (False, False)


def test_a_few_new_answers_are_the_application_unless_the_rest_moved_too():
    answers = [*ANSWERS[:-2], "changed", "changed too"]
    base = judged(GRADES, "old")
    assert library.compare(base, judged([*GRADES[:-2], 0, 0], "new", answers=answers)).same_answers is False
    both = library.compare(base, judged([*LENIENT[:-2], 0, 0], "new", answers=answers))
    assert "in 38 of 40 cases" in both.headline
    assert (both.carry_over.flips.count, both.counts["broken"]) == (0, 2)
    assert "2 went from pass to fail" in both.warnings[0]


def test_a_judge_s_noise_does_not_hide_a_regression():
    answers = [f"answer {row}" for row in range(100)]
    base = judged([8] * 60 + [2] * 40, "old", answers=answers)
    grades = [0] * 8 + [4] * 5 + [8] * 47 + [6] * 4 + [2] * 36
    comparison = library.compare(base, judged(grades, "new", answers=["wrong"] * 8 + answers[8:]))
    assert (comparison.same_answers, "old is better" in comparison.finding) == (False, True)
    assert "Of the other 8 answers, 8 went from pass to fail, and 0 from" in comparison.notes[0]


@pytest.mark.parametrize(("grade", "when"), [(0, ""), (5, " once the policy is carried over")])
def test_changed_answers_that_break_under_a_new_judge_come_first(grade, when):
    new = judged([*LENIENT[:-2], grade, grade], "new", "large", [*ANSWERS[:-2], "wrong", "wrong too"])
    comparison = library.compare(judged(GRADES, "old", "small"), new)
    assert comparison.headline.startswith(f"2 changed answers went from pass to fail{when}. ")
    assert comparison.broken_answers.new_rows.tolist() == [38, 39]


def test_the_command_lists_the_changed_answers_that_broke(files):
    table = pd.read_csv(files[1])
    table.loc[39, ["actual_output", "score.Correctness"]] = ["wrong", 0]
    table.to_csv(files[1], index=False)
    assert "After: wrong" in evalcore("compare", *files).out
    assert evalcore("compare", *files, "--json").json["judges"]["broken_answer_ids"] == ["c39"]


def test_equal_labels_show_the_same_answers_whatever_share_they_cover():
    def compared(labels):
        sides = (GRADES, "old"), (LENIENT, "new")
        return library.compare(
            *(judged(grades * 5, name, answers=None, labels=labels) for grades, name in sides)
        )

    assert compared(GOOD + [None] * 160).errors().new.false_pass.counts() == "8 of 12"
    assert compared([None] * 3 + GOOD[3:] + [None] * 160).same_answers is None


def test_without_texts_the_command_gives_the_labels_and_the_flag(files):
    for file in files:
        pd.read_csv(file).drop(columns=["input", "actual_output"]).to_csv(file, index=False)
    out = " ".join(evalcore("compare", *files).out.split())
    assert all(words in out for words in ("bad answers that pass go from 2 to 8 of 12", "--same-answers"))


@pytest.mark.parametrize(
    ("high", "text"), [(-0.03, "−0.03"), (0.002, "+0.002"), (-0.00016, "−0.0002"), (-1e-7, "−0.0000")]
)
def test_an_interval_s_end_keeps_its_sign(high, text):
    assert AurocsCompared(None, None, PairedDifference(-0.07, -0.14, high, 0.05), 0.95).change.endswith(text)


def test_a_change_that_rounds_to_nothing_has_no_minus():
    compared = AurocsCompared(None, None, PairedDifference(-0.001, -0.02, 0.02, 0.05), 0.95)
    assert compared.change == "+0.00, likely −0.02 to +0.02"


def test_a_judge_s_gaps_are_not_blamed_on_the_labels():
    base = judged(GRADES, "old", labels=GOOD)
    comparison = library.compare(base, judged([None] * 12 + LENIENT[12:], "new"))
    assert comparison.finding.startswith("new left 12 of the 12 answers labelled bad unscored")
    assert "too few labels" not in comparison.finding
    row = comparison.gate_table().iloc[1]
    assert (row["Bad answers passed"], row["Unscored"]) == ("none scored by both", "12")
    assert "leaves out 12 answers" in comparison.carry_over.doubts[-1]


def test_a_gain_allows_for_the_versions_of_the_rubric_that_were_tried():
    def compared(tries):
        info = MetricInfo("a", definition={"type": "geval", "revision": {"tries": tries}})
        new = make_run(
            {"a": replace(scored(GRADES), info=info)}, name="new", texts={"actual_output": ANSWERS}
        )
        return library.compare(judged([5, 4] * 20, "old", labels=GOOD), new)

    assert "new tells good from bad more reliably" in compared(1).finding
    many = compared(20)
    assert "do not show that either" in many.finding
    assert many.aurocs["a"].difference.low < 0
    assert "widened for the 20 versions" in " ".join(many.notes)


def test_a_judge_that_gives_only_full_marks_is_no_yes_or_no_judge():
    carried = library.compare(judged(GRADES, "old"), judged([10] * 40, "new")).carry_over
    assert carried.sentence.startswith("With a at 1.00,")


def test_a_field_that_one_file_leaves_out_is_no_change_but_another_context_is():
    def with_context(context):
        return make_run({"a": scored(LENIENT)}, texts={"actual_output": ANSWERS, "context": [[context]] * 40})

    assert library.compare(judged(GRADES, "old"), with_context("one")).same_answers
    assert not library.compare(with_context("one"), with_context("two")).same_answers


def test_answers_to_one_question_are_paired_by_their_text():
    base = judged(GRADES, "old", real_ids=False)
    comparison = library.compare(base, judged(LENIENT[::-1], "new", answers=ANSWERS[::-1], real_ids=False))
    assert (comparison.pairs.by, comparison.equivalent_thresholds) == ("answer", {"a": 0.7})


def test_one_judge_twice_is_noise_and_one_file_twice_is_nothing(files):
    again = library.compare(judged(GRADES, "old", "small"), judged([4, *GRADES[1:]], "new", "small"))
    assert "disagrees with itself" in again.headline
    twice = evalcore("compare", files[0], files[0]).out
    assert ("so are their scores" in twice, "Carry" in twice) == (True, False)


def test_two_values_of_a_tag_or_two_columns_can_be_the_judges(files, tmp_path):
    old, new = map(pd.read_csv, files)
    stacked = pd.concat([old.assign(system="x"), new.assign(system="y")]).drop(columns="id")
    stacked.to_csv(tags := tmp_path / "tags.csv", index=False)
    assert evalcore("compare", tags, "--json").json["labels"]["new"]["false_passes"] == 8
    old.assign(**{"score.other": new["score.Correctness"]}).to_csv(wide := tmp_path / "wide.csv", index=False)
    printed = evalcore("compare", wide, "--metric", "correctness=other", "--json").json
    assert (printed["equivalent_thresholds"], printed["labels"]["new"]["false_passes"]) == ({"other": 0.7}, 8)
    assert [evalcore("compare", wide, "--metric", bad).code for bad in ("other", "other=none")] == [2, 2]


def test_a_new_judge_may_have_another_name_and_scale(files, tmp_path):
    (policy := tmp_path / "old.toml").write_text("version = 1\n[metrics.a]\nthreshold = 0.5\nscale = [0, 10]")
    old, new = (pd.read_csv(file).drop(columns=["score.Correctness", "reason.Correctness"]) for file in files)
    old.assign(**{"score.a": GRADES}).to_csv(files[0], index=False)
    for name in "ab":
        new.assign(**{f"score.{name}": np.multiply(LENIENT, 10)}).to_csv(files[1], index=False)
        carried = tmp_path / "new.toml"
        ran = evalcore("compare", *files, "--policy", policy, "--new-scale", "0:100", "-o", carried)
        assert ran.code == 0, ran.err
        checked = evalcore("check", files[1], "--policy", carried, "--json").json
        assert (checked["passed"], checked["stale"]) == (21, [])


def test_a_blend_is_compared_and_carried_over(tmp_path):
    def run(name, grades, judge, answers=ANSWERS):
        metrics = {"a": scored(grades, judge), "b": scored(GRADES[::-1], "steady", "b")}
        return make_run(metrics, name=name, texts={"actual_output": answers}, labels=GOOD)

    base = run("old", np.minimum(GRADES, 8), "small")
    new = run("new", np.minimum(GRADES, 8) + 2, "large")
    policy = decide(base, Policy({"Blend": Rule(0.5)}, blends={"Blend": {"a": 1, "b": 1}}))
    comparison = library.compare(base, new, policy)
    assert (bool(comparison.stale), comparison.equivalent_thresholds) == (True, {"Blend": 0.6})
    check = library.check(new, comparison.carried_policy)
    assert (check.stale, check.counts) == ([], library.check(base, policy).counts)
    assert list(comparison.differing_cases(1)[0]["new"]["metrics"]) == ["Blend", "a"]
    for each in (base, run("next", LENIENT, "small", ANSWERS[::-1])):
        frame = each.to_frame().assign(actual_output=[case["actual_output"] for case in each.records()])
        frame.to_csv(tmp_path / f"{each.name}.csv", index=False)
    policy.save(file := tmp_path / "policy.toml")
    ran = evalcore(
        "compare", tmp_path / "old.csv", tmp_path / "next.csv", "--policy", file, "--threshold", "Blend=0.6"
    )
    assert "On Blend next leads" in ran.out


def test_the_threshold_changes_the_fewest_verdicts():
    rng = np.random.default_rng(0)
    for _ in range(50):
        before = rng.integers(0, 11, 30)
        after = scored(np.where(rng.random(30) < 0.1, np.nan, np.clip(before + rng.normal(1, 2, 30), 0, 10)))
        old = metric_verdicts(scored(before), Rule(0.5))
        tried = [equivalent_threshold(old, after, 0.5), 1.0, *after.scores[~np.isnan(after.scores)]]
        changes = [np.count_nonzero(metric_verdicts(after, Rule(line)) != old) for line in tried]
        assert changes[0] == min(changes)


def test_a_judge_that_cannot_give_the_old_verdicts_is_doubted():
    base = judged([0] * 4 + [9] * 36, "old")
    assert "comes close" in library.compare(base, judged([7] * 40, "new")).carry_over.doubts[0]
    assert "passes every case" in library.compare(judged([9] * 40, "old"), base).carry_over.doubts[0]
    silent = library.compare(base, judged([None] * 40, "new"))
    assert "No answer has a verdict from both" in repr(silent)


def test_two_metrics_cannot_give_way_to_one():
    run = make_run({name: scored(GRADES, name=name) for name in "abc"})
    with pytest.raises(InputError, match="one at a time"):
        library.compare(run, run, metrics={"a": "c", "b": "c"})


@pytest.mark.parametrize(
    ("usage", "dollars"),
    [
        ([Usage(10, 5, 1234.5)], 1234.5),
        ([Usage(cost=0.0012)] * 2, 0.0024),
        ([Usage(10, 5, 0.5), Usage(10, 5, unpriced_calls=1)], None),
        ([Usage(10, 5, unpriced_calls=1)], None),
    ],
)
def test_the_cost_is_what_the_run_records(usage, dollars):
    new = with_cost_note(judged(LENIENT, "new"), usage)
    assert Cost.of(new) == Cost(dollars, new.notes[0])
    assert library.compare(judged(GRADES, "old"), new).cost_sentences == [
        "old: its cost is not recorded.",
        f"new, with 40 cases: {new.notes[0]}",
    ]
