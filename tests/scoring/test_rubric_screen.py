"""The Rubric screen, in Chromium."""

import re

import numpy as np
from playwright.sync_api import expect

from evalcore import load
from evalcore.analysis.held_out import held_out
from evalcore.store.keys import content_keys
from evalcore.store.labels import Label, add_labels
from evalcore.store.runs import list_runs, load_run
from evalcore.store.workspace import Workspace
from tests.scoring.labelled import BETTER_STEP, CASES, score_labelled_cases
from tests.scoring.test_score_screen import fill, press
from tests.support.board import open_board
from tests.support.browser import settle


def test_from_disagreements_to_a_run_that_is_scored_by_a_better_rubric(page, serve, judge, tmp_path):
    run = load(results := score_labelled_cases(judge, tmp_path))
    keys = content_keys(run).tolist()
    add_labels(Workspace(), [Label(key, "", "Ann", "note", "picked", "Only *polite*.") for key in keys])
    hidden = run.ids[held_out(run, np.arange(CASES))].tolist()
    open_board(page, serve(results))
    press(page, "Improve the rubric of Correctness")
    expect(page.get_by_text("This is the rubric that scored the run.")).to_be_visible()
    expect(page.locator(".ec-case").first).to_contain_text("Only *polite*.")
    assert not set(page.locator(".ec-case header strong").all_inner_texts()) & set(hidden)

    fill(page, "Steps", "Check the facts twice.")
    page.get_by_role("button", name="Add as an example").first.click()
    expect(page.get_by_text("Example, fail:")).to_be_visible()
    page.reload()
    steps = page.get_by_role("textbox", name="Steps", exact=True)
    expect(steps).to_have_value("Check the facts twice.")
    press(page, "Have the judge draft steps")
    expect(steps).to_have_value(re.compile(BETTER_STEP))
    expect(page.get_by_text(f"{CASES} judge calls needed, and 0 already cached.")).to_be_visible()
    assert judge.calls == CASES + 1

    press(page, "Try this version")
    expect(page.get_by_text("Try 1: better")).to_be_visible()
    expect(page.get_by_text("This version is try 1 below.")).to_be_visible()
    press(page, "Take it up")
    expect(page.get_by_text(f"0 judge calls needed, and {CASES} already cached.")).to_be_visible()
    press(page, f"Score {CASES} cases")
    expect(page.get_by_text("60 of 120 pass")).to_be_visible()
    definition = load_run(Workspace(), list_runs(Workspace())[-1].id).metrics["Correctness"].info.definition
    assert (len(definition["examples"]), definition["revision"]["tries"]) == (1, 1)
    assert judge.calls == 2 * CASES + 1


def test_a_visitor_cannot_reach_it(page, serve, judge, tmp_path):
    open_board(page, f"{serve(score_labelled_cases(judge, tmp_path), '--share')}/rubric")
    expect(page.get_by_text("Why this recommendation")).to_be_visible()
    settle(page)
    expect(page.get_by_text("Improve the rubric")).to_have_count(0)
