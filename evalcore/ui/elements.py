"""Text, errors, charts and tables as every screen shows them.

Streamlit reads most strings as Markdown, so whatever came from a user goes through `plain` first.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from html import escape
from typing import Any, NoReturn

import pandas as pd
import streamlit as st

from evalcore.charts.names import short_names, width
from evalcore.charts.theme import Figure, on_page
from evalcore.errors import EvalcoreError
from evalcore.ui import session

STATUS_SIGNS = (":blue[✓]", ":orange[✕]", ":gray[?]")  # By the gate's `Status`.
PRESENTING_ZOOM = "clamp(windowSize()[0] * 0.015, 18, 32) / 16"  # The type size in presenting.css.
SELECT_LETTERS = 40  # What a select box shows on a phone.
_MARKUP = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds links, emoji, icons and arrows after it has undone the escapes. An unseen word joiner
# at the right place keeps it from seeing one.
_FOUND_ANYWAY = re.compile(r"(?<=:)(?=\S)|(?<=www)(?=\.)|(?<=\S)(?=@)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)


def plain(text: object) -> str:
    """Markdown that shows exactly this text, on one line."""
    line = _FOUND_ANYWAY.sub("\u2060", " ".join(str(text).split()))
    return _MARKUP.sub(r"\\\g<0>", line)


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {plain(sentence)}" for sentence in sentences)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except EvalcoreError as error:
        st.error(plain(error), icon=":material/error:")


def announce(message: object) -> None:
    """In view wherever the page is scrolled to, and without moving anything on it."""
    st.toast(plain(message), icon=":material/error:", duration="long")


def start_over(message: str) -> NoReturn:
    """For when another tab changed what was on show: a click that was meant for that is dropped."""
    st.session_state["started over"] = message
    st.rerun()


def show_why_started_over() -> None:
    if message := st.session_state.pop("started over", None):
        announce(message)


@contextmanager
def explained_later(place: str) -> Iterator[None]:
    """For a callback whose error should stay beside its control. Any other's is announced."""
    try:
        yield
    except EvalcoreError as error:
        st.session_state[f"error at {place}"] = str(error)


def show_error_at(place: str) -> None:
    if message := st.session_state.pop(f"error at {place}", None):
        st.error(plain(message), icon=":material/error:")


def show_title(title: str, finding: str) -> None:
    with st.container(gap=None):
        st.markdown(f"**{plain(title)}**")
        st.caption(plain(finding))


def show_chart(figure: Figure, alt: str, **selection: Any) -> None:
    """`alt` tells a screen reader what the chart shows. `selection` is for one that takes clicks."""
    spec = deepcopy(on_page(figure.layout, PRESENTING_ZOOM if session.presenting() else "1"))
    st.vega_lite_chart(spec=spec | {"datasets": dict(figure.data)}, width="stretch", alt=alt, **selection)
    if figure.note:
        st.caption(plain(figure.note))


def show_table(table: pd.DataFrame) -> None:
    """A few rows of text, none of it cut. On a phone each row becomes a block, under its first cell."""
    headings = [escape(str(heading)) for heading in table.columns]
    head = "".join(f'<th scope="col">{heading}</th>' for heading in headings)
    rows = []
    for first, *others in table.astype(str).map(escape).to_numpy():
        cells = zip(headings[1:], others, strict=True)
        figures = "".join(f'<td data-heading="{heading}">{cell}</td>' for heading, cell in cells)
        rows.append(f'<tr><th scope="row">{first}</th>{figures}</tr>')
    st.html(f'<table class="ec-table"><thead><tr>{head}</tr></thead><tbody>{"".join(rows)}</tbody></table>')


def select_name(label: str, names: Mapping[str, str] | Iterable[str], **control: Any) -> Any:
    """A select box that is wide enough to tell its names apart. A mapping gives each option's name."""
    named = dict(names) if isinstance(names, Mapping) else {name: name for name in names}
    labels = short_names(named.values(), SELECT_LETTERS)
    letters = max(map(width, [*labels.values(), control.get("placeholder", "")]))
    pixels = max(70 + 7 * letters, 150) * (1.9 if session.presenting() else 1)
    return st.selectbox(
        label, named, format_func=lambda option: labels[named[option]], width=round(pixels), **control
    )


def show_warnings(warnings: Sequence[str]) -> None:
    if warnings:
        st.warning("\n\n".join(map(plain, warnings)), icon=":material/warning:")
