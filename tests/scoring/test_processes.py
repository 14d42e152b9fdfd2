"""Real processes: killed, interrupted, side by side, and a notebook's kernel."""

import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import nbformat
import pytest
from nbclient import NotebookClient

from evalcore import load
from evalcore.store.workspace import Workspace
from tests.scoring.given import GRADED_ONLY, grade_by_number, write_inputs
from tests.support.browser import EVALCORE
from tests.support.command import evalcore

KILLS = 50
AT_A_TIME = 4
on_posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def wait_for_calls(judge, calls):
    deadline = time.monotonic() + 60
    while judge.calls < calls:
        assert time.monotonic() < deadline
        time.sleep(0.001)


def query(sql):
    with closing(sqlite3.connect(Workspace().path)) as db:
        return db.execute(sql).fetchone()[0]


def assert_all_scored(path, count):
    assert load(path).metrics["Correctness"].scores.tolist() == [n % 11 / 10 for n in range(count)]


@on_posix
def test_after_kill_9_only_the_calls_in_flight_are_paid_again(judge, tmp_path, request):
    judge.respond = grade_by_number
    judge.latency = 0.01
    chance = random.Random(9)
    count = 900
    arguments = [*map(str, write_inputs(tmp_path, count, GRADED_ONLY)), f"--concurrency={AT_A_TIME}"]
    command = [sys.executable, "-m", "tests.scoring.kill_driver", *arguments]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, cwd=request.config.rootpath
    ) as driver:

        def step():
            driver.stdin.write(b"\n")
            assert driver.stdout.readline()

        for kills in range(1, KILLS + 1):
            target = judge.calls + chance.randint(1, 9)
            step()
            wait_for_calls(judge, target)
            time.sleep(chance.random() * 0.015)
            step()
            assert query("PRAGMA integrity_check") == "ok"
            assert judge.calls - query("SELECT count(*) FROM answers") <= kills * AT_A_TIME
    kept = query("SELECT count(*) FROM answers")
    before = judge.calls
    assert KILLS < kept < count
    judge.latency = 0
    assert evalcore(*arguments).code == 0
    assert judge.calls - before == count - kept
    assert_all_scored(tmp_path / "results.jsonl", count)


@on_posix
def test_ctrl_c_says_how_to_go_on_and_keeps_the_answers(judge, tmp_path):
    judge.respond = grade_by_number
    judge.latency = 0.05
    arguments = [*write_inputs(tmp_path, 200, GRADED_ONLY), f"--concurrency={AT_A_TIME}"]

    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        [*EVALCORE, *arguments], stderr=subprocess.PIPE, text=True, preexec_fn=as_in_a_terminal
    ) as process:
        wait_for_calls(judge, 12)
        process.send_signal(signal.SIGINT)
        said = process.stderr.read()
    assert (process.returncode, said.count("\n"), "run the same command" in said) == (130, 1, True)
    judge.latency = 0
    assert evalcore(*arguments).code == 0
    assert judge.calls <= 200 + AT_A_TIME


def test_two_processes_score_into_one_new_workspace_and_agree(judge, tmp_path):
    judge.latency = 0.02
    judge.respond = lambda request: {"score": request.number % 11, "reason": "Differs every time."}
    arguments = write_inputs(tmp_path, 300, GRADED_ONLY)[:-1]
    outputs = [tmp_path / "a.jsonl", tmp_path / "b.jsonl"]
    processes = [
        subprocess.Popen([*EVALCORE, *arguments, output], stdout=subprocess.DEVNULL) for output in outputs
    ]
    assert [process.wait() for process in processes] == [0, 0]
    first, second = (load(output).metrics["Correctness"].scores.tolist() for output in outputs)
    assert first == second
    assert query("SELECT count(*) FROM answers") == 300


def test_evaluate_in_a_real_notebook(judge, request):
    judge.respond = grade_by_number
    cell = "from tests.scoring.given import *\nprint([data.score for data in first_metric(make_cases(3))])"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)])
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": request.config.rootpath}}).execute()
    assert "[0.0, 0.1, 0.2]" in "".join(output.get("text", "") for output in notebook.cells[0].outputs)
