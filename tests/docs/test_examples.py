"""The examples in the docs, page by page and in order, in a folder that holds the sample.

A block that starts with `# NAME.ext` is written to that file. Python blocks are run, with any test that they
define, except that `test_NAME.py` is left to pytest. So are the `$ evalcore` and `$ pytest` lines of console
blocks; `# exits N` says that one should fail. test_workflow.py runs the GitHub workflow.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from evalcore.judge.entailment_model import INSTALL_EXTRA
from tests.support.command import Ran, evalcore
from tests.support.fake_judge import FakeJudge
from tests.support.needs import skip_outside_ci

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "sample_cases/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def examples(page):
    return [
        block for block in BLOCK.findall(page.read_text("utf-8")) if block[0] not in ("sh", "text", "yaml")
    ]


def run_pytest(*arguments):
    ran = subprocess.run([sys.executable, "-m", "pytest", *arguments], capture_output=True, encoding="utf-8")
    return Ran(ran.returncode, ran.stdout, ran.stderr)


def run_commands(block):
    for program, line in re.findall(r"^\$ (evalcore|pytest) (.*)", block, re.MULTILINE):
        expected = re.search(r"# exits (\d)$", line)
        ran = (evalcore if program == "evalcore" else run_pytest)(*shlex.split(line, comments=True))
        if INSTALL_EXTRA in ran.err:
            skip_outside_ci(f"the entailment extra is not installed, and this needs it: {line}")
        assert ran.code == (int(expected[1]) if expected else 0), f"{line}\n{ran.out}{ran.err}"


def run_python(block, names):
    exec(block, names)
    for test in re.findall(r"^def (test_\w+)", block, re.MULTILINE):
        names[test]()


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name_of)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_cases", tmp_path / "sample_cases")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {"__name__": "example"}
    with FakeJudge() as judge:
        for name, value in judge.environment.items():
            monkeypatch.setenv(name, value)
        for language, block in examples(page):
            if file := re.match(r"# (\S+\.\w+)\n", block):
                Path(file[1]).write_text(block[file.end() :], "utf-8")
            if language == "console":
                run_commands(block)
            elif language == "python" and not block.startswith("# test_"):
                run_python(block, names)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = set(re.findall(r"\]\(([\w-]+\.md)\)", index.read_text("utf-8")))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")} - {index.name}
