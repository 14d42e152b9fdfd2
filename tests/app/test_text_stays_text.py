import pytest
from playwright.sync_api import expect

from tests.support.board import go_to, open_board
from tests.support.browser import settle
from tests.support.command import evalcore
from tests.support.hostile import write_hostile_results
from tests.support.team import choose_queue, label


@pytest.fixture
def assert_inert(page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    def check():
        text = page.locator("body").inner_text()
        assert "<img src=/leak" in text
        assert "😄" not in text
        assert "→ ]]" not in text
        # A link to a case holds its id, as a value in the query.
        links = "[href*=leak]:not([href*='/case?'], [href^='case?'])"
        assert page.locator(f"[src*=leak]:not([src^=data]), {links}, .katex").count() == 0
        assert page.evaluate("window.ran") is None
        assert [url for url in requests if "leak" in url and not url.startswith("data:")] == []

    return check


def test_on_every_screen(page, serve, tmp_path, assert_inert):
    open_board(
        page, serve(write_hostile_results(tmp_path), write_hostile_results(tmp_path, name="new", shift=5))
    )
    page.get_by_text("Errors by tag").click()
    expect(page.locator(".ec-table")).to_contain_text("<img src=/leak")
    assert_inert()
    for screen in ("Label", "Compare", "Data", "Decide"):
        go_to(page, screen)
        assert_inert()
    go_to(page, "Label")
    page.get_by_label("Labelling as").fill("![i](/leak) <img src=/leak> :smile:")
    choose_queue(page, "Second opinion")
    page.get_by_role("textbox", name="Note").fill("![i](/leak) <img src=/leak> :smile:")
    page.keyboard.press("Enter")
    noted = label(page, "f")
    assert_inert()
    page.get_by_label("Open a case by its id").fill(noted)
    page.keyboard.press("Enter")
    expect(page.locator(".ec-said")).to_contain_text("<img src=/leak>")
    assert_inert()
    go_to(page, "Decide")
    page.get_by_label("Name", exact=True).fill("![i](/leak)")
    page.get_by_label("Note", exact=True).fill("<img src=/leak>")
    page.get_by_role("button", name="Save the decision").click()
    expect(page.get_by_text("In force", exact=True)).to_be_visible()
    settle(page)
    assert_inert()
    page.get_by_role("button", name="Present").click()
    expect(page.get_by_role("button", name="Leave")).to_be_visible()
    settle(page)
    assert_inert()


def test_in_the_report(page, tmp_path, assert_inert):
    evalcore("report", write_hostile_results(tmp_path), "-o", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".name").first).to_contain_text("</script><img")
    assert_inert()
