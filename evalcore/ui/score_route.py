"""Scores reach the board by a request of their own, once, rather than with every rerun."""

from threading import Event
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

if TYPE_CHECKING:
    from evalcore.analysis.board import BoardScores

_offered: "WeakValueDictionary[str, BoardScores]" = WeakValueDictionary()
_first_fetch = Event()
FIRST_FETCH_SECONDS = 2


def offer(scores: "BoardScores") -> str:
    """The address at which the browser can fetch these scores, for as long as their run is open."""
    _offered[scores.digest] = scores
    return f"scores/{scores.digest}"


def let_the_first_board_mount() -> None:
    """Loading Altair and SciPy here, and Vega in the browser, would hold up the sliders by a second."""
    _first_fetch.wait(FIRST_FETCH_SECONDS)
    _first_fetch.set()


async def _send_scores(request: Request) -> Response:
    if (scores := _offered.get(request.path_params["digest"])) is None:
        return Response(status_code=404)
    _first_fetch.set()
    if request.headers.get("if-none-match") == (tag := f'"{scores.digest}"'):
        return Response(status_code=304)
    # Declaring an encoding keeps the server from compressing megabytes for a browser on the same machine.
    headers = {"Cache-Control": "private, no-cache", "ETag": tag, "Content-Encoding": "identity"}
    return Response(scores.content, media_type="application/octet-stream", headers=headers)


ROUTE = Route("/scores/{digest}", _send_scores)
