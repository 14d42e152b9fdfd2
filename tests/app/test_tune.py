import re
import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.support.board import go_to, headline, metric_row, open_board, slider_point, type_threshold
from tests.support.browser import free_port, running, settle
from tests.support.fake_judge import FakeJudge


def test_counts_follow_a_held_thumb_and_the_judge_hears_nothing(page, serve, steps):
    with FakeJudge() as judge:
        open_board(page, serve(steps, **judge.environment))
        expect(headline(page)).to_have_text("49 of 100 pass")
        address, bars = page.url, metric_row(page, "a").locator(".above .fail")
        before = bars.get_attribute("d")

        page.mouse.move(*slider_point(page, "a", 0.5))
        page.mouse.down()
        for threshold, passing in [(0.6, 39), (0.7, 29), (0.8, 19)]:
            page.mouse.move(*slider_point(page, "a", threshold))
            expect(headline(page)).to_have_text(f"{passing} of 100 pass")
        expect(page.locator(".change")).to_contain_text("30 fewer than at the pinned policy")
        expect(page.locator(".errors")).to_contain_text("21 of 40 good answers blocked")
        assert bars.get_attribute("d") != before
        assert page.url == address, "Python has yet to hear of it"

        page.mouse.up()
        expect(page.get_by_text("30 cases flipped since the pin")).to_be_visible()
        page.get_by_label("strict on all").check()
        expect(headline(page)).to_have_text("0 of 100 pass")
        expect(metric_row(page, "a")).to_contain_text("An estimate")
        page.get_by_label("strict on all").uncheck()
        expect(headline(page)).to_have_text("19 of 100 pass")
        settle(page)
        expect(page.get_by_text("Judge calls since opening: 0")).to_be_visible()
        assert not judge.calls


def test_the_keyboard_a_finger_and_the_box_all_move_the_line(page, serve, steps):
    open_board(page, serve(steps))
    metric_row(page, "a").get_by_role("slider").focus()
    for passing in (48, 47):
        page.keyboard.down("ArrowRight")
        expect(headline(page)).to_have_text(f"{passing} of 100 pass")
    page.keyboard.up("ArrowRight")
    expect(page.get_by_text("2 cases flipped since the pin")).to_be_visible()

    screen = page.context.new_cdp_session(page)
    for kind, threshold in [("touchStart", 0.52), ("touchMove", 0.4), ("touchMove", 0.2)]:
        point = dict(zip("xy", slider_point(page, "a", threshold), strict=True))
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    expect(headline(page)).to_have_text("79 of 100 pass")
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.get_by_text("30 cases flipped since the pin")).to_be_visible()

    type_threshold(page, "a", "0.705")
    expect(headline(page)).to_have_text("28 of 100 pass")
    type_threshold(page, "a", "7")
    expect(metric_row(page, "a")).to_contain_text("A threshold is a number from 0 to 1")
    expect(metric_row(page, "a").get_by_role("spinbutton")).to_have_value("0.705")

    expect(metric_row(page, "b")).to_contain_text("the slider has nothing to move")
    expect(metric_row(page, "b")).to_contain_text("alone blocks 1")
    metric_row(page, "b").get_by_label("flaky").check()
    expect(headline(page)).to_have_text("29 of 100 pass")
    metric_row(page, "a").get_by_label("score-only").check()
    expect(page.locator(".change")).to_contain_text("No metric gates")
    page.get_by_role("button", name="Back to the pin").click()
    expect(headline(page)).to_have_text("49 of 100 pass")
    settle(page)


def test_a_pin_survives_an_edit_that_follows_it_at_once(page, serve, steps):
    open_board(page, serve(steps))
    type_threshold(page, "a", "0.6")
    settle(page)
    strict = metric_row(page, "a").get_by_label("strict").element_handle()
    pin = page.get_by_role("button", name="Pin this policy")
    pin.evaluate("(pin, strict) => (pin.click(), strict.click())", strict)
    expect(page.get_by_text("39 cases flipped since the pin")).to_be_visible()


def test_the_policy_lives_in_its_tab_and_its_address(page, serve, steps):
    address = serve(steps)
    open_board(page, address)
    other = page.context.new_page()
    open_board(other, address)
    type_threshold(page, "a", "0.6")
    page.get_by_role("button", name="Pin this policy").click()
    type_threshold(page, "a", "0.9")
    expect(page.get_by_text("30 cases flipped since the pin")).to_be_visible()

    go_to(page, "Decide")
    expect(page.get_by_text("9 of 100 cases pass (9%)").first).to_be_visible()
    go_to(page, "Tune")
    expect(headline(page)).to_have_text("9 of 100 pass")
    expect(page).to_have_url(re.compile("pin="))
    page.reload()
    expect(page.locator(".change")).to_contain_text("30 fewer")

    other.reload()
    expect(headline(other)).to_have_text("49 of 100 pass")
    other.goto(page.url)
    expect(headline(other)).to_have_text("9 of 100 pass")
    other.goto(f"{address}/?policy=cut")
    expect(other.get_by_text("cut off or damaged")).to_be_visible()
    expect(headline(other)).to_have_text("49 of 100 pass")


def test_cases_can_be_found_and_read(page, serve, steps):
    open_board(page, serve(steps))
    cases, card = page.get_by_role("listbox", name="Cases").get_by_role("option"), page.locator(".ec-case")
    expect(page.locator('[data-testid="stVegaLiteChart"] svg').first).to_be_visible()
    expect(card).to_contain_text("reason 50")
    cases.first.focus()
    page.keyboard.press("ArrowDown")
    expect(card).to_contain_text(re.compile("reason (49|51)"))

    page.get_by_placeholder("Search texts").fill("ANSWER 7")
    page.keyboard.press("Enter")
    expect(page.get_by_text("11 cases", exact=True)).to_be_visible()
    page.get_by_role("combobox", name="Any verdict").click()
    page.get_by_role("option", name="fail", exact=True).click()
    expect(cases).to_have_count(1)
    expect(card).to_contain_text("reason 7")


def test_streamlit_run_opens_the_sample_on_loopback_and_calls_no_other_host(page):
    port, requests = free_port(), []
    script = Path(__file__).parents[2] / "app.py"
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        script,
        "--server.port",
        port,
        "--server.headless",
        "true",
    ]
    page.on("request", lambda request: requests.append(request.url))
    with running(command, port) as app:
        open_board(page, app.address)
        expect(metric_row(page, "Correctness")).to_contain_text("judged by smollm2")
        expect(metric_row(page, "Exact Match").get_by_label("score-only")).to_be_checked()
        for screen in ("Label", "Compare", "Decide", "Data", "Score"):
            go_to(page, screen)
    assert [url for url in requests if not url.startswith((app.address, "data:", "blob:"))] == []


def test_among_thirty_metrics_one_can_be_found_and_moved(page, serve, tmp_path):
    header = ",".join(f"score.m{number}" for number in range(30))
    (tmp_path / "wide.csv").write_text(
        "\n".join([header, *(",".join([score] * 30) for score in ("0.6", "0.9"))])
    )
    open_board(page, serve(tmp_path / "wide.csv"))
    metric_row(page, "m29").scroll_into_view_if_needed()
    expect(headline(page)).to_be_in_viewport()
    page.get_by_label("Find a metric").fill("M17")
    expect(page.get_by_role("slider")).to_have_count(1)
    type_threshold(page, "m17", "0.7")
    expect(page.get_by_text("1 case flipped since the pin")).to_be_visible()
