"""The end of a session: the run is put together, kept, and held against the policy."""

import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os.path import isfile
from pathlib import Path

import pytest

from evalcore.analysis.gate import Check
from evalcore.analysis.warnings import run_warnings
from evalcore.errors import EvalcoreError
from evalcore.exporters import write_results
from evalcore.origin import stamped
from evalcore.policy.blends import blend_left_out
from evalcore.policy.decision import Decision
from evalcore.policy.verdicts import apply_policy
from evalcore.pytest_plugin.cases import gathered, spent_on
from evalcore.pytest_plugin.settings import Settings
from evalcore.run import Run
from evalcore.store.jobs import save_attempt
from evalcore.store.runs import list_runs
from evalcore.store.workspace import Workspace

NO_CASES = "No test had a case scored by assert_test, so there is no run."


@dataclass
class Ending:
    lines: list[tuple[str, str]] = field(default_factory=list)  # Each with its colour.
    status: pytest.ExitCode = pytest.ExitCode.OK

    def say(self, text: str, colour: str = "") -> None:
        self.lines.append((text, colour))

    def fail(self, text: str, fatal: bool = True) -> None:
        self.say(text, "red")
        if fatal:
            self.status = pytest.ExitCode.TESTS_FAILED


def conclude(
    settings: Settings, packed: Sequence[tuple[str, str]], incomplete: str, warnings: list[str]
) -> Ending:
    """`packed` has each case with its test's id."""
    try:
        decision = settings.policy
    except EvalcoreError as error:
        return Ending([(str(error), "red")], pytest.ExitCode.USAGE_ERROR)
    ending = Ending()
    needs_a_run = settings.expects_cases or decision is not None
    if not packed:
        ending.fail(NO_CASES, needs_a_run)
        return ending
    cases = [json.loads(case) for _, case in packed]
    try:
        run = gathered(settings.name, [test for test, _ in packed], cases)
        warnings = [*warnings, *run.warnings, *_blends_left_out(decision)]
        run = stamped(replace(run, incomplete=incomplete, warnings=tuple(warnings)))
        check = Check(apply_policy(run, decision))
    except EvalcoreError as error:
        ending.fail(f"The run cannot be put together: {error}", needs_a_run)
        return ending
    ending.say(f"{check.counts}. {spent_on(cases)}", "bold")
    for warning in check.warnings if decision else run_warnings(run, check.verdicts.gating_metrics):
        ending.say(f"Warning: {warning}", "yellow")
    _keep(run, settings, ending)
    if decision and check.holds:
        ending.say(check.sentence, "green")
    elif decision:  # The flag that the sentence offers is one of `evalcore check`.
        ending.fail(
            check.sentence.replace("with --allow-incomplete", "with evalcore check --allow-incomplete")
        )
    return ending


def _blends_left_out(decision: Decision | None) -> list[str]:
    """The run takes the policy's rules as its own, so it must say which of them it cannot hold."""
    if decision is None:
        return []
    return [blend_left_out(name) for name in decision.policy.gating if name in decision.policy.blends]


def _keep(run: Run, settings: Settings, ending: Ending) -> None:
    workspace = Workspace(settings.workspace)
    try:
        run_id = save_attempt(workspace, run, finished=True)
        name = next((entry.name for entry in list_runs(workspace) if entry.id == run_id), run.name)
    except EvalcoreError as error:
        ending.fail(f"The run was not saved. {error}", fatal=False)
    else:
        policy = f" --policy {_quoted(_shortest(settings.policy_path))}" if settings.policy_path else ""
        # Such a name would be read as a flag or as that file.
        argument = run_id if name.startswith("-") or isfile(name) else _quoted(name)  # noqa: PTH113
        ending.say(f"Saved. To open it: evalcore {argument}{policy}")
    if settings.results_path:
        try:
            write_results(run, settings.results_path)
        except EvalcoreError as error:
            ending.fail(str(error))
        else:
            ending.say(f"Wrote {_shortest(settings.results_path)}.")


def _shortest(path: Path) -> str:
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def _quoted(text: str) -> str:
    """Double quotes work in every shell, unless the text has a sign that they do not protect."""
    return shlex.quote(text) if re.search(r'["$`!]|\\(\\|$)', text) else f'"{text}"'
