"""A later Streamlit may rename anything that is private. The app must go on, and its guards must hold."""

import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

import evalcore.ui
from evalcore.policy.decision import Decision, read_policy
from evalcore.policy.rules import Policy, Rule
from evalcore.store.decisions import Grounds, save_decision
from evalcore.store.runs import list_runs
from evalcore.store.workspace import Workspace
from evalcore.ui import internals
from tests.app.test_sharing import status
from tests.app.test_team import cookie_from
from tests.support import later_streamlit, team
from tests.support.board import headline, type_threshold

UI = Path(evalcore.ui.__file__).parent
RENAMED_IN_THE_PAGE = [
    {"data-test-script-state": "data-run", "data-test-connection-state": "data-link"},
    {"`notRunning`": "`idle`", "`running`": "`busy`", "`CONNECTED`": "`UP`"},
    {"data-testid": "data-part"},
]


def with_other_names(context, renamed):
    """Gives the names that have yet to be met in Streamlit's scripts, and the page's errors."""
    unmet = set(renamed)
    errors = []

    def rename(route):
        text = (response := route.fetch()).text()
        for old, new in renamed.items():
            unmet.difference_update([old] * (old in text))
            text = text.replace(old, new)
        route.fulfill(response=response, body=text)

    context.route("**/static/js/*.js", rename)
    context.on("weberror", lambda error: errors.append(error.error.message))
    return unmet, errors


def test_the_app_works_and_downloads_stay_guarded_under_other_names(browser, steps, tmp_path, monkeypatch):
    monkeypatch.setattr(team, "EVALCORE", [sys.executable, "-m", later_streamlit.__name__])
    with team.hosted(steps) as session:
        for number, renamed in enumerate(RENAMED_IN_THE_PAGE):
            with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
                context.set_default_timeout(90_000)
                unmet, errors = with_other_names(context, renamed)
                (page := context.new_page()).goto(session.host_link)
                type_threshold(page, "a", "0.9")
                expect(headline(page)).to_have_text("9 of 100 pass")
                expect(page).to_have_url(re.compile("pin="))

                decision = Decision(Policy({"a": Rule(number / 10), "b": Rule(0.5)}), f"Number {number}")
                save_decision(Workspace(), list_runs(Workspace())[0].fingerprint, decision, Grounds())
                expect(page.get_by_text(f"Number {number} is in force")).to_be_visible()  # By the timer.

                page.get_by_role("link", name="Decide").first.click()
                expect(page).to_have_url(re.compile(r"/decide\?"))
                with page.expect_download() as arriving:
                    page.get_by_role("button", name="Download the policy").click()
                arriving.value.save_as(tmp_path / "policy.toml")
                assert read_policy(tmp_path / "policy.toml").policy.rule("a").threshold == 0.9
                file = urlsplit(arriving.value.url).path
                assert file.startswith("/files/")
                assert status(session.address, file, Cookie=cookie_from(session.invitation)) == 403

                page.get_by_role("link", name="Label").first.click()
                page.get_by_label("Your name").fill(f"Ana {number}")
                page.get_by_role("button", name="Start labelling").click()
                page.get_by_role("radio", name="Second opinion").click()
                expect(note := page.locator(".st-key-label-note input")).to_be_visible()
                note.focus()
                page.keyboard.press("Escape")
                expect(note).not_to_be_focused()
                context.unroute_all(behavior="ignoreErrors")
                assert (unmet, errors) == (set(), [])


def test_a_setting_that_protects_the_user_is_never_dropped(monkeypatch):
    monkeypatch.setattr("streamlit.config._config_options_template", {"server.port": None})
    protective = {"server.address": "127.0.0.1", "browser.gatherUsageStats": False}
    assert internals.known_settings(protective | {"runner.postScriptGC": False}) == protective


def test_what_is_private_to_streamlit_is_named_in_two_files_only():
    private = re.compile(r"(from|import) streamlit\.(?!delta_generator import Delta)|data-test|dataset\.test")
    files = [*UI.rglob("*.py"), *UI.rglob("*.js")]
    found = {file.name for file in files if private.search(file.read_text(encoding="utf-8"))}
    assert found <= {"internals.py", "streamlit.js"}


def test_no_style_hides_whatever_lacks_one_of_streamlits_names():
    rules = "".join(file.read_text(encoding="utf-8") for file in UI.rglob("*.css"))
    hiding = re.findall(r"([^{}]*)\{[^{}]*(?:display: none|visibility: hidden)", rules)
    assert hiding
    assert [rule for rule in hiding if re.search(r":not\(.*(data-test|\.st[A-Z])", rule)] == []


def test_the_first_board_waits_for_no_heavy_import_and_no_scan_of_packages():
    script = (
        "import sys; from evalcore.ui import internals, server, server_state\n"
        "from streamlit.components.v2.component_manager import BidiComponentManager\n"
        "server._load_ahead(server_state.ServerState()); internals.skip_needless_start_up()\n"
        "BidiComponentManager().discover_and_register_components(); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "evalcore.ui.tune.board" in loaded
    assert not loaded & {"altair", "scipy", "openai", "anywidget", "streamlit.components.v2.manifest_scanner"}


def test_the_app_draws_charts_without_loading_what_only_a_notebook_needs():
    script = (
        "import sys; from evalcore.ui import server; server._hide_unused_packages()\n"
        "import altair; altair.Chart({'values': []}).mark_bar().to_dict(); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"IPython", "ipywidgets", "lark"}
