"""The board's charts and words, and a finger on it. Most tests mount it on a bare page, with no server."""

import numpy as np
import pytest
from playwright.sync_api import expect

from evalcore.board import MOST_TAG_CELLS, board_layout, board_policy, board_scores, board_script, board_style
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import apply_policy
from tests.support.board import (
    headline,
    metric_row,
    open_board,
    open_more_controls,
    slider_point,
    type_threshold,
)
from tests.support.browser import settle
from tests.support.command import evalcore
from tests.support.runs import make_run

ROWS = np.arange(100)
MOUNT = """([bytes, layout, policy, passed, options]) => {
    const words = { pinName: "the start", restoreText: "Back to the start", onCommit() {} };
    const element = document.querySelector(".board");
    const board = new Board(element, new Uint8Array(bytes).buffer, layout, { ...words, ...options });
    board.show(policy, { ...policy, passed });
}"""


def mount(page, run, **options):
    verdicts = apply_policy(run, Policy.of(run))
    scores = board_scores(run)
    page.set_content(f'<style>{board_style()}</style><div class="board"></div>')
    page.add_script_tag(content=board_script())
    payload = [list(scores.content), board_layout(scores, run), board_policy(verdicts)]
    page.evaluate(MOUNT, [*payload, verdicts.counts.passed, options])


def test_each_tag_can_be_charted_and_values_that_are_left_out_are_counted(page):
    tags = {
        "turn": [[None, "10", "2", "<b>bold</b>"][row // 25] for row in ROWS],
        "shop": [f"shop {row // 5}" for row in ROWS],
    }
    mount(page, make_run({"a": ROWS[::-1] / 100}, tags=tags))
    chart = page.locator(".by-tag")
    expect(chart.locator(".value")).to_have_text(["<b>bold</b>", "2", "10", "(none)"])
    expect(chart.locator(".of")).to_have_text(["0 of 25", "0 of 25", "25 of 25", "25 of 25"])
    expect(chart.locator(".note")).to_be_empty()

    page.get_by_label("Tag to chart").select_option("shop")
    expect(chart.locator(".note")).to_have_text("The lowest 15 of 20 values are shown.")
    type_threshold(page, "a", "0.07")
    expect(chart.locator("li")).to_have_count(15)
    expect(chart.locator("li")).to_contain_text(["shop 190%0 of 5", "shop 1860%3 of 5", "shop 0100%5 of 5"])


def test_a_tag_that_differs_on_every_case_says_why_it_has_no_bars(page):
    rows = np.arange(MOST_TAG_CELLS)
    mount(page, make_run({"a": rows / len(rows)}, tags={"trace": rows.astype(str)}))
    expect(headline(page)).to_have_text("5,000 of 10,000 pass")
    expect(page.locator(".by-tag")).to_contain_text("too many values to chart")


def test_among_many_curves_the_one_that_moves_is_shown(page):
    mount(page, make_run({f"m{number}": ROWS / 100 for number in range(12)}))
    chart = page.locator(".curves")
    expect(page.locator(".by-tag")).to_be_hidden()
    expect(chart).to_contain_text("6 of 12 metrics are shown")
    type_threshold(page, "m11", "0.8")
    expect(chart.locator("li").last).to_have_text("m1120%")
    area, dot = (chart.locator(part).last.bounding_box() for part in (".area", ".dot"))
    across = (dot["x"] + dot["width"] / 2 - area["x"]) / area["width"]
    down = (dot["y"] + dot["height"] / 2 - area["y"]) / area["height"]
    assert (across, 1 - down) == pytest.approx((0.8, 0.2), abs=0.01)


@pytest.mark.parametrize("width", [390, 700, 960, 1440])
def test_the_further_controls_wait_until_they_are_wanted_and_move_no_slider(page, width):
    page.set_viewport_size({"width": width, "height": 900})
    mount(page, make_run({"a": ROWS / 100, "b": ROWS / 100}, labels=ROWS >= 60))
    row = metric_row(page, "a")
    flaky = row.get_by_label("flaky")
    pin = page.get_by_role("button", name="Pin this policy")
    for unwanted in (flaky, pin, row.get_by_text("alone blocks")):
        expect(unwanted).to_be_hidden()
    before = row.locator(".plot").bounding_box()
    type_threshold(page, "a", "0.7")
    expect(pin).to_be_visible()
    assert row.locator(".plot").bounding_box() == before
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    open_more_controls(page)
    expect(row.get_by_text("alone blocks 20")).to_be_visible()
    flaky.check()
    open_more_controls(page)
    expect(flaky).to_be_visible()
    expect(metric_row(page, "b").get_by_label("flaky")).to_be_hidden()


def test_plain_words_give_one_figure_on_bad_answers(page):
    mount(page, make_run({"a": ROWS / 100, "b": ROWS / 100}, labels=ROWS >= 60), plain=True)
    type_threshold(page, "a", "0.55")
    shown = page.locator(".board").inner_text()
    assert [line for line in shown.splitlines() if "bad" in line and line != "bad"] == [
        "11% of those that pass are bad"
    ]
    assert [
        word for word in ("pin", "alone blocks", "flaky", "gate", "interval") if word in shown.lower()
    ] == []


def swipe(page, start, across, down):
    screen = page.context.new_cdp_session(page)
    for step in range(11):
        point = {"x": start[0] + across * step / 10, "y": start[1] + down * step / 10}
        kind = "touchMove" if step else "touchStart"
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    return lambda: screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.mark.parametrize("host", ["app", "report"])
def test_on_a_phone_a_swipe_up_scrolls_and_a_sideways_drag_moves_the_slider(browser, serve, steps, host):
    with browser.new_context(viewport={"width": 390, "height": 720}, has_touch=True, is_mobile=True) as phone:
        page = phone.new_page()
        if host == "app":
            open_board(page, serve(steps))
        else:
            assert evalcore("report", steps, "-o", steps.with_suffix(".html")).code == 0
            page.goto(steps.with_suffix(".html").as_uri())
        row = metric_row(page, "a")
        row.evaluate("(row) => row.scrollIntoView({ block: 'end' })")

        start = slider_point(page, "a", 0.1)
        lift = swipe(page, start, slider_point(page, "a", 0.8)[0] - start[0], 12)
        expect(headline(page)).to_have_text("19 of 100 pass")
        lift()
        page.touchscreen.tap(*slider_point(page, "a", 0.6))
        expect(headline(page)).to_have_text("39 of 100 pass")
        if host == "app":
            expect(page.get_by_text("10 cases flipped since the pin")).to_be_attached()
            settle(page)

        start = slider_point(page, "a", 0.9)
        lift = swipe(page, start, -15, -150)
        scrolled = "([plot, from]) => plot.getBoundingClientRect().bottom < from - 50"
        page.wait_for_function(scrolled, arg=[row.locator(".plot").element_handle(), start[1]])
        expect(headline(page)).to_have_text("39 of 100 pass")
        lift()
        expect(row.get_by_role("slider")).to_have_value("0.6")
        expect(headline(page)).to_have_text("39 of 100 pass")
