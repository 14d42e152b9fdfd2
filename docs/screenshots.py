"""Takes the pictures in docs/images again, from the sample in a new workspace: python -m docs.screenshots"""

import json
import re
import shutil
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.support.board import (
    download,
    go_to,
    headline,
    metric_row,
    open_advice,
    open_board,
    press,
    slider_point,
)
from tests.support.browser import PATIENCE_MS, launch_chromium, running_app, settle
from tests.support.jupyter import run_cell, running_lab, wait_for_kernel
from tests.support.team import case_id, hosted, join, label

ROOT = Path(__file__).parents[1]
WIDTH = 1360
FACTS = "Expected Facts"
# A screenshot has no pointer, so the animation draws a ring where it is.
SHOW_POINTER = """() => {
    const ring = document.body.appendChild(document.createElement("div"));
    ring.style = `position: fixed; z-index: 1000000; width: 36px; height: 36px; margin: -18px; left: -99px;
        border-radius: 50%; border: 2px solid #333; background: #3332; pointer-events: none`;
    const follow = ({ x, y }) => Object.assign(ring.style, { left: `${x}px`, top: `${y}px` });
    addEventListener("pointermove", follow, true);
}"""


def shoot(page, name, height, top=None, width=WIDTH):
    page.set_viewport_size({"width": width, "height": 3000 if top else height})
    page.mouse.move(0, 0)
    page.wait_for_timeout(5000)  # For charts to be drawn, and toasts to go.
    start = top.bounding_box()["y"] - 24 if top else 0
    clip = {"x": 0, "y": start, "width": width, "height": height}
    page.screenshot(path=ROOT / f"docs/images/{name}.png", clip=clip)


def animate_a_drag(page):
    """One frame for each step of a real drag, which ends where it began."""
    page.set_viewport_size({"width": WIDTH, "height": 730})
    page.evaluate(SHOW_POINTER)
    settle(page)
    page.mouse.move(*slider_point(page, FACTS, 0.7))
    page.mouse.down()
    frames, durations = [], []
    for percent in [*range(70, 10, -4), *range(10, 98, 4), *range(98, 70, -4)]:
        page.mouse.move(*slider_point(page, FACTS, percent / 100))
        settle(page)
        frames.append(Image.open(BytesIO(page.screenshot())).convert("RGB"))
        durations.append(900 if percent in (10, 98) or len(frames) == 1 else 110)
    # With one palette, a frame stores only what changed.
    palette = frames[0].quantize(128, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(ROOT / "docs/images/drag.gif", save_all=True, append_images=rest, duration=durations, loop=0)


def walk_through(page, folder):
    shoot(page, "tune", 900)
    go_to(page, "Try")
    shoot(page, "try", 860)
    go_to(page, "Data")
    page.locator("input[type=file]").set_input_files(ROOT / "sample_cases/technest_v2.jsonl")
    shoot(page, "data", 860)
    press(page, "Discard")

    go_to(page, "Label")
    page.get_by_text("Second opinion").click()
    shoot(page, "label", 760)

    go_to(page, "Tune")
    open_advice(page)
    page.get_by_text("Certified limit").click()
    shoot(page, "calibrate", 830, top=page.locator(".st-key-advice"))
    press(page, "Apply")

    go_to(page, "Decide")
    press(page, re.compile(r"Require \d+%"))
    press(page, "Require them")
    page.get_by_label("Name", exact=True).fill("Support bot release")
    page.get_by_label("Note", exact=True).fill("At most one bad answer in five may pass.")
    press(page, "Save the decision")
    shoot(page, "decide", 1540)
    report = download(page, "Download the report", folder / "report.html")

    go_to(page, "Compare")
    shoot(page, "compare", 1480)
    go_to(page, "Tune")
    press(page, "Present")
    shoot(page, "present", 1080, width=1920)
    page.goto(report.as_uri())
    shoot(page, "report", 1300)


def notebook(page, folder):
    (folder / "docs").mkdir(parents=True)
    shutil.copytree(ROOT / "sample_cases", folder / "sample_cases")
    shutil.copy(ROOT / "docs/example.ipynb", folder / "docs")
    with running_lab(folder) as address_of:
        page.goto(address_of("docs/example.ipynb"))
        wait_for_kernel(page)
        page.evaluate("jupyterapp.commands.execute('application:toggle-left-area')")
        run_cell(page, "old = evalcore.load")
        view = run_cell(page, "tuner = evalcore.tuner(old)")
        expect(metric_row(view, FACTS)).to_be_visible()
        shoot(page, "notebook", 710, top=page.locator(".jp-CodeCell").filter(has=headline(page)))


def label_together(browser, folder):
    """Three browsers give the sample's own labels again, on a copy that lacks them."""
    header, *cases = map(json.loads, (ROOT / "sample_cases/technest_v1.jsonl").read_bytes().splitlines())
    keys = {case["id"]: case["label"][0] for case in cases}
    bare = [{name: cell for name, cell in each.items() if "label" not in name} for each in (header, *cases)]
    (file := folder / "unlabelled.jsonl").write_text("\n".join(map(json.dumps, bare)), encoding="utf-8")
    with hosted(file, EVALCORE_HOME=str(folder / "team")) as session:
        links = {"Host": session.host_link, "Guest 1": session.invitation, "Guest 2": session.invitation}
        host, one, other = (join(browser.new_page(), link, name) for name, link in links.items())
        for page in [host, one, other, one, other, one] * 7:
            settle(page)
            label(page, keys[case_id(page).inner_text()])
        shoot(host, "team", 860)


def nights(browser, folder):
    """Night by night, the answers of version 2 give way to those of version 1, with their real scores."""
    old, (header, *new) = (
        (ROOT / f"sample_cases/technest_v{version}.jsonl").read_text("utf-8").splitlines()
        for version in (1, 2)
    )
    files = []
    for night in range(1, 13):
        cases = [old[1 + row] if row % 9 < night - 3 else case for row, case in enumerate(new)]
        settings = json.loads(header) | {"name": f"night {night}", "date": f"2026-03-{night:02}"}
        files.append(folder / f"night {night}.jsonl")
        files[-1].write_text("\n".join([json.dumps(settings), *cases]), encoding="utf-8")
    with running_app(*files[::-1], EVALCORE_HOME=str(folder / "nights")) as address:
        open_board(page := browser.new_page(), address)
        go_to(page, "Compare")
        shoot(page, "history", 800)


if __name__ == "__main__":
    with TemporaryDirectory() as home, sync_playwright() as playwright:
        expect.set_options(timeout=PATIENCE_MS)
        chromium = launch_chromium(playwright)
        with running_app(EVALCORE_HOME=home, USER="you") as address:
            with chromium.new_page() as tab:
                open_board(tab, address)
                animate_a_drag(tab)
            open_board(tab := chromium.new_page(), address)
            walk_through(tab, Path(home))
        notebook(chromium.new_page(), Path(home) / "lab")
        label_together(chromium, Path(home))
        nights(chromium, Path(home))
