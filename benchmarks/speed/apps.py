"""Our app and the baseline, opened in Chromium."""

import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.sync_api import Locator, Page

from tests.support.browser import EVALCORE, free_port, running

HERE = Path(__file__).parent
PATIENCE_MS = 600_000
# Those of our own settings that save time, so that a plain app has them too.
PLAIN = [
    "--server.headless=true",
    "--server.address=127.0.0.1",
    "--server.fileWatcherType=none",
    "--browser.gatherUsageStats=false",
    "--client.toolbarMode=viewer",
    "--logger.enableRich=false",
    "--logger.hideWelcomeMessage=true",
    "--runner.magicEnabled=false",
    "--runner.postScriptGC=false",
]
# Streamlit with the start-up work left out that evalcore leaves out. No setting does that.
WITH_OUR_SHORTCUTS = (
    "-c",
    "from evalcore.ui.internals import skip_needless_start_up; skip_needless_start_up()\n"
    "from streamlit.web.cli import main; main(prog_name='streamlit')",
)


@dataclass
class Tab:
    page: Page
    count: Locator
    slider: Locator


@contextmanager
def our_server(*files):
    port = free_port()
    with (
        tempfile.TemporaryDirectory() as home,
        running([*EVALCORE, *files, "--no-browser", "--port", port], port, EVALCORE_HOME=home) as server,
    ):
        yield server


def streamlit_server(script, *arguments, launcher=("-m", "streamlit")):
    port = free_port()
    command = [sys.executable, *launcher, "run", script, "--server.port", port, *PLAIN]
    return running([*command, "--", *arguments], port, script.parent)  # Away from our own .streamlit/.


def baseline_server(file):
    return streamlit_server(HERE / "baseline_app.py", file)


@contextmanager
def new_window(browser):
    with browser.new_context(viewport={"width": 1440, "height": 900}) as window:
        window.set_default_timeout(PATIENCE_MS)
        window.add_init_script(path=HERE / "stopwatch.js")
        yield window


def open_tab(window, server):
    page = window.new_page()
    page.goto(server.address)
    count = page.locator(".headline strong, .st-key-headline").first
    tab = Tab(page, count, page.get_by_role("slider").first)
    tab.slider.wait_for(state="attached")
    page.wait_for_selector('[data-test-script-state="notRunning"] [data-testid="stVegaLiteChart"] svg')
    page.wait_for_timeout(2000)
    tab.slider.focus()
    return tab


def megabytes(server):
    return psutil.Process(server.pid).memory_info().rss / 1e6
