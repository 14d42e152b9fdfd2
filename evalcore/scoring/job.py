"""Scoring a set of cases: concurrent, cached, and safe to stop at any moment."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from evalcore.errors import InputError
from evalcore.judge.budget import POLL_SECONDS, SILENCE_SECONDS, CallBudget, Throttle, metered
from evalcore.judge.client import JudgePool, LimitedCache
from evalcore.judge.endpoint import Endpoint
from evalcore.judge.errors import CacheMiss, Deferred, RunStopped
from evalcore.limits import MAX_METRICS, MAX_REPEATS
from evalcore.metrics.base import MetricConfig
from evalcore.outcome import Outcome
from evalcore.run import CASE_FIELDS, Bools, Run
from evalcore.scoring.configs import DEFAULT_CONCURRENCY as DEFAULT_CONCURRENCY
from evalcore.scoring.configs import CacheConfig
from evalcore.scoring.runs import cases_of, fields_in, scored_run, with_cost_note
from evalcore.scoring.tasks import ScoringTask, error_outcome, tasks_of
from evalcore.store.answers import open_answer_cache
from evalcore.store.batches import BatchLedger
from evalcore.store.workspace import Workspace
from evalcore.test_case import LLMTestCase

MAX_CONCURRENCY = 1000  # The size of the client's pool of connections.
YIELD_EVERY = 16  # Cached and arithmetic scores never wait, and would otherwise shut out a cancellation.
SILENCE = f"The judge has sent no reply for over {SILENCE_SECONDS} s. It may be loading, overloaded or hung."
RATE_LIMIT = "The server has asked for a pause, as at a rate limit. Calls go on as fast as it allows."


@dataclass
class Job:
    """Another thread may read `done` and `budget` while it runs, and stop it through `budget`."""

    cases: Run
    metrics: Sequence[MetricConfig]
    workspace: Workspace = field(default_factory=Workspace)
    endpoint: Endpoint | None = None  # None is the environment's.
    concurrency: int = DEFAULT_CONCURRENCY
    repeats: int = 1
    budget: CallBudget = field(default_factory=CallBudget)
    given: Sequence[LLMTestCase] | None = None  # The same cases with fields that a run does not keep.
    only: Mapping[str, Bools] = field(default_factory=dict)  # By metric, the rows to score, if not all.
    batch: bool = False  # Send what the cache lacks to the provider's batch service.
    run_async: bool = True  # False keeps a user's judges and metrics to their blocking methods.
    throttle_seconds: float = 0.0
    caching: CacheConfig = field(default_factory=CacheConfig)
    cache_only: bool = False  # Its estimate has shown that the cache holds every answer, so it needs no key.
    tasks: list[ScoringTask] = field(default_factory=list, init=False)  # Those that it has run.
    done: int = field(default=0, init=False)
    answers_used: int = field(default=0, init=False)
    answers_reused: int = field(default=0, init=False)
    _new_answers: dict[str, str] = field(default_factory=dict, init=False)  # Under a limited cache.

    def __post_init__(self) -> None:
        if not len(self.cases):
            raise InputError("There are no cases to score.")
        if not self.given and not fields_in(self.cases) & set(CASE_FIELDS):
            raise InputError(
                f"{self.cases.name} has no texts to score; name its columns input and actual_output."
            )
        if not 1 <= len(self.metrics) <= MAX_METRICS:
            raise InputError(f"Choose from 1 to {MAX_METRICS} metrics.")
        name, times = Counter(metric.name for metric in self.metrics).most_common(1)[0]
        if times > 1:
            raise InputError(f"Two metrics are named {name!r}; give each a name of its own.")
        for metric in self.metrics:
            metric.scorer.require_settings()
        if not 1 <= self.concurrency <= MAX_CONCURRENCY:
            raise InputError(f"Concurrency must be from 1 to {MAX_CONCURRENCY:,}, not {self.concurrency}.")
        if not 1 <= self.repeats <= MAX_REPEATS:
            raise InputError(f"Repeats must be from 1 to {MAX_REPEATS}, not {self.repeats}.")

    @property
    def total(self) -> int:
        rows = {name: int(wanted.sum()) for name, wanted in self.only.items()}
        return sum(
            rows.get(each.name, len(self.cases)) * len(tasks_of(each, each.scorer, self.repeats))
            for each in self.metrics
        )

    def covers(self, metric: MetricConfig, row: int) -> bool:
        return metric.name not in self.only or bool(self.only[metric.name][row])

    @property
    def has_results(self) -> bool:
        """False if it was stopped before any answer, as by a bad key: that is no run to keep."""
        return bool(self.answers_used) or not self.budget.stopped

    def test_cases(self) -> Iterable[LLMTestCase]:
        return self.given or cases_of(self.cases)

    @property
    def asks_a_server(self) -> bool:
        return any(each.scorer.asks_judge and isinstance(each.model, str | None) for each in self.metrics)

    @property
    def notice(self) -> str:
        """What the job is waiting for, if that may take long."""
        if self.budget.batch_status:
            return self.budget.batch_status
        if self.budget.is_silent:
            return SILENCE
        return RATE_LIMIT if self.budget.is_rate_limited else ""

    @asynccontextmanager
    async def pool(self, cache_only: bool = False) -> AsyncIterator[JudgePool]:
        with open_answer_cache(self.workspace) as answers, ExitStack() as cleanup:
            pool = JudgePool(self.budget, answers, self.endpoint, cache_only)
            pool.run_async = self.run_async
            pool.throttle = Throttle(self.throttle_seconds)
            pool.twin = self.pool
            if not (self.caching.use_cache and self.caching.write_cache):
                pool.cache = LimitedCache(
                    answers, self.caching.use_cache, self.caching.write_cache, self._new_answers
                )
            if self.asks_a_server and not cache_only:
                from evalcore.judge.batches import Batches

                pool.batches = Batches(BatchLedger(self.workspace, answers.db), self.budget, self.batch)
                cleanup.callback(pool.batches.close)
            async with aclosing(pool):
                yield pool

    async def run(self, notify: Callable[[str], object] = lambda notice: None) -> Run:
        """The scored run. If `budget.stopped` is set afterwards, it is incomplete."""
        by_metric = {metric.name: tasks_of(metric, metric.scorer, self.repeats) for metric in self.metrics}
        async with self.pool(self.cache_only) as pool:
            judges = {metric.name: metric.judge_name(pool) for metric in self.metrics}
            await self._watch(self._score(by_metric, pool), notify)
        self.answers_used = len(pool.used)
        self.answers_reused = len(pool.used) - pool.fetched
        tasks = [task for each in by_metric.values() for task in each]
        self._settle_the_stop(tasks)
        self.tasks = list(tasks)
        async with self.pool(cache_only=True) as cached:
            for metric in () if self.budget.stopped else self.metrics:
                tasks += await self._other_question_if_cached(metric, cached)
        run = scored_run(self.cases, self.metrics, tasks, judges, self.budget.stopped)
        return with_cost_note(run, pool.used.values())

    async def _watch(self, work: Coroutine[Any, Any, None], notify: Callable[[str], object]) -> None:
        """Do the work until it ends or the run is abandoned, and pass on each new notice."""
        scoring = asyncio.create_task(work)
        told = ""
        try:
            while not (scoring.done() or self.budget.is_abandoned):
                await asyncio.wait([scoring], timeout=POLL_SECONDS)
                if (notice := self.notice) and notice != told:
                    notify(told := notice)
        finally:
            scoring.cancel()
            await asyncio.wait([scoring])
        with suppress(asyncio.CancelledError):
            scoring.result()

    async def _score(self, by_metric: dict[str, list[ScoringTask]], pool: JudgePool) -> None:
        for metric in self.metrics:
            by_metric[metric.name] = await self._prepare(metric, pool)
        tasks = [task for each in by_metric.values() for task in each]
        await self._sweep(tasks, pool)
        # Each round of batches takes every case one step further. Without batches, nothing is left here.
        while pool.batches and self.done < self.total and not self.budget.stopped:
            with suppress(RunStopped):
                await pool.batches.finish_round()
            await self._sweep(tasks, pool)

    async def _prepare(self, metric: MetricConfig, pool: JudgePool) -> list[ScoringTask]:
        try:
            with metered() as calls:
                scorer = await metric.scorer.prepared(metric.client(pool))
        except BaseException as error:
            failure = error_outcome(error, pool)
            return [replace(task, failure=failure) for task in tasks_of(metric, metric.scorer, self.repeats)]
        tasks = tasks_of(metric, scorer, self.repeats)
        for task in tasks[:1]:  # The first case bears what all share, so that the costs add up.
            task.calls[0] = calls
        return tasks

    async def _sweep(self, tasks: list[ScoringTask], pool: JudgePool) -> None:
        # Case by case, so that a run that is cut short has whole cases to show.
        work = (
            (row, case, task)
            for row, case in enumerate(self.test_cases())
            for task in tasks
            if row not in task.outcomes and self.covers(task.metric, row)
        )
        workers = [asyncio.create_task(self._work(work, pool)) for _ in range(self.concurrency)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.wait(workers)

    async def _work(self, work: Iterator[tuple[int, LLMTestCase, ScoringTask]], pool: JudgePool) -> None:
        for number, (row, case, task) in enumerate(work, 1):
            client = task.metric.client(pool, task.repeat, may_defer=True, row=row)
            with suppress(Deferred), metered() as calls:
                task.outcomes[row] = await task.outcome(case, client)
                self.done += 1
            if calls:
                task.calls.setdefault(row, []).extend(calls)
            if pool.batches and pool.batches.is_full:
                break
            if number % YIELD_EVERY == 0:
                await asyncio.sleep(0)

    def _settle_the_stop(self, tasks: list[ScoringTask]) -> None:
        """Cases that a stop left out get its cause. A stop that cost no case its score is no stop."""
        if not self.budget.stopped:
            return
        left_out = Outcome(error=self.budget.stopped)
        for task in tasks:
            rows = (row for row in range(len(self.cases)) if self.covers(task.metric, row))
            task.outcomes = {row: task.outcomes.get(row, left_out) for row in rows}
        if not any(outcome.error for task in tasks for outcome in task.outcomes.values()):
            self.budget.stopped = ""

    async def _other_question_if_cached(self, metric: MetricConfig, pool: JudgePool) -> list[ScoringTask]:
        """Where only the graded or only the strict question was asked, an earlier run may hold the other."""
        if not metric.scorer.strict_form() or (metric.ask_graded and metric.ask_strict):
            return []
        other = replace(metric, ask_graded=not metric.ask_graded, ask_strict=not metric.ask_strict)
        try:
            tasks = tasks_of(other, await metric.scorer.prepared(metric.client(pool)), self.repeats)
            for row, case in enumerate(self.test_cases()):
                for task in tasks:
                    task.outcomes[row] = await task.outcome(case, metric.client(pool, task.repeat))
        except CacheMiss:
            return []
        return tasks
