"""Whole processes: the gate on a large file, the app's start, and imports."""

import os
import subprocess
import sys
from statistics import median
from time import perf_counter

from benchmarks.speed.apps import (
    WITH_OUR_SHORTCUTS,
    baseline_server,
    new_window,
    our_server,
    streamlit_server,
)
from benchmarks.speed.data import SIZES, scores_file
from benchmarks.speed.findings import Finding
from tests.support.browser import EVALCORE

ROUNDS = 9
OPENINGS = 3
CHART = "[data-testid=stVegaLiteChart] svg"
READ_CSV = "import sys, pandas; pandas.read_csv(sys.argv[1], engine=sys.argv[2])"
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


def _in_turns(commands, folder, count):
    """The median time and the highest peak of each command, after a round that warms the disk's cache."""
    rounds = [[_run(command, folder) for command in commands] for _ in range(count + 1)][1:]
    return [(median(s for s, _ in runs), max(mb for _, mb in runs)) for runs in zip(*rounds, strict=True)]


def check(_browser, folder, rounds=ROUNDS):
    for size in (100_000, 1_000_000):
        file, target = scores_file(folder, size), size == 1_000_000
        readers = {engine: [sys.executable, "-c", READ_CSV, file, engine] for engine in ("c", "pyarrow")}
        gate = [*EVALCORE, "check", file, "--min-pass-rate", "0.1"]
        (seconds, peak), *theirs = _in_turns([gate, *readers.values()], folder, rounds)
        (fastest, _), engine = min(zip(theirs, readers, strict=True))
        what, peer = f"`evalcore check`, {size:,} rows", f"pandas reading it (`{engine}`, its faster engine)"
        yield Finding(what, "s", seconds, peer, fastest, 3 if target else None, rounds)
        yield Finding(what, "MB", peak, "1 GB", 1000, 1 if target else None, rounds)


def _seconds_until(browser, server, *selectors):
    with new_window(browser) as window:
        page = window.new_page()
        started = perf_counter()
        with server as running:
            page.goto(running.address)
            return [page.evaluate(SHOWN, selector) and perf_counter() - started for selector in selectors]


def start(browser, folder, rounds=ROUNDS):
    """Each time in a new workspace."""
    (script := folder / "one_line.py").write_text("import streamlit as st; st.title('Hello')")
    times = [
        (
            *_seconds_until(browser, our_server(), ".headline strong", CHART),
            *_seconds_until(browser, streamlit_server(script), "h1"),
            *_seconds_until(browser, streamlit_server(script, launcher=WITH_OUR_SHORTCUTS), "h1"),
        )
        for _ in range(rounds + 1)
    ]
    usable, drawn, theirs, hurried = map(median, zip(*times[1:], strict=True))
    peer = "a one-line app"
    yield Finding("Command to the sample's working sliders", "s", usable, peer, theirs, 1.5, rounds)
    patched = "a one-line app, patched to skip what evalcore skips"
    yield Finding("Command to the sample's working sliders", "s", usable, patched, hurried, None, rounds)
    yield Finding("Command to the sample's first chart", "s", drawn, peer, theirs, None, rounds)


def opening(browser, folder, rounds=OPENINGS):
    for size in SIZES:
        file = scores_file(folder, size)
        times = [
            [_seconds_until(browser, server(file), CHART)[0] for server in (our_server, baseline_server)]
            for _ in range(rounds)
        ]
        ours, theirs = map(median, zip(*times, strict=True))
        what = f"Command to the first chart, {size:,} cases"
        yield Finding(what, "s", ours, "the baseline", theirs, None, rounds)


def imports(deepeval_python, folder, rounds=ROUNDS):
    """Against the least that any use of DeepEval takes."""
    ours = {
        "`import evalcore.metrics`": [sys.executable, "-c", "import evalcore.metrics"],
        "`from evalcore.metrics import GEval`": [sys.executable, "-c", "from evalcore.metrics import GEval"],
        "`evalcore --help`": [*EVALCORE, "--help"],
    }
    *times, peer = _in_turns([*ours.values(), [deepeval_python, "-c", "import deepeval"]], folder, rounds)
    for what, (seconds, _) in zip(ours, times, strict=True):
        yield Finding(what, "s", seconds, "`import deepeval`", peer[0], 1 / 4, rounds)
