"""Cases of the open run: a page of them on the left, and the chosen one in full on the right."""

import streamlit as st

from evalcore.analysis.cases import Case, describe_cases, lowest_first
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import State
from evalcore.report.case_card import case_card
from evalcore.run import Floats, Rows
from evalcore.ui import session
from evalcore.ui.paging import Item, choose, current_page
from evalcore.wording import shortened


def case_item(case: Case, before: State | None = None) -> Item:
    findings = case.causes or [found for found in case.findings if found.rule.gates]
    scores = " · ".join(f"{found.metric} {found.score}" for found in findings[:3])
    title = shortened(case.question, 160) or case.id
    answer = shortened(case.texts.get("actual_output", ""), 200)
    was = "" if before is None or before is case.state else f"was {before.word}"
    return Item(case.row, case.state, case.marked, was, title, answer, scores)


def show_cases(
    rows: Rows,
    key: str,
    *,
    rank: Floats | None = None,
    empty: str = "No case here.",
    under: Policy | None = None,
    before: Policy | None = None,
) -> None:
    """`rank` has a number for every case of the run, and the lowest come first. `empty` is Markdown.

    Verdicts are `under` the current policy by default. A case that had another one `before` says so.
    """
    if not len(rows):
        st.info(empty, icon=":material/info:")
        return
    run, page, policy = session.run(), current_page(len(rows), key), under or session.policy()
    shown = (rows if rank is None else lowest_first(rows, rank, page.stop))[page]
    cases = {case.row: case for case in describe_cases(run, policy, session.verdicts(policy), shown)}
    earlier = session.verdicts(before or policy).cases
    left, right = st.columns(2, gap="medium")
    with left:
        chosen = choose([case_item(case, State(earlier[row])) for row, case in cases.items()], len(rows), key)
    right.html(str(case_card(run, cases[chosen])))
