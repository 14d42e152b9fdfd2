import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import pytest

from evalcore.store.runs import list_runs, load_run
from evalcore.store.workspace import Workspace
from tests.support.fake_judge import FakeJudge

# What the users' test files import. A case's answer holds its scores, as in "Tone=0.4 Facts=1".
GIVEN = """
import pytest
from evalcore import assert_test
from evalcore.metrics import FunctionMetric
from evalcore.test_case import LLMTestCase

def metric(name, threshold=0.5, **options):
    def read(case):
        return float(dict(part.split("=") for part in case.actual_output.split())[name]), "As given."
    return FunctionMetric(read, name=name, threshold=threshold, **options)

def case(question="q", tags=None, flaky=False, **scores):
    answer = " ".join(f"{name}={score}" for name, score in scores.items())
    return LLMTestCase(input=question, actual_output=answer, tags=tags, flaky=flaky)

def judge(question="q", tags=None, threshold=0.5, **scores):
    assert_test(case(question, tags, **scores), [metric(name, threshold) for name in scores])
"""


@dataclass
class Project:
    """A user's folder, in which pytest runs as a process of its own and finds the plugin by itself."""

    folder: Path

    def write(self, name, text):
        (self.folder / name).write_text(dedent(text), "utf-8")

    def tests(self, text, name="test_bot.py"):
        self.write(name, "from given import *\n" + dedent(text))

    def pytest(self, *arguments):
        command = [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", "-p", "no:anyio", *arguments]
        variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        ran = subprocess.run(
            command, env=variables | {"COLUMNS": "200"}, capture_output=True, encoding="utf-8", timeout=120
        )
        ran.text = ran.stdout + ran.stderr
        assert "INTERNALERROR" not in ran.text and "Traceback (most" not in ran.text, ran.text
        return ran

    @property
    def runs(self):
        workspace = Workspace()
        return [load_run(workspace, entry.id) for entry in list_runs(workspace)]


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.delenv("EVALCORE_HOME")
    monkeypatch.chdir(tmp_path)
    project = Project(tmp_path)
    project.write("pytest.ini", "[pytest]\n")
    project.write("given.py", GIVEN)
    return project


@pytest.fixture
def server(monkeypatch):
    """It gives the top grade, and says no to the strict question."""

    def respond(request):
        return {"score": 0 if request.strict else 10, "reason": "Strictly no." if request.strict else "Fine."}

    with FakeJudge(respond) as served:
        for name, value in served.environment.items():
            monkeypatch.setenv(name, value)
        yield served
