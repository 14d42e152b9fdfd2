"""G-Eval's probability weighting."""

import pytest

from evalcore import evaluate
from evalcore.metrics.g_eval import Rubric
from tests.scoring.given import correctness, make_cases, number_in
from tests.support.fake_judge import completion


def reply(*score_tokens, before='{"score": ', after=' "reason": "7 of 10 facts"}'):
    tokens = [(before, {}), *score_tokens, (after, {})]
    return completion("".join(text for text, _ in tokens), tokens=tokens)


COMMA = (",", {",": 1})


@pytest.mark.parametrize(
    ("tokens", "score"),
    [
        ([("7", {"7": 0.6, "8": 0.3, " the": 0.09, "2": 0.005}), COMMA], 0.7333333),
        ([("7", {"7": 0.5, "70": 0.5}), COMMA], 0.7),
        ([("1", {"1": 0.6, "9": 0.4}), ("0", {"0": 1}), COMMA], 0.96),
        ([("1", {"1": 0.5, "8": 0.5}), ("0", {"0": 0.8, ",": 0.2}), COMMA], 0.81),
        ([("1", {"1": 1}), (",", {",": 0.75, "0": 0.25})], 0.325),
        ([("7", {"7": 0.5, "1": 0.5}), COMMA], 0.7),
        ([("10", {"10": 0.5, "1": 0.25, "9": 0.25}), COMMA], 0.75),
        ([(" 7", {" 7": 0.5, " 9": 0.25, "9": 0.25}), COMMA], 0.8),
    ],
)
def test_weighted_scores(judge, tokens, score):
    judge.respond = lambda request: reply(*tokens)
    assert correctness().measure(make_cases(1)[0]) == pytest.approx(score)


def test_a_lone_grade_meets_its_own_threshold(judge):
    judge.respond = lambda request: reply(("6", {"6": 0.99}), COMMA)
    metric = correctness(threshold=0.6)
    assert (metric.measure(make_cases(1)[0]), metric.success) == (0.6, True)


def test_the_score_is_found_after_a_reason_with_the_same_digit(judge):
    tokens = [
        ('{"reason": "', {}),
        ("7", {"7": 0.5, "2": 0.5}),
        (' facts", "score":', {}),
        ("7", {"7": 0.5, "9": 0.5}),
        ("}", {}),
    ]
    judge.respond = lambda request: completion("".join(text for text, _ in tokens), tokens=tokens)
    assert correctness().measure(make_cases(1)[0]) == 0.8


def test_on_a_short_scale_a_one_is_a_one(judge):
    judge.respond = lambda request: reply(("5", {"5": 0.4, "1": 0.4, "9": 0.2}), COMMA)
    assert (
        correctness(rubric=[Rubric(score_range=(1, 5), expected_outcome="Any")]).measure(make_cases(1)[0])
        == 0.5
    )


def test_a_mix_of_methods_is_said_and_each_case_names_its_own(judge):
    plain = completion('{"score": 7, "reason": "Fine."}')
    judge.respond = lambda request: reply(("7", {"7": 1}), COMMA) if number_in(request) else plain
    run = evaluate(make_cases(3), [correctness()]).run
    assert run.metrics["Correctness [GEval]"].info.method == "mixed"
    assert "1 plain and 2 weighted" in run.warnings[0]
    assert next(run.records())["reason.Correctness [GEval]"] == "Fine. [plain]"


def test_weighting_can_be_switched_off(judge):
    run = evaluate(make_cases(1), [correctness(top_logprobs=0)]).run
    assert run.metrics["Correctness [GEval]"].info.method == "plain"
    assert "logprobs" not in judge.requests[0].body
