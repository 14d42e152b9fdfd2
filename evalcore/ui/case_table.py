"""Cases of the open run: a page of them on the left, and the chosen one in full on the right."""

import streamlit as st

from evalcore.analysis.cases import Case, describe_cases, lowest_first
from evalcore.analysis.wording import shortened
from evalcore.report.case_card import case_card
from evalcore.run import Floats, Rows
from evalcore.ui import session
from evalcore.ui.paging import Item, choose, current_page


def case_item(case: Case, verdict: str = "") -> Item:
    findings = case.causes or [found for found in case.findings if found.rule.gates]
    scores = " · ".join(f"{found.metric} {found.score}" for found in findings[:3])
    title = shortened(case.texts.get("input", ""), 160) or case.id
    answer = shortened(case.texts.get("actual_output", ""), 200)
    return Item(case.row, case.state, verdict or case.marked, title, answer, scores)


def show_cases(rows: Rows, key: str, *, rank: Floats | None = None, empty: str = "No case here.") -> None:
    """`rank` has a number for every case of the run, and the lowest come first. `empty` is Markdown."""
    if not len(rows):
        st.info(empty, icon=":material/info:")
        return
    run, page = session.run(), current_page(len(rows), key)
    shown = (rows if rank is None else lowest_first(rows, rank, page.stop))[page]
    cases = {case.row: case for case in describe_cases(run, session.policy(), session.verdicts(), shown)}
    left, right = st.columns(2, gap="medium")
    with left:
        chosen = choose([case_item(case) for case in cases.values()], len(rows), key)
    right.html(str(case_card(run, cases[chosen])))
