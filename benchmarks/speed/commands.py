"""Whole processes: the gate on a large file, the app's start, and imports."""

import os
import subprocess
import sys
from statistics import median
from time import perf_counter

from benchmarks.speed.apps import new_window, our_server, streamlit_server
from benchmarks.speed.data import scores_file
from benchmarks.speed.findings import Finding
from tests.support.browser import EVALCORE

ROUNDS = 9
SHOWN = "(selector) => stopwatch.untilShown(selector)"
# A child's peak of memory starts from its parent's, so a small process stands between.
METER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
"""


def _run(command, folder):
    """Seconds, and the peak of memory in megabytes."""
    environment = os.environ | {"DEEPEVAL_TELEMETRY_OPT_OUT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", METER, *command], cwd=folder, env=environment)
    return tuple(map(float, printed.split()))


def _in_turns(commands, folder):
    """The median time and the highest peak of each command, after a round that warms the disk's cache."""
    rounds = [[_run(command, folder) for command in commands] for _ in range(ROUNDS + 1)][1:]
    return [(median(s for s, _ in runs), max(mb for _, mb in runs)) for runs in zip(*rounds, strict=True)]


def check(_browser, folder):
    for size in (100_000, 1_000_000):
        file, target = scores_file(folder, size), size == 1_000_000
        reading = [sys.executable, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", file]
        ours, theirs = _in_turns([[*EVALCORE, "check", file, "--min-pass-rate", "0.1"], reading], folder)
        what = f"`evalcore check`, {size:,} rows"
        yield Finding(what, "s", ours[0], "pandas reading it", theirs[0], 3 if target else None)
        yield Finding(what, "MB", ours[1], "1 GB", 1000, 1 if target else None)


def _seconds_until(browser, server, *selectors):
    with new_window(browser) as window:
        page = window.new_page()
        started = perf_counter()
        with server as running:
            page.goto(running.address)
            return [page.evaluate(SHOWN, selector) and perf_counter() - started for selector in selectors]


def start(browser, folder):
    """Each time in a new workspace."""
    (script := folder / "one_line.py").write_text("import streamlit as st; st.title('Hello')")
    board, charts = ".headline strong", "[data-testid=stVegaLiteChart] svg"
    rounds = [
        (
            *_seconds_until(browser, our_server(), board, charts),
            *_seconds_until(browser, streamlit_server(script), "h1"),
        )
        for _ in range(ROUNDS + 1)
    ]
    usable, drawn, theirs = map(median, zip(*rounds[1:], strict=True))
    yield Finding("Command to the sample's working sliders", "s", usable, "a one-line app", theirs, 1.5)
    yield Finding("Command to the sample's first chart", "s", drawn, "a one-line app", theirs)


def imports(deepeval_python, folder):
    ours = {
        "`import evalcore.metrics`": [sys.executable, "-c", "import evalcore.metrics"],
        "`from evalcore.metrics import GEval`": [sys.executable, "-c", "from evalcore.metrics import GEval"],
        "`evalcore --help`": [*EVALCORE, "--help"],
    }
    *times, peer = _in_turns([*ours.values(), [deepeval_python, "-c", "import deepeval"]], folder)
    for what, (seconds, _) in zip(ours, times, strict=True):
        yield Finding(what, "s", seconds, "`import deepeval`", peer[0], None if "GEval" in what else 1 / 4)
