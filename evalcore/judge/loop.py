"""Running a coroutine from ordinary code, even where an event loop is already running, as in Jupyter."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
THREAD_NAME = "evalcore-judge"


@cache
def _loop(_process: int) -> asyncio.AbstractEventLoop:
    # One loop for the life of a process, because a user's async client stays bound to the first it meets.
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=THREAD_NAME, daemon=True).start()
    return loop


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    if threading.current_thread().name == THREAD_NAME:  # A metric measured from inside another.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, work).result()
    future = asyncio.run_coroutine_threadsafe(work, _loop(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C, nothing more is sent.
