"""The Score screen, in Chromium."""

import re
import threading

from playwright.sync_api import expect

from tests.scoring.given import GRADED_ONLY, SKIPPING, SUITE, grade_by_number, write_inputs
from tests.support import board
from tests.support.browser import running_app, settle
from tests.support.command import evalcore


def press(page, name):
    board.press(page, re.compile(f"{re.escape(name)}$"))


def fill(page, label, text):
    page.get_by_role("textbox", name=label, exact=True).fill(text)
    page.get_by_role("textbox", name=label, exact=True).blur()
    settle(page)


def test_from_a_file_of_cases_to_tuning(page, serve, judge, tmp_path):
    gate = threading.Event()
    judge.respond = lambda request: (
        (request.number > 10 and gate.wait(120) and None) or grade_by_number(request)
    )
    write_inputs(tmp_path, 30)
    page.goto(f"{serve()}/score")
    page.get_by_text("From a file").click()
    settle(page)
    page.locator("input[type=file]").first.set_input_files(
        {"name": "notes.csv", "mimeType": "text/csv", "buffer": b""}
    )
    expect(page.get_by_role("alert").filter(has_text="notes.csv")).to_be_visible()
    page.locator("input[type=file]").first.set_input_files(tmp_path / "cases.jsonl")
    expect(page.get_by_role("combobox", name="Cases")).to_have_value("cases (30 cases)")

    press(page, "Add a metric")
    fill(page, "Steps", "Check the facts.")
    expect(page.get_by_text("3 judge calls, which")).to_be_visible()
    press(page, "Try it")
    expect(page.get_by_text("about case 2")).to_be_visible()
    press(page, "Save the metric")
    expect(page.get_by_text("57 judge calls needed, and 3 already cached.")).to_be_visible()
    assert judge.calls == 3

    press(page, "Score 30 cases")
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Scoring cases: 10 of 60 scores")).to_be_visible()
    expect(page.get_by_text("840 tokens")).to_be_visible()
    press(page, "Stop")
    gate.set()
    expect(page.get_by_text("Scoring stopped early.")).to_be_visible()
    expect(page.get_by_text("30 judge calls needed, and 30 already cached.")).to_be_visible()

    press(page, "Score 30 cases")
    expect(page.get_by_text("15 of 30 pass, 15 fail, 0 unscored.")).to_be_visible()
    press(page, "Tune thresholds")
    expect(page.get_by_text("Judge calls since opening: 60")).to_be_visible()
    expect(page.get_by_role("slider")).to_have_count(1)
    assert judge.calls == 60


def test_strict_answers_from_a_typed_server_that_gets_no_key_of_the_environment(page, serve, judge, tmp_path):
    evalcore(*write_inputs(tmp_path, 4, GRADED_ONLY))
    page.goto(f"{serve(tmp_path / 'results.jsonl')}/score")
    expect(page.get_by_text("lacks strict answers for Correctness.")).to_be_visible()
    page.get_by_text("Another server").click()
    fill(page, "Base URL", judge.url)
    fill(page, "Model", "typed-model")
    expect(page.get_by_text("The grades are by fake-judge")).to_be_visible()
    press(page, "Test the judge (1 call)")
    expect(page.get_by_text("typed-model answered in")).to_be_visible()
    press(page, "Fetch the strict answers")
    expect(page.get_by_role("button", name="Tune thresholds")).to_be_visible()
    typed = judge.requests[4:]
    assert [request.strict for request in typed] == [False, True, True, True, True]
    assert not any("fake-key" in str(request.headers) for request in typed)


def test_the_draft_is_the_workspaces_and_the_typed_server_is_the_browsers(
    browser, page, serve, judge, tmp_path
):
    evalcore(*write_inputs(tmp_path, 2, SUITE))
    evalcore(*write_inputs(tmp_path, 3, SUITE), "--name", "newer")
    with running_app(tmp_path / "results.jsonl") as address:
        page.goto(f"{address}/score")
        page.get_by_role("combobox", name="Cases").click()
        page.get_by_role("option", name="cases (2 cases)").click()
        expect(page.get_by_role("button", name="Score 2 cases")).to_be_visible()
        press(page, "Remove")
        expect(page.get_by_text("None yet.")).to_be_visible()
        press(page, "Add a metric")
        fill(page, "Name", "Tone")
        fill(page, "Steps", "Check the tone.")
        press(page, "Save the metric")
        page.get_by_text("Another server").click()
        fill(page, "Base URL", judge.url)
        fill(page, "Model", "typed-model")
        expect(page.get_by_text("4 judge calls needed")).to_be_visible()
        settle(page)

    address = serve(tmp_path / "results.jsonl")
    other = browser.new_page()
    for tab in (page, other):
        tab.goto(f"{address}/score")
        expect(tab.get_by_role("combobox", name="Cases")).to_have_value("cases (2 cases)")
        expect(tab.locator(".st-key-metric-0")).to_contain_text("Tone")
    expect(page.get_by_role("textbox", name="Base URL")).to_have_value(judge.url)
    expect(page.get_by_role("textbox", name="Model")).to_have_value("typed-model")
    other.get_by_text("Another server").click()
    expect(other.get_by_role("textbox", name="Base URL")).to_have_value("")
    other.close()
    press(page, "Use the run's metrics")
    expect(page.locator(".st-key-metric-0")).to_contain_text("Correctness")


def test_no_key_and_no_password_in_an_address_is_stored(page, serve, judge, tmp_path):
    evalcore(*write_inputs(tmp_path, 2, SUITE))
    page.goto(f"{serve(tmp_path / 'results.jsonl')}/score")
    page.get_by_text("Another server").click()
    fill(page, "Base URL", judge.url)
    fill(page, "Base URL", judge.url.replace("//", "//ana:hunter2@"))
    fill(page, "Model", "typed-model")
    fill(page, "Key, if it needs one", "hunter2-key")
    press(page, "Score 2 cases")
    expect(page.get_by_role("button", name="Tune thresholds")).to_be_visible()
    settle(page)
    stored = str(page.context.storage_state()) + page.url
    assert ("typed-model" in stored, "hunter2" in stored) == (True, False)
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    page.reload()
    expect(page.get_by_role("textbox", name="Model")).to_have_value("typed-model")
    expect(page.get_by_role("textbox", name="Base URL")).to_have_value("")


def test_the_result_says_to_how_many_cases_a_metric_applied(page, serve, tmp_path):
    evalcore(*write_inputs(tmp_path, 2, SKIPPING))
    page.goto(f"{serve(tmp_path / 'results.jsonl')}/score")
    press(page, "Load a suite")
    page.locator("input[type=file]").set_input_files(tmp_path / "suite.toml")
    expect(page.get_by_text("suite.toml")).to_be_visible()
    settle(page)
    page.keyboard.press("Escape")
    press(page, "Score 2 cases")
    expect(page.get_by_role("alert").filter(has_text="Exact Match applies to 0 of 2 cases")).to_be_visible()
