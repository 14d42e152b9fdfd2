"""Everything that leans on Streamlit's internals, with the styles and scripts in `static/`."""

import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.error_util import handle_user_script_exception
from streamlit.runtime.state.session_state import SessionState

from evalcore.errors import EvalcoreError
from evalcore.ui.elements import announce

STATIC = Path(__file__).with_name("static")


@cache
def static_text(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


# A rerun that starts while a file is being made drops Streamlit's reply, and the button spins for good.
download_button = partial(st.download_button, on_click="ignore")


_ticker = st.components.v2.component("evalcore_ticker", js=static_text("ticker.js"))


def rerun_every(seconds: float, key: str) -> None:
    """Call it in a fragment, in place of `run_every`.

    That can fire during another rerun, and then sends the values that the controls had before it. Streamlit
    takes those for the user's changes, which would undo a restored decision or a change of name.
    """
    data = {"seconds": seconds, "drawn": time.monotonic()}  # New data restarts the wait after any rerun.
    _ticker(key=f"ticker-{key}", data=data, on_tick_change=lambda: None)


@cache
def outlive_callback_errors() -> None:
    """Streamlit skips the whole script if a callback raises, which leaves the page blank.

    Every callback, of a widget or a component, goes through one method, so errors are caught there.
    """
    name = "_run_callback_and_record_rerun"
    if (dispatch := getattr(SessionState, name, None)) is None:
        return  # A later Streamlit. The server's handler still shows the error.

    def guarded(state: SessionState, votes: Any, callback: Callable[[], None]) -> None:
        def run() -> None:
            try:
                callback()
            except EvalcoreError as error:
                announce(error)
            except Exception as error:
                handle_user_script_exception(error, None)

        dispatch(state, votes, run)

    setattr(SessionState, name, guarded)
