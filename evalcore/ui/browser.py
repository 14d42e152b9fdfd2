"""What the browser keeps: its settings, such as the user's name, in cookies, and a text for each tab."""

import json
import secrets
from collections.abc import Callable
from urllib.parse import quote, unquote

import streamlit as st

from evalcore.ui.internals import static_text

PREFIX = "evalcore_"
MAX_AGE_SECONDS = 365 * 24 * 60 * 60
MAX_COOKIE_LENGTH = 3000  # A browser ignores a cookie of over 4 kB, and would keep the one before it.


def _changes() -> dict[str, str]:
    """Streamlit reads cookies only when a tab connects, so what the tab has set since is kept here."""
    changes: dict[str, str] = st.session_state.setdefault("browser settings", {})
    return changes


def setting(name: str) -> str:
    """Empty if it is not set. A cookie is the user's to edit, so this is text to check like any input."""
    return _changes().get(name, unquote(st.context.cookies.get(PREFIX + name, "")))


def remember(name: str, value: str) -> None:
    """Not for secrets: a browser sends its cookies to every port of the host."""
    if value != setting(name):
        _changes()[name] = value


def write_cookies() -> None:
    """The shell calls this at the end of every rerun."""
    if changes := _changes():
        cookies = {name: _cookie(name, value) for name, value in changes.items()}
        script = f"({static_text('cookies.js')})({json.dumps(cookies)})"
        st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def _cookie(name: str, value: str) -> str:
    encoded = quote(value, safe="")  # It leaves no character that could end a cookie, a string or a script.
    kept = encoded if len(encoded) <= MAX_COOKIE_LENGTH else ""
    return f"{PREFIX}{name}={kept}; Path=/; Max-Age={MAX_AGE_SECONDS if kept else 0}; SameSite=Strict"


def keep_for_tab(text: str, on_recall: Callable[[str], None], *, ask: bool) -> None:
    """Put the text in the tab's session storage, which outlasts a reload and a restart of the server.

    With `ask`, a different text that is there already is first handed to `on_recall`, in a later rerun.
    """
    key = "tab-storage"
    question = "tab storage question"
    if ask:
        st.session_state[question] = secrets.token_hex(8)

    def take() -> None:
        if (held := st.session_state[key].held) and st.session_state.pop(question, None):
            on_recall(str(held))

    storage = st.components.v2.component("evalcore_tab_storage", js=static_text("tab_storage.js"))
    storage(key=key, data={"text": text, "question": st.session_state.get(question)}, on_held_change=take)
