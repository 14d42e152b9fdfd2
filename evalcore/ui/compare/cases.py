"""The cases that differ between two runs, with both answers side by side."""

from dataclasses import replace

import streamlit as st

from evalcore.analysis.cases import CaseResult, describe_cases
from evalcore.analysis.comparison import Comparison, Side
from evalcore.report.rendering import case_card
from evalcore.run import Rows
from evalcore.ui.cases import case_item, choose, current_page

KINDS = {
    "broken": "Broken",
    "fixed": "Fixed",
    "undecided": "To or from unscored",
    "added": "Added",
    "removed": "Removed",
}
PAGE_SIZE = 5


def show_compared_cases(comparison: Comparison) -> None:
    counts = comparison.counts
    st.subheader(f"{counts['fixed']:,} fixed, {counts['broken']:,} broken", anchor=False)
    kinds = [kind for kind in KINDS if counts[kind] or kind != "undecided"]
    kind = st.segmented_control(
        "Cases to list",
        kinds,
        default=next((kind for kind in kinds if counts[kind]), kinds[0]),
        format_func=lambda kind: f"{KINDS[kind]} ({counts[kind]:,})",
        required=True,
        label_visibility="collapsed",
    )
    if not counts[kind]:
        st.info("No case here.", icon=":material/info:")
        return
    key = f"compared {kind}"
    page = current_page(counts[kind], key, PAGE_SIZE)
    described = [(side, _describe(comparison, side, rows[page])) for side, rows in _rows(comparison, kind)]
    pairs = zip(described[0][1], described[-1][1], strict=True)
    run = described[-1][0].run
    items = [replace(case_item(run, case, old.verdict), row=index) for index, (old, case) in enumerate(pairs)]
    chosen = choose(items, counts[kind], key, PAGE_SIZE)
    for column, (side, cases) in zip(st.columns(2), described, strict=False):
        column.html(str(case_card(side.run, cases[chosen], title=side.name)))


def _rows(comparison: Comparison, kind: str) -> list[tuple[Side, Rows]]:
    if kind == "added":
        return [(comparison.new, comparison.added_rows)]
    if kind == "removed":
        return [(comparison.base, comparison.removed_rows)]
    changed = comparison.changes[kind]
    pairs = comparison.pairs
    return [(comparison.base, pairs.base_rows[changed]), (comparison.new, pairs.new_rows[changed])]


def _describe(comparison: Comparison, side: Side, rows: Rows) -> list[CaseResult]:
    verdicts = comparison.base_verdicts if side is comparison.base else comparison.new_verdicts
    return describe_cases(verdicts, rows)
