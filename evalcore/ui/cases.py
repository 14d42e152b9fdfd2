"""Cases on a screen: a list of them a page at a time, and one of them in full."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, inf
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import streamlit as st

from evalcore.analysis.cases import CaseResult, describe_cases, lowest_first, row_of
from evalcore.charts.names import short_names
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import Verdict
from evalcore.report.rendering import case_card
from evalcore.run import OVERALL, Floats, Rows, Run
from evalcore.ui import cache, case_labels, navigation, session
from evalcore.ui.address import case_address
from evalcore.ui.elements import explained, plain
from evalcore.ui.internals import static_text
from evalcore.ui.view import keep, kept, value
from evalcore.wording import shortened

if TYPE_CHECKING:
    from streamlit.delta_generator import DeltaGenerator

PAGE_SIZE = 10
SHORT_PAGE_SIZE = 5  # Where the type is large, or the chosen case is below the list.
METRIC_LETTERS = 26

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
    page = max(min(value(f"{key} page", 1, between=(1, inf)), ceil(total / size)), 1)
    keep(f"{key} page", page, 1)
    return slice((page - 1) * size, page * size)


def show_pages(total: int, key: str, size: int = PAGE_SIZE) -> None:
    if total > size:
        pages = ceil(total / size)
        st.pagination(pages, **kept(f"{key} page", 1, between=(1, pages)))


def choose(items: Sequence[ListedCase], total: int, key: str, size: int = PAGE_SIZE) -> int:
    """Show the page, and give the row of the chosen item. Show that case in `opened_case`."""
    list_key = f"list-{key}".replace("__", "-")
    rows = [item.row for item in items]
    picked = value(f"{key} row", -1)
    chosen = picked if picked in rows else rows[0]
    shown = [{**vars(item), "state": item.state.name.lower()} for item in items]
    _list(
        key=list_key,
        data={"items": shown, "chosen": chosen},
        on_row_change=lambda: keep(f"{key} row", st.session_state[list_key]["row"]),
    )
    show_pages(total, key, size)
    return int(chosen)


def opened_case(key: str) -> "DeltaGenerator":
    """The place for a list's chosen case, which a click in the list brings into view."""
    return st.container(key=f"opened-{key}")


def case_item(run: Run, case: CaseResult, before: Verdict | None = None) -> ListedCase:
    results = case.causes or [found for found in case.results if found.rule.gates]
    names = short_names([found.metric for found in case.results], METRIC_LETTERS)
    scores = " · ".join(f"{names[each.metric]} {each.score}".replace(" ", "\u00a0") for each in results[:3])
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
    size = SHORT_PAGE_SIZE if session.presenting() else PAGE_SIZE
    page = current_page(len(rows), key, size)
    policy = under or session.policy()
    shown = (rows if rank is None else lowest_first(rows, rank, page.stop))[page]
    cases = {case.row: case for case in describe_cases(session.verdicts(policy), shown)}
    earlier = session.verdicts(before or policy).cases
    left, right = st.columns(2, gap="medium")
    with left:
        items = [case_item(run, case, Verdict(earlier[row])) for row, case in cases.items()]
        chosen = choose(items, len(rows), key, size)
    with right, opened_case(key):
        show_card(run, cases[chosen])
        with st.container(horizontal=True, vertical_alignment="center"):
            if not session.presenting() and (view := case_labels.labelling(scope)):
                case_labels.show_verdict_buttons(view, chosen, key)
            show_case_link(cases[chosen].id, "Open this case")


def show_case(row: int, *, scores: bool = True, opinions: bool = True) -> None:
    """A case of the open run. `scores` are the judge's, and `opinions` what labellers said."""
    # On the run without its labels, whose verdicts need not be worked out again after each one.
    verdicts = cache.cached_verdicts(session.labels().saved, session.policy())
    (case,) = describe_cases(verdicts, np.array([row]))
    show_card(session.run(), case, scores=scores, opinions=opinions)


def show_card(run: Run, case: CaseResult, **options: Any) -> None:
    """A meeting sees the scores that the verdict rests on, without what strict mode would have said."""
    if session.presenting():
        parts = {part for weights in run.blends.values() for part in weights}
        judging = [each for each in case.results if each.rule.effective_threshold is not None]
        results = tuple(
            replace(
                each, details=tuple(text for text in each.details if not text.startswith("strict answer"))
            )
            for each in case.results
            if each in judging or each.metric in parts or not judging
        )
        case = replace(case, results=results)
    st.html(str(case_card(run, case, **options)))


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
