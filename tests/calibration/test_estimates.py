from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import binomtest, mannwhitneyu, multinomial

from evalcore.errors import InputError
from evalcore.stats import best_threshold, estimate_pass_rate
from evalcore.stats.agreement import auroc, kappa
from evalcore.stats.intervals import wilson
from evalcore.stats.lowest_loss import assign_folds
from evalcore.stats.paired import paired_difference

CASES = st.lists(
    st.tuples(st.sampled_from([0, 0.25, 0.5, 1]) | st.floats(0, 1), st.sampled_from([0, 1])), min_size=1
)


def judged(rng, size, gap=2.0, good_share=0.7):
    good = rng.random(size) < good_share
    return expit(rng.normal(gap * (good - 0.5))), good * 1.0


@pytest.mark.parametrize(("passed", "cases"), [(0, 5), (27, 74), (9, 9)])
def test_wilson_agrees_with_scipy(passed, cases):
    assert wilson(passed, cases) == pytest.approx(binomtest(passed, cases).proportion_ci(method="wilson"))


def changed(fixed, broken, cases):
    same = [1] * (cases - fixed - broken)
    return [0] * fixed + [1] * broken + same, [1] * fixed + [0] * broken + same


def test_no_changed_case_does_not_prove_no_change():
    found = paired_difference(*changed(0, 0, 20))
    assert (found.estimate, found.p_value) == (0, 1)
    assert -found.low == pytest.approx(found.high) == pytest.approx(wilson(0, 20)[1])


@pytest.mark.parametrize(("fixed", "broken"), [(0.1, 0.1), (0.3, 0.05), (0.02, 0.0)])
def test_a_paired_interval_covers_with_20_cases_and_agrees_with_its_test(fixed, broken):
    covered = 0
    for up, down in product(range(15), range(7)):
        found = paired_difference(*changed(up, down, 20))
        assert (found.p_value < 0.05) == (found.low > 0 or found.high < 0)
        if found.low <= fixed - broken <= found.high:
            covered += multinomial.pmf([up, down, 20 - up - down], 20, [fixed, broken, 1 - fixed - broken])
    assert covered >= 0.93


def test_copies_of_a_case_are_not_more_evidence():
    base, new = (np.repeat(side, 5) for side in changed(4, 1, 20))
    assert paired_difference(base, new).p_value == pytest.approx(binomtest(20, 25).pvalue)
    grouped = paired_difference(base, new, np.repeat(np.arange(20), 5))
    assert grouped.p_value == pytest.approx(binomtest(4, 5).pvalue)
    assert grouped.low < 0


def test_the_true_pass_rate_is_covered_and_sharper_than_labels_alone():
    rng, found = np.random.default_rng(0), []
    for _ in range(600):
        scores, labels = judged(rng, 1500)
        labels[100:] = np.nan
        rate, (low, high) = estimate_pass_rate(scores, labels), wilson(np.nansum(labels), 100)
        found.append((rate.low <= 0.7 <= rate.high, (rate.high - rate.low) / (high - low)))
    covered, width = np.mean(found, axis=0)
    assert covered >= 0.93
    assert width < 0.82


@given(CASES, st.lists(st.floats(0, 1) | st.none()))
def test_a_pass_rate_always_has_a_real_interval(cases, unlabelled):
    scores, labels = zip(*cases, strict=True)
    rate = estimate_pass_rate([*scores, *unlabelled], [*labels, *[None] * len(unlabelled)])
    assert 0 <= rate.low <= rate.estimate <= rate.high <= 1
    assert rate.low < rate.high


def test_a_pass_rate_needs_a_label():
    with pytest.raises(InputError, match="No case has a label"):
        estimate_pass_rate([0.5], [np.nan])


def test_auroc_counts_ties_as_half_and_stays_unsure_on_few_labels():
    scores, labels = judged(np.random.default_rng(0), 80)
    scores, good = scores.round(1), labels == 1
    wins = mannwhitneyu(scores[good], scores[~good]).statistic
    assert auroc(scores, good).value == pytest.approx(wins / good.sum() / (~good).sum())
    assert not auroc(np.array([0.1, 0.2, 0.8, 0.9]), np.array([0, 0, 1, 1]) == 1).beats_chance


def test_kappa():
    assert kappa(20, 5, 10, 15) == pytest.approx(0.4)
    assert kappa(9, 0, 0, 0) is None


def test_labels_that_separate_put_the_threshold_in_the_middle_of_the_gap():
    best = best_threshold([0.1, 0.2, 0.3, *np.linspace(0.7, 1, 30)], [0] * 3 + [1] * 30)
    assert (best.low, best.threshold, best.high) == (0.31, 0.5, 0.7)


@pytest.mark.parametrize(("cost", "expected"), [(None, 0.5), (1, 0.396), (10, 0.674)])
def test_many_labels_find_the_threshold_that_theory_gives(cost, expected):
    best = best_threshold(*judged(np.random.default_rng(0), 20_000), cost)
    assert best.threshold == pytest.approx(expected, abs=0.02)


def test_the_cross_validated_figure_does_not_flatter_a_useless_judge():
    rng = np.random.default_rng(0)
    held_out = [best_threshold(*judged(rng, 30, 0, 0.5)).balanced_accuracy for _ in range(40)]
    assert np.mean(held_out) == pytest.approx(0.5, abs=0.035)


@given(CASES, st.sampled_from([None, 0.1, 50]))
def test_the_best_threshold_lies_in_its_own_range_or_has_a_reason(cases, cost):
    best = best_threshold(*zip(*cases, strict=True), cost)
    assert best.reason if best.threshold is None else 0 <= best.low <= best.threshold <= best.high <= 1


def test_folds_keep_a_group_whole():
    groups = np.repeat(np.arange(20), 3)
    folds = assign_folds(np.arange(60) % 4 > 0, groups, 5).reshape(20, 3)
    assert (folds == folds[:, :1]).all()
    assert np.bincount(folds[:, 0]).tolist() == [4] * 5


def test_the_equal_range_does_not_span_a_valley_between_two_humps():
    scores = np.repeat([0.1, 0.35, 0.6, 0.9], 50)
    best = best_threshold(scores, np.repeat([0, 1, 0, 1], 50))
    assert best.low <= best.threshold <= best.high
    assert (best.low, best.high) in [(0.11, 0.35), (0.61, 0.9)]


def test_the_forecast_is_for_the_chosen_threshold_though_folds_choose_to_block_everything():
    # At this cost, passing the judge's "yes" only just beats passing nothing.
    scores = [1] * 35 + [0] * 25
    labels = [1] * 30 + [0] * 5 + [1] * 6 + [0] * 19
    best = best_threshold(scores, labels, cost=5.5)
    assert 0 < best.threshold <= 1
    assert (best.false_pass, best.false_block) == pytest.approx((5 / 24, 6 / 36))


def test_the_forecast_for_a_yes_or_no_judge_is_near_what_its_threshold_does():
    rng = np.random.default_rng(0)
    gaps = []
    for _ in range(60):
        good = rng.random(60) < 0.55
        yes = rng.random(60) < np.where(good, 0.83, 0.14)
        best = best_threshold(yes, good, cost=5)
        gaps += [abs(best.false_block - (~yes)[good].mean())] if best.threshold else []
    assert len(gaps) > 30
    assert max(gaps) < 0.02
