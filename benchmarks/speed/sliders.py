"""How soon the screen answers a slider, and what it costs the server to keep a run open."""

from dataclasses import dataclass
from statistics import median

import numpy as np

from benchmarks.speed.apps import baseline_server, megabytes, new_window, open_tab, our_server
from benchmarks.speed.data import SIZES, metric_names, scores_file
from benchmarks.speed.findings import Finding
from evalcore.policy.decision import Decision
from evalcore.policy.rules import Policy, Rule

HELD_STEPS = 120
PRESSES = 100  # One for each step of the slider. With fewer, no 95th percentile is given.
QUIET_MS = 300
FRAME_MS = 17


@dataclass
class Timing:
    held: list[float]  # All in milliseconds.
    paints: list[float]
    settlings: list[float]
    megabytes: float


def _press(tab, key):
    tab.count.evaluate("(count) => stopwatch.timeCount(count)")
    tab.page.keyboard.down(key)


def _held_steps(tab, up="ArrowRight", down="ArrowLeft", turn=20):
    """A key that repeats, with no release. The pauses vary, so that presses fall anywhere within a frame."""
    times, chance = [], np.random.default_rng(0)
    for step in range(HELD_STEPS):
        _press(tab, down if step // turn % 2 else up)
        times.append(tab.page.evaluate("stopwatch.count"))
        tab.page.wait_for_timeout(chance.uniform(20, 40))
    tab.page.keyboard.up(up)
    tab.page.keyboard.up(down)
    tab.page.wait_for_timeout(2000)
    return times


def tap(tab, key):
    """One press and release on a page at rest: the times to the new count, and to the last change."""
    tab.page.evaluate("(quiet) => stopwatch.timeSettling(quiet)", QUIET_MS)
    _press(tab, key)
    tab.page.keyboard.up(key)
    return tab.page.evaluate("Promise.all([stopwatch.count, stopwatch.settling])")


def _time(browser, server, presses, hold=False):
    """Each press goes to a new threshold, so that no cache helps. Going to 0 first warms up."""
    with server as running, new_window(browser) as window:
        tab = open_tab(window, running)
        held = _held_steps(tab) if hold else []
        tap(tab, "Home")
        paints, settlings = zip(*(tap(tab, "ArrowRight") for _ in range(presses)), strict=True)
        return Timing(held, paints, settlings, megabytes(running))


def _medians(what, ours, peer, theirs, most=None):
    return Finding(f"{what}, median", "ms", median(ours), peer, median(theirs), most, len(ours))


def _against_baseline(size, ours, plain):
    cases, peer = f"{size:,} cases", "the baseline"
    yield _medians(f"Press to paint, {cases}", ours.paints, peer, plain.paints, 1 / 5)
    if len(ours.paints) >= PRESSES:
        now, then = (np.percentile(timing.paints, 95) for timing in (ours, plain))
        yield Finding(f"Press to paint, {cases}, 95th percentile", "ms", now, peer, then, 1 / 5, PRESSES)
    frames, held = 3 if size > 100_000 else 1, np.percentile(ours.held, 95)
    what = f"Held key to paint, {cases}, 95th percentile"
    yield Finding(what, "ms", held, f"{frames} frame(s)", frames * FRAME_MS, 1, HELD_STEPS)
    most = 1 if size == 1_000 else None
    yield _medians(f"Release to settled, {cases}", ours.settlings, peer, plain.settlings, most)
    yield Finding(f"Server memory, {cases}", "MB", ours.megabytes, peer, plain.megabytes)


def sliders(browser, folder, presses=PRESSES):
    ours = {}
    for size in SIZES:
        file = scores_file(folder, size)
        ours[size] = _time(browser, our_server(file), presses, hold=True)
        yield from _against_baseline(size, ours[size], _time(browser, baseline_server(file), presses))
    small, bare = ours[1_000], ours[100_000]
    yield _medians("Release to settled, 100,000 cases", bare.settlings, "1,000", small.settlings, 1.5)
    wordy = _time(browser, our_server(scores_file(folder, 100_000, text_bytes=2_000)), presses)
    what = "100,000 cases with 2 KB of text"
    yield _medians(f"Press to paint, {what}", wordy.paints, "no text", bare.paints)
    yield _medians(f"Release to settled, {what}", wordy.settlings, "no text", bare.settlings, 1.2)
    yield from blend(browser, folder)
    yield from tag_values(browser, folder)


def tag_values(browser, folder, count=1_000):
    """Every run here has a tag whose bars follow the key. This one's values are also ranked on each step."""
    file = scores_file(folder, 1_000_000, topics=[f"topic {number}" for number in range(count)])
    with our_server(file) as server, new_window(browser) as window:
        tab = open_tab(window, server)
        tab.page.get_by_text(f"of {count:,} values are shown").wait_for()
        slow = np.percentile(_held_steps(tab), 95)
    what = f"Held key to paint, 1,000,000 cases with {count:,} tag values, 95th percentile"
    yield Finding(what, "ms", slow, "3 frame(s)", 3 * FRAME_MS, 1, HELD_STEPS)


def blend(browser, folder):
    """The blend gates alone, from where the scores are dense, so that a step moves thousands of cases."""
    names = metric_names(10)
    policy = folder / "blend.toml"
    Decision(Policy({"Blend": Rule(0.55)}, blends={"Blend": dict.fromkeys(names, 1)})).save(policy)
    file = scores_file(folder, 100_000, metrics=names)
    with our_server(file, "--policy", policy) as server, new_window(browser) as window:
        tab = open_tab(window, server)
        held = _held_steps(tab)
        tab.page.get_by_role("spinbutton", name="Weight of").first.focus()
        weighed = _held_steps(tab, "ArrowUp", "ArrowDown", turn=1)  # Further on, a step may change no count.
    cases = "100,000 cases with a blend of 10 metrics, 95th percentile"
    for what, times, frames in [("Held key to paint", held, 1), ("Weight to paint", weighed, 3)]:
        slow = np.percentile(times, 95)
        yield Finding(f"{what}, {cases}", "ms", slow, f"{frames} frame(s)", frames * FRAME_MS, 1, HELD_STEPS)


def tabs(browser, folder, count=10):
    with our_server(scores_file(folder, 1_000_000)) as server, new_window(browser) as window:
        used = []
        for number in range(count):
            tab = open_tab(window, server)
            for _ in range(1 + number % 3):
                tap(tab, "ArrowRight")
            used.append(megabytes(server))
    what = f"Server memory, {count} tabs on 1,000,000 cases"
    yield Finding(what, "MB", used[-1], "one tab", used[0], 1.25)
