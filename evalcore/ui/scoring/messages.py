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
