"""What a screen shows while the workspace has no scored run."""

import streamlit as st

from evalcore.ui import navigation, session
from evalcore.ui.launch import save_sample


def show_no_run() -> None:
    st.header("No run is open yet", anchor=False)
    st.write("Bring results that you already have, score some cases, or look around the sample first.")
    if not session.is_owner():
        return
    with st.container(horizontal=True):
        if st.button("Import results", type="primary", icon=":material/upload:"):
            navigation.go_to("data")
        if st.button("Score cases", icon=":material/play_circle:"):
            navigation.go_to("score")
        st.button("Open the sample", on_click=lambda: session.open_run(save_sample()[0]))
