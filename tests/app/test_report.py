import gzip
import re
from base64 import b64decode
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

import evalcore as library
from evalcore.charts.standalone import overview_charts, to_svg
from tests.support.board import headline, metric_row, slider_point, type_threshold
from tests.support.command import evalcore

SAMPLE = Path(__file__).parents[2] / "sample_cases" / "technest_v1.jsonl"
COUNT = re.compile(r"\d+ of \d+")


def repeats(text):
    """The counts, and the sentences of five words or more, that a text has more than once."""
    sentences = [part for part in re.split(r"(?<=\.)\s+|\n", text) if len(part.split()) >= 5]
    return {fact: times for fact, times in Counter([*COUNT.findall(text), *sentences]).items() if times > 1}


def open_report(page, folder, *arguments):
    assert evalcore("report", *arguments, "-o", folder / "report.html").code == 0
    page.goto((folder / "report.html").as_uri())
    expect(headline(page)).to_contain_text("pass")


def write_wide(folder):
    """Twelve gating metrics, and five tags of twenty values each."""
    header = [*(f"topic {tag}" for tag in "ABCDE"), *(f"score.m{number:02}" for number in range(12)), "label"]
    rows = [
        [*[f"value {row % 20}"] * 5, *[str(0.3 + row % 7 / 10)] * 12, "pass" if row % 7 > 2 else "fail"]
        for row in range(200)
    ]
    (folder / "wide.csv").write_text("\n".join(map(",".join, [header, *rows])))
    return folder / "wide.csv"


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
        == [True] * 3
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

    page.set_viewport_size({"width": 390, "height": 720})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 690, "height": 1000})
    assert page.evaluate("document.documentElement.scrollWidth") <= 690


def test_the_report_can_leave_out_all_case_texts(steps, tmp_path):
    for flags, present in [([], True), (["--no-texts"], False)]:
        evalcore("report", steps, *flags, "-o", tmp_path / "report.html")
        html = (tmp_path / "report.html").read_text("utf-8")
        assert [text in html for text in ("question 50", "answer 50", "reason 50", ">c50<")] == [present] * 4


def test_without_texts_it_holds_no_tag_that_could_identify_a_case(page, tmp_path):
    rows = [
        f"{row / 100},{('prices', 'refunds')[row % 2]},client{row % 30}@example.com" for row in range(100)
    ]
    (file := tmp_path / "clients.csv").write_text("\n".join(["score.a,topic,client", *rows]))
    for flags, present in [([], True), (["--no-texts"], False)]:
        open_report(page, tmp_path, file, *flags)
        packed = re.search(r'"scores": "(.*?)"', content := page.content())[1]
        unpacked = gzip.decompress(b64decode(packed))
        assert (b"refunds" in unpacked, b"@example.com" in unpacked) == (True, present)
    assert "@example.com" not in content
    expect(page.get_by_text("So are the tags with many values: client.")).to_be_visible()


def test_any_name_can_be_drawn(tmp_path):
    names = ["a" + "😄" * 60, "😄" * 60, "constructor", "__proto__", "a\x01\ufffe", "שלום"]
    header = ",".join(["topic", *(f"score.{name}" for name in names)])
    rows = [f"{name},0,0.2,0.4,0.6,0.8,1" for name in names * 3]
    (tmp_path / "names.csv").write_text("\n".join([header, *rows]), "utf-8")
    assert evalcore("report", tmp_path / "names.csv", "-o", tmp_path / "report.html").code == 0
    figures = overview_charts(library.check(library.load(tmp_path / "names.csv")))
    drawn = [list(ElementTree.fromstring(to_svg(figure)).itertext()) for _, figure in figures]
    assert [{"constructor", "__proto__", "שלום"} <= set(texts) for texts in drawn] == [True] * 3


@pytest.mark.parametrize(
    "aim", [None, ["--max-false-pass", 0.3, "--min-pass-rate", "auto"], ["--max-bad-share", 0.25, "--blend"]]
)
def test_the_report_says_each_fact_once(page, tmp_path, aim):
    if aim:
        assert evalcore("tune", SAMPLE, *aim, "-o", tmp_path / "policy.toml").code == 0
    open_report(
        page, tmp_path, SAMPLE, "--no-texts", *(["--policy", tmp_path / "policy.toml"] if aim else [])
    )
    in_sight = page.locator("body").inner_text()
    assert ("with 95% confidence" in in_sight, page.locator("header li").count()) == (bool(aim), 0)
    assert in_sight.index("The gate") < in_sight.index("answers that pass are bad") < in_sight.index("Drag")
    passing = COUNT.search(headline(page).inner_text())[0]
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    # Two metrics or two tag values may be alike, and each has a row of its own.
    page.locator(".metrics, .by-tag").evaluate_all("(lists) => lists.forEach((list) => list.remove())")
    whole = page.locator("body").inner_text()
    assert ("overall labels:" in in_sight, "overall labels:" in whole) == (False, True)
    assert repeats(whole) == {passing: 2}  # The verdict's reason, and the counter that the sliders move.


def test_the_boards_errors_appear_once_they_differ_from_the_cards(page, steps, tmp_path):
    open_report(page, tmp_path, steps)
    expect(page.get_by_text("of those that pass are bad")).to_be_hidden()
    type_threshold(page, "a", "0.4")
    expect(page.get_by_text("34% of those that pass are bad")).to_be_visible()


@pytest.mark.parametrize("scripts", [True, False])
def test_warnings_are_in_sight_and_the_folds_print(browser, steps, tmp_path, scripts):
    evalcore("report", steps, "--threshold", "b=0", "-o", tmp_path / "report.html")
    with browser.new_context(java_script_enabled=scripts) as context:
        page = context.new_page()
        page.goto((tmp_path / "report.html").as_uri())
        for warning in ("b has a threshold of 0", "b may be little better than a coin toss"):
            expect(page.get_by_text(warning)).to_be_visible()
        if scripts:
            expect(headline(page)).to_be_visible()
        expect(page.get_by_text("100 overall labels")).to_be_hidden()
        folded = page.pdf()
        expect(page.locator(".fold[open]")).to_have_count(0)
        for fold in page.locator(".fold > summary").all():
            fold.click()
        assert len(folded) == pytest.approx(len(page.pdf()), rel=0.01)


def test_the_report_says_what_it_leaves_out(page, tmp_path):
    open_report(page, tmp_path, write_wide(tmp_path))
    expect(page.locator(".rules span")).to_have_count(12)
    expect(page.locator(".by-tag")).to_contain_text("15 of 20")
    expect(page.locator(".curves")).to_contain_text("of 12")
    expect(page.locator("figure").nth(3)).to_contain_text("4 of 12 metrics have such a chart")


def test_so_do_the_charts_that_a_notebook_shows(tmp_path):
    figures = dict(overview_charts(library.check(library.load(write_wide(tmp_path)))))
    assert figures["Graded against strict"].data["modes"]["metric"].nunique() == 12
    lowest = "The lowest 15 of 20 values are shown."
    assert {title: figure.note for title, figure in figures.items() if figure.note} == {
        "Pass rate against threshold": "8 of 12 metrics are shown, which leaves out m08, m09, m10 and m11.",
        **{f"Pass rate by topic {tag}": lowest for tag in "ABC"},
        "Pass rate by topic D": f"{lowest} 4 of 5 tags have such a chart, which leaves out topic E.",
        "Mistakes by m03": "4 of 12 metrics have such a chart, which leaves out m04, m05, m06, m07, m08, m09,"
        " m10 and m11.",
    }
