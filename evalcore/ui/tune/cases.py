"""The cases behind the counts: which to list, and how to narrow them."""

import numpy as np
import streamlit as st

from evalcore.analysis import cases
from evalcore.analysis.rates import tag_choices
from evalcore.policy.verdicts import Verdict
from evalcore.run import Rows, Run
from evalcore.ui import session
from evalcore.ui.cases import show_cases
from evalcore.wording import counted

NEAREST = "Nearest the line"
FLIPPED = "Flipped since the pin"
ALL = "All"


@st.cache_resource(max_entries=8, show_spinner="Searching…")
def _search(fingerprint: str, phrase: str, _run: Run) -> Rows:
    return cases.matching(_run, phrase)


def _first_page() -> None:
    st.session_state["tune cases page"] = 1


def show_case_section() -> None:
    run = session.run()
    now = session.verdicts()
    moved = cases.flipped(now, session.verdicts(session.pinned()))
    st.subheader(_finding(moved), anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        view = st.segmented_control(
            "Cases to list",
            [NEAREST, FLIPPED, ALL],
            default=NEAREST,
            required=True,
            key="case view",
            on_change=_first_page,
            label_visibility="collapsed",
        )
        rows = _narrowed(moved if view == FLIPPED else np.arange(len(run)))
        st.caption(counted(len(rows), "case"), width="content")
    rank = np.abs(now.margins) if view == NEAREST else None
    empty = "No case matches. Clear the search or a filter."
    if view == FLIPPED and not len(moved):
        empty = "No case has flipped since the pin. Move a slider, and those that do are listed here."
    show_cases(rows, "tune cases", rank=rank, empty=empty, before=session.pinned())


def _finding(moved: Rows) -> str:
    if not len(moved):
        return "The cases"
    states = session.verdicts().cases[moved]
    tallies = [(int(np.count_nonzero(states == verdict.value)), verdict.word) for verdict in Verdict]
    parts = ", ".join(f"{number:,} to {word}" for number, word in tallies if number)
    return f"{counted(len(moved), 'case')} flipped since the pin: {parts}"


def _narrowed(rows: Rows) -> Rows:
    run = session.run()
    now = session.verdicts()
    entry = session.entry()
    phrase = st.text_input(
        "Search",
        type="search",
        placeholder="Search texts, notes and ids",
        on_change=_first_page,
        label_visibility="collapsed",
    ).strip()
    if phrase and entry:
        found = np.union1d(_search(entry.fingerprint, phrase, run), cases.with_note(run, phrase))
        rows = np.intersect1d(rows, found, assume_unique=True)

    verdicts = {verdict.word: verdict for verdict in (Verdict.PASS, Verdict.FAIL, Verdict.UNSCORED)}
    blockers = {f"blocked by {name} alone": name for name in run.metrics}
    verdict = _filter("Any verdict", [*verdicts, *blockers])
    if verdict in verdicts:
        rows = rows[now.cases[rows] == verdicts[verdict].value]
    elif verdict:
        rows = rows[now.alone_blocks(blockers[verdict])[rows]]

    values = tag_choices(run)
    if values and (choice := _filter("Any tag", list(values))):
        rows = rows[run.has_tag(*values[choice])[rows]]
    return rows


def _filter(label: str, options: list[str]) -> str:
    choice = st.selectbox(
        label,
        options,
        None,
        placeholder=label,
        on_change=_first_page,
        label_visibility="collapsed",
        width=210,
    )
    return choice or ""
