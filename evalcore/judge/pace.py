"""How fast requests go out: at full speed until the server pushes back, then one by one, and up again."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from evalcore.judge.spending import Spending

GLANCE_SECONDS = 0.1  # A stop can come from another thread, so a waiting request looks for one this often.


class Pace:
    def __init__(self, spending: Spending) -> None:
        self._spending = spending
        self._allowed = float("inf")
        self._in_flight = 0
        self._queue = asyncio.Lock()
        self._landed = asyncio.Event()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        async with self._queue:
            while self._in_flight + 1 > self._allowed:
                self._landed.clear()
                await self._landed.wait()
            while (left := self._spending.paused_until - time.monotonic()) > 0:
                await self.sleep(left)
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._landed.set()

    def pause(self, seconds: float) -> None:
        self._spending.paused_until = max(self._spending.paused_until, time.monotonic() + seconds)

    def slow_down(self, pause: float) -> None:
        self._allowed = 1
        self.pause(pause)

    def speed_up(self) -> None:
        self._allowed += 1 / self._allowed

    async def sleep(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self._spending.check()
            await asyncio.sleep(min(left, GLANCE_SECONDS))
