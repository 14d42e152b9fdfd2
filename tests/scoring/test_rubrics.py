"""Revising a rubric: the split, the tries, and which labels may certify afterwards."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evalcore import load, recommend
from evalcore.analysis.gate import Check, decide
from evalcore.analysis.held_out import held_out, shaped_by
from evalcore.analysis.rubric_result import FALSE_GAINS, Halves, confidence_of_try
from evalcore.calibration.labels import label_caveats, random_values, rubric_tries, speaking_labels
from evalcore.errors import InputError
from evalcore.judge.budget import CallBudget
from evalcore.judge.threads import run_sync
from evalcore.metrics import GEval
from evalcore.metrics.g_eval import Example, GradedEval
from evalcore.policy.decision import parse_policy, policy_text
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import apply_policy
from evalcore.run import OVERALL, Labels, MetricInfo, MetricScores
from evalcore.scoring.estimates import estimate
from evalcore.scoring.rescoring import revisable
from evalcore.scoring.rubrics import RubricEditor, draft_question, draft_steps, estimate_draft, result_of
from evalcore.scoring.runners import BackgroundTry
from evalcore.scoring.suite import parse_suite, suite_text
from evalcore.store.keys import content_keys
from evalcore.store.labels import Label, add_labels
from evalcore.store.run_labels import with_workspace_labels
from evalcore.store.workspace import Workspace
from evalcore.texts import FrameTexts
from tests.scoring.given import GRADED_ONLY, make_cases
from tests.scoring.labelled import BETTER_STEP, CASES, grade, score_labelled_cases
from tests.scoring.test_interrupted_runs import ended
from tests.support.command import evalcore
from tests.support.runs import make_run

NAME = "Correctness"
ROWS = np.arange(CASES)


@pytest.fixture
def editor(judge, tmp_path):
    return RubricEditor.open(Workspace(), load(score_labelled_cases(judge, tmp_path)), NAME)


def tried(editor, **changes):
    scorer = GradedEval(**editor.base | changes)
    return editor.keep(scorer, run_sync(editor.job(scorer).run()))


def mistakes(editor, version=None):
    return [case for case in editor.visible(version)[1] if case.good != case.passed]


def certifying(run, scope=OVERALL):
    return ~np.isnan(random_values(speaking_labels(run, scope)))


def texts(count, question=lambda row: f"question {row // 2}"):
    return {"input": [question(row) for row in range(count)], "actual_output": list(map(str, range(count)))}


def test_the_split_keeps_groups_whole_and_no_label_score_or_other_case_moves_it():
    groups = [f"g{row // 4}" for row in range(400)]
    run = make_run({"m": [0.5] * 400}, texts=texts(400), groups=groups)
    side = held_out(run, np.arange(400))
    assert (side.reshape(-1, 4) == side[::4, None]).all()
    assert 0.4 < side.mean() < 0.6
    assert "".join(map(str, side[:40:4].astype(int))) == "0101100000"  # Revised metrics rest on it.
    backwards = {name: cells[99::-1] for name, cells in texts(400).items()}
    fewer = make_run({"other": [0.1] * 100}, texts=backwards, groups=groups[99::-1], labels=[1] * 100)
    assert (held_out(fewer, np.arange(100)) == side[99::-1]).all()


def test_without_groups_it_goes_by_question_unless_all_cases_share_one_instruction():
    side = held_out(make_run({"m": [0.5] * CASES}, texts=texts(CASES)), ROWS)
    assert (side[::2] == side[1::2]).all()
    same = make_run({"m": [0.5] * CASES}, texts=texts(CASES, lambda row: "Summarise."))
    assert 0.3 < held_out(same, ROWS).mean() < 0.7


def test_copies_of_a_case_are_on_one_side_whatever_their_groups():
    copies = {"input": ["q"] * 40, "actual_output": ["a"] * 40}
    run = make_run({"m": [0.5] * 40}, texts=copies, groups=list(map(str, range(40))))
    assert len(set(held_out(run, np.arange(40)))) == 1


def test_picked_labels_are_there_to_learn_from_and_never_decide(editor, judge):
    picked = Labels(editor.run.labels[OVERALL].values, picked=np.ones(CASES, dtype=bool))
    run = replace(editor.run, labels={OVERALL: picked})
    assert Halves.of(run, NAME).visible.all()
    with pytest.raises(InputError, match="0 good and 0 bad answers that were drawn at random"):
        RubricEditor.open(Workspace(), run, NAME).job(editor.scorer)


def test_the_draft_gets_visible_mistakes_with_their_notes_and_nothing_that_is_held_out(editor, judge):
    keys = content_keys(editor.run).tolist()
    notes = [Label(key, OVERALL, "Ann", "note", "picked", f"Note {row}.") for row, key in enumerate(keys)]
    add_labels(Workspace(), notes)
    editor = RubricEditor.open(Workspace(), with_workspace_labels(Workspace(), editor.run), NAME)
    question = draft_question(editor.scorer, editor.visible()[1])
    job = editor.job(editor.scorer)
    assert (run_sync(estimate_draft(job, question)).needed, judge.calls) == (1, CASES)
    assert run_sync(draft_steps(job, question)) == ["Check the facts.", BETTER_STEP]
    assert (run_sync(estimate_draft(job, question)).needed, judge.calls) == (0, CASES + 1)
    sent = re.findall(r"answer (\d+)", judge.requests[-1].prompt)
    assert sent == re.findall(r"Note (\d+)", judge.requests[-1].prompt)
    assert set(map(int, sent)) <= {case.row for case in mistakes(editor)}
    assert len(sent) == 8
    assert not held_out(editor.run, np.array([case.row for case in editor.visible()[1]])).any()


def test_a_try_costs_what_was_stated_and_is_kept_once_with_its_result(editor, judge):
    assert run_sync(estimate(editor.job(editor.scorer))).needed == 0
    scorer = GradedEval(**editor.base | {"evaluation_steps": [BETTER_STEP]})
    assert run_sync(estimate(editor.job(scorer))).needed == CASES
    version = tried(editor, evaluation_steps=[BETTER_STEP])
    result = result_of(version)
    hidden = held_out(editor.run, ROWS)
    assert (result.finding, result.good + result.bad, result.confidence) == ("better", hidden.sum(), 0.95)
    assert (result.new.auroc, result.new.false_passes) == (1, 0)
    assert result.base.false_passes == (hidden & (ROWS % 4 == 1)).sum()
    assert len(version.outcomes) == (~hidden).sum()
    assert mistakes(editor)
    assert not mistakes(editor, version)
    assert tried(editor, evaluation_steps=[BETTER_STEP]).number == 1
    assert (judge.calls, len(editor.versions())) == (2 * CASES, 1)

    same = result_of(tried(editor, evaluation_steps=["Check the facts again."]))
    assert (same.finding, same.confidence_text, editor.tries()) == ("no clear difference", "98.3%", 2)


def test_a_gain_on_the_visible_half_alone_is_no_gain_and_that_half_alone_sets_the_threshold(editor, judge):
    hidden = held_out(editor.run, ROWS)

    def overfitted(request):
        number = int(re.findall(r"answer (\d+)", request.prompt)[-1])
        return {"score": 10 * (number % 2) if hidden[number] else 10 - number % 2}

    judge.respond = overfitted
    result = result_of(tried(editor, evaluation_steps=["Learn them by heart."]))
    assert (result.finding, result.new.auroc) == ("worse", 0)
    assert result.new.threshold == 1  # A whole grade, and not halfway to the one below.


def test_a_result_says_when_the_judge_changed_too(editor, monkeypatch):
    monkeypatch.setenv("JUDGE_MODEL", "another")
    version = tried(editor)
    assert (version.judge, result_of(version).sentences[-1]) == (
        "another",
        "The judge changed too: the grades before were by fake-judge.",
    )


def test_the_risks_of_all_tries_add_up_to_the_stated_one():
    risks = [(1 - confidence_of_try(number)) / 2 for number in range(1, 5000)]
    assert 0.99 * FALSE_GAINS < sum(risks) < FALSE_GAINS


def test_a_version_that_leaves_the_hard_cases_unscored_is_not_better(editor, judge):
    judge.respond = lambda request: "no JSON" if "politely" in request.prompt else grade(request)
    result = result_of(tried(editor, evaluation_steps=[BETTER_STEP]))
    assert result.finding == "too few scores"
    assert f"{result.lost} held-out cases unscored" in result.sentences[1]


def test_a_try_that_a_limit_stops_is_not_counted_and_its_answers_are_kept(editor, judge):
    scorer = GradedEval(**editor.base | {"evaluation_steps": [BETTER_STEP]})
    trying = BackgroundTry(editor.job(scorer, budget=CallBudget(50)), lambda run: editor.keep(scorer, run))
    ended(trying)
    assert ("limit of 50" in trying.problem, editor.tries()) == (True, 0)
    assert run_sync(estimate(editor.job(scorer))).needed == CASES - 50


def test_a_revised_metric_is_certified_on_the_held_out_half_in_any_workspace(
    editor, judge, tmp_path, monkeypatch
):
    tried(editor, evaluation_steps=["Check the facts again."])
    version = tried(editor, examples=[mistakes(editor)[0].as_example(editor.scorer.reads)])
    suite = suite_text([editor.taken_up(version)]) + '\n[[metric]]\ntype = "pattern_match"\npattern = ".*"\n'
    calls = judge.calls
    results = score_labelled_cases(judge, tmp_path, suite, "revised.jsonl")
    assert judge.calls == calls
    assert RubricEditor.open(Workspace(), load(results), NAME).versions() == editor.versions()
    assert evalcore("export", results, "-o", tmp_path / "revised.csv").code == 0

    monkeypatch.setenv("EVALCORE_HOME", str(tmp_path / "elsewhere"))
    hidden = held_out(editor.run, ROWS)
    for run in map(load, [results, tmp_path / "revised.csv"]):
        blended = apply_policy(run, Policy().with_blend("Blend", dict.fromkeys(run.metrics, 1))).run
        for each, scope in [(run, OVERALL), (run, NAME), (blended, "Blend")]:
            assert (certifying(each, scope) == hidden).all()
        assert (rubric_tries(blended, ["Blend"]), rubric_tries(run, ["Pattern Match"])) == (2, 1)
    assert RubricEditor.open(Workspace(), run, NAME).tries() == 2
    found = recommend(run, NAME, max_false_pass=0.2)
    assert f"{hidden.sum() // 2} labelled bad answers" in " ".join(found.caveats)
    assert f"shaped by {(~hidden).sum()} of the {CASES} labels" in " ".join(found.caveats)
    assert "allows for the 2 versions" in " ".join(found.caveats)
    assert Check(apply_policy(run)).to_dict()["bad_share"]["no_gate"]["total"] == hidden.sum()
    assert "Not drawn at random" not in " ".join(label_caveats(run, NAME))

    renamed = replace(run, groups="other " + run.groups)
    assert not (certifying(renamed) & ~hidden).any()
    assert not certifying(replace(run, texts=FrameTexts())).any()
    assert certifying(load(score_labelled_cases(judge, tmp_path, suite, "new.jsonl", first=1000))).all()


def test_the_count_of_tries_outlasts_a_new_answer_and_what_was_in_sight_outlasts_other_groups(editor):
    version = tried(editor, evaluation_steps=["Check the facts again."])
    seen = editor.halves.rows[editor.halves.visible]
    regrouped = RubricEditor.open(Workspace(), replace(editor.run, groups=None), NAME)
    assert set(seen) < set(regrouped.halves.rows[regrouped.halves.visible])
    definition = regrouped.taken_up(version).scorer.definition
    assert shaped_by(regrouped.run, definition, seen).all()

    records = [
        {**record, "actual_output": "new"} if row == 0 else record
        for row, record in enumerate(editor.run.records())
    ]
    changed = replace(editor.run, texts=FrameTexts(pd.DataFrame(records)))
    assert RubricEditor.open(Workspace(), changed, NAME).tries() == 1


def test_an_example_written_into_a_suite_keeps_its_group_from_certifying_and_from_deciding(judge, tmp_path):
    plain = load(score_labelled_cases(judge, tmp_path))
    row = int(np.flatnonzero(held_out(plain, ROWS))[0])
    said = plain.texts.page([row])[0]["actual_output"]
    suite = f'{GRADED_ONLY}examples = [{{label = "pass", actual_output = " {said}"}}]\n'
    run = load(score_labelled_cases(judge, tmp_path, suite, "examples.jsonl"))
    assert np.flatnonzero(~certifying(run)).tolist() == [row, row + 1]
    assert np.setdiff1d(ROWS, Halves.of(run, NAME).rows).tolist() == [row, row + 1]

    decision = parse_policy(policy_text(decide(run, Policy.of(run), "", "")).encode(), "policy")
    assert (decision.stale_on(run), decision.stale_on(plain)) == ([], [f"{NAME}: its examples changed."])


def test_examples_are_quoted_before_the_case_in_both_questions_with_only_the_fields_that_are_read(judge):
    example = Example(label="fail", note='Say\n"no"', actual_output="maybe", expected_output="unread")
    for strict in (False, True):
        metric = GEval(NAME, evaluation_steps=["Check."], examples=[example], strict_mode=strict)
        metric.measure(make_cases(1)[0])
        assert (
            '\n\nActual output: "maybe"\nLabel: "fail"\nNote: "Say\\n\\"no\\""\n\n'
            'The case to grade:\nInput: "question 0"\n'
        ) in judge.requests[-1].prompt
    assert parse_suite(suite_text([metric.config()]).encode(), "suite")[0].scorer == metric.scorer


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('examples = [{label = "good", input = "q"}]', "'pass' or 'fail'"),
        ('examples = [{label = "pass", expected_output = "q"}]', "none of the fields that the judge sees"),
        ('revision = {seen = "cut off", tries = 1}', "revision.seen"),
    ],
)
def test_a_faulty_example_or_revision_is_refused(line, complaint):
    with pytest.raises(InputError, match=complaint):
        parse_suite((GRADED_ONLY + line).encode(), "suite")


@pytest.mark.parametrize(
    "odd", [{"examples": 3}, {"examples": ["a"]}, {"revision": {"seen": [1], "tries": "x"}}]
)
def test_a_damaged_definition_in_a_file_breaks_nothing(odd):
    metric = MetricScores(MetricInfo(NAME, definition={"type": "geval", **odd}), np.full(4, 0.5))
    run = make_run({NAME: metric}, labels=[1, 0, 1, 0], texts=texts(4))
    assert (certifying(run).all(), rubric_tries(run, [NAME]), revisable(run, NAME)) == (True, 1, None)
