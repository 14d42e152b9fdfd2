"""Cases on a screen: a list of them a page at a time, and one of them in full."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Literal

import numpy as np
import streamlit as st

from evalcore.analysis.cases import CaseResult, describe_cases, lowest_first, row_of
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import Verdict
from evalcore.report.rendering import case_card
from evalcore.run import OVERALL, Floats, Rows, Run
from evalcore.ui import cache, case_labels, navigation, session
from evalcore.ui.address import case_address
from evalcore.ui.elements import explained, plain
from evalcore.ui.internals import static_text
from evalcore.wording import shortened

PAGE_SIZE = 10

_list = st.components.v2.component(
    "evalcore_case_list",
    html='<div class="cases" role="listbox" aria-label="Cases">\n</div>',
    css=static_text("case_list.css"),
    js=static_text("case_list.js"),
)


@dataclass(frozen=True)
class ListedCase:
    row: int
    state: Verdict
    verdict: str
    was: str
    title: str
    detail: str
    scores: str
    note: str


def current_page(total: int, key: str, size: int = PAGE_SIZE) -> slice:
    """Which of the `total` cases to pass to `choose`."""
    page = st.session_state[f"{key} page"] = min(st.session_state.get(f"{key} page", 1), ceil(total / size))
    return slice((page - 1) * size, page * size)


def show_pages(total: int, key: str, size: int = PAGE_SIZE) -> None:
    if total > size:
        st.pagination(ceil(total / size), key=f"{key} page")


def choose(items: Sequence[ListedCase], total: int, key: str, size: int = PAGE_SIZE) -> int:
    """Show the page, and give the row of the chosen item."""
    list_key = f"list-{key}".replace("__", "-")
    rows = [item.row for item in items]
    picked = st.session_state.get(list_key, {}).get("row")
    chosen = picked if picked in rows else rows[0]
    shown = [{**vars(item), "state": item.state.name.lower()} for item in items]
    _list(key=list_key, data={"items": shown, "chosen": chosen}, on_row_change=lambda: None)
    show_pages(total, key, size)
    return int(chosen)


def case_item(run: Run, case: CaseResult, before: Verdict | None = None) -> ListedCase:
    results = case.causes or [found for found in case.results if found.rule.gates]
    scores = " · ".join(f"{found.metric} {found.score}" for found in results[:3])
    title = shortened(case.question, 160) or case.id
    answer = shortened(case.texts.get("actual_output", ""), 200)
    was = "" if before is None or before is case.verdict else f"was {before.word}"
    said = run.opinions.at(case.row) if run.opinions else []
    note = shortened(" · ".join(f"{each.labeller}: {each.note}" for each in said if each.note), 200)
    return ListedCase(case.row, case.verdict, case.marked, was, title, answer, scores, note)


def show_cases(
    rows: Rows,
    key: str,
    *,
    rank: Floats | None = None,
    empty: str = "No case here.",
    under: Policy | None = None,
    before: Policy | None = None,
    scope: str = OVERALL,
) -> None:
    """`rank` has a number for every case of the run, and the lowest come first. `empty` is Markdown.

    Verdicts are `under` the current policy by default. A case that had another one `before` says so.
    The chosen case can be labelled, in `scope`.
    """
    if not len(rows):
        st.info(empty, icon=":material/info:")
        return
    run = session.run()
    page = current_page(len(rows), key)
    policy = under or session.policy()
    shown = (rows if rank is None else lowest_first(rows, rank, page.stop))[page]
    cases = {case.row: case for case in describe_cases(session.verdicts(policy), shown)}
    earlier = session.verdicts(before or policy).cases
    left, right = st.columns(2, gap="medium")
    with left:
        chosen = choose(
            [case_item(run, case, Verdict(earlier[row])) for row, case in cases.items()], len(rows), key
        )
    with right:
        st.html(str(case_card(run, cases[chosen])))
        with st.container(horizontal=True, vertical_alignment="center"):
            if not session.presenting() and (view := case_labels.labelling(scope)):
                case_labels.show_verdict_buttons(view, chosen, key)
            show_case_link(cases[chosen].id, "Open this case")


def show_case(row: int, *, scores: bool = True, opinions: bool = True) -> None:
    """A case of the open run. `scores` are the judge's, and `opinions` what labellers said."""
    # On the run without its labels, whose verdicts need not be worked out again after each one.
    verdicts = cache.cached_verdicts(session.labels().saved, session.policy())
    (case,) = describe_cases(verdicts, np.array([row]))
    st.html(str(case_card(session.run(), case, scores=scores, opinions=opinions)))


def show_case_link(case_id: str, words: str) -> None:
    address = case_address(case_id)
    st.page_link(navigation.page("case"), label=plain(words), icon=":material/link:", query_params=address)


def show_case_finder(width: int | Literal["stretch"] = 300) -> None:
    def take() -> None:
        st.session_state["case to open"] = st.session_state["case id"]
        st.session_state["case id"] = ""

    words = "Open a case by its id"
    with st.container(width=width):
        st.text_input(
            words,
            key="case id",
            placeholder=words,
            icon=":material/search:",
            label_visibility="collapsed",
            on_change=take,
        )
        if typed := st.session_state.pop("case to open", "").strip():
            with explained():
                run = session.run()
                address = case_address(run.ids.iloc[row_of(run, typed)])
                st.switch_page(navigation.page("case"), query_params=address)
