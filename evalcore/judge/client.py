"""The judges of one run, and the cache in front of them: no question is paid for twice."""

import asyncio
import hashlib
import json
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Any, Protocol, TypeVar

from evalcore.errors import InputError
from evalcore.judge.budget import CallBudget
from evalcore.judge.custom import CustomJudge
from evalcore.judge.endpoint import Endpoint
from evalcore.judge.errors import CacheMiss, UnusableReply
from evalcore.judge.question import Judge, JudgeAnswer, JudgeQuestion, R, Reply, schema_of
from evalcore.models import DeepEvalBaseLLM

T = TypeVar("T")
Model = str | DeepEvalBaseLLM | None  # A model on the configured server, one's own judge, or the default.

ANSWER_FORMAT = 1  # Part of every key, so that a change to how answers are stored misses the old ones.
THREAD_NAME = "evalcore-judge"


class Cache(Protocol):
    def get(self, key: str) -> str | None: ...

    def put(self, key: str, judge: str, answer: str) -> str:
        """Commit the answer. Returns the one that is stored, which is another's if theirs came first."""
        ...


@dataclass
class JudgePool:
    """The judges of one run, one per model, which share a budget and a cache."""

    budget: CallBudget = field(default_factory=CallBudget)
    cache: Cache | None = None
    endpoint: Endpoint | None = None  # None is the environment's.
    cache_only: bool = False  # Answer from the cache alone.
    reused: int = 0
    _judges: dict[object, Judge] = field(default_factory=dict)
    _in_flight: dict[str, asyncio.Event] = field(default_factory=dict)
    local_model_lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def judge(self, model: Model, async_mode: bool = True) -> Judge:
        key = model if isinstance(model, str | None) else (id(model), async_mode)
        if key not in self._judges:
            self._judges[key] = self._create_judge(model, async_mode)
        return self._judges[key]

    def _create_judge(self, model: Model, async_mode: bool) -> Judge:
        if isinstance(model, DeepEvalBaseLLM):
            return CustomJudge(model, self.budget, async_mode)
        if not isinstance(model, str | None):
            raise InputError(f"A judge is a model's name or a DeepEvalBaseLLM, not a {type(model).__name__}.")
        endpoint = self.endpoint or Endpoint.from_environment()
        if not self.cache_only:
            endpoint.require_key()
        from evalcore.judge.server import ServerJudge

        return ServerJudge(replace(endpoint, model=model or endpoint.model), self.budget)

    async def cached(self, key: str, judge: str, fetch: Callable[[], Awaitable[str]]) -> str:
        """The cached answer; else that of the same question in flight; else a new one, committed at once."""
        if self.cache is None:
            return await fetch()
        while key in self._in_flight:
            await self._in_flight[key].wait()
        if (stored := self.cache.get(key)) is not None:
            self.reused += 1
            return stored
        if self.cache_only:
            raise CacheMiss(key)
        self._in_flight[key] = asyncio.Event()
        try:
            return self.cache.put(key, judge, await fetch())
        finally:
            self._in_flight.pop(key).set()

    async def close(self) -> None:
        for judge in self._judges.values():
            await judge.close()


@dataclass
class JudgeClient:
    """What a scorer is handed to score one case once."""

    pool: JudgePool
    judge: Judge | None = None
    repeat: int = 0
    keys: list[str] = field(default_factory=list)  # Of the answers it was given.
    fallbacks: set[str] = field(default_factory=set)

    async def ask(self, question: JudgeQuestion[R]) -> JudgeAnswer[R]:
        judge = self.judge
        assert judge, "a scorer that asks questions sets `asks_judge`"

        async def fetch() -> str:
            try:
                return (await judge.answer(question)).to_json()
            except UnusableReply as first:
                # At temperature 0 the same prompt gets the same reply, so say what was wrong with it.
                again = (
                    f"{question.prompt}\n\nYour last reply {first.flaw}. Reply again: brief, valid JSON only."
                )
                return (await judge.answer(replace(question, prompt=again))).to_json()

        key = _key(
            judge.identity, self.repeat, question.prompt, _digest(question.reply_type), question.top_logprobs
        )
        answer = JudgeAnswer.from_json(await self.pool.cached(key, judge.name, fetch), question.reply_type)
        self.keys.append(key)
        self.fallbacks.update(answer.fallbacks)
        return answer

    async def compute(self, judge: str, inputs: Any, work: Callable[[], T]) -> T:
        """The JSON result of `work`, a blocking call to a model in this process, cached like any answer.

        `inputs` is JSON that holds all that could change the result. One such call runs at a time, off the
        event loop. Its result does not vary, so repeats share it.
        """

        async def fetch() -> str:
            async with self.pool.local_model_lock:
                self.pool.budget.charge()
                return json.dumps(await asyncio.to_thread(work))

        key = _key(judge, inputs)
        result: T = json.loads(await self.pool.cached(key, judge, fetch))
        self.keys.append(key)
        return result


def _key(*parts: Any) -> str:
    return hashlib.sha256(json.dumps([ANSWER_FORMAT, *parts], sort_keys=True).encode()).hexdigest()


@lru_cache(maxsize=512)
def _digest(reply_type: type[Reply]) -> str:
    return _key(schema_of(reply_type))


@cache
def _loop(_process: int) -> asyncio.AbstractEventLoop:
    # One loop for the life of a process, because a user's async client stays bound to the first it meets.
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=THREAD_NAME, daemon=True).start()
    return loop


def run_sync(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine from ordinary code, even where an event loop is already running, as in Jupyter."""
    if threading.current_thread().name == THREAD_NAME:  # A metric measured from inside another.
        with ThreadPoolExecutor(1) as executor:
            return executor.submit(asyncio.run, work).result()
    future = asyncio.run_coroutine_threadsafe(work, _loop(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C, nothing more is sent.
