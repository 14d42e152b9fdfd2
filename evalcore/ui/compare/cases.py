"""The cases that differ between two runs, with both answers side by side."""

from dataclasses import replace

import numpy as np
import streamlit as st

from evalcore.analysis.cases import describe_cases
from evalcore.analysis.comparison import Comparison
from evalcore.analysis.pairing import Side
from evalcore.calibration.judge_comparison import LABEL_WORDS, JudgeComparison
from evalcore.policy.verdicts import Verdicts
from evalcore.run import Rows
from evalcore.ui.cases import SHORT_PAGE_SIZE, case_item, choose, current_page, opened_case, show_card
from evalcore.ui.view import kept

KINDS = {
    "broken": "Broken",
    "fixed": "Fixed",
    "undecided": "To or from unscored",
    "added": "Added",
    "removed": "Removed",
}
CARRIED = "Still differ once carried over"


def show_compared_cases(comparison: Comparison) -> None:
    counts = comparison.counts
    st.subheader(f"{counts['fixed']:,} fixed, {counts['broken']:,} broken", anchor=False)
    kinds = [kind for kind in KINDS if counts[kind] or kind != "undecided"]
    kind = st.pills(
        "Cases to list",
        kinds,
        format_func=lambda kind: f"{KINDS[kind]} ({counts[kind]:,})",
        required=True,
        label_visibility="collapsed",
        **kept("compared", next((kind for kind in kinds if counts[kind]), kinds[0]), kinds),
    )
    if not counts[kind]:
        st.info("No case here.", icon=":material/info:")
        return
    _show_pairs(comparison, _rows(comparison, kind), comparison.new_verdicts, f"compared {kind}")


def show_broken_answers(comparison: JudgeComparison) -> None:
    broken = comparison.broken_answers
    if len(broken.base_rows):
        st.subheader("Changed answers that broke", anchor=False)
        sides = [(comparison.base, broken.base_rows), (comparison.new, broken.new_rows)]
        _show_pairs(comparison, sides, comparison.breaking_verdicts, "compared broken answers")


def _show_pairs(comparison: Comparison, sides: list[tuple[Side, Rows]], after: Verdicts, key: str) -> None:
    total = len(sides[0][1])
    page = current_page(total, key, SHORT_PAGE_SIZE)
    described = [
        (side, describe_cases(comparison.base_verdicts if side is comparison.base else after, rows[page]))
        for side, rows in sides
    ]
    pairs = zip(described[0][1], described[-1][1], strict=True)
    run = described[-1][0].run
    items = [replace(case_item(run, case, old.verdict), row=index) for index, (old, case) in enumerate(pairs)]
    chosen = choose(items, total, key, SHORT_PAGE_SIZE)
    for column, (side, cases) in zip(opened_case(key).columns(2), described, strict=False):
        with column:
            show_card(side.run, cases[chosen], title=side.name)


def show_differing_cases(comparison: JudgeComparison) -> None:
    """One answer with each judge's verdict and reasons."""
    flips = comparison.flips
    still = comparison.carry_over.flips
    pairs = comparison.alike
    unscored = np.intersect1d(pairs.base_rows, comparison.pairs.base_rows[comparison.changes["undecided"]])
    kinds = {
        "Only the new judge passes": flips.now_pass,
        "Only the base passes": flips.now_fail,
        CARRIED: np.union1d(still.now_pass, still.now_fail)[: None if comparison.offers_carry_over else 0],
        KINDS["undecided"]: np.flatnonzero(np.isin(pairs.base_rows, unscored)),
    }
    if not (kinds := {kind: rows for kind, rows in kinds.items() if len(rows)}):
        return
    st.subheader("Where the judges differ", anchor=False)
    kind = st.pills(
        "Cases to list",
        kinds,
        format_func=lambda kind: f"{kind} ({len(kinds[kind]):,})",
        required=True,
        label_visibility="collapsed",
        **kept("differing", next(iter(kinds)), kinds),
    )
    key = f"differing {kind}"
    total = len(kinds[kind])
    verdicts = comparison.carry_over.verdicts if kind == CARRIED else comparison.new_verdicts
    page = comparison.most_telling_first(kinds[kind], verdicts)[current_page(total, key, SHORT_PAGE_SIZE)]
    before = describe_cases(comparison.base_verdicts, pairs.base_rows[page])
    after = describe_cases(verdicts, pairs.new_rows[page])
    items = []
    for index, (old, case, label) in enumerate(zip(before, after, comparison.labels()[page], strict=True)):
        item = case_item(comparison.new.run, replace(case, texts=old.texts | case.texts), old.verdict)
        words = f"Labelled {LABEL_WORDS[label]}" if label in LABEL_WORDS else "Not labelled"
        items.append(replace(item, row=index, note=" · ".join(filter(None, [words, item.note]))))
    chosen = choose(items, total, key, SHORT_PAGE_SIZE)
    sides = (comparison.base, before[chosen]), (comparison.new, after[chosen])
    for column, (side, case), shown in zip(
        opened_case(key).columns(2), sides, _metrics(comparison), strict=True
    ):
        results = tuple(result for result in case.results if result.metric in shown)
        with column:
            show_card(side.run, replace(case, results=results), title=side.name)


def _metrics(comparison: JudgeComparison) -> tuple[list[str], list[str]]:
    names = comparison.metrics_shown
    return names, [comparison.counterparts[name] for name in names]


def _rows(comparison: Comparison, kind: str) -> list[tuple[Side, Rows]]:
    if kind == "added":
        return [(comparison.new, comparison.added_rows)]
    if kind == "removed":
        return [(comparison.base, comparison.removed_rows)]
    changed = comparison.changes[kind]
    pairs = comparison.pairs
    return [(comparison.base, pairs.base_rows[changed]), (comparison.new, pairs.new_rows[changed])]
