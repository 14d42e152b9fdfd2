"""How soon the screen answers a slider, and what it costs the server to keep a run open."""

from dataclasses import dataclass
from statistics import median
from time import perf_counter

import numpy as np

from benchmarks.speed.apps import baseline_server, megabytes, new_window, open_tab, our_server
from benchmarks.speed.data import scores_file
from benchmarks.speed.findings import Finding

SIZES = (1_000, 100_000, 1_000_000)
HELD_STEPS = 120
RELEASES = 16
BASELINE_RELEASES = {1_000: 16, 100_000: 10, 1_000_000: 4}
FRAME_MS = 17


@dataclass
class Timing:
    opening: float  # Seconds from the command to a drawn screen.
    count: float  # Milliseconds, the 95th percentile.
    settling: float  # Milliseconds, the median.
    memory: float


def _press(tab, key):
    tab.count.evaluate("(count) => stopwatch.timeCount(count)")
    tab.page.keyboard.down(key)


def _held_steps(tab):
    """A key that repeats, with no release. The pauses vary, so that presses fall anywhere within a frame."""
    times, chance = [], np.random.default_rng(0)
    for step in range(HELD_STEPS):
        _press(tab, "ArrowLeft" if step // 20 % 2 else "ArrowRight")
        times.append(tab.page.evaluate("stopwatch.count"))
        tab.page.wait_for_timeout(chance.uniform(20, 40))
    tab.page.keyboard.up("ArrowRight")
    tab.page.keyboard.up("ArrowLeft")
    tab.page.wait_for_timeout(2000)
    return times


def _releases(tab, steps, quiet_ms):
    """Always to a new threshold, so that no cache helps. The first step only warms up."""
    counts, settlings = [], []
    for _ in range(steps + 1):
        tab.page.evaluate("(quiet) => stopwatch.timeSettling(quiet)", quiet_ms)
        _press(tab, "ArrowRight")
        tab.page.keyboard.up("ArrowRight")
        counts.append(tab.page.evaluate("stopwatch.count"))
        settlings.append(tab.page.evaluate("stopwatch.settling"))
    return counts[1:], settlings[1:]


def _time_ours(browser, file):
    started = perf_counter()
    with our_server(file) as server, new_window(browser) as window:
        tab = open_tab(window, server)
        opening = perf_counter() - started - 2
        counts = _held_steps(tab)
        settlings = _releases(tab, RELEASES, 600)[1]
        return Timing(opening, np.percentile(counts, 95), median(settlings), megabytes(server))


def _time_baseline(browser, file, steps):
    started = perf_counter()
    with baseline_server(file) as server, new_window(browser) as window:
        tab = open_tab(window, server)
        opening = perf_counter() - started - 2
        counts, settlings = _releases(tab, steps, 1000)
        return Timing(opening, np.percentile(counts, 95), median(settlings), megabytes(server))


def sliders(browser, folder, sizes=SIZES):
    ours = {}
    for size in sizes:
        file, cases = scores_file(folder, size), f"{size:,} cases"
        now = ours[size] = _time_ours(browser, file)
        plain = _time_baseline(browser, file, BASELINE_RELEASES[size])
        frames = 3 if size > 100_000 else 1
        yield Finding(f"Input to paint, {cases}", "ms", now.count, "the baseline", plain.count, 1 / 5)
        yield Finding(f"Input to paint, {cases}", "ms", now.count, f"{frames} frame(s)", frames * FRAME_MS, 1)
        most = 1 if size == 1_000 else None
        yield Finding(
            f"Release to settled, {cases}", "ms", now.settling, "the baseline", plain.settling, most
        )
        yield Finding(f"Command to drawn screen, {cases}", "s", now.opening, "the baseline", plain.opening)
        yield Finding(f"Server memory, {cases}", "MB", now.memory, "the baseline", plain.memory)
    if {1_000, 100_000} <= set(ours):
        small, bare = ours[1_000], ours[100_000]
        yield Finding("Release to settled, 100,000 cases", "ms", bare.settling, "1,000", small.settling, 1.5)
        wordy = _time_ours(browser, scores_file(folder, 100_000, text_bytes=2_000))
        what = "100,000 cases with 2 KB of text"
        yield Finding(f"Input to paint, {what}", "ms", wordy.count, "no text", bare.count)
        yield Finding(f"Release to settled, {what}", "ms", wordy.settling, "no text", bare.settling, 1.2)


def tabs(browser, folder):
    with our_server(scores_file(folder, 1_000_000)) as server, new_window(browser) as window:
        used = []
        for number in range(10):
            tab = open_tab(window, server)
            _releases(tab, number % 3, 400)
            used.append(megabytes(server))
    yield Finding("Server memory, ten tabs on 1,000,000 cases", "MB", used[-1], "one tab", used[0], 1.25)
