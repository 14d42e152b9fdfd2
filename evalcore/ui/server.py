"""The web server: starting it, serving the board's scores, and taking the user to it.

Nothing here waits for pandas, so the server is up while that loads.
"""

import gc
import os
import sys
import tomllib
import webbrowser
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from importlib import import_module
from threading import Thread
from typing import Any

import streamlit as st
from starlette.background import BackgroundTask
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from evalcore.errors import EvalcoreError
from evalcore.ui.guard import Guard
from evalcore.ui.internals import known_settings, skip_needless_start_up
from evalcore.ui.invitation import NO_TLS, Role, network_address
from evalcore.ui.sample import bundled
from evalcore.ui.server_state import ServerState

SWITCH_SECONDS = 0.0005
# Altair loads these if they are installed, as they are beside Jupyter. That takes two seconds, for a
# notebook widget and a check of web addresses that the app never uses.
UNUSED_BY_THE_APP = ("anywidget", "rfc3987_syntax")


def app_arguments(server: ServerState) -> dict[str, Any]:
    """The arguments of `st.App`."""

    def script() -> None:
        _load(server)
        from evalcore.ui.shell import show

        show(server)

    @asynccontextmanager
    async def lifespan(_: st.App) -> AsyncIterator[None]:
        Thread(target=_load_ahead, args=[server], daemon=True).start()
        _welcome(server)
        yield

    return {
        "script_path": script,
        "routes": [Route("/scores/{digest}", partial(_send_scores, server))],
        "middleware": [Middleware(Guard, server=server)],
        "lifespan": lifespan,
        "on_script_error": _explain,
    }


def _load(server: ServerState) -> None:
    with suppress(EvalcoreError):  # The page meets the same error, and shows it.
        server.launched_run_ids()
    import_module("evalcore.ui.shell")


def _load_ahead(server: ServerState) -> None:
    """What the first board needs, while the browser fetches and starts Streamlit's own page."""
    # NumPy's idle threads would spin on the core that the browser needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    usual = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_SECONDS)  # At the usual 5 ms, each piece of each file waits for this thread.
    gc.disable()  # Imports leave no garbage worth looking for.
    try:
        _load(server)
        import_module("evalcore.ui.tune")
        with suppress(EvalcoreError):
            import_module("evalcore.ui.cache").load_ahead(server.run_ids[:1])
    finally:
        gc.freeze()
        gc.enable()
        sys.setswitchinterval(usual)


async def _send_scores(server: ServerState, request: Request) -> Response:
    offered = server.board_scores if server.role(request.cookies) is Role.OWNER else server.shared_scores
    if (scores := offered.get(request.path_params["digest"])) is None:
        return Response(status_code=404)
    once_sent = BackgroundTask(server.first_fetch.set)
    if request.headers.get("if-none-match") == (tag := f'"{scores.digest}"'):
        return Response(status_code=304, background=once_sent)
    # Declaring an encoding keeps the server from compressing megabytes for a browser on the same machine.
    headers = {"Cache-Control": "private, no-cache", "ETag": tag, "Content-Encoding": "identity"}
    return Response(scores.content, 200, headers, "application/octet-stream", once_sent)


def _explain(error: Exception) -> bool:
    """For errors that the shell cannot catch, such as those in a fragment."""
    from evalcore.ui.elements import plain

    if isinstance(error, EvalcoreError):
        st.error(plain(str(error)))
    return isinstance(error, EvalcoreError)


def _hide_unused_packages() -> None:
    for name in UNUSED_BY_THE_APP:
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]  # Python's sign for "not installed".


def _dotted(tables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tables.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def serve(server: ServerState, overrides: dict[str, Any]) -> None:
    settings = tomllib.loads((bundled(".streamlit") / "config.toml").read_text(encoding="utf-8"))
    skip_needless_start_up()
    _hide_unused_packages()
    st.App(**app_arguments(server)).run(config=known_settings(dict(_dotted(settings))) | overrides)


def _welcome(server: ServerState) -> None:
    """Streamlit opens no browser for an `st.App`, and its own greeting is off."""
    host = "127.0.0.1" if server.invitation else st.get_option("server.address")
    address = network_address() if server.shared else f"http://{host}:{st.get_option('server.port')}"
    if invitation := server.invitation:
        address = invitation.host_link(address)
        print(f"Host's link, for you alone: {address}")
        print(f"Invitation, for colleagues: {invitation.guest_link(network_address())}")
        print("If they cannot reach this machine by that name, put its IP address there.")
        print(f"{NO_TLS} Ctrl-C stops the server.", flush=True)
    else:
        print(f"evalcore is at {address} (Ctrl-C stops it)", flush=True)
    if not st.get_option("server.headless"):
        # Some browsers return only when they are closed.
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
