"""A list of cases, a page at a time, with one of them chosen by mouse or keyboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import streamlit as st

from evalcore.policy.verdicts import State
from evalcore.ui.static import static_text

PAGE_SIZE = 10

_list = st.components.v2.component(
    "evalcore_case_list",
    html='<div class="cases" role="listbox" aria-label="Cases">\n</div>',
    css=static_text("case_list.css"),
    js=static_text("case_list.js"),
)


@dataclass(frozen=True)
class Item:
    row: int
    state: State
    verdict: str
    was: str
    title: str
    detail: str
    scores: str


def current_page(total: int, key: str, size: int = PAGE_SIZE) -> slice:
    """Which of the `total` cases to pass to `choose`."""
    page = st.session_state[f"{key} page"] = min(st.session_state.get(f"{key} page", 1), ceil(total / size))
    return slice((page - 1) * size, page * size)


def show_pages(total: int, key: str, size: int = PAGE_SIZE) -> None:
    if total > size:
        st.pagination(ceil(total / size), key=f"{key} page")


def choose(items: Sequence[Item], total: int, key: str, size: int = PAGE_SIZE) -> int:
    """Show the page, and give the row of the chosen item."""
    list_key = f"list-{key}".replace("__", "-")
    rows = [item.row for item in items]
    picked = st.session_state.get(list_key, {}).get("row")
    chosen = picked if picked in rows else rows[0]
    shown = [{**vars(item), "state": item.state.name.lower()} for item in items]
    _list(key=list_key, data={"items": shown, "chosen": chosen}, on_row_change=lambda: None)
    show_pages(total, key, size)
    return int(chosen)
