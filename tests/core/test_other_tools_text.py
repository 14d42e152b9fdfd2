import json
import os
import subprocess

import pytest
import yaml

from evalcore.policy.decision import Decision, ScoringSetup
from evalcore.policy.rules import Policy, Rule
from evalcore.report.other_tools import deepeval_text, promptfoo_text
from evalcore.scale import Scale
from tests.support.hostile import HOSTILE
from tests.support.needs import skip_outside_ci

NAME = f"{HOSTILE}'\nraise SystemExit(1)"
GEVAL = {
    "type": "geval",
    "evaluation_params": ["input", "actual_output"],
    "evaluation_steps": [NAME],
    "rubric": [{"score_range": [0, 10], "expected_outcome": "Right."}],
}
RULES = {
    "Correctness": (Rule(0.7), ScoringSetup(definition=GEVAL)),
    "faithfulness": (Rule(0.3, strict=True), ScoringSetup()),
    "Bias": (Rule(0.9), ScoringSetup()),
    "Relevant": (Rule(0, flaky=True), ScoringSetup(definition={"type": "answer_relevancy"})),
    "Exact Match": (Rule(None), ScoringSetup(definition={"type": "exact_match"})),
    NAME: (Rule(0.75), ScoringSetup()),
}
SHOW = """
import json
made = [[type(m).__name__, m.threshold, bool(m.strict_mode), m.flaky] for m in metrics]
print(json.dumps([*made, settings]))
"""


def decision_of(rules, scales=None):
    policy = Policy({name: rule for name, (rule, _) in rules.items()}, scales=scales or {NAME: Scale(1, 5)})
    return Decision(policy, tuned_on={name: basis for name, (_, basis) in rules.items()})


def test_deepeval_runs_the_text_and_gets_the_thresholds(tmp_path):
    if not (python := os.environ.get("EVALCORE_TEST_DEEPEVAL_PYTHON")):
        skip_outside_ci("EVALCORE_TEST_DEEPEVAL_PYTHON does not name a Python that has DeepEval")
    # Building a metric asks nothing of a judge; it only wants a key to exist.
    quiet = {
        "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
        "OPENAI_API_KEY": "unused",
        "OPENAI_BASE_URL": "http://127.0.0.1:9",
    }
    script = deepeval_text(decision_of(RULES)) + SHOW
    ran = subprocess.run(
        [python, "-c", script], capture_output=True, text=True, cwd=tmp_path, env=os.environ | quiet
    )
    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout.splitlines()[-1]) == [
        ["GEval", 0.7, False, False],
        ["FaithfulnessMetric", 1, True, False],
        ["BiasMetric", 0.9, False, False],
        ["AnswerRelevancyMetric", 0, False, True],
        ["ExactMatchMetric", None, False, False],
        {NAME: {"threshold": 0.75}},
    ]


@pytest.mark.parametrize(
    ("lower_is_better", "threshold", "version"), [(True, 0.1, "up to 4.1"), (False, 0.9, "4.2")]
)
def test_bias_is_given_in_the_direction_of_the_deepeval_that_scored_it(lower_is_better, threshold, version):
    text = deepeval_text(
        decision_of({"Bias": (Rule(0.9), ScoringSetup())}, {"Bias": Scale(0, 1, lower_is_better)})
    )
    assert f"threshold={threshold}," in text
    assert text.startswith(f"# For DeepEval {version}")


def test_promptfoo_gets_assertions_and_is_told_of_the_rest():
    text = promptfoo_text(decision_of(RULES))
    assert yaml.safe_load(text)["defaultTest"]["assert"] == [
        {"type": "g-eval", "metric": "Correctness", "value": NAME, "threshold": 0.7},
        {"type": "context-faithfulness", "metric": "faithfulness", "threshold": 1},
        {"type": "answer-relevance", "metric": "Relevant", "threshold": 0, "weight": 0},
    ]
    assert "at least 4.0 on 1 to 5" in text


@pytest.mark.parametrize("text_of", [deepeval_text, promptfoo_text])
def test_it_says_that_a_rubrics_examples_are_left_out(text_of):
    setup = ScoringSetup(definition={"type": "geval", "examples": [{"label": "fail", "input": "Why?"}]})
    decision = Decision(Policy({"Tone": Rule(0.5)}), tuned_on={"Tone": setup})
    assert '# "Tone" was tuned with labelled examples, which this leaves out.' in text_of(decision)
