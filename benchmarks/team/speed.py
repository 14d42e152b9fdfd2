"""How soon the next case comes for one person and for ten: python -m benchmarks.team.speed"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import expect, sync_playwright

from benchmarks.speed.data import scores_file
from evalcore import load
from evalcore.importers.label_table import labels_csv
from evalcore.store.run_labels import RunLabels
from evalcore.store.workspace import Workspace
from tests.support.browser import launch_chromium
from tests.support.team import hosted, join

LABELLER = Path(__file__).with_name("labeller.js").read_text(encoding="utf-8")
TARGET_MS = 300


def label_together(browser, file, people, count, seconds):
    """A row for each press. The first person is the host, who also watches the others' progress."""
    with tempfile.TemporaryDirectory() as home, hosted(file, EVALCORE_HOME=home) as session:
        pages = {}
        for number in range(people):
            window = browser.new_context(viewport={"width": 1280, "height": 800})
            link = session.invitation if number else session.host_link
            pages[f"Person {number}"] = join(window.new_page(), link, f"Person {number}")
        for seed, page in enumerate(pages.values(), 1):
            pace = {"count": count, "seconds": seconds, "seed": seed * 987654321 % 2147483647}
            page.evaluate(f"(pace) => void (window.labelled = ({LABELLER})(pace))", pace)
        pressed = [
            press | {"labeller": name} for name, page in pages.items() for press in page.evaluate("labelled")
        ]
        for page in pages.values():
            page.context.close()
        exported = Path(home, "labels.csv")
        exported.write_bytes(labels_csv(RunLabels.read(Workspace(Path(home, "workspace.db")), load(file))))
        return pd.DataFrame(pressed), pd.read_csv(exported).rename(columns={"label": "verdict"})


def faults(pressed, saved):
    """Presses that were not saved as given, and labels that nobody gave."""
    fields = ["id", "verdict", "labeller"]
    return int((pressed[fields].merge(saved[fields], how="outer", indicator=True)["_merge"] != "both").sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--labels", type=int, default=60, help="per person")
    parser.add_argument("--seconds", type=float, nargs="+", default=[5, 2], help="to read a case, on average")
    options = parser.parse_args()
    expect.set_options(timeout=120_000)
    missed = False
    print(
        "| Seconds per case | People | Labels | Median | 95th percentile | Lost or misattributed | Target |"
    )
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = scores_file(Path(folder), options.cases, text_bytes=400)
        browser = launch_chromium(playwright)
        for seconds in options.seconds:
            most = None
            for people in (1, 10):
                pressed, saved = label_together(browser, file, people, options.labels, seconds)
                median, slow = np.percentile(pressed["ms"], [50, 95])
                wrong = faults(pressed, saved)
                met = not wrong and (most is None or slow <= most)
                target = "" if most is None else f"≤ {most:.0f} ms: {'met' if met else '**missed**'}"
                cells = [f"{seconds:g}", people, len(pressed), f"{median:.0f} ms", f"{slow:.0f} ms", wrong]
                print(f"| {' | '.join(map(str, cells))} | {target} |", flush=True)
                most = max(TARGET_MS, 2 * slow)
                missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
