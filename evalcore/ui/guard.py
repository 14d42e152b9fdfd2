"""Which requests the server answers at all."""

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from evalcore.ui.launch import LAUNCH

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


def _refusal(scope: Scope) -> str:
    headers = Headers(scope=scope)
    host = headers.get("host", "").lower()
    name = host if host.endswith("]") else host.rsplit(":", 1)[0]
    # A page elsewhere could point its own name at 127.0.0.1, and so read and spend through this app.
    if not LAUNCH.shared and name not in LOOPBACK_NAMES:
        return "evalcore answers to localhost only. To let others in, start it with --share."
    if "origin" in headers and headers["origin"].lower().partition("://")[2] != host:
        return "evalcore answers to its own pages only."
    if LAUNCH.shared and scope.get("method", "GET") not in ("GET", "HEAD"):
        return "This app is shared for viewing, so it takes no uploads."
    return ""


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope["type"] != "lifespan" and (refusal := _refusal(scope)):
            answer = PlainTextResponse(refusal, 403) if scope["type"] == "http" else WebSocketClose(1008)
        await answer(scope, receive, send)
