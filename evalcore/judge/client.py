"""The judges of one run, and the cache in front of them: no question is paid for twice."""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from evalcore.errors import InputError
from evalcore.judge.budget import CallBudget, Throttle
from evalcore.judge.custom import CustomJudge
from evalcore.judge.endpoint import Endpoint
from evalcore.judge.errors import CacheMiss, Deferred, UnusableReply
from evalcore.judge.prices import Usage
from evalcore.judge.question import Judge, JudgeAnswer, JudgeQuestion, R, Reply, schema_of
from evalcore.judge.redaction import Redactor
from evalcore.models import DeepEvalBaseLLM

if TYPE_CHECKING:
    from evalcore.judge.batches import Batches

T = TypeVar("T")
Model = str | DeepEvalBaseLLM | None  # A model on the configured server, one's own judge, or the default.

ANSWER_FORMAT = 1  # Part of every key, so that a change to how answers are stored misses the old ones.


class Cache(Protocol):
    def get(self, key: str) -> str | None: ...

    def is_in_a_batch(self, key: str) -> bool: ...

    def put(self, key: str, judge: str, answer: str, replacing: str | None = None) -> str:
        """Commit the answer. Returns the one that is stored, which is another's if theirs came first."""
        ...


@dataclass(frozen=True)
class LimitedCache:
    """A cache that is not read, or not written. Within one run a question is still asked only once."""

    stored: Cache
    read: bool
    write: bool
    answers: dict[str, str]  # Those of this run.

    def get(self, key: str) -> str | None:
        return self.answers.get(key) or (self.stored.get(key) if self.read else None)

    def is_in_a_batch(self, key: str) -> bool:
        return self.read and self.stored.is_in_a_batch(key)

    def put(self, key: str, judge: str, answer: str, replacing: str | None = None) -> str:
        if self.write:
            self.stored.put(key, judge, answer, replacing=self.stored.get(key))
        self.answers[key] = answer
        return answer


@dataclass
class JudgePool:
    """The judges of one run, one per model, which share a budget and a cache."""

    budget: CallBudget = field(default_factory=CallBudget)
    cache: Cache | None = None
    endpoint: Endpoint | None = None  # None is the environment's.
    cache_only: bool = False  # Answer from the cache alone.
    batches: "Batches | None" = None
    redact: Redactor = field(default_factory=Redactor)
    used: dict[str, Usage] = field(default_factory=dict)  # By key, what each answer took when it was new.
    fetched: int = 0  # How many of those were not in the cache.
    local_model_lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    blocking_metric_lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    run_async: bool = True  # False keeps a user's judges and metrics to their blocking methods.
    throttle: Throttle = field(default_factory=Throttle)
    # Opens a pool with the same budget and cache, for use on another event loop.
    twin: "Callable[[], AbstractAsyncContextManager[JudgePool]] | None" = None
    _judges: dict[object, Judge] = field(default_factory=dict)
    _in_flight: dict[str, asyncio.Event] = field(default_factory=dict)

    def judge(self, model: Model, async_mode: bool = True) -> Judge:
        key = model if isinstance(model, str | None) else (id(model), async_mode)
        if key not in self._judges:
            self._judges[key] = self._create_judge(model, async_mode and self.run_async)
        return self._judges[key]

    def _create_judge(self, model: Model, async_mode: bool) -> Judge:
        own = model._own_endpoint() if isinstance(model, DeepEvalBaseLLM) else None
        if isinstance(model, DeepEvalBaseLLM):
            if not own:
                return CustomJudge(model, self.budget, self.redact, async_mode)
            model = None
        if not isinstance(model, str | None):
            raise InputError(f"A judge is a model's name or a DeepEvalBaseLLM, not a {type(model).__name__}.")
        from evalcore.judge.server import ServerJudge

        endpoint = own or self.endpoint or Endpoint.from_environment()
        if model and model != endpoint.model:
            endpoint = replace(endpoint, model=model, own_price=None)
        judge = ServerJudge(endpoint, self.budget, self.redact)
        if not self.cache_only:
            endpoint.require_key()
        if self.budget.max_cost is not None and not judge.price.source:
            raise InputError(
                f"No price is known for {endpoint.model}, so a cost limit cannot be kept. Limit the calls "
                "instead, or set JUDGE_PRICE to the dollars per million input and output tokens."
            )
        return judge

    @asynccontextmanager
    async def lookup(self, key: str) -> AsyncIterator[str | None]:
        """What is cached under this key. Whoever else wants it waits until the block has ended."""
        while key in self._in_flight:
            await self._in_flight[key].wait()
        self._in_flight[key] = asyncio.Event()
        try:
            yield self.cache.get(key) if self.cache else None
        finally:
            self._in_flight.pop(key).set()

    def commit(self, key: str, judge: str, answer: str, replacing: str | None = None) -> str:
        self.fetched += 1
        return self.cache.put(key, judge, answer, replacing) if self.cache else answer

    async def aclose(self) -> None:
        for judge in self._judges.values():
            await judge.close()

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Metrics that are measured inside the block use this run's cache, and count against its limits."""
        token = _lender.set((self, asyncio.get_running_loop()))
        try:
            yield
        finally:
            _lender.reset(token)


_lender: ContextVar[tuple[JudgePool, asyncio.AbstractEventLoop] | None] = ContextVar("lender", default=None)


@asynccontextmanager
async def pool_for_measuring() -> AsyncIterator[JudgePool]:
    """That of the run, if one has lent it. Otherwise a pool with no cache."""
    lender, loop = _lender.get() or (None, None)
    if lender and loop is asyncio.get_running_loop():
        yield lender
    elif lender and lender.twin:
        async with lender.twin() as pool:
            pool.used = lender.used
            try:
                yield pool
            finally:
                lender.fetched += pool.fetched
    else:
        async with aclosing(JudgePool()) as pool:
            yield pool


@dataclass
class JudgeClient:
    """What a scorer is handed to score one case once."""

    pool: JudgePool
    judge: Judge | None = None
    repeat: int = 0
    may_defer: bool = False  # Its questions may go into a batch.
    row: int | None = None  # Of the case, in a run.
    keys: list[str] = field(default_factory=list)  # Of the answers it was given.
    fallbacks: set[str] = field(default_factory=set)

    async def ask(self, question: JudgeQuestion[R]) -> JudgeAnswer[R]:
        judge = self.judge
        assert judge, "a scorer that asks questions sets `asks_judge`"
        reply_type = question.reply_type
        key = _key(judge.identity, self.repeat, question.prompt, _digest(reply_type), question.top_logprobs)
        async with self.pool.lookup(key) as stored:
            answer = cached = JudgeAnswer.from_json(stored, reply_type) if stored else None
            if self.pool.cache_only and not answer:
                raise CacheMiss(key, question)
            if not answer or (answer.fallbacks and not self.pool.cache_only):
                answer = await self._fetch(judge, key, question, cached)
            if answer is not cached:
                kept = self.pool.commit(key, judge.name, written := answer.to_json(), replacing=stored)
                answer = (kept != written and JudgeAnswer.from_json(kept, reply_type)) or answer
        self.keys.append(key)
        self.fallbacks.update(answer.fallbacks)
        self.pool.used[key] = answer.usage
        return answer

    async def wait_for_turn(self) -> None:
        if self.row is not None:
            await self.pool.throttle.wait(self.row, self.pool.budget)

    async def _fetch(
        self, judge: Judge, key: str, question: JudgeQuestion[R], cached: JudgeAnswer[R] | None
    ) -> JudgeAnswer[R]:
        async def send(asked: JudgeQuestion[R], attempt: int) -> JudgeAnswer[R]:
            if self.pool.batches and self.may_defer:
                return await self.pool.batches.answer(judge, (key, attempt), asked, cached)
            return await judge.answer(asked, cached)

        await self.wait_for_turn()
        try:
            return await send(question, 1)
        except UnusableReply as first:
            # At temperature 0 the same prompt gets the same reply, so say what was wrong with it.
            again = f"{question.prompt}\n\nYour last reply {first.flaw}. Reply again: brief, valid JSON only."
            return await send(replace(question, prompt=again), 2)

    async def compute(self, judge: str, inputs: Any, work: Callable[[], T]) -> T:
        """The JSON result of `work`, a blocking call to a model in this process, cached like any answer.

        `inputs` is JSON that holds all that could change the result. One such call runs at a time, off the
        event loop. Its result does not vary, so repeats share it.
        """
        key = _key(judge, inputs)
        async with self.pool.lookup(key) as stored:
            if stored is None:
                if self.pool.cache_only:
                    raise CacheMiss(key)
                async with self.pool.local_model_lock:
                    with self.pool.budget.call():
                        stored = self.pool.commit(key, judge, json.dumps(await asyncio.to_thread(work)))
        self.keys.append(key)
        self.pool.used[key] = Usage()
        result: T = json.loads(stored)
        return result


async def independently(steps: Iterable[Awaitable[T]]) -> list[T]:
    """The results of steps that do not depend on each other, so that one round of a batch holds them all."""
    results = []
    deferred = None
    for step in steps:
        try:
            results.append(await step)
        except Deferred as waiting:
            deferred = waiting
    if deferred:
        raise deferred
    return results


def _key(*parts: Any) -> str:
    return hashlib.sha256(json.dumps([ANSWER_FORMAT, *parts], sort_keys=True).encode()).hexdigest()


@lru_cache(maxsize=512)
def _digest(reply_type: type[Reply]) -> str:
    return _key(schema_of(reply_type))
