"""The intervals on the bad share and the error rates, when answers share a question."""

from dataclasses import replace

import numpy as np
import pytest

from evalcore import check, compare
from evalcore.calibration.confusion import bad_share, confusion, confusion_by_tag, error_curve
from evalcore.policy.rules import Policy
from evalcore.stats.intervals import wilson
from tests.support.runs import make_run

POLICY = Policy().with_rule("m", threshold=0.5)
SCORES = [0.9] * 28 + [0.1] * 2 + [0.9] * 4 + [0.1] * 6
LABELS = [1] * 30 + [0] * 10


def repeated(times):
    """Each question is answered alike by several models, which adds no evidence."""
    return make_run(
        {"m": SCORES * times},
        labels=LABELS * times,
        groups=[f"question {row}" for row in range(40)] * times,
        texts={"actual_output": [f"answer {row}" for row in range(40 * times)]},
        tags={"model": np.repeat(np.arange(times).astype(str), 40)},
    )


def ends(rate):
    return rate.low, rate.high


def test_copies_of_an_answer_do_not_narrow_an_interval():
    run = repeated(5)
    cells, share = confusion(run, POLICY), bad_share(run, POLICY)
    assert (cells.false_pass.count, cells.false_pass.total) == (20, 50)
    for rate, once in [
        (cells.false_pass, (4, 10)),
        (cells.false_block, (2, 30)),
        (share.passing, (4, 32)),
        (share.ungated, (10, 40)),
    ]:
        assert ends(rate) == pytest.approx(wilson(*once), abs=0.005)


def test_the_check_and_the_chart_give_the_same_intervals():
    run = repeated(5)
    assert check(run).bad_share == bad_share(run, POLICY)
    point = error_curve(run, "m").set_index(["threshold", "error"]).loc[0.5, "Bad answers passed"]
    assert ends(point) == ends(confusion(run, POLICY).false_pass)


def test_two_judges_error_rates_have_the_same_intervals():
    run = repeated(5)
    other = replace(run, name="other", metrics=make_run({"m": SCORES[::-1] * 5}).metrics)
    assert compare(run, other).errors().base.false_pass == confusion(run, POLICY).false_pass


def test_a_tag_with_one_answer_of_each_group_is_not_widened():
    run = repeated(5)
    parts = confusion_by_tag(run, confusion(run, POLICY), "model")
    assert [ends(part.false_pass) for part in parts.values()] == [wilson(4, 10)] * 5


def test_the_bad_shares_interval_covers_the_truth_when_whole_groups_are_drawn():
    rng = np.random.default_rng(0)

    def draw(groups):
        quality, leniency = np.sqrt(0.5) * (rng.normal(size=(2, groups, 1)) + rng.normal(size=(2, groups, 6)))
        return (leniency + 1.5 * (quality > 0) > 0.5).ravel(), (quality > 0).ravel()

    passed, good = draw(50_000)
    truth = 1 - good[passed].mean()

    def covers(passed, good, groups):
        rate = bad_share(make_run({"m": passed * 1.0}, labels=good, groups=groups), POLICY).passing
        return rate.low <= truth <= rate.high

    draws = [draw(30) for _ in range(300)]
    assert np.mean([covers(*each, np.repeat(np.arange(30).astype(str), 6)) for each in draws]) > 0.93
    assert np.mean([covers(*each, None) for each in draws]) < 0.88
