"""A blend, from the policy file to every output."""

import gc
import weakref
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml

from evalcore import load
from evalcore.analysis.gate import Check, decide
from evalcore.analysis.needs import Status
from evalcore.calibration.noise import failure_curve, judge_noise, repeated_metrics
from evalcore.errors import InputError
from evalcore.exporters import write_results
from evalcore.policy.blends import BLENDS_KEPT
from evalcore.policy.decision import Decision, ScoringSetup, parse_policy, policy_text
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import Verdict, apply_policy
from evalcore.report.other_tools import deepeval_text, promptfoo_text
from evalcore.report.page import report_html
from evalcore.run import MetricInfo, MetricScores
from evalcore.scale import Scale
from tests.support.command import evalcore
from tests.support.hostile import HOSTILE
from tests.support.runs import floats, make_run

RESULTS = "id,score.Tone,score.Facts,error.Facts\nx,5,0.2,\ny,1,0.9,\nz,5,,timed out\nw,3,0.5,\n"
POLICY = """
version = 2
min_pass_rate = 0.5
[metrics.Blend]
threshold = 0.5
weights = { tone = 1, FACTS = 1 }
[metrics.TONE]
threshold = "none"
scale = [1, 5]
"""


def blended(threshold=0.5, **weights):
    return Policy({"Blend": Rule(threshold)}, blends={"Blend": weights or {"a": 1, "b": 1}})


@pytest.fixture
def files(tmp_path):
    (tmp_path / "results.csv").write_text(RESULTS)
    (tmp_path / "policy.toml").write_text(POLICY)
    return tmp_path / "results.csv", "--policy", tmp_path / "policy.toml"


def test_a_mean_that_equals_the_threshold_passes():
    run = make_run({"a": [1 / 3, 0.1, 0.499999998], "b": [1 / 3, 0.7, 0.5], "c": [5 / 6, 0.7, 0.5]})
    assert apply_policy(run, blended(a=1, b=1, c=1)).passed.tolist() == [True, True, False]


def test_a_gap_in_a_part_leaves_the_case_unscored_and_is_named():
    def sometimes(name, scores, skipped):
        return MetricScores(MetricInfo(name), floats(scores), np.array(skipped, dtype=bool))

    a = sometimes("a", [1, None, None, 0], [0, 1, 1, 0])
    b = sometimes("b", [1, 1, None, None], [0, 0, 1, 0])
    check = Check(apply_policy(make_run({"a": a, "b": b, "c": [None] * 4}), blended(a=1, b=1, c=0)))
    gaps = [Verdict.UNSCORED, Verdict.NO_VERDICT, Verdict.UNSCORED]
    assert check.verdicts.by_metric["Blend"].tolist() == [Verdict.PASS, *gaps]
    causes = [case.cause for case in check.cases(np.array([1, 3]))]
    assert causes == [f"Blend has no score, for lack of {part}" for part in "ab"]
    assert "a does not apply to 1 case, which Blend leaves unscored." in check.warnings


@pytest.mark.parametrize(
    ("scores", "words"),
    [({"a": [1]}, "needs b (a part of Blend)"), ({"a": [1], "b": [None]}, "Score b, or set its weight to 0")],
)
def test_without_a_part_the_gate_cannot_decide(scores, words):
    policy = replace(blended().with_rule("a", threshold=0.5), min_pass_rate=0)
    check = Check(apply_policy(make_run(scores), policy))
    assert (check.status, check.counts.passed) == (Status.UNUSABLE, 0)
    assert words in check.reason


def test_the_file_holds_a_blend_which_is_stale_when_a_part_is():
    def judged_by(judge):
        return make_run({"a": MetricScores(MetricInfo("a", judge=judge), floats([1])), "b": [1]})

    decision = decide(judged_by("old"), blended(a=0.35, b=0.65))
    read = parse_policy(policy_text(decision).encode(), "policy.toml")
    assert read == decision
    assert Check(apply_policy(judged_by("old"), read), fail_on_stale=True).holds
    stale = Check(apply_policy(judged_by("new"), read), fail_on_stale=True)
    assert (stale.status, stale.stale) == (Status.UNUSABLE, ["a: the judge was old and is now new."])


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("weights = { a = -1, b = 2 }", "must give each part a number of 0 or more"),
        ('weights = { a = "half" }', "must give each part a number"),
        ("weights = { a = nan }", "must give each part a number"),
        ("weights = [0.5, 0.5]", "must give each part a number"),
        ("weights = {}", "at least one above 0"),
        ("weights = { a = 0 }", "at least one above 0"),
        ("weights = { Blend = 1 }", "Blend scored metrics only"),
        ("weights = { a = 1 }\nlower_is_better = true", "Give its parts the scale"),
        ("weight = { a = 1 }", "check its spelling"),
    ],
)
def test_a_fault_in_a_written_blend_is_explained(lines, words):
    with pytest.raises(InputError, match=words):
        parse_policy(f"version = 2\n[metrics.Blend]\nthreshold = 0.5\n{lines}".encode(), "policy.toml")


def test_a_blend_cannot_take_the_name_of_a_scored_metric():
    with pytest.raises(InputError, match="Rename the blend"):
        apply_policy(make_run({"a": [1], "b": [1], "Blend": [0]}), blended())


def test_every_output_of_check_shows_the_blend(files, tmp_path):
    ran = evalcore("check", *files, "--junit", tmp_path / "out.xml", "--markdown", tmp_path / "out.md")
    junit = "".join(ElementTree.parse(tmp_path / "out.xml").getroot().itertext())
    assert (ran.code, "part of Blend" in ran.out) == (0, True)
    for text in (ran.out, junit, (tmp_path / "out.md").read_text("utf-8")):
        assert "Blend is 50% Tone and 50% Facts." in text
        assert "The weighted mean of Tone 0.00 (50%) and Facts 0.90 (50%)." in text
        assert "Facts: timed out" in text
    stricter = evalcore("check", *files, "--threshold", "blend=0.6", "--json")
    assert (stricter.code, stricter.json["passed"], stricter.json["failed"]) == (2, 1, 2)
    assert stricter.json["metrics"]["Blend"]["weights"] == {"Tone": 1, "Facts": 1}


@pytest.mark.parametrize("extension", [".csv", ".jsonl", ".xlsx"])
def test_an_export_holds_no_blend_and_checks_alike_under_its_policy(files, tmp_path, extension):
    export = tmp_path / f"export{extension}"
    assert evalcore("export", *files, "-o", export).code == 0
    back = load(export)
    assert (list(back.metrics), list(back.tags)) == (["Tone", "Facts"], [])
    assert evalcore("check", export, *files[1:], "--json").json == evalcore("check", *files, "--json").json
    alone = evalcore("check", export, "--threshold", "Tone=0", "--json").json
    assert any("also gates on Blend" in warning for warning in alone["warnings"])
    assert evalcore("check", export, "--min-pass-rate", 0.01).code == 2


def test_a_run_that_went_through_a_policy_is_written_without_its_blend(tmp_path):
    write_results(apply_policy(make_run({"a": [1], "b": [0]}), blended()).run, tmp_path / "run.jsonl")
    assert list(load(tmp_path / "run.jsonl").metrics) == ["a", "b"]


def test_a_doubt_about_a_part_is_a_warning_once():
    run = make_run({"a": MetricScores(MetricInfo("a", Scale(0, 10)), floats([0.05, 0.1])), "b": [1, 1]})
    for policy in (blended(), blended().with_rule("a", threshold=0.5)):
        assert sum("Check the scale" in each for each in Check(apply_policy(run, policy)).warnings) == 1


def test_noise_draws_the_parts_anew():
    repeats = np.random.default_rng(0).normal(0.55, 0.15, (100, 3)).clip(0, 1)
    noisy = MetricScores(MetricInfo("a"), repeats.mean(axis=1), repeats=repeats)
    run = make_run({"a": noisy, "b": [1] * 100})
    # With b at 1, the blend reaches 0.75 where a reaches 0.5.
    policy = replace(blended(0.75), min_pass_rate=0.7)
    alone = judge_noise(run, Policy({"a": Rule(0.5)}, 0.7))
    with_blend = apply_policy(run, policy).run
    for given in (run, with_blend):
        noise = judge_noise(given, policy)
        assert 0.05 < noise.gate_fails == pytest.approx(alone.gate_fails)
        assert noise.unstable.tolist() == alone.unstable.tolist()
    assert repeated_metrics(with_blend) == ["a", "Blend"]
    assert failure_curve(with_blend, policy, "Blend")["chance"][15] == pytest.approx(alone.gate_fails)


def test_edits_of_a_weight_do_not_pile_up_in_memory():
    run = make_run({"a": [1], "b": [0]})
    made = [weakref.ref(apply_policy(run, blended(a=1, b=step)).run) for step in range(30)]
    gc.collect()
    assert sum(each() is not None for each in made) == BLENDS_KEPT
    del run
    gc.collect()
    assert not any(each() for each in made)


def test_the_report_has_the_blend_and_says_what_a_judge_would():
    graded = MetricScores(MetricInfo("b", Scale(1, 5)), floats([0.25, 1]))
    policy = Policy({HOSTILE: Rule(0.5), "a": Rule(1), "b": Rule(0.75)}, blends={HOSTILE: {"a": 3, "b": 1}})
    html = report_html(Check(apply_policy(make_run({"a": [0, 1], "b": graded}), policy)))
    assert all(words in html for words in ("is 75% a and 25% b.", "<b>“yes”</b>", "at least 4 on 1 to 5"))
    assert HOSTILE not in html


def test_the_text_for_deepeval_enforces_the_blend():
    made = {}
    exec(deepeval_text(Decision(blended(0.7, **{HOSTILE: 3, "b": 1}))), made)
    assert list(made["settings"]) == [HOSTILE, "b"]
    assert [made["blends_pass"]({HOSTILE: 0.6, "b": b}) for b in (1, 0.99)] == [True, False]


def test_the_text_for_promptfoo_is_a_weighted_set_or_says_what_to_add():
    setups = {name: ScoringSetup(definition={"type": "llm-rubric", "value": HOSTILE}) for name in "ab"}
    decision = Decision(blended(0.7, a=3, b=1), tuned_on=setups)
    members = [
        {"type": "llm-rubric", "metric": name, "value": HOSTILE, "weight": weight}
        for name, weight in [("a", 3), ("b", 1)]
    ]
    assert yaml.safe_load(promptfoo_text(decision))["defaultTest"]["assert"] == [
        {"type": "assert-set", "metric": "Blend", "threshold": 0.7, "assert": members}
    ]
    text = promptfoo_text(replace(decision, tuned_on={}))
    assert '# "Blend": at least 0.7 for "75% a and 25% b"' in text
