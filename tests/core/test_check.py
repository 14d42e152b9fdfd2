import csv
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import evalcore as library
from tests.support.command import evalcore
from tests.support.hostile import HOSTILE, write_hostile_results


@pytest.fixture
def table(tmp_path):
    def write(name="results.csv", **columns):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(
                [[key.replace("score_", "score.") for key in columns], *zip(*columns.values(), strict=True)]
            )
        return tmp_path / name

    return write


@pytest.fixture
def policy(tmp_path):
    def write(text):
        (tmp_path / "policy.toml").write_text(f"version = 1\n{text}")
        return tmp_path / "policy.toml"

    return write


@pytest.mark.parametrize(
    ("scores", "flags", "code"),
    [
        ([0.5, 0.9], [], 0),
        ([0.4, 0.9], [], 1),
        ([0.4, 0.9], ["--min-pass-rate", 0.5], 0),
        ([0.4, 0.9], ["--threshold", "a=0.4"], 0),
        ([0.4, 0.9], ["--threshold", "A=0"], 0),
        ([0.5, 0.9], ["--strict", "a"], 1),
        (["", 0.9], [], 2),
        (["", 0.9], ["--min-pass-rate", 0.5], 0),
        (["", 0.4], [], 1),
        ([0.9, 0.9], ["--threshold", "a=none"], 2),
        ([1] * 7 + [0] * 3, ["--min-pass-rate", 0.1 * 7], 0),
    ],
)
def test_exit_codes(table, scores, flags, code):
    assert evalcore("check", table(id=range(len(scores)), score_a=scores), *flags).code == code


def test_a_gap_stays_in_the_total_and_out_of_the_mean(table):
    result = evalcore("check", table(id="xyz", score_a=[0.8, "", 0.9]), "--json").json
    assert (result["passed"], result["failed"], result["unscored"], result["gate"]) == (2, 0, 1, "unusable")
    assert (result["metrics"]["a"]["mean"], result["metrics"]["a"]["scored"]) == (0.85, 2)


def test_a_good_mean_does_not_hide_failing_cases_anywhere(table, tmp_path):
    file, flags = table(score_a=[0.97] * 28 + [0.56] * 3), ["--threshold", "a=0.8"]
    ran = evalcore("check", file, *flags, "--markdown", tmp_path / "s.md", "--junit", tmp_path / "j.xml")
    evalcore("report", file, *flags, "-o", tmp_path / "r.html")
    assert (ran.code, "0.930" in ran.out) == (1, True)
    in_python = repr(library.check(library.load(file), thresholds={"a": 0.8}))
    for text in [
        ran.out,
        in_python,
        *((tmp_path / name).read_text("utf-8") for name in ("s.md", "j.xml", "r.html")),
    ]:
        assert "The gate fails" in text
        assert "28 of 31 cases pass" in text


def test_a_gate_that_cannot_fail_is_warned_of(table):
    ran = evalcore("check", table(score_a=[0, 0]), "--threshold", "a=0")
    assert (ran.code, "it cannot fail" in ran.out) == (0, True)


def test_strict_does_not_leave_a_threshold_of_zero_in_force(table):
    assert evalcore("check", table(score_a=[0, 0]), "--threshold", "a=0", "--strict", "a").code == 1


def test_a_metric_that_the_policy_does_not_name_is_score_only(table, policy):
    ran = evalcore(
        "check",
        table(score_a=[0.9], score_b=[0]),
        "--policy",
        policy("[metrics.A]\nthreshold = 0.8"),
        "--json",
    )
    assert (ran.code, ran.json["metrics"]["b"]["threshold"]) == (0, None)


def test_a_metric_that_the_file_lacks_is_unusable_evidence(table, policy):
    rules = policy("[metrics.a]\nthreshold = 0.8\n[metrics.b]\nthreshold = 0.1")
    ran = evalcore("check", table(score_a=[0.1, 0.9]), "--policy", rules)
    assert (ran.code, "needs b, which this run does not have" in ran.out) == (2, True)


def test_the_policy_brings_its_scale_and_direction(table, policy):
    rules = policy("[metrics.a]\nthreshold = 0.75\nscale = [1, 5]\nlower_is_better = true")
    assert evalcore("check", table(score_a=[1, 2, 3, 5]), "--policy", rules, "--json").json["passed"] == 2


@pytest.mark.parametrize(("value", "code"), [("prices", 1), ("shipping", 0), ("nothing", 2)])
def test_a_tag_can_need_more_than_the_run(table, policy, value, code):
    file = table(topic=["prices", "prices", "shipping", "shipping"], score_a=[0, 1, 1, 1])
    need = f'[[tag_needs]]\ntag = "topic"\nvalue = "{value}"\nmin_pass_rate = 1'
    rules = policy(f"min_pass_rate = 0.5\n[metrics.a]\nthreshold = 0.5\n{need}")
    assert evalcore("check", file, "--policy", rules).code == code


def test_a_changed_judge_marks_the_policy_stale(tmp_path, policy):
    file = write_hostile_results(tmp_path, metric="a")
    rules = policy('min_pass_rate = 0.1\n[metrics.a]\nthreshold = 0.5\njudge = "an older judge"')
    ran = evalcore("check", file, "--policy", rules, "--json")
    assert (ran.code, "the judge was an older judge" in ran.json["stale"][0]) == (0, True)
    assert evalcore("check", file, "--policy", rules, "--fail-on-stale").code == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--threshold", "accuracy=1.5"], "from 0 to 1"),
        (["--threshold", "accuracy=nan"], "from 0 to 1"),
        (["--threshold", "accuracy=high"], "not a number"),
        (["--threshold", "0.5"], "lacks a metric"),
        (["--threshold", "acuracy=0.5"], "did you mean 'accuracy'"),
        (["--strict", "tone"], "no metric named 'tone'"),
        (["--min-pass-rate", 90], "from 0 to 1"),
        (["--policy", "missing.toml"], "cannot be read"),
        (["--scale", "0:5", "--threshold", "accuracy=4"], "4 on 0 to 5 is 0.8"),
    ],
)
def test_bad_input_gets_one_sentence_and_exit_code_2(table, flags, message):
    ran = evalcore("check", table(score_accuracy=[0.5]), *flags, "--json")
    assert (ran.code, ran.json["gate"], message in ran.json["error"]) == (2, "unusable", True)
    assert message in ran.err.splitlines()[-1]


@pytest.mark.parametrize("command", [[], ["check"], ["tune"], ["compare"], ["report", "-o", "r.html"]])
def test_a_missing_file_is_named(command):
    ran = evalcore(*command, "missing.csv")
    assert (ran.code, len(ran.err.splitlines()), "missing.csv" in ran.err) == (2, 1, True)


def test_an_output_that_cannot_be_written_is_explained(table):
    file = table(score_a=[1])
    ran = evalcore("check", file, "--junit", file / "junit.xml")
    assert (ran.code, "cannot be written" in ran.err) == (2, True)


def test_users_text_stays_text_in_the_terminal_the_summary_and_the_xml(tmp_path):
    file = write_hostile_results(tmp_path)
    ran = evalcore("check", file, "--markdown", tmp_path / "s.md", "--junit", tmp_path / "j.xml")
    assert "[red]x[/red]" in ran.out
    assert "\x1b" not in ran.out

    html = MarkdownIt("commonmark").enable("table").render((tmp_path / "s.md").read_text("utf-8"))
    tags = {
        element.tag for element in ElementTree.fromstring(f"<div>{html}</div>".replace("\x1b", "")).iter()
    }
    assert tags <= {"div", "h2", "h3", "p", "code", "strong", "table", "thead", "tbody", "tr", "th", "td"}
    assert "&lt;img src=" in html

    gate, cases = ElementTree.parse(tmp_path / "j.xml").getroot()
    assert (gate.get("failures"), cases.get("tests"), cases.get("failures"), cases.get("errors")) == (
        "1",
        "40",
        "19",
        "1",
    )
    assert HOSTILE.replace("\x1b", "\ufffd") in cases.find("testcase/failure").text
