"""How many judge calls a run may make, and how fast."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from evalcore.judge.errors import RunStopped

_lock = threading.Lock()
_calls_in_process = 0
POLL_SECONDS = 0.1  # A stop can come from another thread, so a waiting request looks for one this often.


def judge_calls_made() -> int:
    """Every call that this process has made to any judge, retries included."""
    return _calls_in_process


@dataclass
class CallBudget:
    """What one run has spent, and whether it may spend more. Other threads read it and stop it."""

    max_calls: int | None = None
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    paused_until: float = 0.0  # On the monotonic clock, while the server asks for patience.
    stopped: str = ""  # Why no more calls are made.

    def stop(self, why: str) -> RunStopped:
        self.stopped = self.stopped or why
        return RunStopped(self.stopped)

    def check(self) -> None:
        if self.stopped:
            raise RunStopped(self.stopped)

    def charge(self) -> None:
        """Count a call that is about to be made, retries included, or refuse it."""
        global _calls_in_process
        self.check()
        if self.max_calls is not None and self.calls >= self.max_calls:
            raise self.stop(f"The limit of {self.max_calls:,} judge calls was reached.")
        self.calls += 1
        with _lock:
            _calls_in_process += 1


class RateLimiter:
    """Requests go out at full speed until the server pushes back, then one by one, and speed up again."""

    def __init__(self, budget: CallBudget) -> None:
        self._budget = budget
        self._allowed = float("inf")
        self._in_flight = 0
        self._queue = asyncio.Lock()
        self._request_finished = asyncio.Event()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        async with self._queue:
            while self._in_flight + 1 > self._allowed:
                self._request_finished.clear()
                await self._request_finished.wait()
            while (left := self._budget.paused_until - time.monotonic()) > 0:
                await self.sleep(left)
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._request_finished.set()

    def pause(self, seconds: float) -> None:
        self._budget.paused_until = max(self._budget.paused_until, time.monotonic() + seconds)

    def slow_down(self, pause: float) -> None:
        self._allowed = 1
        self.pause(pause)

    def speed_up(self) -> None:
        self._allowed += 1 / self._allowed

    async def sleep(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self._budget.check()
            await asyncio.sleep(min(left, POLL_SECONDS))
