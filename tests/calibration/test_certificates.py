import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from evalcore.errors import InputError
from evalcore.stats import certify_threshold
from evalcore.stats.certificate import FalsePassBound
from evalcore.stats.joint_gate import Chain
from evalcore.stats.tuning import certify


@pytest.mark.parametrize(("limit", "needed"), [(0.2, 14), (0.1, 29), (0.05, 59)])
def test_the_fewest_bad_answers_for_a_limit(limit, needed):
    scores = np.linspace(0, 0.5, needed)
    assert certify_threshold(scores, np.zeros(needed), limit).threshold == 0.51
    short = certify_threshold(scores[1:], np.zeros(needed - 1), limit)
    assert short.threshold is None
    assert short.bad_labels_needed == needed
    assert "1 more" in short.reason


@given(st.lists(st.floats(0, 1), min_size=14, max_size=120), st.sampled_from([0.2, 0.35]))
def test_it_passes_as_many_bad_answers_as_the_binomial_allows_and_no_more(bad, limit):
    bad = np.sort(np.round(bad, 9))
    allowed = int((binom.cdf(np.arange(len(bad)), len(bad), limit) <= 0.05).sum()) - 1
    threshold = certify_threshold(bad, np.zeros(len(bad)), limit).threshold
    if bad[-1 - allowed] == 1:
        assert threshold is None
    else:
        assert np.array_equal(bad >= threshold, bad > bad[-1 - allowed])


def test_rounding_up_blocks_no_further_answer():
    assert certify_threshold([0.7] * 14 + [0.7004], [0] * 14 + [np.nan]).threshold == 0.7001


def test_full_marks_with_float_noise_cannot_be_blocked():
    certificate = certify_threshold([0.1] * 13 + [0.9999999999, 1], [0] * 14 + [1])
    assert certificate.threshold is None
    assert "full marks to 1 of the 14" in certificate.reason


def test_unscored_and_unlabelled_cases_do_not_count():
    assert certify_threshold([0.1] * 14 + [np.nan], [0] * 13 + [None, 0]).bad_labels == 13


def chance_of_ever_certifying(bound, looks):
    """Exactly, when the true rate is the limit itself."""
    undecided, rate = np.ones(1), bound.limit
    for bad in range(1, looks + 1):
        undecided = np.convolve(undecided, [1 - rate, rate])
        undecided[: bound.misses_allowed(bad) + 1] = 0
    return 1 - undecided.sum()


@pytest.mark.parametrize("limit", [0.05, 0.2, 0.5])
def test_only_the_anytime_rule_survives_watching(limit):
    assert 0.02 < chance_of_ever_certifying(FalsePassBound(limit, anytime=True), 600) <= 0.05
    assert chance_of_ever_certifying(FalsePassBound(limit), 600) > 0.15


@pytest.mark.parametrize("labelled", [60, 300])
def test_the_joint_gate_keeps_its_promise_and_beats_certifying_each_metric(labelled):
    rng = np.random.default_rng(0)

    def scores(good):
        return rng.beta(np.where(good[:, None], [5, 3, 1], 1), 2).round(9)

    bad_answers, good_answers = scores(np.zeros(4000, bool)), scores(np.ones(4000, bool))
    rates = []
    for _ in range(120):
        good = rng.random(labelled) < 0.5
        sample = scores(good)
        chain = Chain.of(sample)
        tuned = certify(chain, good * 1.0, None, FalsePassBound(0.2))
        gate = chain.thresholds(tuned.weights, tuned.blocked)
        each_alone = [certify_threshold(column, good, 0.2).threshold for column in sample.T]
        tried = [(bad_answers, gate), (good_answers, gate), (good_answers, each_alone)]
        rates.append([(answers >= lines).all(axis=1).mean() for answers, lines in tried])
    false_pass, kept, kept_by_each_alone = np.array(rates).T
    assert (false_pass > 0.2).mean() <= 0.075
    assert kept.mean() > 2 * kept_by_each_alone.mean()


def test_a_growing_set_is_watched_along_one_chain():
    """Were the chain steered by the labels, each look would be a new try."""
    rng = np.random.default_rng(0)
    good = rng.random(900) < 0.5
    chain = Chain.of(rng.beta(np.where(good[:, None], [6, 1, 1], 1), 2).round(9))
    for count in (300, 600, 900):
        labels = np.where(np.arange(900) < count, good, np.nan)
        gate = certify(chain, labels, None, FalsePassBound(0.2, anytime=True))
        assert len(gate.labelled) == count
        assert len(set((chain.scores < chain.thresholds(gate.weights, gate.blocked)).sum(axis=0))) == 1
    assert len(certify(chain, labels, None, FalsePassBound(0.2)).labelled) < 0.7 * count


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0.1, 0.2], [1]), "2 scores and 1 labels"),
        (([0.1], ["pass"]), "1 for good"),
        (([0.1], [2]), "position 0 holds 2"),
        (([np.inf], [1]), "infinite"),
        (([[0.1]], [[1]]), "shape"),
        (([0.1], [1], 20), "20 is not"),
        (([0.1], [1], 0.2, float("nan")), "confidence"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        certify_threshold(*arguments)
