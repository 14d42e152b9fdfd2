"""The cases behind the counts: which to list, and how to narrow them."""

import numpy as np
import streamlit as st

from evalcore.analysis import cases
from evalcore.analysis.rates import tag_choices
from evalcore.policy.verdicts import Verdict
from evalcore.run import Rows, Run
from evalcore.ui import session
from evalcore.ui.cases import show_cases
from evalcore.ui.elements import select_name
from evalcore.ui.view import keep, kept
from evalcore.wording import counted

NEAREST = "Nearest the line"
FLIPPED = "Flipped since the pin"
ALL = "All"
VIEWS = (NEAREST, FLIPPED, ALL)
IN_A_MEETING = {NEAREST: "Closest calls", FLIPPED: "Changed since the start"}


@st.cache_resource(max_entries=8, show_spinner="Searching…")
def _search(fingerprint: str, phrase: str, _run: Run) -> Rows:
    return cases.matching(_run, phrase)


def _first_page() -> None:
    keep("tune cases page", None)


def show_case_section() -> None:
    run = session.run()
    now = session.verdicts()
    moved = cases.flipped(now, session.verdicts(session.pinned()))
    words = IN_A_MEETING if session.presenting() else {}
    changed = "changed verdict since the start" if session.presenting() else "flipped since the pin"
    st.subheader(_finding(moved, changed), anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        view = st.segmented_control(
            "Cases to list",
            VIEWS,
            format_func=lambda view: words.get(view, view),
            required=True,
            label_visibility="collapsed",
            **kept("case view", NEAREST, VIEWS, on_change=_first_page),
        )
        rows = _narrowed(moved if view == FLIPPED else np.arange(len(run)))
        st.caption(counted(len(rows), "case"), width="content")
    rank = np.abs(now.margins) if view == NEAREST else None
    empty = "No case matches. Clear the search or a filter."
    if view == FLIPPED and not len(moved):
        empty = f"No case has {changed}. Move a slider, and those that do are listed here."
    show_cases(rows, "tune cases", rank=rank, empty=empty, before=session.pinned())


def _finding(moved: Rows, changed: str) -> str:
    if not len(moved):
        return "The cases"
    states = session.verdicts().cases[moved]
    tallies = [(int(np.count_nonzero(states == verdict.value)), verdict.word) for verdict in Verdict]
    parts = ", ".join(f"{number:,} to {word}" for number, word in tallies if number)
    return f"{counted(len(moved), 'case')} {changed}: {parts}"


def _narrowed(rows: Rows) -> Rows:
    run = session.run()
    now = session.verdicts()
    entry = session.entry()
    phrase = st.text_input(
        "Search",
        type="search",
        placeholder="Search texts, notes and ids",
        label_visibility="collapsed",
        **kept("search", "", on_change=_first_page),
    ).strip()
    if phrase and entry:
        found = np.union1d(_search(entry.fingerprint, phrase, run), cases.with_note(run, phrase))
        rows = np.intersect1d(rows, found, assume_unique=True)

    verdicts = {verdict.word: verdict for verdict in (Verdict.PASS, Verdict.FAIL, Verdict.UNSCORED)}
    blockers = {f"fails only on {name}": name for name in run.metrics}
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
    control = kept(label, None, options, on_change=_first_page)
    return (
        select_name(label, options, index=None, placeholder=label, label_visibility="collapsed", **control)
        or ""
    )
