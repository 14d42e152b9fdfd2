"""A decision lasts, with its guarantee, and belongs to its run."""

from playwright.sync_api import expect

from evalcore.calibration import recorded
from evalcore.policy.decision import read_policy
from evalcore.store.decisions import list_decisions
from evalcore.store.workspace import Workspace
from tests.app.conftest import write_steps
from tests.app.test_decide_and_compare import save_as
from tests.app.test_report import repeats
from tests.support.board import (
    choose,
    download,
    go_to,
    headline,
    open_advice,
    open_board,
    press,
    type_threshold,
)
from tests.support.browser import running_app, settle
from tests.support.command import evalcore
from tests.support.team import choose_queue, label

GUARANTEE = "at most 20% of bad answers pass, with 95% confidence."


def entry(page, number):
    return page.locator(f".st-key-decision-{number}")


def decide_on(page, threshold, name):
    go_to(page, "Tune")
    type_threshold(page, "a", threshold)
    expect(page.get_by_text("flipped since the pin:")).to_be_visible()
    go_to(page, "Decide")
    save_as(page, name)


def guarantees(page, folder):
    decision = read_policy(download(page, "Download the policy", folder / "policy.toml"))
    assert recorded.describes_policy(decision)
    return [sentence for sentence in recorded.guarantees(decision) if sentence.endswith(GUARANTEE)]


def apply_limit(page):
    open_advice(page)
    page.get_by_text("Certified limit").click()
    expect(page.get_by_text(GUARANTEE)).to_be_visible()
    press(page, "Apply")


def test_a_guarantee_outlasts_a_reload_a_skip_a_restart_and_a_later_decision(page, browser, steps, tmp_path):
    with running_app(steps) as address:
        open_board(page, address)
        apply_limit(page)
        page.reload()
        open_advice(page)
        expect(page.get_by_role("button", name="Applied")).to_be_disabled()
        go_to(page, "Label")
        choose_queue(page, "Second opinion")
        label(page, "s")
        go_to(page, "Decide")
        save_as(page, "March")
        expect(entry(page, 1).get_by_text(GUARANTEE).first).to_be_visible()
        assert len(guarantees(page, tmp_path)) == 1

    with running_app(steps) as address, browser.new_context() as other_browser:
        other = other_browser.new_page()
        other.goto(f"{address}/decide")
        expect(other.get_by_text("The decision March is in force")).to_be_visible()
        other.get_by_label("Percent of all cases that must pass").fill("40")
        other.keyboard.press("Enter")
        expect(other.get_by_role("heading", name="The gate holds")).to_be_visible()
        save_as(other, "April")
        assert len(guarantees(other, tmp_path)) == 1


def test_a_guarantee_is_kept_for_a_higher_threshold_and_lapses_with_a_lower(page, serve, steps, tmp_path):
    open_board(page, serve(steps))
    apply_limit(page)
    for threshold, passing, kept in (("0.8", 20, 1), ("0.3", 70, 0)):
        go_to(page, "Tune")
        type_threshold(page, "a", threshold)
        expect(headline(page)).to_have_text(f"{passing} of 100 pass")
        go_to(page, "Decide")
        expect(page.get_by_text(f"{passing} of 100 cases pass").first).to_be_visible()
        expect(page.get_by_text("it is no longer certified")).to_have_count(1 - kept)
        assert len(guarantees(page, tmp_path)) == kept
        assert read_policy(tmp_path / "policy.toml").policy.rule("a").threshold == float(threshold)


def test_a_guarantee_lapses_when_new_labels_speak_against_it(page, serve, steps, tmp_path):
    open_board(page, serve(steps))
    apply_limit(page)
    (tmp_path / "new.csv").write_text("id,label\n" + "".join(f"c{row},fail\n" for row in range(60, 70)))
    evalcore("labels", "import", steps, tmp_path / "new.csv")
    go_to(page, "Decide")
    expect(page.get_by_text("it is no longer certified")).to_be_visible()
    save_as(page, "March")
    assert guarantees(page, tmp_path) == []


def test_a_policy_file_keeps_its_guarantee_when_it_is_saved_in_the_log(page, serve, steps, tmp_path):
    evalcore("tune", steps, "--metric", "a", "--max-false-pass", 0.2, "-o", tmp_path / "tuned.toml")
    page.goto(f"{serve(steps, '--policy', tmp_path / 'tuned.toml')}/decide")
    expect(page.get_by_text("No decision is saved for this run yet")).to_be_visible()
    for fold in ("The labels, and each metric's errors", "How the thresholds were chosen"):
        page.get_by_text(fold).click()
    expect(page.get_by_text("The guarantee takes 60 labelled bad answers")).to_be_visible()
    text = page.get_by_test_id("stMain").inner_text()
    assert repeats(text.partition("Show it and enforce it")[0]) == {}
    save_as(page, "March")
    assert guarantees(page, tmp_path)[0].startswith("With this threshold, at most 20%")


def test_twin_decisions_stay_apart_and_can_be_renamed_and_withdrawn(page, serve, steps, tmp_path):
    def downloaded():
        settle(page)
        return read_policy(download(page, "Download the policy", tmp_path / "policy.toml")).name

    open_board(page, serve(steps))
    type_threshold(page, "a", "0.7")
    expect(page.get_by_text("20 cases flipped since the pin")).to_be_visible()
    go_to(page, "Decide")
    page.get_by_label("Name", exact=True).fill("First")
    page.get_by_role("button", name="Save the decision").dblclick(delay=120)
    press(page, "Save the decision")
    save_as(page, "Second")
    assert [each.decision.name for each in list_decisions(Workspace())] == ["Second", "First"]
    press(page, "Restore")
    page.reload()
    expect(entry(page, 1)).to_contain_text("In force")
    assert downloaded() == "First"

    entry(page, 1).get_by_role("button", name="Rename").click()
    page.get_by_role("textbox", name="New name").fill("Spring")
    press(page, "Save the name")
    assert downloaded() == "Spring"
    entry(page, 1).get_by_role("button", name="Withdraw").first.click()
    expect(page.get_by_text("The decision Second is in force")).to_be_visible()
    expect(entry(page, 1)).to_contain_text("Withdrawn")
    settle(page)
    link = page.url
    entry(page, 2).get_by_role("button", name="Withdraw").first.click()
    expect(page.get_by_text("49 of 100 cases pass").first).to_be_visible()
    page.goto(link)
    expect(page.get_by_text("An answer passes with a ≥ 0.50")).to_be_visible()


def test_each_run_opens_under_its_own_decision(page, serve, steps, better):
    open_board(page, serve(steps, better))
    untouched = page.url
    decide_on(page, "0.7", "For steps")
    choose(page, "Run", "better")
    decide_on(page, "0.9", "For better")
    go_to(page, "Tune")
    for run, passing in (("steps", 29), ("better", 19), ("steps", 29)):
        choose(page, "Run", run)
        expect(page.get_by_text(f"The decision For {run} is in force for this run.")).to_be_visible()
        expect(headline(page)).to_have_text(f"{passing} of 100 pass")
    page.goto(untouched)
    expect(headline(page)).to_have_text("29 of 100 pass")
    type_threshold(page, "a", "0.5")
    expect(page.get_by_text("You are looking at another policy")).to_be_visible()
    settle(page)
    page.reload()
    expect(headline(page)).to_have_text("49 of 100 pass")


def test_a_decision_goes_with_its_run_and_not_with_its_name(page, steps, tmp_path):
    with running_app(steps) as address:
        open_board(page, address)
        decide_on(page, "0.7", "Private")
    evalcore("runs", "delete", "steps")
    (tmp_path / "other").mkdir()
    with running_app(write_steps(tmp_path / "other", raised=5), "--share") as address:
        page.goto(f"{address}/decide")
        expect(page.get_by_text("No decision is saved for this run yet")).to_be_visible()
        assert "Private" not in page.content()
    with running_app(steps, "--share") as address:  # It comes back as "steps (2)".
        page.goto(f"{address}/decide")
        expect(page.get_by_text("The decision Private is in force")).to_be_visible()


def test_an_entry_whose_tag_need_fails_says_so(page, serve, steps):
    page.goto(f"{serve(steps)}/decide")
    page.get_by_label("Percent of all cases that must pass").fill("10")
    page.keyboard.press("Enter")
    choose(page, "Add a need for a tag", "topic: prices")
    save_as(page, "March")
    expect(entry(page, 1)).to_contain_text("The gate fails. 24 of 50 cases with topic = prices pass (48%)")
    expect(entry(page, 1)).to_contain_text("100% of topic = prices must pass")
