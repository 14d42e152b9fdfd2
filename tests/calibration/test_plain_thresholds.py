"""Proposed thresholds are ones that a person would write."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalcore as library
from evalcore.policy.rules import Rule
from evalcore.policy.thresholds import plain_threshold
from evalcore.policy.verdicts import metric_verdicts
from evalcore.run import MetricInfo, MetricScores
from evalcore.scale import Scale
from tests.support.runs import floats, make_run


def on_scale(own, scale):
    return MetricScores(MetricInfo("m", scale), scale.to_unit(floats(own)))


@pytest.mark.parametrize("goal", [{}, {"max_false_pass": 0.2}, {"max_bad_share": 0.1}])
@pytest.mark.parametrize(
    ("bad", "good", "scale", "threshold", "words"),
    [
        (0, 1, Scale(), 1, "m at “yes”"),
        (1, 0, Scale(lower_is_better=True), 1, "m at “no”"),
        (4, 5, Scale(1, 5), 1, "m at least 5"),
        (2, 3, Scale(1, 4), 0.666666667, "m at least 3"),
        (3, 2, Scale(1, 5, True), 0.75, "m at most 2"),
        (0.6, 0.7, Scale(), 0.7, "m at 0.70"),
    ],
)
def test_a_graded_judge_gets_a_grade(goal, bad, good, scale, threshold, words):
    run = make_run({"m": on_scale([bad] * 30 + [good] * 70, scale)}, labels=[0] * 30 + [1] * 70)
    advice = library.recommend(run, **goal)
    assert advice.threshold == threshold
    assert words in advice.sentences[0]
    assert library.check(run, advice.policy).counts.passed == 70


def test_a_large_run_does_not_get_a_threshold_of_many_digits():
    rng = np.random.default_rng(0)
    good = rng.random(50_000) < 0.6
    scores = {name: rng.beta(np.where(good, 5, 2), 2) for name in "ab"}
    run = make_run(scores, labels=np.where(np.arange(50_000) < 100, good, np.nan))
    for goal in ({}, {"max_false_pass": 0.2}):
        threshold = library.recommend(run, blend=True, **goal).threshold
        assert threshold == round(threshold, 3)


@given(
    st.lists(st.floats(0, 1) | st.just(np.nan), min_size=1, max_size=8),
    st.sampled_from([1, 4, 7, 10**9]),
    st.sampled_from([Scale(), Scale(1, 5), Scale(0, 100, True), Scale(-1, 1), Scale(0.5, 7.25)]),
    st.floats(0, 1),
)
def test_a_plainer_threshold_changes_no_verdict(scores, steps, scale, threshold):
    metric = MetricScores(MetricInfo("m", scale), np.round(floats(scores) * steps) / steps)
    plain = plain_threshold(metric, Rule(threshold).threshold)
    assert np.array_equal(metric_verdicts(metric, Rule(plain)), metric_verdicts(metric, Rule(threshold)))
