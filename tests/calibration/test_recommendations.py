from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore.calibration.confusion import confusion, confusion_by_tag, error_curve
from evalcore.calibration.evidence import evidence, strict_against_best
from evalcore.calibration.recommendation import recommend
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import apply_policy
from evalcore.run import OVERALL, Labels, MetricInfo, MetricScores
from evalcore.stats import certify_threshold
from tests.support.runs import floats, make_run

BAD, GOOD = list(np.linspace(0.05, 0.6, 40)), list(np.linspace(0.45, 1, 60))
LABELS = [0] * 40 + [1] * 60


def decent(**fields):
    return make_run({"m": BAD + GOOD}, labels=LABELS, **fields)


def relabelled(run, **changes):
    return replace(run, labels={OVERALL: replace(run.labels[OVERALL], **changes)})


@pytest.mark.parametrize(
    ("scores", "labels", "words"),
    [
        (GOOD, None, "No case is labelled"),
        ([0.1, 0.2, 0.8, 0.9, 1], [0, 0, 1, 1, 1], "Too few labels"),
        (GOOD, [1] * 60, "all of one kind"),
        ([0.1] * 10 + [0.9] * 10, [1] * 10 + [0] * 10, '--lower-is-better "m"'),
        ([0.1, 0.1, 0.9, 0.9], [1, 1, 0, 0], "check whether it runs backwards"),
        (GOOD, [0, 1] * 30, "better than chance"),
        ([0.7] * 60, [0, 1] * 30, "better than chance"),
    ],
)
@pytest.mark.parametrize("limit", [None, 0.2])
def test_no_recommendation_comes_with_its_reason(scores, labels, words, limit):
    advice = recommend(make_run({"m": scores}, labels=labels), "m", max_false_pass=limit)
    assert (advice.threshold, advice.policy) == (None, None)
    assert words in repr(advice)
    assert advice.sentences[0] == advice.reason


def test_too_few_bad_answers_says_how_many_more():
    run = make_run({"m": BAD[:18] + GOOD}, labels=[0] * 18 + [1] * 60)
    assert "29 bad answers drawn at random: 11 more" in repr(recommend(run, "m", max_false_pass=0.1))


def test_bad_answers_with_full_marks_are_listed_with_a_limit_that_works():
    run = make_run({"m": [1.0] * 5 + BAD[5:] + GOOD}, labels=LABELS)
    advice = recommend(run, "m", max_false_pass=0.2)
    assert advice.rows == (0, 1, 2, 3, 4)
    assert "case-4" in repr(advice)
    assert "allow 25%" in repr(advice)
    assert recommend(run, "m", max_false_pass=0.25).threshold
    assert not recommend(run, "m", max_false_pass=0.24).threshold


@pytest.mark.parametrize("growing", [False, True])
def test_growing_labels_get_the_anytime_rule(growing):
    advice = recommend(relabelled(decent(), growing=growing), "m", max_false_pass=0.2)
    assert advice.threshold == certify_threshold(BAD + GOOD, LABELS, 0.2, anytime=growing).threshold
    assert advice.confusion.false_pass.count == (2 if growing else 3)


def test_picked_labels_place_a_threshold_but_cannot_certify():
    run = relabelled(decent(), picked=np.arange(100) % 4 > 0)
    assert recommend(run, "m").threshold
    assert "10 bad, not counting 75 picked" in recommend(run, "m", max_false_pass=0.2).reason


def test_a_certificate_names_its_price_and_warns_against_shopping():
    advice = recommend(decent(), "m", max_false_pass=0.2)
    assert advice.sentences[1].startswith("On new answers, expect it to pass about")
    assert "blocks 12 of 60 good ones (20%" in advice.sentences[3]
    assert "several metrics or limits" in advice.caveats[-1]


def test_a_certificate_allows_for_groups_whose_answers_score_alike():
    def certified(group_of):
        return recommend(decent(groups=[str(group_of(row)) for row in range(100)]), "m", max_false_pass=0.2)

    apart = certified(lambda row: row % 50)
    in_pairs = certified(lambda row: row // 2)
    assert in_pairs.threshold > apart.threshold == recommend(decent(), "m", max_false_pass=0.2).threshold
    assert "share a group, by counting 40 as" in repr(in_pairs)
    assert "That allows for answers that share a group" in repr(certified(lambda row: row // 4))


def test_a_file_labelled_only_where_the_judge_failed_is_doubted():
    rng = np.random.default_rng(0)
    scores = rng.random(300)
    good = rng.random(300) < scores

    def doubted(chosen):
        run = make_run({"m": scores}, labels=np.where(chosen, good, np.nan))
        return "do not look like a random draw" in " ".join(evidence(run, Policy.of(run)).caveats)

    assert doubted(scores < 0.5)
    assert doubted(abs(scores - 0.5) < 0.1)
    assert not any(doubted(rng.random(300) < 0.2) for _ in range(30))


def test_the_judge_is_rated_in_words_but_not_on_a_handful_of_labels():
    found = evidence(decent(), Policy.of(decent()))
    assert found.judges["m"].sentence.startswith("m tells good from bad very well: a good answer outscores")
    assert found.gate.kappa == pytest.approx(0.70, abs=0.01)
    run = make_run({"m": [0.1, 0.7, 0.8, 0.9]}, labels=[0, 1, 1, 1])
    found = evidence(run, Policy.of(run))
    assert (found.judges["m"].verdict, found.gate.kappa) == ("has too few labels to be rated", None)


def test_twenty_cases_get_a_threshold_with_its_range_and_a_limit_within_reach():
    run = make_run({"m": BAD[::8] + GOOD[15::3]}, labels=[0] * 5 + [1] * 15)
    advice = recommend(run, "m")
    assert BAD[32] < advice.best.low <= advice.threshold <= advice.best.high <= GOOD[15]
    assert "(cross-validated)" in repr(advice)
    refusal = repr(recommend(run, "m", max_false_pass=0.2))
    assert "so add cases" in refusal
    assert "could certify 46% at best" in refusal


def test_the_true_pass_rate_leaves_out_picked_labels():
    run = relabelled(decent(), picked=np.arange(100) < 30)
    assert evidence(run, Policy.of(run)).true_pass_rate.labels == 70


def test_a_dearer_false_pass_raises_the_threshold_and_applying_it_ends_strict():
    strict = Policy({"m": Rule(0.2, strict=True)}, min_pass_rate=0.8)
    cheap, dear = (recommend(decent(), "m", cost=cost, policy=strict) for cost in (0.1, 10))
    assert cheap.threshold < 0.48 < 0.57 < dear.threshold
    assert dear.tuned == Policy({"m": Rule(dear.threshold)}, min_pass_rate=0.8)


def test_the_joint_gate_catches_what_each_metric_misses_and_drops_noise():
    rng = np.random.default_rng(0)
    faults = rng.random((2, 900)) < 0.2
    scores = {name: rng.beta(np.where(fault, 1, 8), 2) for name, fault in zip("ab", faults, strict=True)}
    run = make_run(scores | {"noise": rng.random(900)}, labels=~faults.any(axis=0))
    gate = recommend(run, max_false_pass=0.2)
    assert gate.confusion.false_pass.share < 0.2
    assert gate.confusion.false_block.share < 0.35
    assert recommend(run, "a", max_false_pass=0.2).confusion.false_block.share > 0.5
    assert recommend(run).thresholds["noise"] is None
    assert "adding nothing here: noise" in repr(recommend(run))


SCORE = st.sampled_from([0, 0.3, 0.5, 0.999999999, 1, None])


@given(
    st.lists(st.tuples(SCORE, SCORE, st.sampled_from([0, 1, None]), st.booleans()), max_size=25),
    st.booleans(),
)
def test_a_joint_policy_does_what_it_says_despite_gaps_and_ties(odd, certified):
    rows = [(score, score, label, False) for score, label in zip(BAD + GOOD, LABELS, strict=True)] + odd
    first, second, labels, skipped = map(list, zip(*rows, strict=True))
    partial = MetricScores(MetricInfo("b"), np.where(skipped, np.nan, floats(second)), np.array(skipped))
    run = make_run({"a": first, "b": partial}, labels=labels)
    advice = recommend(run, max_false_pass=0.3 if certified else None)
    bad_passes = (apply_policy(run, advice.policy).passed & (floats(labels) == 0)).sum()
    assert bad_passes == advice.confusion.false_pass.count
    assert not certified or bad_passes <= advice.bound.misses_allowed(labels.count(0))
    curve = error_curve(run, "b", advice.tuned).set_index(["threshold", "error"])["rate"]
    cells = confusion(run, advice.tuned.with_rule("b", threshold=0.5))
    assert curve[0.5].tolist() == [cells.false_pass.share, cells.false_block.share]


def test_unscored_cases_are_counted_apart_and_own_labels_come_first():
    run = make_run({"m": [0.9, 0.1, 0.5, 0.2, None, 0.9]}, labels=[1, 1, 0, 0, 0, None])
    cells = confusion(run, Policy.of(run), "m")
    assert [rows.tolist() for rows in cells.cells] == [[0], [1], [2], [3], [4]]
    own = replace(run, labels={**run.labels, "m": Labels(floats([0, None, None, None, None, 0]))})
    assert confusion(own, Policy.of(run), "m").bad_passed.tolist() == [0, 2, 5]
    assert confusion(replace(own, own_labels_only=True), Policy.of(run), "m").bad_passed.tolist() == [0, 5]
    assert confusion(own, Policy.of(run)).bad_passed.tolist() == [2]


def test_evidence_names_its_labellers_and_its_doubts():
    run = relabelled(decent(groups=[str(row // 2) for row in range(100)]), source="model-labelled")
    found = evidence(run, Policy.of(run))
    assert "100 overall labels: 60 good, 40 bad. Source: model-labelled." in found.sentences
    assert found.gate.false_pass.text("bad answer").startswith("8 of 40 bad answers (20%")
    assert "50 groups. Certificates and likely ranges allow for that." in " ".join(found.caveats)
    assert "No case is labelled" in evidence(make_run({"m": GOOD}), Policy.of(run)).caveats[0]


def test_a_recommended_policy_goes_stale_with_another_judge():
    def judged_by(judge):
        return make_run({"m": MetricScores(MetricInfo("m", judge=judge), floats(BAD + GOOD))}, labels=LABELS)

    decision = recommend(judged_by("small")).policy
    assert decision.stale_on(judged_by("large")) == ["m: the judge was small and is now large."]


def test_tags_with_different_score_ranges_show_their_own_errors():
    kinds = ["letter"] * 4 + ["contract"] * 4
    run = make_run(
        {"m": [0.6, 0.7, 0.9, 1, 0.1, 0.2, 0.4, 0.45]}, labels=[0, 0, 1, 1] * 2, tags={"kind": kinds}
    )
    parts = confusion_by_tag(run, confusion(run, Policy.of(run)), "kind")
    errors = {kind: (cells.false_pass.count, cells.false_block.count) for kind, cells in parts.items()}
    assert errors == {"letter": (2, 0), "contract": (0, 2)}


def test_strict_against_the_best_threshold():
    assert "does better than strict. Strict gets 51% of verdicts right" in strict_against_best(decent(), "m")


def test_advice_admits_it_when_the_present_setting_does_better_on_the_labels():
    run = make_run({"m": [*np.linspace(0, 0.3, 40), *np.linspace(0.6, 1, 60)]}, labels=LABELS)

    def advice(threshold):
        return repr(recommend(run, "m", max_false_pass=0.2, policy=Policy({"m": Rule(threshold)})))

    assert "does better: it passes 0 bad answers and blocks 0 good ones" in advice(0.5)
    assert "does better" not in advice(0.1) + advice(0.9)
