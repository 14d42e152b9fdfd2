"""Working the live board as a user does."""

from playwright.sync_api import expect

from tests.support.browser import settle


def open_board(page, address):
    page.goto(address)
    expect(headline(page)).to_contain_text("pass")
    settle(page)


def headline(page):
    return page.locator(".headline strong")


def metric_row(page, name):
    return page.get_by_role("group", name=name, exact=True)


def slider_point(page, name, threshold):
    """Where the thumb stands for this threshold."""
    plot = metric_row(page, name).locator(".plot").bounding_box()
    return plot["x"] + plot["width"] * threshold * 100 / 105, plot["y"] + plot["height"] / 2


def type_threshold(page, name, text):
    box = metric_row(page, name).get_by_role("spinbutton").first
    box.fill(text)
    box.press("Enter")


def open_more_controls(page):
    """The board's flaky switches, and each metric's own errors."""
    page.get_by_role("button", name="More controls").click()


def open_advice(page):
    """The fold with the whole recommendation, its goals and Apply."""
    fold = page.locator(".st-key-advice details").first
    if fold.get_attribute("open") is None:
        fold.locator("summary").first.click()
    settle(page)


def go_to(page, screen):
    page.get_by_role("link", name=screen).first.click()
    settle(page)


def press(page, name):
    settle(page)  # During a rerun, a button that moves is on the page twice.
    page.get_by_role("button", name=name).click()
    settle(page)


def download(page, button, path):
    with page.expect_download() as arriving:
        page.get_by_role("button", name=button).click()
    arriving.value.save_as(path)
    return path


def choose(page, box, option):
    settle(page)
    field = page.get_by_role("combobox", name=box)
    field.evaluate("(field) => field.scrollIntoView({ block: 'center' })")
    settle(page)  # A scroll closes an open list, so it must end first.
    field.click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)
