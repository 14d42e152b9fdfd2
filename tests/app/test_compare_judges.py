from playwright.sync_api import expect

from tests.support.board import download, go_to, headline, open_board, press, type_threshold
from tests.support.command import evalcore
from tests.support.judges import GOOD, GRADES, LENIENT, write_judged


def test_a_tuned_policy_is_carried_over_to_a_lenient_judge(page, serve, tmp_path):
    new = write_judged(tmp_path / "new.csv", LENIENT)
    open_board(page, serve(write_judged(tmp_path / "old.csv", GRADES, GOOD), new))
    type_threshold(page, "Correctness", "0.6")
    expect(page.get_by_text("2 cases flipped since the pin")).to_be_visible()
    go_to(page, "Compare")
    expect(page.get_by_role("heading", name="it is the judge that changed")).to_be_visible()
    expect(page.get_by_text("bad answers that pass go from 1 to 5 of 12")).to_be_visible()
    expect(page.locator(".ec-case section p")).to_have_text(["old gave 5", "new gave 7"])
    policy = download(page, "Download the policy", tmp_path / "policy.toml")
    assert evalcore("check", new, "--policy", policy, "--json").json["passed"] == 19
    press(page, "Use it on Tune")
    expect(headline(page)).to_have_text("19 of 40 pass")
    expect(page.get_by_role("spinbutton").first).to_have_value("0.80")
    go_to(page, "Compare")
    expect(page.get_by_text("With Correctness at 0.80, none of the 40 verdicts changes")).to_be_visible()
    page.reload()  # The old sliders are gone, but the carried threshold is not taken for them.
    expect(page.get_by_text("the settings in the file of old: Correctness ≥ 0.50")).to_be_visible()
