"""Everything that leans on Streamlit's internals. In the browser, `static/streamlit.js` does the same.

Any of them can be renamed in a later Streamlit. The app then loses a refinement, and goes on working.
"""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import streamlit as st

from evalcore.errors import EvalcoreError

STATIC = Path(__file__).with_name("static")
# Without these the app would be open to the network, or report its use, so it had better not start.
PROTECTIVE_SETTINGS = ("server.address", "browser.gatherUsageStats")


def _private(module: str, name: str) -> Any:
    """None if this Streamlit does not have it."""
    try:
        return getattr(import_module(f"streamlit.{module}"), name, None)
    except ImportError:
        return None


def known_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Some of ours are undocumented, and Streamlit refuses to start with one that it does not know."""
    known = _private("config", "_config_options_template") or settings
    return {key: value for key, value in settings.items() if key in known or key in PROTECTIVE_SETTINGS}


def skip_needless_start_up() -> None:
    """Streamlit reads every installed package's metadata to find components, and ours come in no package.

    It also inspects every loaded module, to advise `streamlit run` to someone who has started no server.
    """
    manager = _private("components.v2.component_manager", "BidiComponentManager")
    if hasattr(manager, "discover_and_register_components"):
        manager.discover_and_register_components = lambda *_, **__: None
    with suppress(ImportError):
        vars(import_module("streamlit.delta_generator"))["_use_warning_has_been_displayed"] = True


@cache
def static_text(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


# A rerun that starts while a file is being made drops Streamlit's reply, and the button spins for good.
download_button = partial(st.download_button, on_click="ignore")


def script(*names: str) -> str:
    """Files of `static/`, behind the one that knows Streamlit's page."""
    return "".join(map(static_text, ["streamlit.js", *names]))


def rerun_every(seconds: float, key: str) -> None:
    """Call it in a fragment, in place of `run_every`.

    That can fire during another rerun, and then sends the values that the controls had before it. Streamlit
    takes those for the user's changes, which would undo a restored decision or a change of name.
    """
    data = {"seconds": seconds, "drawn": time.monotonic()}  # New data restarts the wait after any rerun.
    ticker = st.components.v2.component("evalcore_ticker", js=script("ticker.js"))
    ticker(key=f"ticker-{key}", data=data, on_tick_change=lambda: None)


@cache
def outlive_callback_errors(explain: Callable[[EvalcoreError], None]) -> None:
    """Streamlit skips the whole script if a callback raises, which leaves the page blank.

    Every callback, of a widget or a component, goes through one method, so errors are caught there.
    """
    state = _private("runtime.state.session_state", "SessionState")
    name = "_run_callback_and_record_rerun"
    if (dispatch := getattr(state, name, None)) is None:
        return  # The server's handler still shows the error.

    def caught(callback: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        try:
            return callback(*arguments, **keywords)
        except EvalcoreError as error:
            explain(error)
        except Exception as error:
            if (handle := _private("error_util", "handle_user_script_exception")) is None:
                raise
            handle(error, None)

    def guarded(*arguments: Any, **keywords: Any) -> Any:
        """It takes any arguments, so that a new one does not break every control."""
        return dispatch(
            *(partial(caught, each) if callable(each) else each for each in arguments), **keywords
        )

    setattr(state, name, guarded)
