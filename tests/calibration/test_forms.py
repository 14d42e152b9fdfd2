"""A fitted blend, and the choice between it, one metric and all as one gate."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalcore as library
from evalcore.calibration.applied import advise, applied, earlier_grounds
from evalcore.calibration.recommendation import recommend
from evalcore.errors import InputError
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import apply_policy
from evalcore.run import OVERALL, MetricInfo, MetricScores
from evalcore.store.decisions import Aim
from tests.support.command import evalcore
from tests.support.runs import make_run


def judged(gaps, size=600, labelled=None, seed=0):
    """A metric for each gap between the good answers' mean and the bad ones', with noise of its own."""
    rng = np.random.default_rng(seed)
    good = rng.random(size) < 0.6
    scores = {name: np.clip(rng.normal(0.5 + gap * (good - 0.5), 0.12), 0, 1) for name, gap in gaps.items()}
    return make_run(scores, labels=np.where(np.arange(size) < (labelled or size), good, np.nan))


WEAK = dict.fromkeys("abcd", 0.12)
ONE_GOOD = {"good": 0.35, "noise": 0, "more noise": 0}


def test_a_blend_of_weak_metrics_beats_the_other_forms_on_new_answers():
    advice = library.recommend(judged(WEAK), best_form=True)
    assert (advice.goal.form, advice.tuned.gating) == ("blend", ["Blend"])
    assert sum(advice.weights.values()) == pytest.approx(1)
    new = judged(WEAK, 20_000, seed=1)
    good = new.labels[OVERALL].values == 1
    losses = {}
    for result in advice.forms.results:
        passed = apply_policy(new, result.found.policy).passed
        losses[result.form] = (passed[~good].mean() + 1 - passed[good].mean()) / 2
        assert result.loss == pytest.approx(losses[result.form], abs=0.04)
    assert losses["blend"] < min(losses["single"], losses["gate"]) - 0.03


def test_labels_take_the_weight_from_metrics_that_are_noise():
    assert library.recommend(judged(ONE_GOOD), blend=True).weights["good"] > 0.8


def test_a_certificates_weights_do_not_depend_on_the_labels_that_certify():
    run = judged(ONE_GOOD | {"fair": 0.2}, labelled=150)
    others = replace(run, labels=judged(ONE_GOOD, labelled=120).labels)
    first, second = (library.recommend(each, blend=True, max_false_pass=0.2) for each in (run, others))
    assert first.weights == second.weights != library.recommend(run, blend=True).weights


def test_weights_that_were_fitted_to_the_labels_are_not_certified_by_them():
    run = judged(ONE_GOOD, labelled=150)
    fitted = library.recommend(run, blend=True).policy
    assert "were fitted to these labels" in recommend(run, "Blend", max_false_pass=0.2, policy=fitted).reason
    nudged = fitted.policy.with_blend(
        "Blend", {name: 100 * weight + 1 for name, weight in fitted.policy.blends["Blend"].items()}
    )
    assert recommend(run, "Blend", max_false_pass=0.2, policy=nudged).policy is None
    assert recommend(run, "Blend", policy=fitted).expected == fitted.evidence.expected
    again = recommend(run, max_false_pass=0.2, policy=fitted)
    assert again.weights == library.recommend(run, blend=True, max_false_pass=0.2).weights
    by_hand = fitted.policy.with_blend("Blend", {"good": 3, "noise": 1})
    kept = recommend(run, "Blend", max_false_pass=0.2, policy=by_hand)
    assert kept.tuned.blends == by_hand.blends
    assert "takes the weights of Blend as set without looking" in repr(kept)


def test_a_gate_that_one_metric_beats_comes_with_a_hint_and_a_way_to_take_it(tmp_path):
    file = tmp_path / "scores.csv"
    judged(ONE_GOOD, 150).to_frame().to_csv(file, index=False)
    told = evalcore("tune", file, "--max-false-pass", 0.2).out
    assert "Take good alone: it blocks the fewest good answers. Ask for it with --best-form." in told
    assert "All as one gate" in told
    taken = evalcore("tune", file, "--max-false-pass", 0.2, "--best-form", "--json").json
    assert taken["form"] == taken["forms"]["advised"] == "single"
    assert taken["forms"]["single"]["thresholds"] == {"good": taken["metrics"]["good"]["threshold"]}
    assert taken["certified"] == {"max_false_pass": 0.2, "confidence": 0.95, "anytime": False}


def test_a_choice_that_would_cost_more_than_it_gains_is_not_advised():
    for seed in range(30):
        advice = library.recommend(judged({"a": 0.3, "b": 0.15}, 100, seed=seed), max_false_pass=0.2)
        taken = library.recommend(advice.run, max_false_pass=0.2, best_form=True)
        if advice.forms.is_taken:
            assert "best_form" not in repr(advice)
        else:
            assert taken.expected.false_block < advice.expected.false_block


def test_the_forms_share_the_risk_of_a_certificate():
    """With alike metrics, taking the luckiest at full confidence would break the promise far more often."""
    gaps = dict.fromkeys("abcdef", 0.3)
    new = judged(gaps, 10_000, seed=999)
    bad = new.labels[OVERALL].values == 0
    shared = []
    luckiest = []
    for seed in range(60):
        run = judged(gaps, 120, seed=seed)
        chosen = recommend(run, max_false_pass=0.3, form="single", compared=True)
        alone = [recommend(run, name, max_false_pass=0.3) for name in gaps]
        lucky = min(alone, key=lambda advice: (advice.confusion.false_block.count, advice.threshold))
        for broken, advice in ((shared, chosen), (luckiest, lucky)):
            broken.append(apply_policy(new, advice.tuned).passed[bad].mean() > 0.3)
    assert sum(shared) <= 3 < sum(luckiest)


def test_tune_writes_a_blend_that_check_enforces(tmp_path):
    file, policy = tmp_path / "scores.csv", tmp_path / "policy.toml"
    judged(WEAK).to_frame().to_csv(file, index=False)
    tuned = evalcore("tune", file, "--blend", "-o", policy, "--json").json
    passed = tuned["false_pass"]["count"] + tuned["false_block"]["total"] - tuned["false_block"]["count"]
    assert evalcore("check", file, "--policy", policy, "--json").json["passed"] == passed
    assert (set(tuned["weights"]), tuned["threshold"]) == (set(WEAK), tuned["metrics"]["Blend"]["threshold"])
    again = evalcore("tune", file, "--policy", policy, "--json").json
    assert (again["weights"], again["threshold"]) == (tuned["weights"], tuned["threshold"])


def test_a_blend_needs_two_metrics_and_takes_no_metrics_name():
    with pytest.raises(InputError, match="two or more metrics, and there is only a"):
        library.recommend(judged(WEAK), "a", blend=True)
    with pytest.raises(InputError, match="not both"):
        library.recommend(judged(WEAK), blend=True, best_form=True)
    assert library.recommend(judged({"blend": 0.2, "b": 0.2}), blend=True).tuned.gating == ["Blend 2"]


def test_another_form_takes_the_place_of_a_blend_and_a_blend_of_other_metrics_stays():
    run = judged(WEAK)
    blended = library.recommend(run, blend=True).tuned
    assert not advise(run, blended, Aim(tuple(WEAK), whole_gate=True)).tuned.blends
    other = Policy({"Blend": Rule(0.4)}, blends={"Blend": {"c": 1, "d": 1}})
    assert recommend(run, ["a", "b"], form="blend", policy=other).tuned.gating == ["Blend", "Blend 2"]


def test_an_applied_blend_lapses_when_a_weight_is_edited():
    run = judged(WEAK, labelled=150)
    aim = Aim(tuple(WEAK), whole_gate=True, max_false_pass=0.2, form="blend", compared=True)
    advice = advise(run, Policy.of(run), aim)
    standing = applied(run, advice.tuned, [aim])
    assert (standing.aims, standing.expected) == ((aim,), advice.expected)
    assert applied(run, advice.tuned.with_rule("Blend", threshold=0.9), [aim]).aims == (aim,)
    for changed in (advice.tuned.with_blend("Blend", {"a": 1, "b": 1}), advice.tuned.without(["Blend"])):
        assert "no longer certified" in applied(run, changed, [aim]).lapsed[0]


@given(
    st.integers(0, 10_000),
    st.sampled_from([{"max_false_pass": 0.3}, {"max_bad_share": 0.25}, {"cost": 2}, {}]),
    st.sampled_from(["single", "blend", "gate"]),
)
def test_every_form_does_what_it_says_despite_gaps_and_ties(seed, goal, form):
    rng = np.random.default_rng(seed)
    run = judged({"a": 0.3, "b": 0.2, "c": 0}, 160, seed=seed)
    metrics = {}
    for name, metric in run.metrics.items():
        steps = rng.choice([1, 3, 10, 1000])
        gaps = rng.random(160) < rng.choice([0, 0.1])
        scores = np.where(gaps, np.nan, np.round(metric.scores * steps) / steps)
        metrics[name] = MetricScores(MetricInfo(name), scores, gaps if rng.random() < 0.5 else None)
    run = replace(run, metrics=metrics)
    advice = recommend(run, form=form, **goal)
    assert "too close together" not in advice.reason
    if advice.policy:
        passed = apply_policy(run, advice.policy).passed
        good = run.labels[OVERALL].values == 1
        bad_passes = int(passed[~good].sum())
        assert bad_passes == advice.confusion.false_pass.count
        assert advice.expected.false_block >= advice.confusion.false_block.share - 1e-6
        among = (~good).sum() if "max_false_pass" in goal else passed.sum()
        assert not advice.bound or advice.bound.supported_by(bad_passes, among)


def test_a_loaded_guarantee_ends_when_a_weight_is_edited():
    run = judged(WEAK, labelled=150)
    decision = library.recommend(run, blend=True, max_false_pass=0.3).policy
    assert earlier_grounds(run, decision.policy, decision)
    assert not earlier_grounds(run, decision.policy.with_blend("Blend", {"a": 1, "b": 9}), decision)


def test_weights_from_a_third_of_the_labels_are_not_certified_by_all_of_them():
    run = judged(ONE_GOOD | {"fair": 0.2})
    certified = library.recommend(run, blend=True, max_false_pass=0.2).policy
    assert (
        "were fitted to these labels" in recommend(run, "Blend", max_false_pass=0.2, policy=certified).reason
    )


@pytest.mark.parametrize("applies", [True, False])
@pytest.mark.parametrize("goal", [{}, {"max_false_pass": 0.2}])
def test_a_form_does_not_win_by_leaving_cases_unscored(goal, applies):
    run = judged({"a": 0.3, "b": 0.3}, 200)
    gaps = np.arange(200) % 2 == 0
    holed = MetricScores(
        MetricInfo("b"), np.where(gaps, np.nan, run.metrics["b"].scores), None if applies else gaps
    )
    run = replace(run, metrics={**run.metrics, "b": holed})
    advice = library.recommend(run, best_form=True, **goal)
    assert library.check(run, advice.policy).counts.unscored == 0
    assert "Unscored" in advice.forms.table[0]


def test_a_metric_with_no_scores_is_named_and_the_best_form_does_without_it():
    run = judged({"a": 0.3})
    run = replace(run, metrics={**run.metrics, **make_run({"empty": [None] * 600}).metrics})
    assert library.recommend(run).reason == "No case has a score for empty."
    assert library.recommend(run, best_form=True).tuned.gating == ["a"]
