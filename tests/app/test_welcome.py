"""The command as a person at a desktop types it."""

import os
import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Timer

import pytest
from playwright.sync_api import expect

from tests.support.board import headline, open_board
from tests.support.browser import EVALCORE, wait_until_up

STREAMLIT_RUN = [sys.executable, "-m", "streamlit", "run", str(Path(__file__).parents[2] / "app.py")]
# Stands in for the user's browser, and says on the app's own output what it was asked to open.
BROWSER = shlex.join([sys.executable, "-c", "import sys; print('opened', sys.argv[1])"]) + " %s"


@contextmanager
def at_a_desktop(command, home):
    (home / ".cursor").mkdir()  # Streamlit advertises to those who have a coding assistant.
    desktop = {"DISPLAY": ":0", "BROWSER": BROWSER, "HOME": str(home)}
    with subprocess.Popen(command, env=os.environ | desktop, stdout=subprocess.PIPE, text=True) as app:
        deadline = Timer(120, app.kill)  # So that a line that never comes is a failure, not a hang.
        deadline.start()
        try:
            greeting = next(line for line in app.stdout if line.startswith("evalcore"))
            assert greeting.startswith("evalcore is at http://127.0.0.1:")
            yield app, greeting.split()[3]
        finally:
            deadline.cancel()
            app.kill()


@pytest.mark.parametrize("command", [EVALCORE, STREAMLIT_RUN], ids=["evalcore", "streamlit run"])
def test_a_browser_opens_on_the_first_free_port_with_nothing_over_the_screen(command, page, tmp_path):
    with ExitStack() as stack:
        with suppress(OSError):  # Taken already, which serves as well.
            stack.enter_context(socket.create_server(("127.0.0.1", 8501)))
        app, address = stack.enter_context(at_a_desktop(command, tmp_path))
        assert not address.endswith(":8501")
        assert app.stdout.readline().split() == ["opened", address]
        open_board(page, address)
        expect(headline(page)).to_contain_text("of 110 pass")
        assert page.get_by_role("button", name="Enable skills").count() == 0


def test_no_browser_opens_when_told_not_to(tmp_path):
    with at_a_desktop([*EVALCORE, "--no-browser"], tmp_path) as (app, address):
        wait_until_up(app, address)
        app.terminate()
        assert "opened" not in app.stdout.read()
