"""The example notebook: run whole, and dragged in a real JupyterLab in Chromium."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

import evalcore
from evalcore.policy.decision import read_policy
from tests.support.board import headline, metric_row, slider_point
from tests.support.hostile import write_hostile_results
from tests.support.jupyter import run_cell, running_lab, wait_for_kernel

ROOT = Path(__file__).parents[1]
FACTS = "Expected Facts"


@pytest.fixture
def example(tmp_path):
    """A copy, since the notebook writes files beside itself."""
    shutil.copytree(ROOT / "sample_cases", tmp_path / "sample_cases")
    (tmp_path / "docs").mkdir()
    return Path(shutil.copy(ROOT / "docs/example.ipynb", tmp_path / "docs"))


def test_the_notebook_shows_tables_and_charts_and_hands_a_policy_over(example):
    notebook = nbformat.read(example, as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": example.parent}}).execute()
    shown = {
        cell.source.splitlines()[-1]: [output.get("data", {}) for output in cell.outputs]
        for cell in notebook.cells
        if cell.cell_type == "code"
    }
    for result in ("old", "advice", "result", "evalcore.compare(old, new, tuner.policy)"):
        assert any("<table" in data.get("text/html", "") for data in shown[result]), result
        assert any(kind.startswith("application/vnd.vegalite") for data in shown[result] for kind in data)
    assert "The gate holds." in shown["result"][0]["text/plain"]
    old = evalcore.load(ROOT / "sample_cases/technest_v1.jsonl")
    assert read_policy(example.with_name("policy.toml")).evidence.expected
    assert (
        str(evalcore.check(old, example.with_name("policy.toml")).counts) in shown["tuner"][0]["text/plain"]
    )
    assert "The gate holds" in example.with_name("report.html").read_text("utf-8")


def passing(threshold):
    run = evalcore.load(ROOT / "sample_cases/technest_v1.jsonl")
    return f"{evalcore.check(run, thresholds={FACTS: threshold}).counts.passed} of 110 pass"


def typed_box(view, metric):
    return metric_row(view, metric).get_by_role("spinbutton").first


def heard(view):
    expect(view.locator(".waiting")).to_be_empty()


def test_the_sliders_in_jupyterlab(example, tmp_path, page):
    """One test, since starting JupyterLab is most of its cost."""
    hosts = set()
    page.on("request", lambda request: hosts.add(urlsplit(request.url.removeprefix("blob:")).hostname))
    with running_lab(tmp_path) as address_of:
        page.goto(address_of("docs/example.ipynb"))
        wait_for_kernel(page)
        run_cell(page, "old = evalcore.load")
        view = run_cell(page, "tuner = evalcore.tuner(old)")
        drag_and_read_in_python(page, view)
        set_from_python(page, view)
        type_without_setting_off_shortcuts(page, view)
        tune_a_blend_in_two_views(page, view)
        tune_a_second_run_that_comes_in_pieces(page, view, write_hostile_results(example.parent))
        reload_and_go_on(page, view)
    assert hosts <= {"127.0.0.1", None}


def drag_and_read_in_python(page, view):
    expect(headline(view)).to_have_text(passing(0.7))
    metric_row(view, FACTS).evaluate("(row) => row.scrollIntoView({ block: 'center' })")
    metric_row(view, FACTS).hover()  # It waits for the scrolling to end.
    page.mouse.move(*slider_point(view, FACTS, 0.7))
    page.mouse.down()
    assert len({passing(threshold) for threshold in (0.7, 0.97, 0.3)}) == 3
    for threshold in (0.97, 0.3):
        page.mouse.move(*slider_point(view, FACTS, threshold), steps=3)
        expect(headline(view)).to_have_text(passing(threshold))
    page.mouse.up()
    heard(view)
    expect(run_cell(page, "tuner.thresholds")).to_contain_text(f"'{FACTS}': 0.3,")


def set_from_python(page, view):
    run_cell(page, f"tuner.thresholds = {{{FACTS!r}: 0.97}}")
    expect(metric_row(view, FACTS).get_by_role("slider")).to_have_value("0.97")
    expect(headline(view)).to_have_text(passing(0.97))


def type_without_setting_off_shortcuts(page, view):
    """Outside a box, 1 makes the cell a heading and an arrow goes to the next cell."""
    code_cells = page.locator(".jp-CodeCell").count()
    typed_box(view, FACTS).click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("0.1\n")
    expect(headline(view)).to_have_text(passing(0.1))
    metric_row(view, FACTS).get_by_role("slider").press("ArrowUp")
    expect(typed_box(view, FACTS)).to_have_value("0.11")
    expect(page.locator(".jp-CodeCell")).to_have_count(code_cells)
    heard(view)


def tune_a_blend_in_two_views(page, view):
    other = run_cell(page, "tuner.policy = evalcore.recommend(old, blend=True).policy\ntuner")
    typed_box(other, "Blend").fill("0.25")
    typed_box(other, "Blend").press("Enter")
    expect(typed_box(view, "Blend")).to_have_value("0.25")
    heard(view)
    in_python = run_cell(page, "evalcore.check(old, tuner.policy).counts.passed")
    expect(in_python.locator("pre")).to_have_text(headline(view).inner_text().split()[0])
    other.get_by_role("button", name="Remove the blend").click()
    expect(metric_row(view, "Blend")).to_have_count(0)
    other.get_by_role("button", name="Back to the pin").click()
    expect(headline(view)).to_have_text(passing(0.7))


def tune_a_second_run_that_comes_in_pieces(page, view, results):
    source = "import evalcore.notebook.tuner\nevalcore.notebook.tuner.PIECE_SIZE = 100\n"
    second = run_cell(page, f"{source}evalcore.tuner(evalcore.load({results.name!r}))")
    expect(headline(second)).to_have_text("20 of 40 pass")
    expect(second.locator(".run-name")).to_contain_text("<img src=/leak")
    expect(second.locator("img, a")).to_have_count(0)
    page.add_style_tag(content=".board, .headline, strong { display: none !important }")
    expect(headline(second)).to_be_visible()
    expect(headline(view)).to_have_text(passing(0.7))


def reload_and_go_on(page, view):
    run_cell(page, f"tuner.thresholds = {{{FACTS!r}: 0.3}}")
    page.evaluate("() => jupyterapp.shell.currentWidget.context.save()")
    page.reload()
    expect(headline(view)).to_have_text(passing(0.3))
    typed_box(view, FACTS).fill("0.45")
    typed_box(view, FACTS).press("Enter")
    heard(view)
    expect(run_cell(page, "tuner.thresholds")).to_contain_text(f"'{FACTS}': 0.45,")
