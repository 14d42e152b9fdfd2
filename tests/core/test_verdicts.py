import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore.analysis import rates
from evalcore.analysis.cases import describe_cases, lowest_first
from evalcore.errors import InputError
from evalcore.policy.rules import Policy, Rule, meets, show_score
from evalcore.policy.verdicts import Counts, Verdict, apply_policy
from evalcore.run import MetricInfo, MetricScores
from evalcore.wording import percent
from tests.support.runs import floats, make_run
from tests.support.strategies import NAMES, policies, runs, shares


def words(scores, **rules):
    return [Verdict(state).word for state in apply_policy(make_run(scores), Policy(rules)).cases]


@pytest.mark.parametrize(
    ("score", "threshold", "verdict"),
    [
        (0.7, 0.7, "pass"),
        (0.7, 0.1 * 7, "pass"),
        (0.9999999999, 1, "pass"),
        (1 - 0.9, 0.1, "pass"),
        (0.699999999, 0.7, "fail"),
        (0, 0, "pass"),
        (None, 0, "unscored"),
    ],
)
def test_a_score_against_its_threshold(score, threshold, verdict):
    assert words({"a": [score]}, a=Rule(threshold)) == [verdict]


def test_a_failure_outranks_a_gap_and_a_gap_outranks_a_pass():
    scores = {"a": [0.1, 0.9, 0.9], "b": [None, None, 0.9]}
    assert words(scores, a=Rule(0.5), b=Rule(0.5)) == ["fail", "unscored", "pass"]


@pytest.mark.parametrize("idle", [Rule(None), Rule(0.5, flaky=True)])
def test_a_metric_that_does_not_gate_changes_no_verdict(idle):
    assert words({"a": [0.9, 0.9], "b": [0, None]}, a=Rule(0.5), b=idle) == ["pass", "pass"]


def test_a_case_to_which_no_gating_metric_applies_is_unscored():
    skipped = MetricScores(MetricInfo("a"), floats([None]), not_applicable=np.array([True]))
    assert words({"a": skipped}, a=Rule(0.5)) == ["unscored"]
    assert words({"a": skipped, "b": [1]}, a=Rule(0.5), b=Rule(0.5)) == ["pass"]


def test_strict_needs_a_perfect_score_also_over_score_only():
    assert words({"a": [0.9999999999, 0.99]}, a=Rule(None, strict=True)) == ["pass", "fail"]


def test_strict_takes_the_judges_own_answer_over_the_grade():
    asked = MetricScores(MetricInfo("a"), floats([1, 0.8, 1]), strict_answers=floats([0, 1, None]))
    assert words({"a": asked}, a=Rule(0.5, strict=True)) == ["fail", "pass", "unscored"]


def test_leaving_strict_brings_the_threshold_back():
    policy = Policy({"a": Rule(0.3)}).with_rule("a", strict=True)
    assert (
        policy.rule("a").effective_threshold,
        policy.with_rule("a", strict=False).rule("a").effective_threshold,
    ) == (1, 0.3)


@pytest.mark.parametrize("threshold", [-0.1, 1.5, float("nan")])
def test_a_threshold_outside_0_to_1_is_refused(threshold):
    with pytest.raises(InputError, match="from 0 to 1"):
        Rule(threshold)


@given(runs, policies)
def test_verdicts_follow_the_rules_case_by_case(run, policy):
    def verdict(row):
        results = []
        for name in policy.gating:
            metric, rule = run.metrics[name], policy.rules[name]
            if metric.not_applicable is not None and metric.not_applicable[row]:
                continue
            score = (metric.strict_answers if rule.strict and name == "b" else metric.scores)[row]
            results.append(None if np.isnan(score) else meets(score, rule.effective_threshold))
        return "fail" if False in results else "unscored" if None in results or not results else "pass"

    assert [Verdict(state).word for state in apply_policy(run, policy).cases] == list(
        map(verdict, range(len(run)))
    )


@given(runs, policies)
def test_the_three_counts_sum_to_the_total_overall_and_by_tag(run, policy):
    verdicts = apply_policy(run, policy)
    by_tag = rates.rates_by_tag(verdicts, "topic")
    assert verdicts.counts.total == len(run)
    assert Counts(*by_tag[["passed", "failed", "unscored"]].sum()) == verdicts.counts


@given(runs, policies, st.sampled_from(NAMES), shares, shares)
def test_raising_a_threshold_never_adds_a_pass(run, policy, name, one, other):
    low, high = (apply_policy(run, policy.with_rule(name, threshold=line)) for line in sorted([one, other]))
    assert not (high.passed & ~low.passed).any()


@given(runs, st.sampled_from(NAMES), st.integers(0, 100))
def test_the_curve_shows_the_count_that_the_threshold_gives(run, name, step):
    counts = Counts.of(apply_policy(run, Policy({name: Rule(step / 100)})).by_metric[name])
    assert rates.threshold_curves(run, [name])["rate"][step] == pytest.approx(counts.pass_rate or 0)


@given(runs, policies)
def test_a_failing_score_is_never_shown_as_meeting_its_threshold(run, policy):
    for case in describe_cases(apply_policy(run, policy), np.arange(len(run))):
        for found in case.results:
            if found.verdict in (Verdict.PASS, Verdict.FAIL):
                shown_as_passing = float(found.score) >= found.rule.effective_threshold
                assert shown_as_passing == (found.verdict is Verdict.PASS)


def test_numbers_gain_digits_only_to_stay_on_their_side_of_a_line():
    assert [show_score(0.6666, 0.5), show_score(0.6996, 0.7)] == ["0.67", "0.6996"]
    assert [percent(0.704), percent(0.9996), percent(0.898, 0.9), percent(1)] == [
        "70%",
        "99.96%",
        "89.8%",
        "100%",
    ]


@given(st.lists(st.sampled_from([0, 0.5, 1, np.inf]), min_size=1), st.integers(0, 12))
def test_pages_of_ranked_cases_neither_skip_nor_repeat(ranks, most):
    expected = np.argsort(ranks, kind="stable")[:most]
    assert lowest_first(np.arange(len(ranks)), floats(ranks), most).tolist() == expected.tolist()
