"""The first figures: how many of the answers that pass are bad, and the errors to expect."""

import re
from dataclasses import replace

import numpy as np
import pytest

from evalcore.analysis.gate import Check, decide
from evalcore.calibration.confusion import bad_share
from evalcore.calibration.headline import cards
from evalcore.errors import InputError
from evalcore.policy.decision import parse_policy, policy_text
from evalcore.policy.evidence import ExpectedErrors
from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import Overrides, apply_policy
from evalcore.report.page import report_html
from evalcore.report.summary import junit_xml, markdown_summary
from evalcore.run import OVERALL
from tests.support.runs import make_run
from tests.support.strategies import random_run

POLICY = Policy({"a": Rule(0.5)})
EXPECTED = ExpectedErrors(0.26, 0.07, 0.31)


def steps(raised=0):
    """Answers from 0.6 up are good."""
    return make_run({"a": np.minimum(np.arange(100) + raised, 100) / 100}, labels=np.arange(100) >= 60)


def chosen():
    return parse_policy(policy_text(decide(steps(), POLICY, expected=EXPECTED)).encode(), "policy.toml")


@pytest.mark.parametrize("scope", [OVERALL, "a"])
def test_check_says_how_many_of_the_answers_that_pass_are_bad(scope):
    check = Check(apply_policy(replace(steps(), labels={scope: steps().labels[OVERALL]}), POLICY))
    assert [(rate["count"], rate["total"]) for rate in check.to_dict()["bad_share"].values()] == [
        (10, 50),
        (60, 100),
    ]
    sentence = "Of the answers that pass, 20% are bad (10 of 50 labelled, likely 11% to 33%), against 60%"
    assert all(sentence in text for text in (markdown_summary(check, 0), junit_xml(check)))
    assert Check(apply_policy(make_run({"a": [1]}))).to_dict()["bad_share"] is None


@pytest.mark.parametrize("seed", range(5))
def test_the_json_has_the_numbers_of_the_sentence(seed):
    run = random_run(seed, 200)
    run = replace(run, labels={OVERALL: replace(run.labels[OVERALL], picked=np.arange(200) % 3 == 0)})
    share = bad_share(run, Policy.of(run))
    assert Check(apply_policy(run)).to_dict()["bad_share"] == {
        key: {"rate": rate.share, **vars(rate)}
        for key, rate in [("passing", share.passing), ("no_gate", share.ungated)]
    }


@pytest.mark.parametrize(
    ("run", "overrides", "figures"),
    [
        (steps(), None, ["31%", "26%", "7%"]),
        (replace(steps(), name="renamed"), Overrides(min_pass_rate=0.4), ["31%", "26%", "7%"]),
        (steps(), Overrides({"a": 0.6}), ["0%", "0%", "0%"]),
        (make_run({"a": np.arange(100)[::-1] / 100}, labels=np.arange(100) < 40), None, ["31%", "26%", "7%"]),
        (make_run({"a": np.arange(100) / 100}, labels=np.arange(100) >= 75), None, ["50%", "33%", "0%"]),
        (replace(steps(), labels={"a": steps().labels[OVERALL]}), None, ["20%", "17%", "0%"]),
        (steps(raised=10), None, ["33%", "33%", "0%"]),
    ],
)
def test_the_cards_give_the_expected_errors_only_where_the_gate_was_chosen(run, overrides, figures):
    assert [card.figure for card in cards(Check(apply_policy(run, chosen(), overrides)))] == figures


def test_the_report_starts_with_them_and_marks_the_figures_that_flatter():
    html = report_html(Check(apply_policy(steps(), chosen())))
    top = html.partition("</header>")[0]
    assert "<strong>31%</strong> of new answers that pass are bad, against 60% with no gate" in top
    assert "On the labels: 10 of 60 (17%, likely" in top
    assert re.findall("(On the labels: )?10 of [56]0", html) == ["On the labels: "] * 2
    assert "Its counts on the labels tend to flatter it" in top


def test_an_expected_error_that_is_no_share_is_refused():
    with pytest.raises(InputError, match="expected: each is a share from 0 to 1"):
        parse_policy(policy_text(chosen()).replace("0.26", "nan").encode(), "policy.toml")
