import re
import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.support.board import (
    go_to,
    headline,
    metric_row,
    open_board,
    open_more_controls,
    press,
    slider_point,
    type_threshold,
)
from tests.support.browser import EVALCORE, free_port, running, settle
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
        expect(page.locator(".by-tag li")).to_have_text(["prices18%9 of 50", "refunds20%10 of 50"])
        expect(page.locator(".curves li").first).to_have_text("a20%")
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
    open_more_controls(page)
    expect(metric_row(page, "b").get_by_text("alone blocks 1")).to_be_visible()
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


def test_the_recommendation_is_on_the_first_screen_and_moves_nothing_when_it_comes(page, serve, steps):
    page.goto(serve(steps))
    plot = metric_row(page, "a").locator(".plot")
    card = page.locator(".advice")
    before = [part.bounding_box() for part in (plot, card)]
    use = card.get_by_role("button", name="Use these thresholds")
    expect(use).to_be_in_viewport(ratio=1)
    expect(card).to_contain_text("Require only a at 0.60.")
    assert [part.bounding_box() for part in (plot, card)] == before
    expect(page.locator(".curves")).to_be_in_viewport(ratio=1)

    use.click()
    expect(headline(page)).to_have_text("40 of 100 pass")
    expect(card.get_by_text("The sliders are set to this")).to_be_visible()
    card.get_by_role("button", name=re.compile("Details|Caveats")).click()
    expect(page.get_by_role("button", name="Applied")).to_be_in_viewport()
    type_threshold(page, "a", "0.9")
    expect(use).to_be_visible()

    expect(page.get_by_text("Strict costs a the most")).to_have_count(0)
    page.get_by_text("Graded against strict").click()
    expect(page.get_by_text("Strict costs a the most: 10 fewer pass.")).to_be_visible()


def test_without_labels_the_card_leads_to_label_and_the_chosen_view_is_kept(page, serve, tmp_path):
    (tmp_path / "bare.csv").write_text("topic,language,score.a\nprices,en,0.2\nprices,fr,0.9\nrefunds,en,0.7")
    open_board(page, serve(tmp_path / "bare.csv"))
    page.get_by_label("Tag to chart").select_option("language")
    open_more_controls(page)
    settle(page)
    open_board(page, page.url)
    expect(page.locator(".by-tag .value")).to_have_text(["en", "fr"])
    expect(page.get_by_label("flaky")).to_be_visible()
    press(page, "Start labelling")
    expect(page).to_have_url(re.compile("/label"))


def test_present_names_every_tag_value_and_keeps_its_sliders_when_none_gates(page, serve, tmp_path):
    names = [f"customer support, region {number}" for number in range(1, 15)]
    rows = [
        f'"{names[row % 14]}",{row / 140},{row / 140},{"pass" if row > 50 else "fail"}' for row in range(140)
    ]
    (tmp_path / "regions.csv").write_text("\n".join(["topic,score.a,score.b,label", *rows]))
    page.set_viewport_size({"width": 1920, "height": 1080})
    open_board(page, serve(tmp_path / "regions.csv"))
    usual = page.locator(".curves .area").bounding_box()["height"]
    for name in "ab":
        metric_row(page, name).get_by_label("score-only").check()
    press(page, "Present")
    expect(page.get_by_role("slider")).to_have_count(2)
    type_threshold(page, "a", "0.75")
    expect(page.locator(".change")).to_have_text("▼ 35 fewer than at the start")
    expect(metric_row(page, "b")).to_be_visible()
    values = page.locator(".by-tag .value")
    expect(values).to_have_text(names)
    assert values.evaluate_all("(names) => names.every((name) => name.scrollWidth <= name.clientWidth)")
    assert page.locator(".curves .area").bounding_box()["height"] > 1.5 * usual


def test_a_threshold_typed_while_the_server_is_away_holds_everywhere_when_it_is_back(page, steps):
    port = free_port()
    command = [*EVALCORE, steps, "--no-browser", "--port", port]
    with running(command, port) as app:
        open_board(page, app.address)
    type_threshold(page, "a", "0.8")
    with running(command, port):
        expect(page.get_by_text("30 cases flipped since the pin")).to_be_visible()
        expect(headline(page)).to_have_text("19 of 100 pass")
        settle(page)
        open_board(page, page.url)
        expect(headline(page)).to_have_text("19 of 100 pass")
        go_to(page, "Decide")
        expect(page.get_by_text(re.compile("19 of 100")).first).to_be_visible()
