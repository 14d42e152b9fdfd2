"""The real app, started by the real command, in Chromium.

Use the fixtures `page` (a fresh tab) and `serve`: `serve(*arguments, **environment)` gives the address.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import skip_outside_ci

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
EVALCORE = [sys.executable, "-m", "evalcore"]
PATIENCE_MS = 45_000
SETTLED = """() => !window.rerunAsked
    && document.querySelector('[data-testid="stApp"][data-test-script-state="notRunning"]')
    && !document.querySelector('[data-testid="stSkeleton"]')"""


def chromium_path():
    return next(filter(None, map(shutil.which, BROWSERS)), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until_up(process, address):
    direct = build_opener(ProxyHandler({}))
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        try:
            direct.open(f"{address}/_stcore/health", timeout=5).close()
        except OSError:
            time.sleep(0.02)
        else:
            return
    raise RuntimeError(f"The app did not start (exit code {process.poll()}).")


@contextmanager
def running(command, port, folder=None, **environment):
    words = [str(part) for part in command]
    process = subprocess.Popen(words, cwd=folder, env=os.environ | environment, stdout=subprocess.DEVNULL)
    process.address = f"http://127.0.0.1:{port}"
    try:
        wait_until_up(process, process.address)
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def running_app(*arguments, **environment):
    port = free_port()
    with running([*EVALCORE, *arguments, "--no-browser", "--port", port], port, **environment) as process:
        yield process.address


def settle(page):
    """Wait until the app's script has run and everything that it sent is drawn."""
    page.evaluate("() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
    page.wait_for_function(SETTLED)
    expect(page.locator('[data-testid="stException"]')).to_have_count(0)


def launch_chromium(playwright):
    """With pages that `settle` can watch."""
    chromium = playwright.chromium.launch(executable_path=chromium_path())
    chromium.on(
        "context", lambda context: context.add_init_script(path=Path(__file__).with_name("reruns.js"))
    )
    return chromium


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright keeps an event loop running, which other tests would meet."""
    if chromium_path() is None:
        skip_outside_ci("Chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1440, "height": 900}, has_touch=True) as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *arguments, **environment: stack.enter_context(running_app(*arguments, **environment))
