"""Keep what this release stores: `python -m tests.releases.write VERSION`. Kept files never change."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from evalcore import evaluate
from evalcore.analysis.gate import decide
from evalcore.exporters import write_results
from evalcore.metrics import ExactMatchMetric, GEval
from evalcore.models import DeepEvalBaseLLM
from evalcore.policy.decision import policy_text
from evalcore.policy.rules import Policy, Rule, TagNeed
from evalcore.run import OVERALL
from evalcore.scoring.suite import suite_text
from evalcore.store.decisions import Grounds, save_decision
from evalcore.store.keys import content_keys
from evalcore.store.labels import Label, add_labels
from evalcore.store.runs import list_runs
from evalcore.store.workspace import Workspace
from evalcore.test_case import LLMTestCase
from evalcore.ui.address import encode_policy
from tests.app.conftest import write_steps
from tests.support.board import open_board, press, type_threshold
from tests.support.browser import launch_chromium, running_app, settle
from tests.support.command import evalcore

CASES = [
    LLMTestCase(
        name=f"00{grade}",
        input=f"Wie lange gilt die Garantie für Gerät {grade}?",
        actual_output=f"grade {grade}",
        expected_output="grade 9",
        retrieval_context=["one | passage", "another"],
        tags=["prices" if grade > 5 else "warranty"],
    )
    for grade in (2, 4, 7, 9)
]
GRADED = "Correctness [GEval]"
POLICY = Policy(
    {GRADED: Rule(0.7), "Exact Match": Rule(0.0, flaky=True)}, 0.5, (TagNeed("tags", "prices", 1.0),)
)


class FakeJudge(DeepEvalBaseLLM):
    calls = 0

    def get_model_name(self):
        return "fake judge"

    def generate(self, prompt, schema=None):
        self.calls += 1
        grade = int(prompt.partition('"grade ')[2][0])
        return {"score": int(grade == 9) if "1 for yes" in prompt else grade, "reason": f"It says {grade}."}


def metrics(judge, strict=False):
    steps = ["Check the facts."]
    correctness = GEval("Correctness", evaluation_steps=steps, model=judge, strict_mode=strict)
    return [correctness, ExactMatchMetric(threshold=None)]


def write(folder):
    folder.mkdir()
    os.environ["EVALCORE_HOME"] = str(folder)
    evaluate(CASES, metrics(FakeJudge(), strict=True), identifier="strict")
    run = evaluate(CASES, metrics(FakeJudge()), identifier="graded").run
    keys = content_keys(run).tolist()
    verdicts = zip(keys, ["fail", "skip", "pass"], strict=False)
    add_labels(Workspace(), [Label(key, OVERALL, "a test", word, "random", "Why.") for key, word in verdicts])
    decision = decide(run, POLICY, "Kept", "Two lines,\nwith ünïcode.")
    save_decision(Workspace(), list_runs(Workspace())[-1].fingerprint, decision, Grounds())
    (folder / "policy.toml").write_text(policy_text(decision), "utf-8")
    (folder / "link.txt").write_text(encode_policy(POLICY))
    configs = [replace(metric.config(), model=None) for metric in metrics(FakeJudge())]
    (folder / "suite.toml").write_text(suite_text(configs), "utf-8")
    write_results(run, folder / "results.jsonl")
    for kind in ("csv", "xlsx"):
        assert evalcore("export", "graded", "-o", folder / f"results.{kind}").code == 0
    assert evalcore("labels", "export", folder / "results.jsonl", "-o", folder / "labels.csv").code == 0


def write_calibration(folder):
    """A certified blend's policy, and the whole address of a tuning. Release 0.1.0 had neither."""
    steps = write_steps(folder)
    tuned = evalcore("tune", steps, "--blend", "--max-false-pass", "0.2", "-o", folder / "certified.toml")
    assert tuned.code == 0
    with (
        TemporaryDirectory() as home,
        running_app(steps, EVALCORE_HOME=home) as address,
        sync_playwright() as playwright,
    ):
        open_board(page := launch_chromium(playwright).new_page(), address)
        press(page, "Use these thresholds")
        type_threshold(page, "a", "0.9")
        expect(page.get_by_text("41 cases flipped since the pin")).to_be_visible()
        page.get_by_text("Flipped since the pin", exact=True).click()
        settle(page)
        (folder / "address.txt").write_text(urlsplit(page.url).query)


if __name__ == "__main__":
    write(kept := Path(__file__).parent / sys.argv[1])
    write_calibration(kept)
