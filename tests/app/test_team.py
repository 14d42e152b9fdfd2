"""A team's session, in separate browsers on the real server."""

import re
import time
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

from evalcore.errors import InputError
from evalcore.store.labellers import answer_claim, claim_name, claims
from evalcore.store.labels import labels_after
from evalcore.store.workspace import Workspace
from evalcore.ui import session
from evalcore.ui.invitation import ADMITTED_SECONDS, Invitation, Role
from tests.app.test_sharing import WEBSOCKET, status
from tests.support.board import choose, go_to, headline, open_board, press, type_threshold
from tests.support.browser import PATIENCE_MS, settle
from tests.support.command import evalcore
from tests.support.team import case_id, choose_queue, give_name, hosted, join, label


@pytest.fixture
def new_browser(browser):
    with ExitStack() as stack:

        def new(**options):
            context = stack.enter_context(browser.new_context(**options))
            context.set_default_timeout(PATIENCE_MS)
            return context.new_page()

        yield new


@pytest.fixture
def unlabelled(steps):
    pd.read_csv(steps).drop(columns="label").to_csv(steps, index=False)
    return steps


def cookie_from(link):
    parts = urlsplit(link)
    connection = HTTPConnection(parts.netloc, timeout=30)
    connection.request("GET", f"{parts.path}?{parts.query}")
    response = connection.getresponse()
    assert (response.status, "secret" in response.headers["location"]) == (303, False)
    assert "httponly" in response.headers["set-cookie"].lower()
    return response.headers["set-cookie"].partition(";")[0]


def set_double_share(host, percent):
    host.get_by_role("spinbutton", name="given to two people").fill(str(percent))
    host.keyboard.press("Enter")
    settle(host)


def saved(*fields):
    return [tuple(getattr(each, field) for field in fields) for each in labels_after(Workspace())]


def test_three_browsers_label_settle_and_decide_through_a_restart(new_browser, unlabelled):
    host, ana, ben = (new_browser() for _ in range(3))
    with hosted(unlabelled) as first:
        join(host, first.host_link, "Hana")
        set_double_share(host, 0)
        join(ana, first.invitation, "Ana")
        join(ben, first.invitation, "Ben")
        done = [label(page, key) for _ in range(2) for page, key in ((host, "p"), (ana, "p"), (ben, "f"))]
        assert len(set(done)) == 6
        ana.reload()
        done.append(label(ana, "f"))
        progress = host.get_by_role("region", name="Who has labelled")
        expect(progress.get_by_role("row", name="Ana here 3")).to_be_visible()
        expect(host.get_by_text("4 good, 3 bad")).to_be_visible()

    with hosted(unlabelled, port=first.port) as second:
        assert second.invitation != first.invitation
        assert (
            status(second.address, urlsplit(first.invitation)._replace(scheme="", netloc="").geturl()) == 403
        )
        for page, name in ((host, "Hana"), (ana, "Ana"), (ben, "Ben")):
            page.goto(f"{second.address}/label")
            expect(page.get_by_label("Labelling as")).to_have_value(name)
        choose_queue(ben, "Second opinion")
        ben.get_by_role("textbox", name="Note").fill("The price is last year's")
        ben.keyboard.press("Enter")
        disputed = label(ben, "f")
        assert disputed == done[0]
        assert [name for (name,) in saved("labeller")] == [*["Hana", "Ana", "Ben"] * 2, "Ana", "Ben", "Ben"]

        for page in (host, ana):
            choose_queue(page, "Conflicts")
            page.keyboard.press("s")
            settle(page)
            page.reload()
            expect(case_id(page)).to_have_text(disputed)
            expect(page.locator(".ec-said")).to_contain_text(
                "Ben ✕ fail The price is last year's Hana ✓ pass"
            )
        expect(ana.get_by_role("button", name="Settle as pass")).to_have_count(0)
        press(host, "Settle as pass")
        expect(host.get_by_text("Give the reason for the final verdict")).to_be_visible()
        host.get_by_label("Reason for the final verdict").fill("That price still holds")
        press(host, "Settle as pass")
        expect(ana.get_by_text("No conflict is open.")).to_be_visible()

        host.get_by_label("Open a case by its id").fill(disputed.upper())
        host.keyboard.press("Enter")
        expect(host.locator(".ec-said")).to_contain_text("Settled by Hana ✓ pass That price still holds")
        settle(host)
        ben.goto(host.url)
        press(ben, "Pass")
        expect(ben.locator(".ec-said")).to_contain_text("Ben ✓ pass")
        press(ben, "Fail")
        press(host, "Open it again")
        expect(case_id(ana)).to_have_text(disputed)

        go_to(ana, "Tune")
        ana.get_by_placeholder("Search texts").fill("LAST YEAR")
        ana.keyboard.press("Enter")
        expect(ana.get_by_role("listbox", name="Cases").get_by_role("option")).to_have_text(
            [re.compile("Ben: The price is last year's")]
        )
        go_to(ben, "Tune")
        type_threshold(ben, "a", "0.9")
        expect(ben.get_by_text("40 cases flipped since the pin")).to_be_visible()
        go_to(host, "Tune")
        type_threshold(host, "a", "0.7")
        expect(host.get_by_text("20 cases flipped since the pin")).to_be_visible()
        go_to(host, "Decide")
        host.get_by_label("Name", exact=True).fill("March")
        press(host, "Save the decision")
        expect(host.get_by_text("Labelled by Ana (3), Ben (3) and Hana (2).")).to_be_visible()
        expect(headline(ana)).to_have_text("29 of 100 pass")  # Nobody touched her tab.
        expect(ben.get_by_text("You are looking at another policy")).to_be_visible()
        expect(headline(ben)).to_have_text("9 of 100 pass")
        press(ben, "Back to the decision")
        expect(headline(ben)).to_have_text("29 of 100 pass")


def test_without_a_secret_no_route_answers_and_a_guest_gets_only_what_is_shared(new_browser, steps, better):
    evalcore("import", better)
    host, guest = new_browser(), new_browser()
    fetched = []
    host.on("request", lambda request: fetched.append(urlsplit(request.url).path))
    with hosted(steps) as team:
        assert "There is no TLS" in team.printed
        open_board(host, team.host_link)
        assert "secret" not in host.url
        choose(host, "Run", "better")
        expect(headline(host)).to_have_text("59 of 100 pass")
        other_run = host.url
        go_to(host, "Decide")
        with host.expect_download() as arriving:
            host.get_by_role("button", name="Download the policy").click()
        download = urlsplit(arriving.value.url).path
        shared, private = (path for path in fetched if path.startswith("/scores/"))

        def statuses(**cookie):
            paths = ["/", "/label", shared, private, download, "/_stcore/metrics"]
            socket = status(team.address, "/_stcore/stream", Origin=team.address, **WEBSOCKET, **cookie)
            return [*(status(team.address, path, **cookie) for path in paths), socket]

        host_cookie, guest_cookie = cookie_from(team.host_link), cookie_from(team.invitation)
        assert statuses() == statuses(Cookie=guest_cookie[:-1]) == [403] * 7
        every_path = {*fetched, "/?secret=", "/?secret=x"} - {"/_stcore/health"}
        assert {status(team.address, path) for path in every_path} == {403}
        assert statuses(Cookie=host_cookie) == [200] * 6 + [101]
        assert statuses(Cookie=guest_cookie) == [200, 200, 200, 404, 403, 403, 101]
        assert status(team.address, "/_stcore/upload_file/a/b", "PUT", Cookie=guest_cookie) == 403

        join(guest, team.invitation, "Ana")
        assert guest.evaluate(
            "document.fonts.load('1em \"Material Symbols Rounded\"').then((it) => it.length)"
        )
        for address in (other_run, f"{team.address}/data", f"{team.address}/score"):
            guest.goto(address)
            expect(headline(guest)).to_have_text("49 of 100 pass")
            expect(guest.get_by_text("better answer")).to_have_count(0)
        guest.goto(f"{team.address}/decide")
        expect(guest.get_by_text("The host can download the report")).to_be_visible()
        expect(guest.get_by_role("button", name="Save the decision")).to_have_count(0)
        go_to(guest, "Label")
        choose_queue(guest, "Second opinion")
        expect(guest.locator("input[type=file]")).to_have_count(0)

        press(host, "Invitation")
        press(host, "End the invitation")
        guest.keyboard.press("p")
        expect(guest.get_by_role("heading", name="This invitation has ended")).to_be_visible()
        assert (saved("verdict"), statuses(Cookie=guest_cookie)) == ([], [403] * 7)
        assert guest.goto(team.invitation).status == 403

        press(host, "Invite with a new link")
        link = urlsplit(host.get_by_test_id("stPopoverBody").locator("code").inner_text())
        guest.goto(f"{team.address}{link.path}?{link.query}")
        expect(guest.get_by_label("Labelling as")).to_have_value("Ana")
    stored = b"".join(file.read_bytes() for file in Workspace().path.parent.iterdir())
    for secret in (team.host_link, team.invitation, host_cookie, guest_cookie):
        assert secret.rpartition("=")[2].encode() not in stored


def test_a_known_name_is_given_to_another_browser_only_by_the_host(new_browser, unlabelled):
    host, laptop, phone = (new_browser() for _ in range(3))
    with hosted(unlabelled) as team:
        open_board(host, team.host_link)
        label(join(laptop, team.invitation, "Ana"), "p")
        phone.goto(team.invitation)
        give_name(phone, " ana")
        expect(phone.get_by_text("Ana is known here already")).to_be_visible()
        press(host, "Refuse")
        expect(phone.get_by_text("did not let this browser label as Ana")).to_be_visible()
        press(phone, "Known names")
        phone.get_by_role("menuitem", name="Ana").click()
        press(host, "Allow")
        expect(phone.get_by_label("Labelling as")).to_have_value("Ana")
        label(phone, "f")
        assert saved("labeller", "verdict") == [("Ana", "pass"), ("Ana", "fail")]


def test_a_guest_who_is_refused_another_name_keeps_her_own(new_browser, unlabelled):
    host, guest = new_browser(), new_browser()
    with hosted(unlabelled) as team:
        join(host, team.host_link, "Hana")
        join(guest, team.invitation, "Ana").get_by_label("Labelling as").fill("hana")
        guest.keyboard.press("Enter")
        expect(host.get_by_text("Ana's browser asks to label as Hana")).to_be_visible()
        press(host, "Refuse")
        press(guest, "OK")
        expect(guest.get_by_text("did not let this browser")).to_have_count(0)
        label(guest, "p")
        assert saved("labeller")[-1:] == [("Ana",)]


def test_a_tab_that_was_left_open_labels_on_after_a_restart(new_browser, unlabelled, tmp_path):
    (one_label := tmp_path / "one.csv").write_text("id,label,labeller\nc1,fail,Ben")
    guest = new_browser()
    with hosted(unlabelled) as first:
        join(guest, first.invitation, "Ana")
        guest.reload()
        expect(case_id(guest)).to_be_visible()
        settle(guest)
    expect(guest.locator("[data-test-connection-state=CONNECTED]")).to_have_count(0)
    with hosted(unlabelled, port=first.port):
        evalcore("labels", "import", unlabelled, one_label)
        expect(guest.get_by_text("0 good, 1 bad")).to_be_visible()
        label(guest, "p")
        assert saved("labeller")[-1:] == [("Ana",)]


def test_on_a_phone_the_case_and_its_keys_are_on_the_first_screen(new_browser, unlabelled):
    cases = pd.read_csv(unlabelled)
    cases.assign(actual_output=cases["actual_output"] + " It goes on." * 200).to_csv(unlabelled, index=False)
    phone = new_browser(viewport={"width": 360, "height": 600}, is_mobile=True, has_touch=True)
    with hosted(unlabelled) as team:
        join(phone, team.invitation, "Ana")
        for verdict in ("Pass", "Fail"):
            expect(case_id(phone)).to_be_in_viewport(ratio=1)
            expect(phone.locator(".ec-actual_output")).to_be_in_viewport()
            phone.get_by_role("radio", name="Conflicts").tap(trial=True)  # Nothing covers what is below.
            shown = case_id(phone).inner_text()
            button = phone.get_by_role("button", name=verdict)
            expect(button).to_be_in_viewport(ratio=1)
            button.tap()
            expect(case_id(phone)).not_to_have_text(shown)
            settle(phone)
        assert phone.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
        assert saved("verdict") == [("pass",), ("fail",)]


def test_new_labels_reach_the_board_without_taking_the_slider_away(page, serve, unlabelled, tmp_path):
    open_board(page, serve(unlabelled))
    slider = page.get_by_role("slider", name="a threshold")
    slider.focus()
    for presses, row in enumerate((80, 90), 1):
        (tmp_path / "new.csv").write_text(f"id,label\nc{row},fail")
        evalcore("labels", "import", unlabelled, tmp_path / "new.csv")
        page.keyboard.press("ArrowRight")
        expect(page.get_by_text(f"{presses} of {presses} bad answers pass", exact=True)).to_be_visible()
        expect(headline(page)).to_have_text(f"{49 - presses} of 100 pass")
        expect(slider).to_be_focused()


def test_admission_is_to_some_runs_for_a_week_and_never_makes_a_guest_the_host(monkeypatch):
    first = Invitation(Workspace(), [1, 2])
    guest = {first.cookie: first.admit(first.guest_secret, {first.cookie: "made up"})}
    assert guest[first.cookie] != "made up"
    host = {first.cookie: first.admit(first.host_secret, guest)}
    assert first.admit(first.guest_secret, host) == host[first.cookie]
    again = Invitation(Workspace(), [2, 1])
    assert (again.role(guest), again.role(host)) == (Role.GUEST, Role.OWNER)
    assert Invitation(Workspace(), [1, 2, 3]).role(guest) is None
    other = Invitation(Workspace(), [3])
    assert other.admit(other.host_secret, host) == host[first.cookie]  # So the host keeps her name.
    again.end()
    again = Invitation(Workspace(), [1, 2])
    assert (again.role(guest), again.role(host)) == (None, Role.OWNER)
    later = time.time() + ADMITTED_SECONDS + 1
    monkeypatch.setattr("time.time", lambda: later)
    assert again.role(host) is None


def test_a_name_is_one_browsers_until_the_host_says_otherwise():
    assert claim_name(Workspace(), "laptop", "Ana", trusted=False).state == "granted"
    asked = claim_name(Workspace(), "phone", "ANA", trusted=False)
    assert (asked.name, asked.state) == ("Ana", "asked")
    claim_name(Workspace(), "phone", "Ben", trusted=False)
    answer_claim(Workspace(), asked, granted=True)
    assert [(each.browser, each.name) for each in claims(Workspace())] == [
        ("laptop", "Ana"),
        ("phone", "Ben"),
    ]
    with pytest.raises(InputError, match="Give another name"):
        claim_name(Workspace(), "phone", "The File", trusted=False)


@pytest.mark.parametrize(("role", "why"), [(Role.GUEST, "Only the host"), (None, "has ended")])
def test_a_hosts_write_is_refused_to_others_whatever_asks_for_it(monkeypatch, role, why):
    monkeypatch.setattr(session, "role", lambda: role)
    with pytest.raises(InputError, match=why):
        session.require_owner()


def test_sharing_and_inviting_at_once_is_refused(steps):
    ran = evalcore(steps, "--share", "--invite")
    assert (ran.code, "Choose one" in ran.err) == (2, True)
