"""A certified limit on the share of passing answers that are bad, and certificates on groups."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

import evalcore as library
from evalcore.calibration.applied import advise, applied
from evalcore.errors import InputError
from evalcore.policy.rules import Policy
from evalcore.run import OVERALL
from evalcore.stats import certify_threshold
from evalcore.stats.bad_share import BadShareBound
from evalcore.stats.scores import RankedLabels
from evalcore.store.decisions import Aim
from tests.support.command import evalcore
from tests.support.runs import make_run

LEVELS = 200
RANKS = np.arange(LEVELS) / LEVELS
# At each level, the chance that an answer is bad. The limit is 20%.
JUDGES = {
    "smooth": expit(-6 * (RANKS - 0.35)),
    "a step": np.where(RANKS < 0.5, 0.9, 0.0),
    "just over the limit everywhere": np.full(LEVELS, 0.201),
    "worst at the top": np.where((RANKS > 0.9) | (RANKS < 0.3), 0.6, 0.1),
}


def true_share(chances, cut):
    return chances[cut:].mean()


def drawn(rng, chances, size):
    level = rng.integers(LEVELS, size=size)
    return RankedLabels(level, rng.random(size) >= chances[level], None, np.ones(LEVELS))


@pytest.mark.parametrize("size", [60, 400])
@pytest.mark.parametrize("judge", JUDGES)
def test_a_finished_set_keeps_the_promise(judge, size):
    rng = np.random.default_rng(0)
    found = [BadShareBound(0.2).cuts(drawn(rng, JUDGES[judge], size), 1) for _ in range(400)]
    assert np.mean([any(true_share(JUDGES[judge], cut) > 0.2 for cut in cuts) for cuts in found]) <= 0.07
    if size == 400 and judge in ("smooth", "a step"):
        assert np.mean([true_share(JUDGES[judge], cuts[-1]) if cuts else 0 for cuts in found]) > 0.13


def test_only_the_anytime_rule_survives_watching():
    rng = np.random.default_rng(0)
    chances = JUDGES["just over the limit everywhere"]
    broken = {False: 0, True: 0}
    for _ in range(100):
        labels = drawn(rng, chances, 400)
        looks = [labels.take(np.arange(400) < count) for count in range(20, 401, 20)]
        for anytime in broken:
            broken[anytime] += any(BadShareBound(0.2, anytime=anytime).cuts(look, 1) for look in looks)
    assert broken[True] <= 5 < 12 < broken[False]


def rarely_bad(**fields):
    """A quarter of the few bad answers get full marks, so no limit of 20% on false passes can be met."""
    bad = [*np.linspace(0.1, 0.5, 45), *[1.0] * 15]
    good = [*np.linspace(0.55, 0.99, 100), *[1.0] * 240]
    return make_run({"m": bad + good}, labels=[0] * 60 + [1] * 340, **fields)


def test_it_is_offered_when_the_limit_on_false_passes_is_out_of_reach(tmp_path):
    file = tmp_path / "scores.csv"
    rarely_bad().to_frame().to_csv(file, index=False)
    refused = evalcore("tune", file, "--max-false-pass", 0.2)
    assert "against 15% with no gate" in refused.out
    assert "Ask for it with --max-bad-share 0.1." in refused.out
    taken = evalcore("tune", file, "--max-bad-share", 0.1, "--json").json
    assert taken["certified"] == {"max_bad_share": 0.1, "confidence": 0.95, "anytime": False}
    assert taken["bad_share"]["passing"]["rate"] < 0.08
    assert taken["bad_share"]["no_gate"]["rate"] == 0.15
    assert taken["false_block"]["count"] <= 5


def test_it_says_that_it_does_not_carry_over_to_a_worse_application():
    advice = library.recommend(rarely_bad(), max_bad_share=0.1)
    assert advice.sentences[0].endswith("at most 10% of the answers that pass are bad, with 95% confidence.")
    assert "does not carry over to a worse version" in repr(advice)


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        (0.001, "It takes at least 2,995 random labels"),
        (0.04, "are (4%).\nAllow a larger share"),
        (0.055, "Label more cases, adding some if need be (about"),
    ],
)
def test_a_refusal_says_what_would_help(limit, words):
    advice = library.recommend(rarely_bad(), max_bad_share=limit)
    assert advice.policy is None
    assert words in repr(advice)


def test_a_limit_that_no_gate_is_needed_for_says_so():
    assert "the limit is met with no gate" in repr(library.recommend(rarely_bad(), max_bad_share=0.3))


def test_picked_labels_do_not_certify_it():
    run = rarely_bad()
    picked = replace(run.labels[OVERALL], picked=np.arange(400) % 20 > 0)
    assert (
        "not counting 380 picked"
        in library.recommend(replace(run, labels={OVERALL: picked}), max_bad_share=0.1).reason
    )


def test_a_stricter_threshold_keeps_the_certificate_only_if_it_was_tested():
    scores = np.linspace(0, 1, 400)
    run = make_run({"m": scores}, labels=(scores > 0.4) & (scores < 0.99))
    aim = Aim(("m",), max_bad_share=0.2)
    tuned = advise(run, Policy.of(run), aim).tuned
    assert applied(run, tuned, [aim]).aims == (aim,)
    assert "no longer certified" in applied(run, tuned.with_rule("m", threshold=0.985), [aim]).lapsed[0]


@pytest.mark.parametrize("goal", [{"max_bad_share": 10}, {"max_bad_share": 0.1, "max_false_pass": 0.2}])
def test_bad_goals_are_explained(goal):
    with pytest.raises(InputError, match=r"above 0 and below 1|not both"):
        library.recommend(rarely_bad(), **goal)


def test_a_limit_on_false_passes_holds_when_answers_share_a_question():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 4)
    broken = {"allowed for": 0, "ignored": 0}
    for _ in range(500):
        bad = norm.cdf(np.sqrt(0.7) * rng.normal(size=30)[groups] + np.sqrt(0.3) * rng.normal(size=120))
        for name, given in zip(broken, (groups, None), strict=True):
            threshold = certify_threshold(bad, np.zeros(120), 0.2, groups=given).threshold
            broken[name] += threshold is not None and threshold < 0.8
    assert broken["allowed for"] <= 30 < 50 < broken["ignored"]


def test_copies_of_a_case_in_one_group_certify_no_more_than_the_case_alone():
    scores = np.linspace(0, 1, 60)
    once = make_run({"m": scores}, labels=scores > 0.3)
    copies = make_run({"m": np.tile(scores, 5)}, labels=np.tile(scores > 0.3, 5))
    grouped = replace(
        copies, groups=make_run({"m": np.zeros(300)}, groups=list(map(str, range(60))) * 5).groups
    )
    for goal in ({"max_bad_share": 0.2}, {"max_false_pass": 0.3}):
        alone, as_if_apart, together = (
            library.recommend(run, **goal).confusion.false_pass.share for run in (once, copies, grouped)
        )
        assert together <= alone < as_if_apart


@pytest.mark.parametrize("size", [200, 3000])
@pytest.mark.parametrize(("good_share", "limit"), [(0.5, 0.1), (0.3, 0.2), (0.6, 0.05)])
def test_a_perfect_judge_is_certified_though_good_answers_are_few(good_share, limit, size):
    scores = np.linspace(0, 1, size)
    advice = library.recommend(make_run({"m": scores}, labels=scores > 1 - good_share), max_bad_share=limit)
    assert advice.confusion.false_block.share < 0.25


def test_it_is_not_certified_beside_another_rule_and_lapses_when_one_is_added():
    """That rule could block good answers and no bad one."""
    run = rarely_bad()
    run = replace(run, metrics={**run.metrics, **make_run({"other": np.linspace(1, 0, 400)}).metrics})
    aim = Aim(("m",), max_bad_share=0.1)
    assert "also gates on other" in advise(run, Policy.of(run), aim).reason
    tuned = advise(run, Policy(), aim).tuned
    assert applied(run, tuned, [aim]).aims == (aim,)
    assert applied(run, tuned.with_rule("other", threshold=0.5), [aim]).lapsed
