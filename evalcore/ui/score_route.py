"""Scores reach the board by a request of their own, once, rather than with every rerun."""

from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

if TYPE_CHECKING:
    from evalcore.analysis.board import BoardScores

_offered: "WeakValueDictionary[str, BoardScores]" = WeakValueDictionary()


def offer(scores: "BoardScores") -> str:
    """The address at which the browser can fetch these scores, for as long as their run is open."""
    _offered[scores.digest] = scores
    return f"scores/{scores.digest}"


async def _send_scores(request: Request) -> Response:
    if (scores := _offered.get(request.path_params["digest"])) is None:
        return Response(status_code=404)
    # Declaring an encoding keeps the server from compressing megabytes for a browser on the same machine.
    headers = {"Cache-Control": "private, max-age=3600, immutable", "Content-Encoding": "identity"}
    return Response(scores.content, media_type="application/octet-stream", headers=headers)


ROUTE = Route("/scores/{digest}", _send_scores)
