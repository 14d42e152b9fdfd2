"""The GitHub workflow in docs/ci.md, linted and run."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from evalcore.store.runs import list_runs
from evalcore.store.workspace import Workspace
from tests.docs.actions import Repository
from tests.support.fake_judge import FakeJudge, error
from tests.support.needs import skip_outside_ci

PAGE = (Path(__file__).parents[2] / "docs/ci.md").read_text("utf-8")
(WORKFLOW,) = re.findall(r"^```yaml\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)
SUITE = """version = 1
[[metric]]
name = "Tone"
type = "geval"
ask_strict = false
evaluation_params = ["input", "actual_output"]
evaluation_steps = ["Is it kind?"]
"""


def test_actionlint_and_shellcheck_find_nothing():
    folder = os.environ.get("EVALCORE_TEST_LINTERS")  # By default, those on the PATH.
    actionlint, shellcheck = (shutil.which(name, path=folder) for name in ("actionlint", "shellcheck"))
    if not (actionlint and shellcheck):
        skip_outside_ci("actionlint and shellcheck are not installed.")

    def lint(text):
        command = [actionlint, "-shellcheck", shellcheck, "-"]
        return subprocess.run(command, input=text, capture_output=True, encoding="utf-8")

    ran = lint(WORKFLOW)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")
    assert "SC2086" in lint(WORKFLOW.replace('"$RUNNER_TEMP/own"', "$RUNNER_TEMP/own")).stdout


def commit(**changed):
    """Twenty cases with a kind answer, but for those that are named, as in c3="rude"."""
    rows = [f"c{row},Question {row},{changed.get(f'c{row}', 'kind')}" for row in range(20)]
    return {
        "cases.csv": "\n".join(["id,input,actual_output", *rows]),
        "suite.toml": SUITE,
        "policy.toml": "version = 1\nmin_pass_rate = 0.5\nmetrics.Tone.threshold = 0.5",
    }


def rude(cases):
    return {f"c{row}": "grumpy" for row in range(cases)}


@pytest.fixture
def github(tmp_path, monkeypatch):
    """Runs a job, and tells how many answers it paid for."""
    paid = []

    def respond(request):
        if request.headers.get("authorization") != "Bearer fake-key":
            return error(401, "No key.")
        paid.append(request)
        return {"score": 0 if "grumpy" in request.prompt else 10, "reason": "As it reads."}

    def run(files, **event):
        paid.clear()
        job = repository.run(files, **event)
        job.paid = len(paid)
        return job

    repository = run.repository = Repository(yaml.safe_load(WORKFLOW), tmp_path)
    monkeypatch.delenv("EVALCORE_HOME")
    with FakeJudge(respond) as judge:
        for name in ("OPENAI_BASE_URL", "JUDGE_MODEL"):
            monkeypatch.setenv(name, judge.environment[name])
        yield run


def junit_faults(job):
    tests = ElementTree.parse(job.folder / "gate.xml").iter("testcase")
    return [test.get("name") for test in tests if {"failure", "error"} & {part.tag for part in test}]


def test_a_pull_request_pays_for_its_changes_once_and_is_held_against_main(github):
    main = github(commit())
    assert (main.failed, main.paid) == ([], 20), main.log
    assert not list_runs(Workspace(main.folder / ".evalcore/workspace.db"))

    worse = github(commit(**rude(8)), pull_request=1)  # It meets the policy.
    assert (worse.failed, worse.paid) == (["Check"], 8), worse.log
    assert "The gate fails" in worse.summary and "gate" in junit_faults(worse)
    assert worse.artifacts == ["results.jsonl", "gate.xml"]

    assert github(commit(c19="kinder")).paid == 1
    mended = github(commit(**rude(1), c19="kinder"), pull_request=1)
    assert (mended.failed, mended.paid, junit_faults(mended)) == ([], 0, []), mended.log
    assert "The gate holds" in mended.summary

    assert not github(commit(c19="kinder"), pull_request=2, key="").failed
    fork = github(commit(**rude(1)), pull_request=2, key="")  # Only the other pull request has that answer.
    assert (fork.failed, junit_faults(fork)[0]) == (["Score", "Check"], "gate"), fork.log
    assert "cannot decide" in fork.summary


def test_no_baseline_is_red_unless_it_is_waived(github):
    first = github(commit(), pull_request=1)
    assert first.failed == ["Check"]
    assert "::error::There is no baseline" in first.log and "cannot decide" in first.summary
    waived = github(commit(), pull_request=1, labels=["new-baseline"])
    assert (waived.failed, waived.paid) == ([], 0), waived.log
    assert "Not compared with main" in waived.summary


def test_main_gives_a_baseline_whenever_it_has_a_verdict_and_keeps_its_answers_always(github):
    def baselines():
        return [key for _, key, path in github.repository.caches if path == "baseline.jsonl"]

    (score,) = (
        step for step in github.repository.workflow["jobs"]["gate"]["steps"] if step.get("id") == "score"
    )
    whole = score["run"]
    score["run"] += " --max-calls 5"
    stopped = github(commit(**rude(15)))
    assert (stopped.failed, stopped.paid, baselines()) == (["Score", "Check"], 5, []), stopped.log
    score["run"] = whole
    failing = github(commit(**rude(15)))
    assert (failing.failed, failing.paid, len(baselines())) == (["Check"], 15, 1), failing.log
