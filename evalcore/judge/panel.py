"""The judges of one run, and the cache in front of them: no question is paid for twice."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Protocol, TypeVar

from evalcore.errors import InputError
from evalcore.judge.endpoint import Endpoint
from evalcore.judge.faults import UnusableReply
from evalcore.judge.own import OwnJudge
from evalcore.judge.question import Answer, Judge, Question, R, Reply, schema_of
from evalcore.judge.spending import Spending
from evalcore.models import DeepEvalBaseLLM

T = TypeVar("T")
Model = str | DeepEvalBaseLLM | None  # A model on the configured server, one's own judge, or the default.

ANSWER_FORMAT = 1  # Part of every key, so that a change to how answers are stored misses the old ones.


class Cache(Protocol):
    def get(self, key: str) -> str | None: ...

    def keep(self, key: str, judge: str, answer: str) -> str:
        """Commit the answer. Returns the one that is stored, which is another's if theirs came first."""
        ...


class Unanswered(Exception):
    """In a rehearsal: the cache lacks the answer with this key."""

    def __init__(self, key: str) -> None:
        self.key = key


@dataclass
class Panel:
    spending: Spending = field(default_factory=Spending)
    cache: Cache | None = None
    endpoint: Endpoint | None = None  # None is the environment's.
    rehearsal: bool = False  # Answer from the cache alone.
    reused: int = 0
    _judges: dict[object, Judge] = field(default_factory=dict)
    _in_flight: dict[str, asyncio.Event] = field(default_factory=dict)
    local_turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    def judge(self, model: Model, async_mode: bool = True) -> Judge:
        key = model if isinstance(model, str | None) else (id(model), async_mode)
        if key not in self._judges:
            self._judges[key] = self._seat(model, async_mode)
        return self._judges[key]

    def _seat(self, model: Model, async_mode: bool) -> Judge:
        if isinstance(model, DeepEvalBaseLLM):
            return OwnJudge(model, self.spending, async_mode)
        if not isinstance(model, str | None):
            raise InputError(f"A judge is a model's name or a DeepEvalBaseLLM, not a {type(model).__name__}.")
        endpoint = self.endpoint or Endpoint.from_environment()
        if not self.rehearsal:
            endpoint.require_key()
        from evalcore.judge.server import ServerJudge

        return ServerJudge(replace(endpoint, model=model or endpoint.model), self.spending)

    async def once(self, key: str, judge: str, fetch: Callable[[], Awaitable[str]]) -> str:
        """The cached answer; else that of the same question in flight; else a new one, committed at once."""
        if self.cache is None:
            return await fetch()
        while key in self._in_flight:
            await self._in_flight[key].wait()
        if (stored := self.cache.get(key)) is not None:
            self.reused += 1
            return stored
        if self.rehearsal:
            raise Unanswered(key)
        self._in_flight[key] = asyncio.Event()
        try:
            return self.cache.keep(key, judge, await fetch())
        finally:
            self._in_flight.pop(key).set()

    async def close(self) -> None:
        for judge in self._judges.values():
            await judge.close()


@dataclass
class Asker:
    """What a scorer is handed to score one case once."""

    panel: Panel
    judge: Judge | None = None
    repeat: int = 0
    keys: list[str] = field(default_factory=list)  # Of the answers it was given.
    concessions: set[str] = field(default_factory=set)

    async def ask(self, question: Question[R]) -> Answer[R]:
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
            judge.identity, self.repeat, question.prompt, _digest(question.shape), question.top_logprobs
        )
        answer = Answer.from_json(await self.panel.once(key, judge.name, fetch), question.shape)
        self.keys.append(key)
        self.concessions.update(answer.concessions)
        return answer

    async def compute(self, judge: str, inputs: Any, work: Callable[[], T]) -> T:
        """The JSON result of `work`, a blocking call to a model in this process, cached like any answer.

        `inputs` is JSON that holds all that could change the result. One such call runs at a time, off the
        event loop. Its result does not vary, so repeats share it.
        """

        async def fetch() -> str:
            async with self.panel.local_turn:
                self.panel.spending.charge()
                return json.dumps(await asyncio.to_thread(work))

        key = _key(judge, inputs)
        result: T = json.loads(await self.panel.once(key, judge, fetch))
        self.keys.append(key)
        return result


def _key(*parts: Any) -> str:
    return hashlib.sha256(json.dumps([ANSWER_FORMAT, *parts], sort_keys=True).encode()).hexdigest()


@lru_cache(maxsize=512)
def _digest(shape: type[Reply]) -> str:
    return _key(schema_of(shape))
