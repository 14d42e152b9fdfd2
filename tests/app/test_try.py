"""The Try screen: its scores and lines of Python, and then the screen itself in Chromium."""

import json
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

from evalcore.errors import InputError
from evalcore.judge.endpoint import Endpoint
from evalcore.judge.threads import run_sync
from evalcore.policy.rules import Rule, show_score
from evalcore.store.runs import delete_run, list_runs
from evalcore.store.workspace import Workspace
from evalcore.ui import session
from evalcore.ui.invitation import Role
from evalcore.ui.try_answer.examples import (
    MAX_LENGTH,
    Scored,
    case_fields,
    example_texts,
    offered_metrics,
    stored_score,
)
from evalcore.ui.try_answer.scoring import cached_score, one_case_job, score_at_once
from evalcore.ui.try_answer.snippets import case_lines, rule_lines
from evalcore.ui.try_answer.verdicts import verdict_under
from tests.scoring.test_entailment import extra, model  # noqa: F401
from tests.support.board import choose, go_to, press
from tests.support.browser import settle
from tests.support.fake_judge import FakeJudge, error
from tests.support.hostile import HOSTILE

SAMPLE = Path(__file__).parents[2] / "sample_cases"
METRICS = offered_metrics()
BATTERY = example_texts("Battery answer")
AWKWARD = f'It\'s "8" hours\\n\'\'\' """)\n```\nraise SystemExit  # {{x}} \ud83d {HOSTILE}'
RULES = ("Threshold", "Score-only", "Strict")
WORDS = {"True": "pass", "False": "fail", "None": "no verdict"}


def in_the_sample(case_id):
    rows = map(json.loads, (SAMPLE / "technest_v1.jsonl").read_text("utf-8").splitlines())
    return next(row for row in rows if row.get("id") == case_id)


@pytest.fixture
def judge(monkeypatch):
    with FakeJudge() as served:
        for name, value in served.environment.items():
            monkeypatch.setenv(name, value)
        yield served


@pytest.fixture
def host(monkeypatch):
    monkeypatch.setattr(session, "role", lambda: Role.OWNER)


@pytest.mark.parametrize(
    ("example", "case_id"), [("Battery answer", "products-01"), ("Warranty email", "warranty-01")]
)
def test_the_examples_have_the_scores_in_the_sample_until_any_text_is_edited(example, case_id):
    row = in_the_sample(case_id)
    texts = example_texts(example)
    for name in ("Expected Facts", "Context Support", "Correctness"):
        stored = stored_score(METRICS[name], texts)
        assert stored.score == row[f"score.{name}"]
        assert stored.scores.strict_answers.tolist() == [row[f"strict_score.{name}"]]
        for field in ("input", "actual_output", "expected_output"):
            assert stored_score(METRICS[name], {**texts, field: f"{texts[field]}!"}) is None
    assert stored_score(METRICS["Context Support"], {**texts, "retrieval_context": "Other."}) is None


@pytest.mark.parametrize("name", METRICS)
def test_the_lines_of_python_give_the_same_verdicts(name, judge, host, capsys, request):
    metric = METRICS[name]
    if metric.scorer.local_judge:  # A smaller model than the sample's.
        metric = replace(
            metric, scorer=type(metric.scorer)(entailment_model=request.getfixturevalue("model"))
        )
    for answer in (AWKWARD, BATTERY["expected_output"]):
        texts = {**BATTERY, "actual_output": answer}
        scored = Scored.of(run_sync(one_case_job(metric, texts).run()), name)
        names = {}
        exec(case_lines(metric, case_fields(metric, texts)).encode(), names)
        assert names["case"].actual_output == answer
        for rule in (Rule(0.5), Rule(1.0), Rule(), Rule(strict=True)):
            exec(rule_lines(metric, rule), names)
            assert WORDS[capsys.readouterr().out.splitlines()[-1]] == verdict_under(rule, scored).word


@pytest.mark.parametrize("role", [Role.VISITOR, Role.GUEST, None])
def test_only_the_host_reaches_a_judge_or_its_cache(role, monkeypatch):
    monkeypatch.setattr(session, "role", lambda: role)
    edited = {**BATTERY, "actual_output": "8 hours"}
    free = [name for name, metric in METRICS.items() if score_at_once(metric, edited)]
    assert free == ["Word Overlap", "Exact Match"]
    for name in METRICS.keys() - free:
        with pytest.raises(InputError):
            one_case_job(METRICS[name], edited)


@pytest.mark.parametrize(
    ("answer", "message"), [("", "The answer is empty"), ("x" * (MAX_LENGTH + 1), "longer than the 5,000")]
)
def test_an_answer_that_is_empty_or_too_long_is_refused(answer, message):
    with pytest.raises(InputError, match=message):
        score_at_once(METRICS["Word Overlap"], {**BATTERY, "actual_output": answer})


def open_try(page, address):
    page.goto(f"{address}/try")
    expect(box(page)).to_have_value(BATTERY["actual_output"])
    settle(page)


def box(page, name="Answer"):
    return page.get_by_role("textbox", name=name, exact=True)


def score(page):
    return page.get_by_test_id("stMetricValue")


def chip(page, rule):
    return page.get_by_role("group", name=rule, exact=True).get_by_role("status").last


def expect_verdicts(page, *words):
    for rule, word in zip(RULES, words, strict=True):
        expect(chip(page, rule)).to_have_text(word)
        expect(chip(page, rule)).to_be_visible()


def test_with_no_key_and_no_sample_in_the_workspace(page, serve, steps, tmp_path, capsys):
    (tmp_path / "no_extra").mkdir()
    (tmp_path / "no_extra/sitecustomize.py").write_text("import sys; sys.modules['sentencex'] = None")
    address = serve(steps, PYTHONPATH=str(tmp_path / "no_extra"))
    open_try(page, address)
    stored = in_the_sample("products-01")["score.Expected Facts"]
    expect(score(page)).to_have_text(show_score(stored, 0.55))
    expect(page.get_by_text("Judged by MoritzLaurer/DeBERTa")).to_be_visible()
    expect_verdicts(page, "Pass", "No verdict", "Fail")
    for code in page.locator("pre").all():
        expect(code).to_be_in_viewport(ratio=1)

    track = page.get_by_role("slider").bounding_box()
    page.mouse.move(track["x"] + track["width"] / 2, track["y"] + track["height"] / 2)
    page.mouse.down()
    page.mouse.move(track["x"] + track["width"], track["y"] + track["height"] / 2)
    expect_verdicts(page, "Fail", "No verdict", "Fail")
    page.mouse.up()
    expect(page.get_by_text("threshold=1.0")).to_be_visible()
    page.get_by_role("slider").fill("0.54")
    expect(page.get_by_text("threshold=0.54")).to_be_visible()
    expect_verdicts(page, "Pass", "No verdict", "Fail")

    # In the same instant as the key, before the server can have heard of it.
    assert not box(page).evaluate(
        """(box) => {
            box.value = "8 hours";
            box.dispatchEvent(new Event("input", { bubbles: true }));
            const old = document.querySelectorAll('[data-testid="stMetricValue"], .ec-verdict');
            return [...old].some((each) => each.checkVisibility({ visibilityProperty: true }));
        }"""
    )
    expect(page.get_by_text("add evalcore's entailment extra")).to_be_visible()
    expect(page.get_by_role("button", name="Use Word Overlap")).to_be_visible()
    expect_verdicts(page, "Unscored", "No verdict", "Unscored")
    expect(score(page)).to_have_count(0)
    choose(page, "Metric", "Correctness")
    expect(page.get_by_text("No judge is set up. Choose one under Judge")).to_be_visible()
    press(page, "Use Word Overlap")
    expect(score(page)).to_have_text("0.25")
    box(page).fill(BATTERY["expected_output"])
    expect_verdicts(page, "Pass", "No verdict", "Pass")

    box(page).fill(HOSTILE)
    expect_verdicts(page, "Fail", "No verdict", "Fail")
    settle(page)
    page.reload()
    expect(box(page)).to_have_value(HOSTILE)
    expect(page.get_by_role("slider")).to_have_value("0.54")
    expect_verdicts(page, "Fail", "No verdict", "Fail")
    settle(page)
    *rules, case = page.locator("pre code").all_text_contents()
    exec("\n".join([case, *rules]), names := {})
    assert (names["case"].actual_output, capsys.readouterr().out) == (HOSTILE, "False\nNone\nFalse\n")
    assert [lines.rpartition("# ")[2] for lines in rules] == ["False", "None", "False"]
    assert page.evaluate("window.ran") is None

    page.get_by_role("radio", name="Warranty email").click()
    expect(box(page, "Expected answer")).to_have_value("support@technest.com")
    expect(score(page)).to_have_text("0.286")
    go_to(page, "Data")
    go_to(page, "Try")
    page.get_by_role("radio", name="Battery answer").click()
    expect(box(page)).to_have_value(HOSTILE)
    choose(page, "Metric", "Expected Facts")
    press(page, "Undo my edits")
    expect(score(page)).to_have_text(show_score(stored, 0.55))
    expect(page.get_by_text("Judge calls since opening: 0")).to_be_visible()
    (only,) = list_runs(Workspace())

    delete_run(Workspace(), only.id)
    page.goto(address)
    expect(page.get_by_text("No run is open yet")).to_be_visible()
    expect(page.get_by_test_id("stTopNavLink")).to_contain_text(
        ["Try", "Data", "Score", "Tune", "Label", "Compare", "Decide"]
    )
    press(page, "Try one answer")
    expect_verdicts(page, "Pass", "No verdict", "Fail")


def test_a_judge_is_asked_on_a_click_and_once(page, serve, steps, judge, host):
    judge.respond = lambda request: {"score": 10, "reason": "Graded before."}
    graded = one_case_job(METRICS["Correctness"], {**BATTERY, "actual_output": "Graded."})
    run_sync(replace(graded, metrics=[replace(METRICS["Correctness"], ask_strict=False)]).run())
    gate = threading.Event()
    judge.respond = lambda request: gate.wait(120) and {"score": 0 if request.strict else 7, "reason": "So."}
    open_try(page, serve(steps))
    choose(page, "Metric", "Correctness")
    expect(page.get_by_text("Judged by smollm2-1.7b-instruct")).to_be_visible()
    box(page).fill("8 hours")
    expect(page.get_by_text("This takes 2 calls to fake-judge.")).to_be_visible()
    expect_verdicts(page, "Unscored", "No verdict", "Unscored")
    assert judge.calls == 1

    page.get_by_role("button", name="Score it").click()
    expect(page.locator(".st-key-try").get_by_role("button", name="Stop")).to_be_visible()
    page.get_by_role("slider").fill("0.7")
    expect(page.get_by_text("threshold=0.7")).to_be_visible()
    gate.set()
    expect(score(page)).to_have_text("0.70")
    expect(page.get_by_text("Judged by fake-judge.")).to_be_visible()
    expect_verdicts(page, "Pass", "No verdict", "Fail")
    expect(page.get_by_text("Judge calls since opening: 2")).to_be_visible()
    page.get_by_role("slider").fill("0.71")
    expect(page.get_by_text("threshold=0.71")).to_be_visible()
    settle(page)
    page.reload()
    expect(score(page)).to_have_text("0.70")
    expect_verdicts(page, "Fail", "No verdict", "Fail")
    assert judge.calls == 3

    box(page).fill("Graded.")
    expect(page.get_by_text("This is an estimate.")).to_be_visible()
    expect_verdicts(page, "Pass", "No verdict", "Pass")
    page.get_by_role("button", name="Ask the strict question").click()
    expect_verdicts(page, "Pass", "No verdict", "Fail")
    expect(page.get_by_text("This is an estimate.")).to_have_count(0)
    assert judge.calls == 4

    for answer, refusal, message in [
        ("Unreadable.", "No JSON here.", "reply"),
        ("Refused.", error(401, "Wrong key."), "key"),
    ]:
        judge.respond = lambda request, refusal=refusal: refusal
        box(page).fill(answer)
        page.get_by_role("button", name="Score it").click()
        expect(page.get_by_role("alert").filter(has_text=message)).to_be_visible()
        expect(page.get_by_role("button", name="Ask again")).to_be_visible()
        expect_verdicts(page, "Unscored", "No verdict", "Unscored")
        expect(score(page)).to_have_count(0)
    assert [entry.name for entry in list_runs(Workspace())] == ["steps"]


def test_a_visitor_on_a_phone_gets_stored_and_free_scores_only(browser, serve, steps, judge, host):
    edited = {**BATTERY, "actual_output": "8 hours"}
    job = one_case_job(METRICS["Correctness"], edited, Endpoint.from_environment())
    run_sync(job.run())
    assert cached_score(job).score is not None
    with browser.new_context(viewport={"width": 390, "height": 720}, has_touch=True, is_mobile=True) as phone:
        page = phone.new_page()
        open_try(page, serve(steps, "--share"))
        expect_verdicts(page, "Pass", "No verdict", "Fail")

        slider = page.get_by_role("slider")
        slider.evaluate("(slider) => slider.scrollIntoView({ block: 'center' })")
        touch = phone.new_cdp_session(page)

        def swipe(start, right, down):
            track = slider.bounding_box()
            x, y = track["x"] + track["width"] * start, track["y"] + track["height"] / 2
            for step in range(11):
                points = [{"x": x + right * step / 10, "y": y + down * step / 10}]
                kind = "touchMove" if step else "touchStart"
                touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

        swipe(0.5, 170, 0)
        expect(slider).to_have_value("1")
        swipe(0.1, 0, -100)
        expect(slider).to_have_value("1")

        box(page).fill("8 hours")
        expect(page.get_by_text("Expected Facts needs a judge for this text")).to_be_visible()
        choose(page, "Metric", "Correctness")
        expect(page.get_by_text("Correctness needs a judge for this text")).to_be_visible()
        expect(score(page)).to_have_count(0)
        expect(page.get_by_role("button", name="Score it")).to_have_count(0)
        press(page, "Use Word Overlap")
        expect(score(page)).to_have_text("0.25")
    assert judge.calls == 2
