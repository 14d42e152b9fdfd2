"""Exit code 1 means only that the gate fails, and no output misleads or destroys anything."""

import errno
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from evalcore.files import workspace_path
from tests.support.browser import EVALCORE
from tests.support.command import evalcore

FILES = ["--markdown", "gate.md", "--junit=gate.xml"]
WRITING = [
    "check a.csv --junit",
    "check a.csv --markdown",
    "tune a.csv -o",
    "report a.csv -o",
    "export a.csv -o",
    "labels export a.csv -o",
    "score a.csv --suite suite.toml -o",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{row},q{row},答え,{0.6 + row % 2 * 0.3},{row % 2}\n" for row in range(40))
    Path("a.csv").write_text("id,input,actual_output,score.質,label\n" + rows, encoding="utf-8")
    Path("suite.toml").write_text('[[metric]]\ntype = "pattern_match"\npattern = ".+"')


def assert_undecided(cause):
    markdown = Path("gate.md").read_text(encoding="utf-8")
    assert ("The gate cannot decide" in markdown, cause in markdown, "holds" in markdown) == (
        True,
        True,
        False,
    )
    assert cause in ElementTree.parse("gate.xml").find(".//error").get("message")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.csv"], "missing.csv"),
        (["a.csv", "--policy", "missing.toml"], "missing.toml"),
        (["a.csv", "--min-pass-rate", "most"], "--min-pass-rate"),
        (["a.csv", "--treshold", "a=1"], "--treshold"),
    ],
)
def test_a_refusal_replaces_an_earlier_holds(arguments, cause):
    assert evalcore("check", "a.csv", *FILES).code == 0
    ran = evalcore("check", *arguments, *FILES, "--json")
    assert (ran.code, cause in ran.json["error"], cause in ran.err) == (2, True, True)
    assert_undecided(cause)


@pytest.mark.parametrize(
    ("error", "code", "cause"),
    [
        (MemoryError(), 2, "MemoryError"),
        (SystemExit(1), 2, "stopped"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_an_unforeseen_end_is_no_verdict(monkeypatch, error, code, cause):
    def break_down(*_):
        raise error

    monkeypatch.setattr("evalcore.policy.verdicts.metric_verdicts", break_down)
    ran = evalcore("check", "a.csv", *FILES)
    assert (ran.code, "Traceback" in ran.err) == (code, False)
    assert_undecided(cause)


@pytest.mark.parametrize("start", ["chek", "--json check"])
def test_a_slip_before_the_command_replaces_an_earlier_holds_too(start):
    assert evalcore("check", "a.csv", *FILES).code == 0
    assert evalcore(*start.split(), "a.csv", *FILES).code == 2
    assert_undecided("")


def test_results_that_a_slip_puts_after_markdown_are_kept():
    before = Path("a.csv").read_bytes()
    assert (evalcore("check", "--markdown", "a.csv").code, Path("a.csv").read_bytes()) == (2, before)


@pytest.mark.parametrize("command", ["check a.csv", "compare a.csv a.csv", "score a.csv --suite suite.toml"])
def test_a_windows_pipe_takes_the_output(command):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    ran = subprocess.run([*EVALCORE, *command.split()], env=environment, capture_output=True)
    assert (ran.returncode, b">= " in ran.stdout) == (0, True), ran.stderr


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe_does_not_fail_the_gate(flags):
    reading, writing = os.pipe()
    os.close(reading)
    ran = subprocess.run([*EVALCORE, "check", "a.csv", *flags], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (ran.returncode, b"Traceback" in ran.stderr) == (2, False)


@pytest.mark.parametrize("command", WRITING)
def test_no_output_replaces_the_workspace(command):
    evalcore("import", "a.csv")
    before = workspace_path().read_bytes()
    Path("link.csv").symlink_to(workspace_path())
    for output in (workspace_path(), f"{workspace_path()}-wal", "link.csv"):
        assert evalcore(*command.split(), output).code == 2
    assert workspace_path().read_bytes() == before


@pytest.mark.parametrize("output", ["x" * 300 + ".csv", "a.csv/inside.csv"], ids=["long", "closed"])
@pytest.mark.parametrize("command", WRITING)
def test_an_output_that_cannot_be_written_is_refused(command, output):
    ran = evalcore(*command.split(), output)
    assert (ran.code, "cannot be written" in ran.err) == (2, True)


def test_the_longest_name_that_the_disk_allows_is_written():
    assert evalcore("check", "a.csv", "--markdown", name := "x" * 252 + ".md").code == 0
    assert "The gate holds" in Path(name).read_text(encoding="utf-8")


def test_a_full_disk_leaves_no_holds_behind(monkeypatch):
    def write_nothing(path, content):
        if content:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        path.open("wb").close()

    evalcore("check", "a.csv", *FILES)
    monkeypatch.setattr(Path, "write_bytes", write_nothing)
    ran = evalcore("check", "a.csv", *FILES)
    assert (ran.code, "No space left" in ran.err, Path("gate.md").read_text()) == (2, True, "")
    assert not list(Path().glob(".*.tmp"))


def test_two_outputs_cannot_share_a_name():
    assert "name of its own" in evalcore("check", "a.csv", "--junit", "out", "--markdown", "./out").err
