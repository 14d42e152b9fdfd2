"""A recommendation's figures describe the policy that it hands over."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalcore as library
from evalcore.calibration.recommendation import recommend
from evalcore.charts.standalone import overview_charts
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import Verdict, apply_policy
from evalcore.report.page import report_html
from evalcore.run import MetricInfo, MetricScores
from tests.support.command import evalcore
from tests.support.runs import floats, make_run


def run_with_gaps(seed):
    """Judges of every quality, whose gaps can fall mostly on the bad answers that the others miss."""
    rng = np.random.default_rng(seed)
    good = rng.random(160) < 0.55
    hidden = ~good & (rng.random(160) < rng.choice([0, 0.1, 0.45]))
    metrics = {}
    for name in "abc"[: rng.integers(1, 4)]:
        scores = rng.beta(np.where(good | hidden, 8, 1), 2).round(2)
        if name != "a" and rng.random() < 0.6:
            scores = rng.choice([np.ones(160), rng.random(160)])
        gaps = (rng.random(160) < rng.choice([0, 0.05])) | (hidden & (rng.random() < 0.6) & (name != "a"))
        skipped = gaps if rng.random() < 0.3 else None
        info = MetricInfo(name, flaky=rng.random() < 0.2)
        metrics[name] = MetricScores(info, np.where(gaps, np.nan, scores), skipped)
    return make_run(metrics, labels=good)


@given(st.integers(0, 10_000), st.sampled_from([{"max_false_pass": 0.2}, {"cost": 2}, {}]))
def test_the_policy_does_what_the_recommendation_says(seed, goal):
    run = run_with_gaps(seed)
    advice = library.recommend(run, list(run.metrics), **goal)
    if advice.policy is None:
        assert advice.reason
        return
    check = library.check(run, advice.policy)
    verdicts, bad = check.verdicts.cases, run.labels[""].values == 0
    passed = int((verdicts[bad] == Verdict.PASS).sum())
    assert passed == advice.confusion.false_pass.count
    assert (verdicts[~bad] == Verdict.FAIL).sum() == advice.confusion.false_block.count
    assert advice.thresholds == {name: got["threshold"] for name, got in check.to_dict()["metrics"].items()}
    if advice.bound:
        assert advice.bound.supported_by(passed, int((verdicts[bad] != Verdict.UNSCORED).sum()))


def test_a_metric_whose_gaps_hide_bad_answers_stays_in_the_gate(tmp_path):
    rows = [f"{0.01 * row:.2f},1,fail" for row in range(40)] + ["0.9,,fail"] * 30 + ["0.8,1,pass"] * 100
    file, policy = tmp_path / "gaps.csv", tmp_path / "policy.toml"
    file.write_text("id,score.a,score.b,label\n" + "\n".join(f"{n},{row}" for n, row in enumerate(rows)))
    tuned = evalcore("tune", file, "--max-false-pass", 0.2, "-o", policy)
    assert "Kept in the gate at 0, which fails no score: b." in tuned.out
    checked = evalcore("check", file, "--policy", policy, "--json").json
    assert (checked["passed"], checked["unscored"]) == (103, 30)


def separable(**others):
    return make_run({"a": np.linspace(0, 1, 100), **others}, labels=np.arange(100) >= 40)


def test_a_policy_from_python_is_saved_and_used_like_the_file_that_tune_writes(tmp_path):
    run = separable(idle=[1] * 100)
    advice = library.recommend(run)
    assert (advice.thresholds, "score-only" in repr(advice)) == ({"a": 0.4, "idle": None}, True)
    advice.policy.save(tmp_path / "policy.toml")
    checks = [library.check(run, given) for given in (advice.policy, tmp_path / "policy.toml")]
    checks.append(library.check(run, thresholds=advice.thresholds))
    assert checks[0].to_dict() == checks[1].to_dict()
    assert checks[0].to_dict()["metrics"] == checks[2].to_dict()["metrics"]
    assert (checks[0].to_dict()["passed"], library.compare(run, run, advice.policy).counts["matched"]) == (
        60,
        100,
    )


def test_a_flaky_metric_gates_once_it_is_tuned():
    advice = recommend(separable(), "a", max_false_pass=0.2, policy=Policy({"a": Rule(0.5, flaky=True)}))
    assert advice.tuned.gating == ["a"]


def test_it_tells_what_the_whole_policy_does_when_other_metrics_gate():
    run = separable(b=[1] * 90 + [0] * 10)
    advice = recommend(run, "a", policy=Policy.of(run))
    assert "as a whole, it passes 0 of 40 bad answers and blocks 10 of 60 good ones" in repr(advice)
    assert library.recommend(run, "a").tuned.gating == ["a"]


def strict_beside_graded():
    strict = MetricScores(
        MetricInfo("s", strict=True), floats([0.8] * 4), strict_answers=floats([1, 1, 1, 0])
    )
    graded = MetricScores(MetricInfo("g", threshold=0.3), floats([0.98, 0.32, 0.25, 0.9]))
    texts = {"input": ["clear", "narrow", "near miss", "refused"]}
    return make_run({"s": strict, "g": graded}, labels=[1, 1, 0, 0], texts=texts)


@pytest.mark.parametrize("rule", [Rule(strict=True), Rule(1)])
def test_full_marks_are_not_near_the_line(rule):
    run = make_run({"s": [1, 1, 0.95], "g": [0.98, 0.32, 0.9]})
    margins = apply_policy(run, Policy({"s": rule, "g": Rule(0.3)})).margins
    assert margins.tolist() == pytest.approx([0.68, 0.02, -0.05])


def test_the_report_calls_only_narrow_passes_narrow():
    html = report_html(library.check(strict_beside_graded()))
    examples = html.partition("Passes, but only just")[2].partition("<h3>")[0]
    assert ("narrow" in examples, "clear" in examples) == (True, False)


def test_the_error_chart_marks_what_a_strict_rule_does_and_not_a_threshold_of_one():
    figure = dict(overview_charts(library.check(strict_beside_graded())))["Mistakes by s"]
    assert figure.data["now"].empty
    assert figure.data["strict"]["rate"].tolist() == [0.5, 0]
