"""No chart drops a name, shows two names alike, or leaves out rows in silence."""

from xml.etree import ElementTree

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore.analysis.history import history_of
from evalcore.charts.comparison import tag_change_chart
from evalcore.charts.history import metric_history_chart, rate_history_chart
from evalcore.charts.names import short_names, width
from evalcore.charts.rates import strict_chart
from evalcore.charts.standalone import to_svg
from evalcore.policy.decision import Decision
from evalcore.policy.rules import Policy
from tests.support.runs import make_run


def drawn(figure):
    texts = ElementTree.fromstring(to_svg(figure)).iter("{http://www.w3.org/2000/svg}text")
    return [" ".join(text.itertext()) for text in texts if text.get("opacity") != "0"]


def changes(values):
    return pd.DataFrame({"value": values, "cases": 10, "base": 0.5, "new": 0.6})


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["prices", "refunds"], ["prices", "refunds"]),
        (["support-nightly-2026-03-01", "support-nightly-2026-03-02"], ["…2026-03-01", "…2026-03-02"]),
        (
            ["large judge of correctness", "small judge of correctness"],
            ["large…correctness", "small…correctness"],
        ),
        (["a name that has nothing in common", "tone"], ["a name that has…", "tone"]),
        (["two  spaces", "two spaces"], ["two spaces (2)", "two spaces"]),
    ],
)
def test_a_long_name_keeps_what_sets_it_apart(names, labels):
    assert list(short_names(names, 18).values()) == labels


@given(st.lists(st.text("ab -_…(2)語\n", max_size=60) | st.text(max_size=60), unique=True, max_size=8))
def test_labels_are_short_and_all_differ(names):
    labels = short_names(names, 40)
    assert len(set(labels.values())) == len(names)
    assert all(width(label) <= 40 + len(" (8)") for label in labels.values())


def test_any_name_is_drawn_as_it_is():
    names = [
        "constructor",
        "if",
        'say "if"',
        "ends in ",
        'it\'s "so"',
        "a\\b",
        "datum.value]",
        "😄 日本語",
        "0",
    ]
    assert set(map(str.strip, names)) <= set(drawn(tag_change_chart(changes(names), "old", "new")))


def test_every_row_of_a_chart_is_named():
    names = [f"Answer correctness against the reference, as judge {number} sees it" for number in range(14)]
    modes = pd.DataFrame({"metric": names, "mode": "graded", "rule": "", "passed": 1, "rate": 0.5})
    for figure in (strict_chart(modes), tag_change_chart(changes(names), "old", "new")):
        assert len({text for text in drawn(figure) if "sees it" in text}) == 14
        assert figure.note == ""


def test_a_chart_says_what_it_leaves_out():
    figure = tag_change_chart(changes([f"topic {number}" for number in range(20)]), "old", "new")
    assert sum(text.startswith("topic") for text in drawn(figure)) == 15
    assert figure.note == "The 15 of 20 values that fell most or rose least are shown."

    scores = {f"metric {number}": [0.2, 0.9] for number in range(10)}
    runs = [make_run(scores, name=f"night {number}") for number in range(20)]
    history = history_of(runs, Decision(Policy.of(runs[0])))
    figure = rate_history_chart(history, [])
    assert [text for text in drawn(figure) if "night" in text] == [f"night {at}" for at in range(1, 20, 2)]
    assert figure.note.startswith("All 20 runs are drawn, and 10 are named.")
    assert metric_history_chart(history).note.startswith("The first 8 of 10 metrics are shown")


def test_a_run_is_named_under_its_point():
    runs = [make_run({"a": [0.2, 0.9]}, name=f"v{number}") for number in range(3)]
    figure = rate_history_chart(history_of(runs, Decision(Policy.of(runs[0]))), [])
    texts = ElementTree.fromstring(to_svg(figure)).iter("{http://www.w3.org/2000/svg}text")
    assert [text.get("text-anchor") for text in texts if text.text in ("v0", "v1", "v2")] == ["middle"] * 3
