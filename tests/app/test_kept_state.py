"""What a person did outlasts a reload, a restart and another tab, and no mistake costs them the screen."""

import sys

import pytest
from playwright.sync_api import expect

from evalcore import load
from evalcore.errors import InputError
from evalcore.importers import ImportOptions
from evalcore.scale import Scale
from evalcore.store.decisions import list_decisions, withdraw_decision
from evalcore.store.runs import list_runs, save_run
from evalcore.store.waiting import add_path, add_upload, save_options, waiting_files
from evalcore.store.workspace import Workspace
from evalcore.ui.data.pending import decode_options, encode_options
from evalcore.ui.sample import bundled
from evalcore.ui.server_state import ServerState
from tests.importers.test_data_screen import drop, names
from tests.support.board import choose, download, go_to, headline, open_board, press, type_threshold
from tests.support.browser import free_port, running, running_app, settle
from tests.support.command import evalcore

STARS = b"id,score.stars,score.faults\nx,5,0.25\ny,4,1\nz,1,0\n"


def toast(page, text):
    return page.get_by_test_id("stToast").filter(has_text=text)


def open_data(page, address):
    page.goto(f"{address}/data")
    expect(page.locator("input[type=file]")).to_be_attached()
    settle(page)


def copies():
    return list(Workspace().path.parent.glob("*-waiting/*"))


def test_a_refused_name_is_explained_and_can_be_corrected(page, serve, steps, better):
    open_data(page, serve(steps, better))
    page.locator(".st-key-run-1").get_by_role("button", name="Rename").click()
    for name, why in [("better", "Another run is named"), (" ", "A run needs a name.")]:
        page.get_by_role("textbox", name="New name").fill(name)
        press(page, "Save the name")
        expect(toast(page, why)).to_be_in_viewport()
        expect(page.get_by_role("heading", name="2 runs in the workspace")).to_be_visible()
    page.get_by_role("textbox", name="New name").fill("March")
    press(page, "Save the name")
    expect(page.locator(".st-key-run-1")).to_contain_text("March")

    evalcore("runs", "delete", "better")
    page.locator(".st-key-run-2").get_by_role("button", name="Open").click()
    expect(toast(page, "no longer in the workspace")).to_be_visible()
    expect(page.get_by_role("heading", name="1 run in the workspace")).to_be_visible()


def test_a_bug_in_a_components_callback_is_shown_above_a_whole_screen(page, steps):
    broken = (
        "import sys; from evalcore.cli import main; from evalcore.ui import session\n"
        "session.set_policy = lambda policy: 1 / 0\n"
        "main(sys.argv[1:])"
    )
    port = free_port()
    with running([sys.executable, "-c", broken, steps, "--no-browser", "--port", port], port) as app:
        open_board(page, app.address)
        type_threshold(page, "a", "0.9")
        expect(page.get_by_test_id("stException")).to_contain_text("ZeroDivisionError")
        page.wait_for_selector('[data-test-script-state="notRunning"]')
        expect(headline(page)).to_have_text("49 of 100 pass")


def test_a_run_that_takes_over_anothers_sliders_says_so_and_can_go_back(page, serve, steps, better):
    open_board(page, serve(steps))
    type_threshold(page, "a", "0.9")
    expect(page.get_by_text("40 cases flipped since the pin")).to_be_visible()
    settle(page)
    offer = page.get_by_role("button", name="Use the file's thresholds")
    expect(offer).to_have_count(0)
    go_to(page, "Data")
    drop(page, "better.csv", better.read_bytes())
    expect(page.get_by_text("59 of 100 pass, 41 fail, 0 unscored at these thresholds")).to_be_visible()
    press(page, "Save and open")
    expect(headline(page)).to_have_text("19 of 100 pass")
    expect(page.get_by_text("shared with steps. At the file's own, 59 of 100 pass")).to_be_in_viewport()
    offer.click()
    expect(headline(page)).to_have_text("59 of 100 pass")
    expect(offer).to_have_count(0)
    choose(page, "Run", "steps")
    expect(headline(page)).to_have_text("9 of 100 pass")


def test_an_export_under_other_thresholds_is_known_and_they_are_offered(page, serve, steps, tmp_path):
    address = serve(steps)
    evalcore("export", "steps", "-o", tmp_path / "tuned.xlsx", "--threshold", "a=0.9")
    open_data(page, address)
    drop(page, "tuned.xlsx", (tmp_path / "tuned.xlsx").read_bytes())
    press(page, "Save and open")
    expect(page.get_by_text("already in the workspace, as steps. The file has a ≥ 0.90")).to_be_visible()
    assert names() == ["steps"]
    go_to(page, "Tune")
    expect(headline(page)).to_have_text("49 of 100 pass")
    press(page, "Use the file's thresholds")
    expect(headline(page)).to_have_text("9 of 100 pass")


def test_the_samples_blend_is_put_in_force_once_and_on_its_own_run():
    first, second, *_ = ServerState().launched_run_ids()
    assert names()[:2] == ["TechNest v1", "TechNest v2"]
    (entry,) = list_decisions(Workspace())
    assert (entry.run_id, list(entry.decision.policy.blends)) == (second, ["Blend"])
    withdraw_decision(Workspace(), entry)
    assert ServerState().launched_run_ids()[0] == first
    assert [each.withdrawn for each in list_decisions(Workspace())] == [True]


@pytest.mark.parametrize(("since", "runs"), [("nothing", 4), ("an own run", 2), ("a deletion", 1)])
def test_an_earlier_releases_sample_grows_only_in_a_workspace_that_was_left_alone(steps, since, runs):
    for version in (1, 2):
        save_run(Workspace(), load(bundled("sample_cases") / f"technest_v{version}.jsonl"))
    if since == "an own run":
        save_run(Workspace(), load(steps))
    elif since == "a deletion":
        evalcore("runs", "delete", "TechNest v1")
    assert len(ServerState().launched_run_ids()) == runs
    assert list_decisions(Workspace()) == []


def test_looking_at_a_run_with_a_decision_leaves_the_others_sliders_alone(page, serve):
    open_board(page, serve())
    for run, passing in [("v2", 77), ("v3", 84), ("v1", 56), ("v2", 77)]:
        choose(page, "Run", f"TechNest {run}")
        expect(headline(page)).to_have_text(f"{passing} of 110 pass")


def test_a_deleted_sample_stays_away_until_it_is_asked_for(page, serve):
    first, *others = ServerState().launched_run_ids()
    evalcore("runs", "delete", first)
    assert ServerState().launched_run_ids() == others
    for run_id in others:
        evalcore("runs", "delete", run_id)
    page.goto(serve())
    expect(page.get_by_role("heading", name="No run is open yet")).to_be_visible()
    press(page, "Open the sample")
    expect(headline(page)).to_contain_text("of 110 pass")
    files = list(bundled("sample_cases").glob("technest_*.jsonl"))
    assert len(ServerState().launched_run_ids()) == len(list_runs(Workspace())) == len(files)


@pytest.mark.parametrize(
    ("screen", "button"), [("Data", "CSV"), ("Data", "Excel"), ("Decide", "Download the report")]
)
def test_the_export_of_a_deleted_run_is_refused(page, serve, steps, better, screen, button):
    open_board(page, serve(steps, better))
    go_to(page, screen)
    expect(page.get_by_role("button", name=button)).to_be_visible()
    settle(page)
    arrived = []
    page.on("download", lambda file: arrived.append(file))
    evalcore("runs", "delete", "steps")
    page.get_by_role("button", name=button).click()
    expect(toast(page, "steps was deleted in another tab")).to_be_in_viewport()
    settle(page)
    expect(page.get_by_role("button", name=button)).to_be_enabled()
    expect(page.get_by_role("button", name="Download the workbook")).to_have_count(0)
    assert not arrived


def test_a_preview_outlasts_a_reload_and_a_restart_and_is_hidden_from_visitors(
    page, browser, steps, tmp_path
):
    corrected = page.get_by_text("1 of 3 pass, 2 fail")
    with running_app(steps) as address:
        open_data(page, address)
        drop(page, "review.csv", STARS)
        choose(page, "Scale of stars", "0 to 5")
        choose(page, "Direction of faults", "Lower is better")
        page.reload()
        expect(corrected).to_be_visible()
    with running_app(steps, "--share") as address:
        open_board(page, f"{address}/data")
        assert "review" not in page.content()
    with running_app(steps) as address, browser.new_context() as other_browser:
        open_data(other := other_browser.new_page(), address)
        expect(other.get_by_role("combobox", name="Direction of faults")).to_have_value("Lower is better")
        assert len(copies()) == 1
        press(other, "Save and open")
        expect(headline(other)).to_have_text("1 of 3 pass")
        assert (waiting_files(Workspace()), copies()) == ([], [])

        go_to(other, "Data")
        drop(other, "back.csv", download(other, "CSV", tmp_path / "back.csv").read_bytes())
        press(other, "Save and open")
        expect(other.get_by_text("already in the workspace, as review.")).to_be_visible()


def test_a_click_on_a_preview_that_another_tab_changed_does_nothing(page, serve, steps, better):
    address = serve(steps)
    add_upload(Workspace(), "better.csv", better.read_bytes(), encode_options(ImportOptions()))
    open_data(page, address)
    drop(page, "review.csv", STARS)
    expect(page.get_by_role("heading", name="review.csv")).to_be_visible()
    open_data(other := page.context.new_page(), address)
    choose(other, "Scale of stars", "0 to 5")
    choose(page, "Direction of faults", "Lower is better")
    expect(toast(page, "changed in another tab")).to_be_visible()
    expect(page.get_by_role("combobox", name="Scale of stars")).to_have_value("0 to 5")
    assert decode_options(waiting_files(Workspace())[0].options) == ImportOptions(
        scales={"stars": Scale(0, 5)}
    )

    press(other, "Discard")
    press(page, "Save and open")
    expect(page.get_by_role("heading", name="better.csv")).to_be_visible()
    assert names() == ["steps"]

    copies()[0].write_bytes(better.read_bytes()[:500])
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("is gone or cut off")
    press(page, "Dismiss")
    assert (waiting_files(Workspace()), copies()) == ([], [])


def test_a_file_from_the_command_line_keeps_its_answers_until_its_flags_change(tmp_path):
    for flags, kept in [("first", "first"), ("first", "answered"), ("other", "other")]:
        add_path(Workspace(), tmp_path / "stars.csv", flags)
        (file,) = waiting_files(Workspace())
        assert file.options == kept
        save_options(Workspace(), file, "answered")


def test_options_of_every_kind_are_kept_and_unknown_ones_are_refused():
    options = ImportOptions(
        scales={"ä": Scale(1, 5, True)},
        common_scale=Scale(0, 10),
        words={"good": 1, "unsure": None},
        ignored=frozenset({"a", "b"}),
        summary_rows=False,
    )
    assert decode_options(encode_options(options)) == options
    for text in ("[2, {}]", '[1, {"from the future": true}]', "[1"):
        with pytest.raises(InputError, match="Bring the file again"):
            decode_options(text)
