from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore.analysis.gate import decide
from evalcore.errors import InputError
from evalcore.policy.decision import parse_policy, policy_text
from evalcore.policy.rules import Policy, Rule
from evalcore.run import MetricInfo, MetricScores
from evalcore.scale import Scale
from evalcore.ui.address import decode_policy, encode_policy
from tests.support.runs import floats, make_run
from tests.support.strategies import policies, runs

RUBRIC = {"type": "geval", "evaluation_steps": ("Check the facts.",), "criteria": None}


def reloaded(decision):
    return parse_policy(policy_text(decision).encode(), "policy.toml")


def judged(**info):
    return make_run({"a": MetricScores(MetricInfo("a", **info), floats([0.2, 0.8]))})


@given(runs, policies, st.text(), st.text())
def test_saving_and_loading_changes_nothing(run, policy, name, note):
    decision = decide(run, policy, name, note)
    assert reloaded(decision) == decision


@given(policies)
def test_a_link_carries_the_policy_whole(policy):
    assert decode_policy(encode_policy(policy)) == policy


@pytest.mark.parametrize("word", ["", "WzEs", "!!", "é", "WzIse30sMSxbXV0", "WzEseyJhIjpbMiwwLDBdfSwxLFtdXQ"])
def test_a_damaged_link_is_explained(word):
    with pytest.raises(InputError, match="cut off or damaged"):
        decode_policy(word)


def test_zero_score_only_and_absent_stay_distinct():
    run = make_run({"zero": [1], "none": [1], "absent": [1]})
    rules = reloaded(decide(run, Policy({"zero": Rule(0), "none": Rule(None)}))).policy.rules
    assert rules == {"zero": Rule(0), "none": Rule(None)}


def test_scale_direction_judge_and_definition_are_kept():
    run = judged(scale=Scale(1, 5, True), judge="small", definition=RUBRIC)
    decision = reloaded(decide(run, Policy.of(run)))
    assert decision.policy.scales == {"a": Scale(1, 5, True)}
    assert decision.stale_on(run) == []


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"judge": "large"}, "a: the judge was small and is now large."),
        ({"definition": RUBRIC | {"evaluation_steps": ["Be kind."]}}, "a: its evaluation steps changed."),
        ({"method": "plain"}, "a: the method was weighted and is now plain."),
        ({"scale": Scale(0, 10)}, "a: the scale was 0 to 1 and is now 0 to 10."),
    ],
)
def test_a_stale_policy_says_what_changed(change, said):
    before = {"judge": "small", "definition": RUBRIC, "method": "weighted"}
    decision = reloaded(decide(judged(**before), Policy({"a": Rule(0.5)})))
    assert decision.stale_on(judged(**before | change)) == [said]
    assert replace(decision, policy=Policy({"a": Rule(None)})).stale_on(judged(**before | change)) == []


def test_a_policy_saved_on_windows_is_read():
    content = "\ufeffversion = 1\r\n[metrics.a]\r\nthreshold = 1\r\n".encode()
    assert parse_policy(content, "policy.toml").policy == Policy({"a": Rule(1)})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,score\n1,2", "not a policy file"),
        ('[[metric]]\nname = "a"', "no `version = 1`"),
        ("version = 4", "newer evalcore"),
        (
            "version = 1\n[metrics.a]\nthreshold = 7",
            'metrics.a.threshold must be a number from 0 to 1 or "none"',
        ),
        ("version = 1\n[metrics.a]\nthreshold = nan", "metrics.a.threshold must be"),
        ("version = 1\n[metrics.a]\nthreshold = true", "metrics.a.threshold must be"),
        ("version = 1\n[metrics.a]\ntreshold = 0.7", "metrics.a.treshold is not a setting"),
        ("version = 1\n[metrics.a]\nflaky = true", "metrics.a needs a threshold"),
        ("version = 1\n[metrics.a]\nthreshold = 0.5\nscale = [5, 1]", "from low to high"),
        ("version = 1\nmin_pass_rate = 90", "min_pass_rate: input should be less than or equal to 1"),
        ("version = 1\nname = " + "[" * 5000, "not a policy file"),
    ],
    ids=lambda value: value[:40],
)
def test_a_faulty_policy_is_explained(text, message):
    with pytest.raises(InputError, match=r"^policy\.toml") as refusal:
        parse_policy(text.encode(), "policy.toml")
    assert message in str(refusal.value)
