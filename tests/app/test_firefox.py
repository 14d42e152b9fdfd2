"""The board and the report in Firefox, since a report is mailed to people whose browser we do not choose."""

from base64 import b64decode
from urllib.parse import parse_qs, urlsplit

import pytest
from selenium.webdriver import ActionChains, Keys

from evalcore.policy.rules import Rule
from evalcore.ui.address import decode_policy
from tests.support.command import evalcore
from tests.support.firefox import running_firefox

HEADLINE = ".headline strong"
ROW = '[role="group"][aria-label="a"]'


@pytest.fixture(scope="module")
def one_firefox():
    with running_firefox() as firefox:
        yield firefox


@pytest.fixture
def firefox(one_firefox):
    one_firefox.driver.get("about:blank")
    one_firefox.errors.clear()
    return one_firefox


def expect_passing(firefox, cases):
    firefox.wait_until(lambda: firefox.find(HEADLINE).text == f"{cases} of 100 pass", f"Not {cases} of 100")


def pointer_at(firefox, threshold):
    """An action that has yet to be performed. Selenium measures from an element's centre."""
    plot = firefox.find(f"{ROW} .plot")
    offset = plot.rect["width"] * (threshold * 100 / 105 - 0.5)
    return ActionChains(firefox.driver, duration=0).move_to_element_with_offset(plot, round(offset), 0)


def drag_from_half(firefox):
    expect_passing(firefox, 49)
    firefox.driver.execute_script("arguments[0].scrollIntoView({ block: 'center' })", firefox.find(ROW))
    pointer_at(firefox, 0.5).click_and_hold().perform()
    for threshold, passing in [(0.7, 29), (0.2, 79), (0.9, 9)]:
        pointer_at(firefox, threshold).perform()
        expect_passing(firefox, passing)  # The button is still held.
    ActionChains(firefox.driver).release().perform()


def type_threshold(firefox, text):
    box = firefox.find(f"{ROW} [type=number]")
    box.send_keys(Keys.CONTROL, "a")
    box.send_keys(text, Keys.ENTER)


def switch_to_strict(firefox):
    firefox.find(f"{ROW} label:has([data-switch=strict])").click()


def expect_in_python(firefox, rule):
    """The server writes the policy that it has heard of into the address."""

    def heard():
        words = parse_qs(urlsplit(firefox.driver.current_url).query).get("policy", [])
        return [decode_policy(word).rule("a") for word in words] == [rule]

    firefox.wait_until(heard, f"The address does not say {rule}")


def test_a_script_error_would_be_noticed(firefox, tmp_path):
    (page := tmp_path / "faulty.html").write_text("<script>(async () => later())(); atOnce()</script>")
    firefox.driver.get(page.as_uri())
    firefox.wait_until(lambda: len(firefox.errors) == 2, "The two errors were not both heard of")
    assert sorted(firefox.errors) == [
        f"ReferenceError: {name} is not defined" for name in ("atOnce", "later")
    ]


def test_the_board_in_the_app(firefox, serve, steps):
    firefox.driver.get(serve(steps))
    drag_from_half(firefox)
    expect_in_python(firefox, Rule(0.9))
    type_threshold(firefox, "0.755")
    expect_passing(firefox, 23)
    expect_in_python(firefox, Rule(0.755))
    switch_to_strict(firefox)
    expect_passing(firefox, 0)
    expect_in_python(firefox, Rule(0.755, strict=True))
    assert firefox.errors == []


def test_the_report(firefox, steps, tmp_path):
    evalcore("report", steps, "--min-pass-rate", 0.4, "-o", tmp_path / "report.html")
    firefox.driver.get((tmp_path / "report.html").as_uri())
    firefox.expect_text("h1", "The gate holds")
    drag_from_half(firefox)
    type_threshold(firefox, "0.755")
    expect_passing(firefox, 23)
    switch_to_strict(firefox)
    expect_passing(firefox, 0)
    firefox.find("[data-action=restore]").click()
    expect_passing(firefox, 49)

    folded = b64decode(firefox.driver.print_page())
    firefox.find(".fold:has(.ec-case) > summary").click()
    firefox.expect_text(".ec-case", "reason 50")
    assert firefox.find("figure img").get_property("naturalWidth") > 0
    # It prints the same pages whether or not a fold is open. Only its date differs.
    assert len(folded) == pytest.approx(len(b64decode(firefox.driver.print_page())), rel=0.01)
    assert firefox.errors == []
