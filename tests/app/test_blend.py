"""A blend on the board, in the app and in the report."""

from playwright.sync_api import expect

from evalcore.policy.decision import read_policy
from tests.support.board import download, go_to, headline, metric_row, open_board, press, slider_point
from tests.support.browser import settle


def weight(page, part):
    return page.get_by_role("spinbutton", name=f"Weight of {part}")


def test_a_blend_is_added_weighed_pinned_saved_and_removed(page, serve, steps, tmp_path):
    open_board(page, serve(steps))
    expect(metric_row(page, "b").locator(".word")).to_have_text("“yes”")
    press(page, "Add a blend")
    expect(page.locator(".metric").first).to_have_attribute("aria-label", "Blend")
    expect(headline(page)).to_have_text("49 of 100 pass")
    press(page, "Back to the pin")
    expect(metric_row(page, "Blend")).to_have_count(0)

    press(page, "Add a blend")
    for part in "ab":
        weight(page, part).fill("1")
        weight(page, part).press("Enter")
    page.mouse.move(*slider_point(page, "Blend", 0.5))
    page.mouse.down()
    page.mouse.move(*slider_point(page, "Blend", 0.7))
    page.mouse.up()
    press(page, "Make its parts score-only")
    expect(headline(page)).to_have_text("59 of 100 pass")
    expect(page.locator(".errors")).to_contain_text("34% of those that pass are bad")
    expect(metric_row(page, "a")).to_contain_text("counts as 50% of Blend")
    expect(page.get_by_text("The whole gate, as")).to_contain_text("as Blend moves")
    press(page, "Pin this policy")

    weight(page, "a").fill("3")  # It counts before the box is left.
    expect(headline(page)).to_have_text("40 of 100 pass")
    weight(page, "a").press("Enter")
    expect(page.get_by_role("heading", name="21 cases flipped since the pin")).to_be_visible()
    for key, flipped in [("ArrowUp", 22), ("ArrowDown", 21)]:
        weight(page, "a").press(key)
        expect(page.get_by_role("heading", name=f"{flipped} cases flipped since the pin")).to_be_visible()
    weight(page, "b").fill("-1")
    weight(page, "b").press("Enter")
    expect(metric_row(page, "Blend")).to_contain_text("A weight is a number of 0 or more")
    expect(weight(page, "b")).to_have_value("1")
    settle(page)
    open_board(page, page.url)
    expect(weight(page, "a")).to_have_value("3")
    press(page, "Back to the pin")
    expect(weight(page, "a")).to_have_value("1")

    press(page, "Remove the blend")
    expect(metric_row(page, "Blend")).to_have_count(0)
    expect(page.locator(".change")).to_contain_text("No metric gates")
    press(page, "Back to the pin")
    expect(headline(page)).to_have_text("59 of 100 pass")

    go_to(page, "Label")
    expect(page.get_by_text("The whole answer")).to_be_visible()
    expect(page.locator(".st-key-label-choices")).not_to_contain_text("Blend")
    go_to(page, "Decide")
    expect(page.locator(".tiles")).to_contain_text("34% of labelled answers that pass are bad, against 60%")
    policy = read_policy(download(page, "Download the policy", tmp_path / "policy.toml")).policy
    assert (policy.blends, policy.summary) == ({"Blend": {"a": 1, "b": 1}}, "Blend ≥ 0.70")

    page.goto(download(page, "Download the report", tmp_path / "report.html").as_uri())
    weight(page, "a").fill("3")
    expect(headline(page)).to_have_text("40 of 100 pass")
    page.get_by_role("button", name="Back to the decision").click()
    expect(headline(page)).to_have_text("59 of 100 pass")
