"""A reload or a link brings back what was on show, and a damaged link says what it lost."""

import re
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from evalcore.policy.decision import Decision
from evalcore.policy.rules import Policy, Rule
from evalcore.store.runs import list_runs
from evalcore.store.workspace import Workspace
from evalcore.ui.address import _encode, encode_policy
from tests.support.board import choose, go_to, headline, open_board, press, type_threshold
from tests.support.browser import EVALCORE, free_port, running, settle
from tests.support.command import evalcore


def policy(threshold):
    return Policy({"a": Rule(threshold), "b": Rule(0.5)})


def arrival(decision):
    import streamlit as st

    from evalcore.ui import address, browser, session, view
    from evalcore.ui.server_state import ServerState

    session.begin(ServerState([1], decision=decision, wants_sample=False))
    session.refresh()
    browser.remember("run", "")  # AppTest has no cookies.
    address.restore_from_address()
    address.show_link_problem()
    address.write_address()
    st.session_state["shown"] = {
        "run": session.entry().name,
        "policy": session.policy().rule("a").threshold,
        "pin": session.pinned().rule("a").threshold,
        "aims": len(session.aims()),
        "pair": session.pair() is not None,
        "view": dict(view.choices()),
    }


def arrive(query, decision=None):
    """What the link shows, its message without Markdown's escapes, and the address that it turns into."""
    app = AppTest.from_function(arrival, args=[decision], default_timeout=60)
    app.query_params.update(parse_qsl(query, keep_blank_values=True))
    app.run()
    assert not app.exception
    message = "".join(warning.value for warning in app.warning).replace("\\", "")
    return app.session_state["shown"], message, app.query_params


@pytest.fixture
def link(steps, better):
    evalcore("import", steps, better)
    return {
        "run": list_runs(Workspace())[1].fingerprint[:12],
        "policy": encode_policy(policy(0.9)),
        "pin": encode_policy(policy(0.7)),
        "aims": _encode([{"metrics": ["a"], "max_false_pass": 0.2}]),
        "pair": _encode({"mode": "Two metrics", "base": "a", "new": "b"}),
        "view": _encode({"search": "answer"}),
    }


WHOLE = {"run": "better", "policy": 0.9, "pin": 0.7, "aims": 1, "pair": True, "view": {"search": "answer"}}


@pytest.mark.parametrize(
    ("part", "instead", "words"),
    [
        ("run", {}, "does not name its run in full"),
        ("policy", {"policy": 0.5, "aims": 0}, "Its policy is lost, so the run's own is shown."),
        ("pin", {"pin": 0.9}, "Its policy was read whole. Its pin is lost"),
        ("aims", {"aims": 0}, "Its policy was read whole. What its recommendation aimed at is lost"),
        ("pair", {"pair": False}, "Its policy was read whole. Its choice of what to compare is lost"),
        ("view", {"view": {}}, "Its policy was read whole. Its filters"),
    ],
)
def test_a_damaged_part_is_named_and_costs_no_other(link, part, instead, words):
    shown, message, _ = arrive(urlencode(link | {part: link[part][:9]}))
    assert shown == WHOLE | instead
    assert words in message


def test_wherever_a_link_is_cut_the_message_is_true(link):
    query = urlencode(link)
    assert arrive(query)[:2] == (WHOLE, "")
    ends = [found.start() for found in re.finditer("&", query)]
    for length in {end + step for end in [*ends, len(query)] for step in (-7, -2, 2, 5)} - {len(query) + 2}:
        if length < len(query):
            shown, message, _ = arrive(query[:length])
            assert "cut off or damaged" in message, query[:length]
            assert (shown["run"], shown["policy"]) == ("better", 0.9 if length > ends[1] else 0.5)
            assert ("the run's own is shown" in message) == (shown["policy"] == 0.5)


def test_a_lost_policy_or_run_is_not_passed_off_as_another(link):
    cut = urlencode({"run": list_runs(Workspace())[0].fingerprint[:12], "policy": link["policy"][:20]})
    shown, message, _ = arrive(cut, Decision(policy(0.6), "March"))
    assert (shown["policy"], "the decision March is shown" in message) == (0.6, True)

    misspelt = _encode([2, {"rulez": {"a": {"threshold": 0.9}}}])
    assert "Its policy is lost" in arrive(urlencode(link | {"policy": misspelt}))[1]

    for run, words in [("0" * 12, "not in this workspace"), ("zz", "its run cannot be found")]:
        shown, message, _ = arrive(urlencode(link | {"run": run}))
        assert (shown["policy"], words in message) == (0.5, True)
        assert message.endswith("steps is shown in its place.")


def test_a_cut_in_a_cases_id_shows_and_a_link_in_the_earlier_order_opens(link):
    assert arrive(f"run={link['run']}")[1] == ""
    assert "The case's id may be incomplete" in arrive("case=c1")[1]
    shown, message, address = arrive(f"run={link['run']}&case=c12")
    assert (shown["run"], message, list(address)[:2]) == ("better", "", ["case", "run"])


@pytest.fixture
def other(tmp_path):
    """With a metric of its own, so it is not tuned with `steps`."""
    (tmp_path / "other.csv").write_text("id,score.c\n" + "".join(f"c{row},{row / 10}\n" for row in range(10)))
    return tmp_path / "other.csv"


def test_the_tuning_of_each_run_outlasts_a_reload_and_a_restart_and_stays_in_its_tab(
    page, browser, steps, better, other
):
    port = free_port()
    command = [*EVALCORE, steps, better, other, "--no-browser", "--port", port]

    def shows(tab, run, count):
        choose(tab, "Run", run)
        expect(headline(tab)).to_have_text(f"{count} pass")

    with running(command, port) as app:
        open_board(page, app.address)
        type_threshold(page, "a", "0.9")
        expect(page).to_have_url(re.compile("pin="))
        shows(page, "better", "19 of 100")
        press(page, "Use the file's thresholds")
        shows(page, "other", "5 of 10")
        type_threshold(page, "c", "0.8")
        expect(page).to_have_url(re.compile("pin="))
        for _ in range(2):
            page.reload()
            expect(headline(page)).to_have_text("2 of 10 pass")
            settle(page)
        with browser.new_context() as elsewhere:
            open_board(colleague := elsewhere.new_page(), page.url)
            expect(headline(colleague)).to_have_text("2 of 10 pass")
            shows(colleague, "steps", "49 of 100")
        shows(page, "steps", "9 of 100")
        expect(page.locator(".change")).to_contain_text("40 fewer")
        shows(page, "better", "59 of 100")
        settle(page)
    with running(command, port):
        open_board(page, page.url)
        expect(headline(page)).to_have_text("59 of 100 pass")
        shows(page, "steps", "9 of 100")
        shows(page, "other", "2 of 10")

        settle(page)
        open_board(page, page.url[: page.url.index("pin=") + 30])
        expect(headline(page)).to_have_text("2 of 10 pass")
        expect(page.get_by_text("Its policy was read whole. Its pin is lost")).to_be_visible()
        shows(page, "steps", "9 of 100")
        expect(page.get_by_text("Its pin is lost")).to_have_count(0)


def test_the_case_list_comes_back_after_a_reload_and_in_a_link(page, browser, serve, steps):
    def expect_the_same_cases(tab):
        expect(tab.get_by_text("20 cases", exact=True)).to_be_visible()
        expect(tab.get_by_placeholder("Search texts")).to_have_value("steps")
        expect(tab.locator(".ec-case").last).to_contain_text("reason 73")

    open_board(page, serve(steps))
    type_threshold(page, "a", "0.9")
    expect(page.get_by_text("40 cases flipped since the pin")).to_be_visible()
    page.get_by_text("Flipped since the pin", exact=True).click()
    expect(page.get_by_text("40 cases", exact=True)).to_be_visible()
    page.get_by_placeholder("Search texts").fill("steps")
    page.keyboard.press("Enter")
    choose(page, "Any tag", "topic: prices")
    page.get_by_role("button", name="Page 2").last.click()
    page.get_by_role("listbox", name="Cases").get_by_role("option", name="question 73").click()
    expect_the_same_cases(page)
    settle(page)
    with browser.new_context() as elsewhere:
        open_board(colleague := elsewhere.new_page(), page.url)
        expect_the_same_cases(colleague)
    go_to(page, "Decide")
    expect(page).to_have_url(re.compile(r"/decide\?.*view="))
    page.reload()
    go_to(page, "Tune")
    expect_the_same_cases(page)

    settle(page)
    unfit = {"case view": "Gone", "search": 5, "Any tag": ["x"], "tune cases page": -3, "tune cases row": "x"}
    address = urlsplit(page.url)
    query = urlencode(dict(parse_qsl(address.query)) | {"view": _encode(unfit)})
    open_board(page, address._replace(query=query).geturl())
    expect(page.get_by_text("100 cases", exact=True)).to_be_visible()


def test_present_stays_on_a_screen_that_can_be_presented(page, serve, steps, better):
    page.goto(f"{serve(steps, better)}/compare")
    press(page, "Present")
    expect(page).to_have_url(re.compile(r"/compare\?.*present=1"))
    expect(page.get_by_role("heading", name="10 fixed, 0 broken")).to_be_visible()
    press(page, "Leave")
    go_to(page, "Decide")
    press(page, "Present")
    expect(headline(page)).to_have_text("49 of 100 pass")
    expect(page.get_by_text("Page not found")).to_have_count(0)
