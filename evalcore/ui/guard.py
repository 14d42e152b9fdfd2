"""Which requests the server answers. Every route and socket passes through here."""

import re
from urllib.parse import quote, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from evalcore.ui.invitation import SECRET_PARAMETER, Invitation, Role
from evalcore.ui.server_state import ServerState

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
HEALTH = "/_stcore/health"  # It says "ok" and no more. Proxies ask it, and so do tabs after a restart.
# Streamlit does not know whose each download is. Guests get only what a page needs, so that downloads stay
# closed to them wherever a later Streamlit serves those.
FOR_GUESTS = re.compile(
    r"/([a-z]+/?|favicon\.png|scores/\w+|static/(js|css|media)/[^/]+)?"
    r"|(/[a-z]+)?/_stcore/(health|host-config|stream)"
)
TOKEN_SECONDS = 365 * 24 * 60 * 60
NOT_INVITED = (
    "This evalcore session is by invitation. Open the whole link that the host sent you. If it no longer"
    " works, the invitation was ended or the server was restarted: ask the host for a new one."
)


class Guard:
    def __init__(self, app: ASGIApp, server: ServerState) -> None:
        self.app = app
        self.server = server

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app if scope["type"] == "lifespan" else await self._answer(HTTPConnection(scope))
        await answer(scope, receive, send)

    async def _answer(self, request: HTTPConnection) -> ASGIApp:
        is_http = request.scope["type"] == "http"
        invitation = self.server.invitation
        if is_http and invitation and SECRET_PARAMETER in request.query_params:
            return await run_in_threadpool(_let_in, invitation, request)
        if refusal := self._refusal(request):
            return _refused(refusal) if is_http else WebSocketClose(1008)
        return self.app

    def _refusal(self, request: HTTPConnection) -> str:
        headers = request.headers
        host = headers.get("host", "").lower()
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        path = request.scope["path"]
        role = self.server.role(request.cookies)
        # A page elsewhere could point its own name at 127.0.0.1, and so read and spend through this app.
        if not self.server.on_network and name not in LOOPBACK_NAMES:
            return "evalcore answers to localhost only. To let others in, start it with --invite or --share."
        if "origin" in headers and headers["origin"].lower().partition("://")[2] != host:
            return "evalcore answers to its own pages only."
        if role is None and path != HEALTH:
            return NOT_INVITED
        if role is not Role.OWNER and request.scope.get("method", "GET") not in ("GET", "HEAD"):
            return "This app is shared for viewing, so it takes no uploads."
        if role is Role.GUEST and not FOR_GUESTS.fullmatch(path):
            return "Only the host can download files."
        return ""


def _refused(why: str) -> Response:
    head = '<!doctype html><title>evalcore</title><meta name="viewport" content="width=device-width">'
    style = "font: 1.1rem/1.5 sans-serif; max-width: 34rem; margin: 3rem auto; padding: 0 1rem"
    return HTMLResponse(f'{head}<p style="{style}">{why}</p>', 403)


def _let_in(invitation: Invitation, request: HTTPConnection) -> Response:
    """Trades the link's secret for a cookie, and takes it out of the address."""
    if (token := invitation.admit(request.query_params[SECRET_PARAMETER], request.cookies)) is None:
        return _refused(NOT_INVITED)
    rest = urlencode([item for item in request.query_params.multi_items() if item[0] != SECRET_PARAMETER])
    screen = quote(request.scope["path"].rpartition("/")[2], safe="")
    response = RedirectResponse(f"./{screen}?{rest}".rstrip("?"), 303, {"Cache-Control": "no-store"})
    secure = request.headers.get("x-forwarded-proto", request.scope["scheme"]) == "https"
    # Lax, since a strict cookie is not sent when the link was clicked in a chat or a mail.
    response.set_cookie(invitation.cookie, token, TOKEN_SECONDS, secure=secure, httponly=True, samesite="lax")
    return response
