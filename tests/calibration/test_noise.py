"""The forecast of the judge's noise, against runs that are really drawn again."""

import numpy as np
import pytest

from evalcore.calibration.noise import failure_curve, judge_noise
from evalcore.policy.rules import Policy, Rule, TagNeed
from evalcore.run import MetricInfo, MetricScores
from tests.support.runs import floats, make_run

HALF = {"m": Rule(0.5)}


def repeated(repeats, tags=None, **arrays):
    repeats = floats(repeats)
    metric = MetricScores(MetricInfo("m"), np.nanmean(repeats, axis=1), repeats=repeats, **arrays)
    return make_run({"m": metric}, tags=tags)


def test_noise_goes_by_the_mean_of_the_repeats_as_the_verdict_does():
    run = repeated(np.random.default_rng(0).normal(0.62, 0.12, (100, 5)).clip(0, 1))
    noise = judge_noise(run, Policy(HALF, 0.9))
    assert len(noise.unstable) > 40
    assert noise.gate_fails < 0.01
    assert noise.safe_pass_rate >= 0.9


def test_cases_well_above_the_threshold_seldom_fail_a_gate_that_needs_them_all():
    runs = np.random.default_rng(0).normal(0.72, 0.12, (20, 100, 5)).clip(0, 1)
    assert np.mean([judge_noise(repeated(run), Policy(HALF)).gate_fails for run in runs]) < 0.08


def test_a_few_cases_near_the_threshold_are_not_pulled_up_by_the_rest():
    centres = np.where(np.arange(100) < 3, 0.52, 0.85)[:, np.newaxis]
    runs = np.random.default_rng(0).normal(centres, 0.12, (2000, 100, 5)).clip(0, 1)
    forecast = np.mean([judge_noise(repeated(run), Policy(HALF)).gate_fails for run in runs[:20]])
    assert forecast == pytest.approx((runs.mean(axis=2) < 0.5).any(axis=1).mean(), abs=0.15)


@pytest.mark.parametrize(("centres", "repeats"), [((0.3, 1), 5), ((0.3, 1), 2), ((0.57, 0.57), 5)])
def test_new_runs_seldom_miss_the_safe_pass_rate_and_it_is_not_far_too_low(centres, repeats):
    rng = np.random.default_rng(0)
    missed, room = [], []
    for _ in range(25):
        runs = rng.normal(rng.uniform(*centres, (100, 1)), 0.12, (201, 100, repeats)).clip(0, 1)
        safe = judge_noise(repeated(runs[0]), Policy(HALF)).safe_pass_rate
        rates = (runs[1:].mean(axis=2) >= 0.5).mean(axis=1)
        missed.append((rates < safe).mean())
        room.append(rates.mean() - safe)
    assert np.mean(missed) <= 0.06
    assert np.mean(room) < 0.1


def test_one_case_on_the_threshold_is_a_coin_toss_for_a_gate_that_needs_it():
    run = repeated([[0.3, 0.42, 0.58, 0.71], [0.9, 0.8, 0.9, None], [0.1] * 4], tags={"topic": list("xyy")})
    noise = judge_noise(run, Policy(HALF, 2 / 3))
    assert noise.unstable.tolist() == [0]
    assert "on 1 of 3 cases" in noise.sentences[0]
    assert (noise.gate_fails, noise.safe_pass_rate) == (pytest.approx(0.5, abs=0.1), 0.33)
    assert judge_noise(run, Policy(HALF, 0.3)).gate_fails == 0
    assert judge_noise(run, Policy(HALF, 0.3, (TagNeed("topic", "x"),))).gate_fails > 0.4
    curve = failure_curve(run, Policy(HALF, 2 / 3), "m").set_index("threshold")["chance"]
    assert curve[[0.2, 0.75]].tolist() == [0, 1]


def test_a_strict_rule_goes_by_the_strict_answers():
    run = repeated([[0.9] * 4] * 3, strict_answers=floats([1, 0.75, 0]))
    assert judge_noise(run, Policy({"m": Rule(strict=True)})).unstable.tolist() == [1]
    assert judge_noise(run, Policy(HALF)).gate_fails == 0


def test_without_repeats_there_is_no_forecast():
    assert judge_noise(make_run({"m": [0.4, 0.6]}), Policy(HALF)) is None
