from playwright.sync_api import expect

from tests.support.board import choose, download, go_to, headline, open_board, press, type_threshold
from tests.support.browser import running_app, settle
from tests.support.command import evalcore


def save_as(page, name):
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Note", exact=True).fill(f"Why {name}.")
    page.get_by_role("button", name="Save the decision").click()
    expect(page.get_by_test_id("stText").filter(has_text=f"Why {name}.")).to_be_visible()
    settle(page)


def test_a_decision_is_logged_exported_enforced_and_restored(page, steps, tmp_path):
    with running_app(steps) as address:
        open_board(page, address)
        go_to(page, "Decide")
        expect(page.get_by_role("heading", name="The gate fails")).to_be_visible()
        page.get_by_label("Percent of all cases that must pass").fill("45")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="The gate holds")).to_be_visible()
        save_as(page, "Loose")
        loose = download(page, "Download the policy", tmp_path / "loose.toml")
        assert evalcore("check", steps, "--policy", loose).code == 0

        go_to(page, "Tune")
        type_threshold(page, "a", "0.52")
        expect(page.get_by_text("2 cases flipped since the pin")).to_be_visible()
        go_to(page, "Decide")
        choose(page, "Add a need for a tag", "topic: prices")
        expect(page.get_by_role("heading", name="The gate fails")).to_be_visible()
        save_as(page, "Tight")
        expect(page.get_by_text("The verdict differs on 2 cases")).to_be_visible()
        tight = download(page, "Download the policy", tmp_path / "tight.toml")
        ran = evalcore("check", steps, "--policy", tight, "--json")
        assert (ran.code, ran.json["passed"]) == (1, 47)
        assert "Why Tight." in download(page, "Download the report", tmp_path / "report.html").read_text(
            "utf-8"
        )

    with running_app(steps) as address:
        open_board(page, address)
        go_to(page, "Decide")
        page.get_by_role("button", name="Restore").last.click()
        expect(page.get_by_role("heading", name="The gate holds")).to_be_visible()
        page.locator("input[type=file]").set_input_files(steps)
        expect(page.get_by_text("is not a policy file")).to_be_visible()
        page.locator("input[type=file]").set_input_files(tight)
        expect(page.get_by_role("heading", name="The gate fails")).to_be_visible()
        settle(page)
        assert (
            download(page, "Download the policy", tmp_path / "again.toml").read_bytes() == tight.read_bytes()
        )
        go_to(page, "Tune")
        expect(headline(page)).to_have_text("47 of 100 pass")


def test_a_download_holds_the_change_made_just_before_it(page, serve, steps, tmp_path):
    open_board(page, serve(steps))
    go_to(page, "Decide")
    needed = page.get_by_label("Percent of all cases that must pass")
    needed.fill("31.25")  # No Enter: the click on the button is what sends the number.
    assert "0.3125" in download(page, "Download the policy", tmp_path / "policy.toml").read_text()
    needed.fill("43.75")
    report = download(page, "Download the report", tmp_path / "report.html").read_text("utf-8")
    assert "43.75%" in report
    assert "steps answer" in report
    page.get_by_text("Leave out all case texts").click()
    report = download(page, "Download the report", tmp_path / "bare.html").read_text("utf-8")
    assert "steps answer" not in report


def test_a_decision_outlives_a_reload_and_is_in_force_in_a_new_tab(page, serve, steps, tmp_path):
    open_board(page, address := serve(steps))
    for threshold, flips in [("0.6", 10), ("0.7", 20)]:
        type_threshold(page, "a", threshold)
        expect(page.get_by_text(f"{flips} cases flipped since the pin")).to_be_visible()
    go_to(page, "Decide")
    save_as(page, "March")
    saved = download(page, "Download the policy", tmp_path / "saved.toml")
    page.reload()
    expect(page.get_by_text("In force", exact=True)).to_be_visible()
    assert download(page, "Download the policy", tmp_path / "again.toml").read_text() == saved.read_text()

    page.go_back()
    expect(headline(page)).to_have_text("29 of 100 pass")
    settle(page)
    page.go_back()
    expect(page).to_have_url("about:blank")

    open_board(page, address)
    expect(headline(page)).to_have_text("29 of 100 pass")


def test_compare_shows_both_answers_under_the_tuned_policy(page, serve, steps, better):
    open_board(page, serve(steps, better))
    type_threshold(page, "a", "0.95")
    expect(page.get_by_text("45 cases flipped since the pin")).to_be_visible()
    go_to(page, "Compare")
    expect(page.get_by_text("better passes 14 of 100 matched cases; steps passes 4.")).to_be_visible()
    expect(page.get_by_text("unlikely to be noise")).to_be_visible()
    expect(page.get_by_text("10 fixed, 0 broken")).to_be_visible()
    expect(page.locator(".ec-actual_output")).to_contain_text(["steps answer 85", "better answer 85"])


def test_decide_proposes_the_fewest_cases_and_they_outlast_a_reload(page, serve, steps, tmp_path):
    open_board(page, serve(steps))
    go_to(page, "Decide")
    choose(page, "Add a need for a tag", "topic: prices")
    press(page, "Require them")
    page.reload()
    expect(page.get_by_label("Fewest cases in all")).to_have_value("90")
    expect(page.get_by_label("Fewest cases with topic")).to_have_value("50")
    settle(page)
    policy = download(page, "Download the policy", tmp_path / "policy.toml")
    steps.write_text(steps.read_text().rpartition("\n")[0])
    ran = evalcore("check", steps, "--policy", policy)
    assert (ran.code, "at least 50 cases with topic = prices" in ran.out) == (2, True)
    page.get_by_label("Fewest cases in all").fill("101")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="The gate cannot decide")).to_be_visible()


def test_a_loaded_policy_turns_a_saved_run_round_and_warns_on_every_screen(page, serve, tmp_path):
    (results := tmp_path / "harm.csv").write_text("id,score.A\n1,0.95\n2,0.9\n3,0.1")
    (policy := tmp_path / "policy.toml").write_text(
        "version = 1\n[metrics.A]\nthreshold = 0.7\nlower_is_better = true\n"
        '[evidence]\nrun = "v1"\npassed = 900\nfailed = 0\nunscored = 0'
    )
    open_board(page, serve(results))
    expect(headline(page)).to_have_text("2 of 3 pass")
    go_to(page, "Decide")
    page.locator("input[type=file]").set_input_files(policy)
    expect(page.get_by_text("the policy was chosen on 900")).to_be_visible()
    go_to(page, "Tune")
    expect(headline(page)).to_have_text("1 of 3 pass")
    expect(page.get_by_text("the policy was chosen on 900")).to_be_visible()
    type_threshold(page, "A", "0.6")
    expect(page.get_by_text("This is the pinned policy")).to_have_count(0)
    settle(page)
    page.reload()
    expect(headline(page)).to_have_text("1 of 3 pass")


def test_an_open_run_shows_the_warnings_of_a_later_import(page, serve, tmp_path):
    (results := tmp_path / "night.csv").write_text("id,score.A\nx,0.9\ny,0.7\n")
    open_board(page, serve(results))
    results.write_text(results.read_text() + "Mean,0.8\n")
    assert evalcore("import", results).code == 0
    page.reload()
    expect(page.get_by_text("Row 4 sums up the rows above")).to_be_visible()
