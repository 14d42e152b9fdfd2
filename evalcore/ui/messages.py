"""Errors, shown beside what caused them."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from evalcore.errors import EvalcoreError
from evalcore.ui.text import plain


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except EvalcoreError as error:
        st.error(plain(error), icon=":material/error:")


@contextmanager
def explained_later(place: str) -> Iterator[None]:
    """For a callback: what it draws itself lands at the top of the page, and remounts every widget."""
    try:
        yield
    except EvalcoreError as error:
        st.session_state[f"error at {place}"] = str(error)


def show_error_at(place: str) -> None:
    if message := st.session_state.pop(f"error at {place}", None):
        st.error(plain(message), icon=":material/error:")
