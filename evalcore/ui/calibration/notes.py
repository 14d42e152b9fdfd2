"""Small print."""

from collections.abc import Sequence

import streamlit as st

from evalcore.ui.text import plain


def show_notes(sentences: Sequence[str]) -> None:
    if sentences:
        st.caption(plain(" ".join(sentences)))
