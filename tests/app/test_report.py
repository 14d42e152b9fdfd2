import re
from base64 import b64decode
from xml.etree import ElementTree

from playwright.sync_api import expect

from tests.support.board import headline, metric_row, slider_point
from tests.support.command import evalcore


def test_the_report_works_offline_with_live_sliders_and_prints(page, steps, tmp_path):
    assert evalcore("report", steps, "--min-pass-rate", 0.4, "-o", tmp_path / "report.html").code == 0
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_role("heading", name="The gate holds")).to_be_visible()
    expect(page.locator(".tiles")).to_contain_text("17% of labelled bad answers get through")
    expect(page.locator(".ec-case").first).to_contain_text("reason 50")
    assert (
        page.locator("figure img").evaluate_all("images => images.map(image => image.naturalWidth > 0)")
        == [True] * 5
    )

    metric_row(page, "a").scroll_into_view_if_needed()
    page.mouse.move(*slider_point(page, "a", 0.5))
    page.mouse.down()
    page.mouse.move(*slider_point(page, "a", 0.9))
    expect(headline(page)).to_have_text("9 of 100 pass")
    page.mouse.up()
    page.get_by_role("button", name="Back to the decision").click()
    expect(headline(page)).to_have_text("49 of 100 pass")
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [page.url]

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 690, "height": 1000})
    assert page.evaluate("document.documentElement.scrollWidth") <= 690


def test_the_report_can_leave_out_all_case_texts(steps, tmp_path):
    for flags, present in [([], True), (["--no-texts"], False)]:
        evalcore("report", steps, *flags, "-o", tmp_path / "report.html")
        html = (tmp_path / "report.html").read_text("utf-8")
        assert [text in html for text in ("question 50", "answer 50", "reason 50", ">c50<")] == [present] * 4


def test_any_name_can_be_drawn(tmp_path):
    names = ["a" + "😄" * 60, "😄" * 60, "constructor", "__proto__", "a\x01\ufffe", "שלום"]
    header = ",".join(["topic", *(f"score.{name}" for name in names)])
    rows = [f"{name},0,0.2,0.4,0.6,0.8,1" for name in names * 3]
    (tmp_path / "names.csv").write_text("\n".join([header, *rows]), "utf-8")
    assert evalcore("report", tmp_path / "names.csv", "-o", tmp_path / "report.html").code == 0
    images = re.findall(r"svg\+xml;base64,([^\"]+)", (tmp_path / "report.html").read_text("utf-8"))
    drawn = [list(ElementTree.fromstring(b64decode(image)).itertext()) for image in images]
    assert [{"constructor", "__proto__", "שלום"} <= set(texts) for texts in drawn] == [True] * 3
