"""The line that says which decision is in force, and whether the screen still shows it."""

import streamlit as st

from evalcore.ui import session
from evalcore.ui.elements import plain


def show_decision_in_force() -> None:
    if (entry := session.decision_in_force()) is None:
        return
    on_show = entry == session.decision_on_show()
    line = f":material/gavel: The decision **{plain(entry.decision.name)}** is in force for this run."
    # One height either way, so that the board does not move under a hand that lets go of a slider.
    with st.container(horizontal=True, vertical_alignment="center", key="in-force"):
        st.markdown(line if on_show else f"{line} You are looking at another policy.", width="content")
        if not on_show:
            st.button("Back to the decision", icon=":material/history:", on_click=session.return_to_decision)
