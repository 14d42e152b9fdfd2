"""Showing a Figure, under its title and finding."""

from copy import deepcopy

import streamlit as st

from evalcore.charts.theme import Figure
from evalcore.ui import session
from evalcore.ui.text import plain

LARGE_TYPE = {"labelFontSize": 16, "titleFontSize": 17}


def show_title(title: str, finding: str) -> None:
    with st.container(gap=None):
        st.markdown(f"**{plain(title)}**")
        st.caption(plain(finding))


def show_chart(figure: Figure, alt: str) -> None:
    """`alt` tells a screen reader what the chart shows."""
    spec = deepcopy(figure.layout) | {"datasets": dict(figure.data)}
    if session.presenting():
        spec["config"] = {"axis": LARGE_TYPE, "legend": LARGE_TYPE, "text": {"fontSize": 15}}
    st.vega_lite_chart(spec=spec, width="stretch", alt=alt)
