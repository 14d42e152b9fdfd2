"""Tune, Compare and a case on a projector and on a phone, measured in the browser."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect

from tests.support.board import choose, go_to, open_board, press, type_threshold
from tests.support.browser import PATIENCE_MS, running_app, settle

PROJECTOR = {"width": 1920, "height": 1080}
LAPTOP = {"width": 1440, "height": 900}
PHONE = {"width": 390, "height": 720}
FAULTS = (Path(__file__).parents[1] / "support" / "legibility.js").read_text(encoding="utf-8")
JARGON = re.compile(
    r"\bpin(ned)?\b|alone blocks|AUROC|kappa|interval|cross-valid|false (pass|block)", re.IGNORECASE
)
TOPICS = [
    f"Customer support / billing and {subject} / {plan} plan in {region}"
    for subject in ("invoices", "refunds")
    for plan in ("enterprise", "starter")
    for region in ("Europe", "America", "Asia")
] + ["warranty", "constructor"]
METRICS = [f"Answer correctness against the reference ({judge} judge)" for judge in ("large", "small")]
NIGHTS = [f"support-assistant-nightly-2026-03-0{day}" for day in range(1, 8)]
REJUDGED = f"{NIGHTS[-1]}-rejudged"


def write_night(folder, name, answer, seed):
    good = np.arange(140) % 3 > 0
    table = pd.DataFrame({"id": [f"c{row}" for row in range(140)], "topic": TOPICS * 10})
    table["input"] = [f"How do I get a refund for order {row}, which came damaged?" for row in range(140)]
    table["actual_output"] = f"Write to support within thirty days, says {answer}."
    noise = np.random.default_rng(seed).normal(0, 0.17, (len(METRICS), 140))
    for metric, shifts in zip(METRICS, noise, strict=True):
        table[f"score.{metric}"] = np.clip(np.where(good, 0.75, 0.45) + shifts, 0, 1).round(2)
    table["label"] = np.where(good, "pass", "fail")
    table[f"label.{METRICS[0]}"] = np.where(np.arange(140) % 6 > 0, "pass", "fail")
    table.to_csv(folder / f"{name}.csv", index=False)
    return folder / f"{name}.csv"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nights")
    files = [write_night(folder, name, name, seed) for seed, name in enumerate(NIGHTS)]
    files.append(write_night(folder, REJUDGED, NIGHTS[-1], seed=99))
    with running_app(*files, EVALCORE_HOME=str(folder / "home")) as found:
        yield found


def charts(page, count):
    found = page.locator(".stVegaLiteChart svg")
    expect(found).to_have_count(count)
    settle(page)
    return found


def labels(chart, role, index):
    return chart.locator(f".role-{role}-label").nth(index).locator("text").all_text_contents()


def expect_legible(page):
    """A chart is laid out again a moment after its size changes."""
    with suppress(PlaywrightTimeoutError):
        page.wait_for_function(f"!({FAULTS})().length", timeout=PATIENCE_MS / 3, polling=200)
    assert page.evaluate(FAULTS) == []


def expect_plain(page):
    shown = page.get_by_text(JARGON).filter(visible=True).all_inner_texts()
    assert shown == []


def compare_judges(page):
    choose(page, "Base", NIGHTS[-1])
    page.get_by_role("combobox", name="New").click()
    page.get_by_role("option", name="rejudged").click()
    expect(page.get_by_role("heading", name="it is the judge that changed")).to_be_visible()


def present(page, address):
    page.set_viewport_size(PROJECTOR)
    open_board(page, address)
    press(page, "Present")
    expect(page.get_by_role("button", name="Leave")).to_be_visible()


def test_tune_and_a_case_on_a_projector(page, address):
    present(page, address)
    type_threshold(page, METRICS[0], "0.6")
    expect(page.get_by_role("heading", name="changed verdict since the start")).to_be_visible()
    charts(page, 1)
    cells = page.locator(".st-key-matrix button").filter(visible=True)
    expect(cells).to_have_text(
        [re.compile(rf"\d+ {a}, {b}$") for a in ("good", "bad") for b in ("passed", "blocked")]
    )
    expect_legible(page)
    expect_plain(page)
    # The first metric's own labels have 24 bad answers, against the gate's 47.
    totals = re.findall(
        r"(\d+) bad(?!,)",
        " ".join(page.get_by_text(re.compile(r"\d bad")).filter(visible=True).all_inner_texts()),
    )
    assert set(totals) == {"47"}
    expect(page.get_by_role("combobox", name="Labels against")).to_have_count(0)

    page.get_by_role("link", name="Open this case").click()
    expect(page.get_by_role("heading", name="One case")).to_be_visible()
    settle(page)
    expect_legible(page)
    expect_plain(page)


def test_compare_on_a_projector(page, address):
    present(page, address)
    go_to(page, "Compare")
    expect(page.get_by_role("heading", name="matched cases")).to_be_in_viewport()
    page.get_by_text("History of 8 runs").click()
    history, by_metric, _, by_topic = charts(page, 4).all()
    expect_legible(page)
    expect_plain(page)
    assert len(set(labels(history, "axis", 0))) == len(NIGHTS) + 1
    assert len(set(labels(by_topic, "axis", 1))) == len(TOPICS)
    assert len(set(by_metric.locator(".role-legend-label text").all_text_contents())) == len(METRICS)
    assert by_topic.locator(".role-axis-label").nth(1).bounding_box()["height"] < PROJECTOR["height"]
    base, new = (page.get_by_role("combobox", name=side).input_value() for side in ("Base", "New"))
    assert (base[-2:], new[-2:]) == ("01", "02")

    compare_judges(page)
    charts(page, 4)
    expect_legible(page)
    expect_plain(page)
    expect(page.locator(".ec-table")).to_have_count(1)


def test_charts_grow_with_the_type(page, address):
    def in_rem():
        return page.locator(".stVegaLiteChart svg").evaluate(
            """(chart) => {
              const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
              const type = parseFloat(getComputedStyle(chart.querySelector("text")).fontSize);
              const plot = chart.querySelector(".role-axis-grid").getBoundingClientRect();
              return [rem, type / rem, plot.height / rem];
            }"""
        )

    open_board(page, address)
    charts(page, 1)
    rem, *usual = in_rem()
    assert rem == 16
    press(page, "Present")
    for size, wanted in ((LAPTOP, 21.6), (PROJECTOR, 28.8)):  # As when the browser goes to full screen.
        page.set_viewport_size(size)
        expect(page.locator(".stVegaLiteChart text").first).to_have_css(
            "font-size", f"{wanted * usual[0]:g}px"
        )
        assert in_rem() == pytest.approx([wanted, *usual], rel=0.02)


def test_a_toolbar_covers_no_text(page, address):
    def covered(frame):
        frame.scroll_into_view_if_needed()
        frame.hover()
        toolbar = frame.get_by_test_id("stElementToolbar")
        expect(toolbar).to_have_css("opacity", "1")
        return toolbar.evaluate(
            """(toolbar) => {
              const bar = toolbar.getBoundingClientRect();
              const meets = ({ left, right, top, bottom }) =>
                left < bar.right && right > bar.left && top < bar.bottom - 2 && bottom > bar.top + 2;
              return [...document.querySelectorAll(".stMain :is(p, h2, h3, svg text, canvas)")]
                .filter((text) => text.checkVisibility() && meets(text.getBoundingClientRect()))
                .map((text) => text.outerHTML);
            }"""
        )

    open_board(page, address)
    page.get_by_text("How good is each metric?").click()
    frames = page.get_by_test_id("stFullScreenFrame")
    expect(frames).to_have_count(2)
    charts(page, 1)
    assert [covered(frame) for frame in frames.all()] == [[], []]
    go_to(page, "Compare")
    charts(page, 4)
    assert [covered(frame) for frame in frames.all()] == [[], [], [], []]
    frames.last.get_by_role("button", name="Fullscreen").click()
    expect(page.get_by_role("button", name="Close fullscreen")).to_be_in_viewport()
    page.get_by_role("button", name="Close fullscreen").click()

    press(page, "Present")
    charts(page, 2).first.hover()
    expect(page.get_by_test_id("stElementToolbar").filter(visible=True)).to_have_count(0)


def test_a_phone_shows_whole_questions_and_the_case_that_is_opened(page, address):
    def open_second_case():
        option = page.get_by_role("listbox", name="Cases").get_by_role("option").nth(1)
        question = option.locator(".title").inner_text()
        assert question.endswith("which came damaged?")
        assert option.locator(".title").bounding_box()["width"] > 300
        option.evaluate("(option) => option.scrollIntoView({ block: 'center' })")
        option.tap()
        expect(page.locator(".ec-case").first.get_by_text(question)).to_be_in_viewport(ratio=1)

    page.set_viewport_size(PHONE)
    open_board(page, address)
    page.get_by_text("Errors by tag").click()
    expect(page.locator(".ec-table tbody tr")).to_have_count(len(TOPICS))
    charts(page, 1)
    expect_legible(page)
    open_second_case()

    tuned = page.url
    page.get_by_role("link", name="Open this case").tap()
    expect(page.get_by_role("heading", name="One case")).to_be_visible()
    settle(page)
    expect_legible(page)

    page.goto(tuned.replace("/?", "/compare?"))
    charts(page, 4)
    expect_legible(page)
    open_second_case()
    compare_judges(page)
    charts(page, 4)
    expect(page.locator(".ec-table td[data-heading='Verdicts changed']").last).to_be_visible()
    expect_legible(page)


def test_on_a_phone_decides_boxes_stand_under_their_headings(page, address):
    page.set_viewport_size(PHONE)
    page.goto(f"{address}/decide")
    for heading, label in [
        ("Pass rate (%)", "Percent of all cases"),
        ("Fewest cases", "Fewest cases in all"),
    ]:
        expect(box := page.get_by_role("spinbutton", name=label)).to_be_visible()
        settle(page)
        above, below = page.get_by_text(heading, exact=True).bounding_box(), box.bounding_box()
        assert above["x"] == pytest.approx(below["x"], abs=4)
        box.evaluate(
            "box => box.closest('[data-testid=stMain]').scrollBy(0, box.getBoundingClientRect().y - 300)"
        )
        expect(page.get_by_text(heading, exact=True)).to_be_in_viewport(ratio=1)
        expect(box).to_be_in_viewport(ratio=1)
        assert below["x"] > PHONE["width"] / 4


def test_the_recommendation_is_not_said_again_below_the_board(page, address):
    open_board(page, address)
    expect(page.get_by_role("button", name="Use these thresholds")).to_be_visible()
    expect(page.get_by_role("heading", name="What the labels say")).to_be_visible()
    settle(page)
    for folded in ("The best balance of the two errors", "Which form of gate?", "AUROC", "kappa"):
        expect(page.get_by_text(folded).filter(visible=True)).to_have_count(0)


def test_a_meeting_keeps_the_warnings_on_its_labels(page, serve, tmp_path):
    good = np.arange(60) % 2 == 0
    table = pd.DataFrame({"score.Tone": np.where(good, 0.3, 0.8), "label": np.where(good, "pass", "fail")})
    table["label_draw"] = ["picked"] * 10 + ["random"] * 50
    table.to_csv(tmp_path / "results.csv", index=False)
    present(page, serve(tmp_path / "results.csv"))
    expect(page.get_by_text("By the labels, Tone runs backwards.")).to_be_visible()
    expect(page.get_by_text("Not drawn at random: 10 of the 60 labels.").first).to_be_visible()


def test_run_names_have_room_at_the_width_where_they_turn(page, serve, tmp_path):
    """Level, these names would fit the chart's whole width, but not that of its plot."""
    files = [write_night(tmp_path, f"night {night}", night, night) for night in range(1, 13)]
    page.set_viewport_size({"width": 1280, "height": 900})
    open_board(page, serve(*files))
    go_to(page, "Compare")
    history = charts(page, 4).first
    narrower = history.get_attribute("width")
    page.set_viewport_size({"width": 1360, "height": 900})
    expect(history).not_to_have_attribute("width", narrower)
    expect(history.locator(".role-axis-label text").first).to_have_attribute(
        "transform", re.compile("rotate")
    )
    expect_legible(page)
