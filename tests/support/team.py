"""A team's session: the real server under --invite, and people who join it."""

import os
import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import expect

from tests.support.board import press
from tests.support.browser import EVALCORE, free_port, settle, wait_until_up


@dataclass
class Session:
    address: str
    port: int
    host_link: str
    invitation: str
    printed: str


@contextmanager
def hosted(*arguments, port=None, **environment):
    port = port or free_port()
    command = [str(part) for part in (*EVALCORE, *arguments, "--invite", "--no-browser", "--port", port)]
    address = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            wait_until_up(server, address)
            printed = "".join(server.stdout.readline() for _ in range(4))
            links = [address + path for path in re.findall(r"http://[^/\s]+(\S+)", printed)]
            yield Session(address, port, *links, printed)
        finally:
            server.kill()


def give_name(page, name):
    page.get_by_label("Your name").fill(name)
    press(page, "Start labelling")


def join(page, link, name):
    page.goto(link.replace("/?", "/label?"))
    give_name(page, name)
    expect(page.get_by_label("Labelling as")).to_have_value(name)
    settle(page)
    return page


def case_id(page):
    return page.locator(".ec-case header strong")


def label(page, key):
    """Press a key, wait for another case, and give the id of the one that was labelled."""
    settle(page)
    shown = case_id(page).inner_text()
    page.keyboard.press(key)
    expect(case_id(page).get_by_text(shown, exact=True)).to_have_count(0)
    return shown


def choose_queue(page, name):
    settle(page)
    page.get_by_role("radio", name=name).click()
    settle(page)
