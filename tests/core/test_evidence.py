"""The gate holds only on the whole evidence, and says what else could change its verdict."""

import html
import json
from pathlib import Path

import pytest

import evalcore as library
from evalcore.analysis.gate import decide
from evalcore.policy.rules import Policy, Rule, TagNeed
from tests.support.command import evalcore

A = "version = 1\n{}\n[metrics.A]\nthreshold = 0.5\n{}"
PRICES = '[[tag_needs]]\ntag = "topic"\nvalue = "prices"\nmin_pass_rate = 1.0\n'
HALF = "min_pass_rate = 0.5"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(results, policy, *flags):
    """The command's JSON, once its exit code and the API agree with it."""
    Path("results").write_text(results)
    Path("policy.toml").write_text(policy)
    ran = evalcore("check", "results", "--policy", "policy.toml", "--json", *flags)
    assert ["holds", "fails", "unusable"][ran.code] == ran.json["gate"]
    in_python = library.check(library.load("results"), "policy.toml", allow_incomplete=bool(flags))
    assert in_python.to_dict() == ran.json
    return ran.json


def scored(cases):
    Path("cases.csv").write_text("id,input,actual_output,expected_output\n" + cases)
    always = '[[metric]]\nname = "A"\ntype = "pattern_match"\npattern = ".+"\n'
    sometimes = '[[metric]]\nname = "B"\ntype = "exact_match"\nskip_on_missing_params = true'
    Path("suite.toml").write_text(always + sometimes)
    assert evalcore("score", "cases.csv", "--suite", "suite.toml", "-o", "scored.jsonl").code == 0
    return Path("scored.jsonl").read_text()


def test_a_gating_metric_that_judged_nothing_leaves_the_gate_undecided():
    both = A.format("", "[metrics.B]\nthreshold = 0.5")
    result = check(scored("1,q,x,\n2,r,y,"), both)
    assert (result["gate"], "B gates, but judged no case" in result["reason"]) == ("unusable", True)
    result = check(scored("1,q,x,x\n2,r,y,"), both)
    assert (result["gate"], result["metrics"]["B"]["applicable"]) == ("holds", 1)
    assert result["warnings"] == ["B applies to 1 of 2 cases, and cannot fail the rest."]


def test_a_blank_metric_cannot_hold_even_where_no_case_must_pass():
    assert check("id,score.A\n1,\n2,", A.format("min_pass_rate = 0.0", ""))["gate"] == "unusable"


@pytest.mark.parametrize("status", ["error", "cancelled", "started"])
def test_a_crashed_run_decides_only_when_that_is_allowed(status):
    sample = {"id": 1, "epoch": 1, "input": "q", "scores": {"A": {"value": "C"}}}
    task = {"task": "t", "dataset": {"samples": 4}}
    log = json.dumps({"status": status, "eval": task, "plan": {}, "samples": [sample]})
    refused = check(log, A.format("", ""))
    assert (refused["gate"], "--allow-incomplete" in refused["reason"]) == ("unusable", True)
    allowed = check(log, A.format("", ""), "--allow-incomplete")
    assert (allowed["gate"], status in allowed["warnings"][0]) == ("holds", True)


def topics(prices, others=45):
    rows = [f"p{row},prices,0.9" for row in range(prices)] + [f"o{row},other,0.9" for row in range(others)]
    return "\n".join(["id,topic,score.A", *rows])


def chosen_on(results):
    Path("whole.csv").write_text(results)
    policy = Policy({"A": Rule(0.5)}, 0.8, (TagNeed("topic", "prices"),))
    decide(library.load("whole.csv"), policy).save("chosen.toml")
    return Path("chosen.toml").read_text()


@pytest.mark.parametrize(
    ("prices", "others", "warning"),
    [
        (5, 45, None),
        (5, 43, None),
        (9, 90, None),
        (5, 1, "This run has 6 cases, and the policy was chosen on 50."),
        (4, 45, "This run has 4 cases with topic = prices, and the policy was chosen on 5."),
    ],
)
def test_a_run_that_has_shrunk_gets_a_warning(prices, others, warning):
    result = check(topics(prices, others), chosen_on(topics(5)))
    assert result["gate"] == "holds"
    assert [text.partition(" To refuse")[0] for text in result["warnings"]] == ([warning] if warning else [])


def test_the_warning_outlasts_a_changed_threshold():
    check(topics(1, 0), chosen_on(topics(5)))
    ran = evalcore("check", "results", "--policy", "policy.toml", "--threshold", "A=0.4")
    assert "chosen on 50" in ran.out


@pytest.mark.parametrize(
    ("policy", "reason"),
    [
        (A.format("min_cases = 50", ""), "at least 50 cases, and the run has 49."),
        (A.format("", PRICES + "min_cases = 5"), "at least 5 cases with topic = prices, and the run has 4."),
    ],
)
def test_fewer_than_min_cases_cannot_decide(policy, reason):
    assert check(topics(5), policy)["gate"] == "holds"
    for flags in ([], ["--allow-incomplete"]):
        result = check(topics(4), policy, *flags)
        assert (result["gate"], result["reason"]) == ("unusable", f"The policy needs {reason}")


@pytest.mark.parametrize(
    ("value", "spelling"), [("prices", "Prices"), ("prices", " PRICES "), ("1", "1.0"), ("é", "e\u0301")]
)
def test_no_spelling_of_a_tag_escapes_its_need(value, spelling):
    results = f"id,topic,score.A\n1,{value},0.9\n2,{spelling},0.1\n3,other,0.9\n4,other,0.9"
    assert check(results, A.format(HALF, PRICES.replace("prices", value)))["gate"] == "fails"


def test_a_failing_case_with_no_tag_is_named_where_it_could_break_the_need():
    result = check("id,topic,score.A\n1,prices,0.9\n2,,0.1\n3,other,0.9", A.format(HALF, PRICES))
    assert result["warnings"] == [
        "The need on topic = prices leaves out 1 case with no topic that did not pass."
    ]


DOUBTS = [
    (
        "id,repeat,score.A,error.A\n1,1,0.9,\n1,2,,timeout\n1,3,,timeout",
        "",
        "in some of its 3 repeats on 1 of 1",
    ),
    ("id,score.A\n1,0.95\n2,0.9", "scale = [0, 5]\nlower_is_better = true", "No score of A is above 1"),
    ("id,score.A\n1,0.9", '[evidence]\nrun = "v1"\npassed = 900\nfailed = 0\nunscored = 0', "chosen on 900"),
]


@pytest.mark.parametrize(("results", "settings", "words"), DOUBTS)
def test_a_warning_reaches_every_output(results, settings, words):
    result = check(results, A.format("", settings))
    (warning,) = result["warnings"]
    assert (result["gate"], words in warning) == ("holds", True)
    given = ["results", "--policy", "policy.toml"]
    printed = evalcore("check", *given, "--markdown", "gate.md", "--junit", "gate.xml").out
    evalcore("report", *given, "-o", "report.html")
    for text in [printed, *(Path(name).read_text() for name in ("gate.md", "gate.xml", "report.html"))]:
        assert warning in html.unescape(text)


def test_a_saved_run_is_read_on_the_scale_of_the_policy_as_its_file_is():
    from_file = check("id,score.A\n1,0.95\n2,0.2", A.format("", "lower_is_better = true"))
    Path("results").rename("harm.csv")
    evalcore("import", "harm.csv")
    evalcore("export", "harm", "--policy", "policy.toml", "-o", "out.jsonl")
    lines = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()[1:]]
    assert ([line["verdict"] for line in lines], from_file["passed"]) == (["fail", "pass"], 1)


@pytest.mark.parametrize("scale", ["", "scale = [0, 100]"])
def test_a_policys_direction_applies_to_percentages_wherever_they_are_kept(scale):
    policy = A.format("", f"lower_is_better = true\n{scale}")
    assert check("id,score.A\n1,95%\n2,90%\n3,5%", policy)["failed"] == 2
    evalcore("import", "results")
    evalcore("export", "1", "-o", "exported.csv")
    assert check(Path("exported.csv").read_text(encoding="utf-8"), policy)["failed"] == 2


def test_no_policy_turns_a_fail_into_a_pass():
    policy = A.format("", "lower_is_better = true")
    assert check("id,score.A\n1,fail\n2,FAIL", policy)["failed"] == 2
    assert check("id,score.A\n1,no\n2,no", policy)["passed"] == 2


def test_a_second_metric_of_a_gating_name_is_not_score_only_in_silence():
    twice = [{"name": "A", "score": score, "threshold": 0.5} for score in (1, 0)]
    results = json.dumps({"testCases": [{"name": "x", "input": "q", "metricsData": twice}]})
    assert "has no rule for A #2" in check(results, A.format("", ""))["warnings"][0]
    assert check(results, A.format("", '[metrics."A #2"]\nthreshold = "none"'))["warnings"] == []


@pytest.mark.parametrize("cell", ["prices|refunds", '"Refunds, Prices"', "refunds/prices"])
def test_a_failing_case_that_lists_the_tags_value_is_named(cell):
    found = check(f"id,topic,score.A\n1,prices,0.9\n2,{cell},0.1\n3,other,0.9", A.format(HALF, PRICES))
    assert "leaves out 1 case with several values for topic" in found["warnings"][0]
