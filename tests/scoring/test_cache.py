"""What is paid for, and what is not."""

import random
import time
from hashlib import sha256

import pytest

from evalcore import evaluate, load, metrics
from evalcore.judge.budget import judge_calls_made
from evalcore.metrics import AnswerRelevancyMetric, GEval
from evalcore.metrics.g_eval import GradedEval, Rubric
from evalcore.models import DeepEvalBaseLLM
from evalcore.store.workspace import Workspace
from evalcore.test_case import LLMTestCase, SingleTurnParams
from tests.scoring.given import PARAMS, correctness, first_metric, grade_by_number, make_cases, write_inputs
from tests.support.command import evalcore
from tests.support.fake_judge import invent

THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9)


def test_five_thresholds_and_strict_mode_cost_forty_calls(judge):
    judge.respond = grade_by_number
    before = judge_calls_made()
    passed = [
        sum(data.success for data in first_metric(make_cases(20), correctness(threshold=threshold)))
        for threshold in THRESHOLDS
    ]
    strict = evaluate(make_cases(20), [correctness(strict_mode=True)])
    assert passed == [18, 14, 10, 6, 2]
    assert [result.success for result in strict.test_results] == [n % 2 == 0 for n in range(20)]
    assert judge.calls == judge_calls_made() - before == 40
    both = strict.run.metrics["Correctness [GEval]"]
    assert (both.strict_kind, both.scores[3]) == ("asked", 0.3)
    assert first_metric(make_cases(20))[4].reason == "about case 4"
    assert judge.calls == 40


def test_strict_alone_is_recorded_as_strict(judge):
    run = evaluate(make_cases(2), [correctness(strict_mode=True)]).run
    assert (run.metrics["Correctness [GEval]"].strict_kind, judge.calls) == ("locked", 2)


def test_criteria_become_steps_once_for_all_cases_and_runs(judge):
    for options in ({"threshold": 0.3}, {"threshold": 0.8}, {"strict_mode": True}):
        run = evaluate(make_cases(20), [GEval("Tone", PARAMS, criteria="Be kind.", **options)]).run
    assert judge.calls == 41
    assert "steps made from its criteria: (1) Invented" in run.notes[0]


def test_a_ratio_metric_is_strict_for_free(judge):
    evaluate(make_cases(5), [AnswerRelevancyMetric()])
    strict = first_metric(make_cases(5), AnswerRelevancyMetric(strict_mode=True))
    assert judge.calls == 10
    assert {data.score for data in strict} <= {0, 1}


@pytest.mark.parametrize(
    ("metric", "case", "calls"),
    [
        ({"threshold": 0.9, "name": "Renamed"}, {}, 0),
        ({}, {"name": "another id", "expected_output": "not shown"}, 0),
        ({"evaluation_steps": ["Check the tone."]}, {}, 1),
        ({"rubric": [Rubric(score_range=(0, 10), expected_outcome="Any")]}, {}, 1),
        ({"model": "another-judge"}, {}, 1),
        ({}, {"actual_output": "answer 0."}, 1),
        ({"evaluation_params": [*PARAMS, SingleTurnParams.CONTEXT]}, {"context": ["new"]}, 1),
    ],
)
def test_an_answer_is_keyed_on_what_could_change_it_and_nothing_else(judge, metric, case, calls):
    (first,) = make_cases(1)
    evaluate([first], [correctness()])
    evaluate([first.model_copy(update=case)], [correctness(**metric)])
    assert judge.calls == 1 + calls


def test_a_new_version_of_a_prompt_misses_the_cache(judge, monkeypatch):
    evaluate(make_cases(1), [correctness()])
    monkeypatch.setattr(GradedEval, "version", 2)
    monkeypatch.setattr("evalcore.metrics.g_eval.GRADED", "A new question.")
    run = evaluate(make_cases(1), [correctness()]).run
    assert (judge.calls, run.metrics["Correctness [GEval]"].info.definition["version"]) == (2, 2)


def test_identical_cases_in_flight_together_are_asked_once(judge):
    judge.latency = 0.02
    assert len({data.score for data in first_metric(make_cases(1) * 10)}) == 1
    assert judge.calls == 1


def test_each_score_stays_with_its_case_whatever_the_order(judge):
    chance = random.Random(4)
    judge.respond = lambda request: time.sleep(chance.random() / 20) or grade_by_number(request)
    cases = chance.sample(make_cases(40), 40)
    scores = [data.score for data in first_metric(cases, max_concurrent=8)]
    assert scores == [int(case.name[1:]) % 11 / 10 for case in cases]
    assert 1 < judge.most_at_once <= 8


def test_repeats_are_independent_kept_and_cached(judge, tmp_path):
    grades = iter([2, 2, 7, 7])
    judge.respond = lambda request: {"score": 0 if request.strict else next(grades), "reason": "r"}
    arguments = write_inputs(tmp_path, 1)
    for repeats in (1, 4, 4):
        assert evalcore(*arguments, "--repeats", repeats).code == 0
    metric = load(tmp_path / "results.jsonl").metrics["Correctness"]
    assert sorted(metric.repeats[0]) == [0.2, 0.2, 0.7, 0.7]
    assert (metric.scores.tolist(), judge.calls) == ([pytest.approx(0.45)], 8)


class Inventive(DeepEvalBaseLLM):
    def get_model_name(self):
        return "inventive"

    def generate(self, prompt, schema=None):
        return invent(schema.model_json_schema(), prompt)


def digest_of_keys(metric):
    case = LLMTestCase(
        input="How long is the warranty?",
        actual_output="It lasts two years.",
        expected_output="The warranty lasts two years.",
        context=["Two years."],
        retrieval_context=["Two years.", "Shipping is free."],
    )
    evaluate([case], [metric])
    with Workspace().connect() as db:
        keys = [key for (key,) in db.execute("SELECT key FROM answers ORDER BY key")]
    return sha256(" ".join(keys).encode()).hexdigest()[:12]


# A prompt, and a reply class's name, docstring and fields, are in the key. If one of these digests changes,
# every user pays for that metric's answers again. They are those of release 0.1.0.
KEYS = [
    ("GEval", {"name": "G", "criteria": "Be kind."}, "f98a9e7fef07"),
    ("GEval", {"name": "G", "evaluation_steps": ["Look."], "strict_mode": True}, "a73fd289b13c"),
    ("AnswerRelevancyMetric", {}, "20a491aaaaf5"),
    ("FaithfulnessMetric", {"truths_extraction_limit": 2}, "ca8354aeecdd"),
    ("HallucinationMetric", {}, "1e9ce38a969a"),
    ("ContextualPrecisionMetric", {}, "69ff476c0879"),
    ("ContextualRecallMetric", {}, "bbf3e90693e0"),
    ("ContextualRelevancyMetric", {}, "993a1baeb59b"),
    ("BiasMetric", {}, "e67de48cdc92"),
    ("ToxicityMetric", {}, "53e72ad7aec3"),
]


@pytest.mark.parametrize(("name", "settings", "digest"), KEYS)
def test_answers_keep_the_keys_that_they_were_released_with(name, settings, digest):
    assert digest_of_keys(getattr(metrics, name)(model=Inventive(), **settings)) == digest
