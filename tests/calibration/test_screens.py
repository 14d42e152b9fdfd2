import gc
import weakref

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from evalcore.calibration.labelling import Labelling
from evalcore.store.run_labels import RunLabels
from evalcore.store.workspace import Workspace
from tests.support.board import choose, download, open_advice, press
from tests.support.browser import running_app, settle
from tests.support.strategies import random_run
from tests.support.team import case_id, choose_queue, label


def results(tmp_path, labelled):
    scores = np.append(np.linspace(0.05, 0.6, 40), np.linspace(0.45, 1, 60)).round(3)
    table = pd.DataFrame({"id": range(100), "score.**a**": scores, "reason.**a**": "The judge's own words"})
    table["actual_output"] = [f"Answer number {row}." for row in range(100)]
    table["context"] = "A long passage. " * 600
    if labelled:
        table["label"] = ["fail"] * 40 + ["pass"] * 60
    table.to_csv(tmp_path / "results.csv", index=False)
    return tmp_path / "results.csv"


def test_labelling_by_keyboard_alone(page, serve, tmp_path):
    page.set_viewport_size({"width": 1440, "height": 500})
    page.goto(serve(results(tmp_path, labelled=False), USER="Ana"))
    page.get_by_role("link", name="Label some answers").click()

    def press_key(key, waiting):
        settle(page)
        page.keyboard.press(key)
        expect(page.get_by_text(f"{waiting} cases waiting")).to_be_visible()
        settle(page)
        return page.get_by_text("Answer number").inner_text()

    expect(page.get_by_text("100 cases waiting")).to_be_visible()
    expect(page.get_by_text("A long passage")).to_be_visible()
    settle(page)
    page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, 300)")
    expect(page.get_by_text("Is this answer good?")).not_to_be_in_viewport()
    second = press_key("p", 99)
    expect(page.get_by_text("Is this answer good?")).to_be_in_viewport()
    expect(page.get_by_text("The judge's own words")).to_have_count(0)
    assert press_key("s", 98) != second
    assert press_key("u", 99) == second
    page.keyboard.press("n")
    page.keyboard.type("puffs up")
    page.keyboard.press("Enter")
    press_key("f", 98)
    expect(page.get_by_role("textbox", name="Note")).to_have_value("")
    expect(page.get_by_text("1 good, 1 bad")).to_be_visible()
    with Workspace().connect() as db:
        saved = db.execute("SELECT verdict, note FROM labels ORDER BY id").fetchall()
    assert saved == [("pass", ""), ("skip", ""), ("none", ""), ("note", "puffs up"), ("fail", "")]

    press_key("u", 99)
    expect(page.get_by_role("textbox", name="Note")).to_have_value("puffs up")
    press_key("f", 98)
    page.get_by_label("Labelling as").fill("Cleo")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()  # Cleo has labelled nothing.
    settle(page)
    page.reload()
    expect(page.get_by_label("Labelling as")).to_have_value("Cleo")
    settle(page)

    page.get_by_text("Import or export labels").click()
    table = {"name": "ben.csv", "mimeType": "text/csv", "buffer": b"id,label\n1,fail\n2,fail\n"}
    page.locator("input[type=file]").set_input_files(table)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported 2 labels.")).to_be_visible()
    exported = download(page, "Export as CSV", tmp_path / "labels.csv")
    assert pd.read_csv(exported)["draw"].tolist() == ["queue", "queue", "picked", "picked"]
    settle(page)
    # Any rerun clears this message, and one that the click started could lose the file.
    expect(page.get_by_text("Imported 2 labels.")).to_be_visible()


def test_each_browser_keeps_its_name_and_queue_through_a_reload_and_a_restart(browser, page, serve, tmp_path):
    name = 'Zoë "100%"; </script><img src=x>'
    file = results(tmp_path, labelled=False)
    other = browser.new_page()

    def label_as(tab, labeller):
        expect(tab.get_by_label("Labelling as")).to_have_value(labeller)
        settle(tab)
        case = tab.get_by_text("Answer number").inner_text()
        tab.keyboard.press("p")
        expect(tab.get_by_text(case)).to_have_count(0)
        settle(tab)

    with running_app(file, USER="Ana") as address:
        for tab, typed in ((page, name), (other, "Ben")):
            tab.goto(f"{address}/label")
            label_as(tab, "Ana")
            tab.get_by_label("Labelling as").fill(typed)
            tab.keyboard.press("Enter")
            expect(tab.get_by_role("button", name="Undo")).to_be_disabled()
            settle(tab)
        page.reload()
        label_as(page, name)
        page.get_by_text("Second opinion").click()
        expect(page.get_by_text("Cases that others have labelled")).to_be_visible()
        settle(page)
        page.reload()
        expect(page.get_by_text("Cases that others have labelled")).to_be_visible()

    address = serve(file, USER="Ana")
    for tab, labeller, queue in ((other, "Ben", "A random draw"), (page, name, "Cases that others have")):
        tab.goto(f"{address}/label")
        expect(tab.get_by_text(queue)).to_be_visible()
        label_as(tab, labeller)
    with Workspace().connect() as db:
        saved = db.execute("SELECT labeller FROM labels ORDER BY id").fetchall()
    assert saved == [("Ana",), ("Ana",), (name,), ("Ben",), (name,)]
    expect(page.locator("img[src=x]")).to_have_count(0)
    other.close()


def test_a_note_stays_with_its_case_when_the_queue_changes(page, serve, tmp_path):
    page.goto(f"{serve(results(tmp_path, labelled=True))}/label")
    choose_queue(page, "Second opinion")
    noted = case_id(page).inner_text()
    page.get_by_role("textbox", name="Note").fill("Quotes the wrong price")
    choose_queue(page, "Doubtful")
    expect(page.get_by_role("textbox", name="Note")).to_have_value("")
    other = label(page, "p")
    page.get_by_text("Import or export labels").click()
    exported = pd.read_csv(download(page, "Export as CSV", tmp_path / "labels.csv"), dtype=str).fillna("")
    assert exported[["id", "label", "note"]].to_numpy().tolist() == [
        [noted, "", "Quotes the wrong price"],
        [other, "pass", ""],
    ]


def test_after_a_restart_a_browser_is_back_on_the_run_that_it_was_labelling(page, serve):
    with running_app() as address:
        page.goto(f"{address}/label")
        choose(page, "Run", "TechNest v2")
    page.goto(f"{serve()}/label")
    expect(page.get_by_role("combobox", name="Run")).to_have_value("TechNest v2")


def test_a_case_is_relabelled_where_it_is_listed(page, serve, tmp_path):
    page.goto(serve(results(tmp_path, labelled=True)))
    press(page, "8 bad, passed")
    page.locator("[class*=st-key-cell-bad_passed-pass] button").first.click()
    expect(page.get_by_role("button", name="7 bad, passed")).to_be_visible()


def test_a_damaged_cookie_falls_back_to_the_random_queue(page, serve, tmp_path):
    address = serve(results(tmp_path, labelled=False))
    page.context.add_cookies([{"name": "evalcore_queue", "value": "%ff%", "url": address}])
    page.goto(f"{address}/label")
    expect(page.get_by_text("A random draw")).to_be_visible()
    settle(page)


def test_reading_a_cell_and_applying_a_certificate(page, serve, tmp_path):
    page.goto(serve(results(tmp_path, labelled=True)))
    page.get_by_role("button", name="8 bad, passed").click()
    expect(page.get_by_role("listbox", name="Cases").first.get_by_role("option")).to_have_count(8)
    open_advice(page)
    page.get_by_text("Certified limit").click()
    expect(page.get_by_text("With **a** at 0.56, at most 20% of bad answers pass")).to_be_visible()
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("button", name="3 bad, passed")).to_be_visible()
    expect(page.get_by_text("51 of 100 pass")).to_be_visible()
    settle(page)


def test_applying_a_gate_makes_an_idle_metric_score_only(page, serve, tmp_path):
    table = pd.read_csv(file := results(tmp_path, labelled=True))
    table.assign(**{"score.noise": np.arange(100) % 10 / 10}).to_csv(file, index=False)
    page.goto(serve(file))
    open_advice(page)
    expect(page.get_by_text("Made score-only: noise.")).to_be_visible()
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("button", name="Applied")).to_be_disabled()
    expect(page.get_by_role("group", name="noise").get_by_label("score-only")).to_be_checked()


def test_a_form_is_taken_and_a_limit_out_of_reach_gives_way_to_the_bad_share(page, serve, tmp_path):
    rng = np.random.default_rng(0)
    good = np.arange(500) >= 80
    table = pd.DataFrame({f"score.{name}": rng.beta(np.where(good, 6, 1.5), 2).round(3) for name in "ab"})
    table[:20] = 1.0
    table["label"] = np.where(good, "pass", "fail")
    table.iloc[100:400, :2] = 1.0
    table.to_csv(tmp_path / "results.csv", index=False)
    page.goto(serve(tmp_path / "results.csv"))
    open_advice(page)
    expect(page.get_by_text("Which form of gate?")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Use this form").nth(1).click()
    expect(page.get_by_role("group", name="Blend", exact=True)).to_be_visible()
    expect(page.get_by_role("button", name="In use")).to_be_disabled()

    page.get_by_text("Certified limit").click()
    expect(page.get_by_text("The judge gives full marks to 20 of the 80")).to_be_visible()
    press(page, "Certify that instead")
    claim = "at most 10% of the answers that pass are bad, with 95% confidence"
    expect(page.get_by_text(claim)).to_be_visible()
    press(page, "Apply")
    page.reload()
    expect(page.get_by_role("button", name="Applied")).to_be_disabled()
    page.get_by_role("link", name="Decide").click()
    page.get_by_text("How the thresholds were chosen").click()
    expect(page.get_by_text("It holds through the choice of a form")).to_be_visible()
    expect(page.get_by_text(claim)).to_be_visible()


def test_a_tab_does_not_keep_the_labels_that_earlier_cases_were_shown_with():
    def controls():
        import streamlit as st

        from evalcore.calibration.labelling import Queue
        from evalcore.ui.case_labels import show_verdict_buttons
        from evalcore.ui.label.controls import show_keys

        view, row = st.session_state.pop("turn")
        show_keys(view, row, Queue.RANDOM)
        show_verdict_buttons(view, row, "case")

    tab, run, shown = AppTest.from_function(controls, default_timeout=60), random_run(1), []
    for row in range(5):
        labels = RunLabels.read(Workspace(), run)
        shown.append(weakref.ref(labels))
        tab.session_state["turn"] = (Labelling(labels, "Ana"), row)
        assert not tab.run().exception
    gc.collect()
    assert [labels() for labels in shown[:-1]] == [None] * 4
