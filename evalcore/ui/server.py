"""Starting the app. Nothing here waits for pandas, so the server is up while it loads."""

import tomllib
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from threading import Thread
from typing import Any

import streamlit as st
from starlette.middleware import Middleware

from evalcore.errors import EvalcoreError
from evalcore.ui.guard import Guard
from evalcore.ui.launch import bundled, launched_run_ids
from evalcore.ui.score_route import ROUTE
from evalcore.ui.text import plain
from evalcore.ui.welcome import welcome


def script() -> None:
    _load_ahead()
    from evalcore.ui.shell import show

    show()


def _load_ahead() -> None:
    with suppress(EvalcoreError):  # The page meets the same error, and shows it.
        launched_run_ids()
    import_module("evalcore.ui.shell")


@asynccontextmanager
async def _lifespan(_: st.App) -> AsyncIterator[None]:
    Thread(target=_load_ahead, daemon=True).start()
    welcome()
    yield


def _explain(error: Exception) -> bool:
    """For errors in callbacks and fragments, which run outside the shell."""
    if isinstance(error, EvalcoreError):
        st.error(plain(str(error)))
    return isinstance(error, EvalcoreError)


APP_OPTIONS: dict[str, Any] = {
    "routes": [ROUTE],
    "middleware": [Middleware(Guard)],
    "lifespan": _lifespan,
    "on_script_error": _explain,
}


def _dotted(tables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tables.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def serve(overrides: dict[str, Any]) -> None:
    settings = tomllib.loads((bundled(".streamlit") / "config.toml").read_text(encoding="utf-8"))
    st.App(script, **APP_OPTIONS).run(config=dict(_dotted(settings)) | overrides)
