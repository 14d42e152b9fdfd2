"""One case, opened by its id or a link: its scores, who said what of it, and a way to say more."""

import streamlit as st

from evalcore.analysis.cases import row_of
from evalcore.ui import case_labels, navigation, session
from evalcore.ui.address import CASE
from evalcore.ui.cases import show_case, show_case_finder


def show() -> None:
    if session.entry() is None:
        navigation.show_no_run()
        return
    case_id = st.query_params.get(CASE)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.header("One case" if case_id else "Open a case", anchor=False)
        show_case_finder(520 if session.presenting() else 300)
    if not case_id:
        return
    row = row_of(session.run(), case_id)
    if session.presenting():
        show_case(row)
        return
    card, side = st.columns([5, 3], gap="large")
    with card:
        show_case(row)
    with side:
        _show_labelling(row)
        st.caption("This page's address is a link to the case, for anyone who can open this run.")


def _show_labelling(row: int) -> None:
    if case_labels.labelling() is None:
        if session.may_label():
            st.page_link(navigation.page("label"), label="Give your name, to label this case")
        return
    view = case_labels.labelling(case_labels.show_scopes("label scope"))
    assert view is not None
    with st.container(horizontal=True, vertical_alignment="center"):
        case_labels.show_verdict_buttons(view, row, "case")
    case_labels.show_note_box(view, row, "Write a note, then press Enter")
    case_labels.show_settling(view, row)
