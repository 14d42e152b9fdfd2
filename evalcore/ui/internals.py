"""Everything that leans on Streamlit's internals, with the styles and scripts in `static/`."""

from functools import cache, partial
from pathlib import Path

import streamlit as st

STATIC = Path(__file__).with_name("static")


@cache
def static_text(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


# A rerun that starts while a file is being made drops Streamlit's reply, and the button spins for good.
download_button = partial(st.download_button, on_click="ignore")
