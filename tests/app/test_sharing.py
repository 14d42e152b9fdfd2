import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from evalcore.errors import InputError
from evalcore.ui import session
from evalcore.ui.server_state import ServerState
from tests.support.board import go_to, headline, open_board, type_threshold
from tests.support.browser import settle
from tests.support.command import evalcore

WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}


def status(address, path="/", method="GET", **headers):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=30)
    connection.request(method, path, headers=headers)
    return connection.getresponse().status


def test_on_loopback_only_its_own_names_are_answered(serve, steps):
    address = serve(steps)
    port = urlsplit(address).port
    assert [status(address, Host=f"{name}:{port}") for name in ("localhost", "[::1]", "other.invalid")] == [
        200,
        200,
        403,
    ]
    assert status(address, "/_stcore/stream", Origin=address, **WEBSOCKET) == 101
    assert status(address, "/_stcore/stream", Host="other.invalid", **WEBSOCKET) == 403
    assert status(address, "/_stcore/stream", Origin="http://other.invalid", **WEBSOCKET) == 403
    with pytest.raises(OSError):  # A server on every address would answer here too.
        socket.create_connection(("127.0.0.2", port), timeout=2)
    taken = evalcore(steps, "--port", port)
    assert (taken.code, "is taken" in taken.err) == (2, True)


def test_a_visitor_moves_sliders_and_reaches_nothing_else(page, serve, steps, better):
    evalcore("import", better)
    address = serve(steps, "--share")
    assert status(address, Host="meeting-room.invalid") == 200
    assert status(address, "/_stcore/upload_file/session/file", "PUT") == 403

    open_board(page, address)
    type_threshold(page, "a", "0.9")
    expect(page.get_by_text("40 cases flipped since the pin")).to_be_visible()
    page.get_by_role("combobox", name="Run").click()
    expect(page.get_by_role("option", name="steps", exact=True)).to_be_visible()
    expect(page.get_by_role("option", name="better")).to_have_count(0)
    page.keyboard.press("Escape")
    go_to(page, "Decide")
    expect(page.get_by_role("button", name="Download the policy")).to_be_visible()
    expect(page.get_by_role("button", name="Save the decision")).to_have_count(0)
    for screen in ("label", "data", "score"):
        page.goto(f"{address}/{screen}")
        expect(headline(page)).to_have_text("49 of 100 pass")
        expect(page.locator("input[type=file]")).to_have_count(0)


def test_a_write_is_refused_while_shared_whatever_asks_for_it(monkeypatch):
    monkeypatch.setattr(session, "server", lambda: ServerState(shared=True))
    with pytest.raises(InputError, match="shared for viewing"):
        session.require_owner()


def test_presenting_has_large_type_and_no_set_up_controls(page, serve, steps):
    open_board(page, serve(steps))
    usual = headline(page).bounding_box()["height"]
    page.get_by_role("button", name="Present").click()
    expect(page.get_by_role("link", name="Data")).to_have_count(0)
    settle(page)
    page.reload()
    type_threshold(page, "a", "0.9")
    expect(headline(page)).to_have_text("9 of 100 pass")
    expect(page.get_by_label("flaky").first).to_be_hidden()
    assert headline(page).bounding_box()["height"] > usual * 1.1
    page.get_by_role("button", name="Leave").click()
    expect(page.get_by_role("link", name="Data")).to_be_visible()
