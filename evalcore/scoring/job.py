"""Scoring a set of cases: concurrent, cached, and safe to stop at any moment."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

from evalcore.errors import InputError, WorkspaceError
from evalcore.judge.budget import CallBudget
from evalcore.judge.client import JudgePool
from evalcore.judge.endpoint import Endpoint
from evalcore.judge.errors import CacheMiss
from evalcore.limits import MAX_METRICS, MAX_REPEATS
from evalcore.metrics.base import MetricConfig
from evalcore.run import CASE_FIELDS, Bools, Run
from evalcore.scoring.runs import cases_of, fields_in, scored_run
from evalcore.scoring.tasks import ScoringTask, error_outcome, tasks_of
from evalcore.store.answers import open_answer_cache
from evalcore.store.workspace import Workspace
from evalcore.test_case import LLMTestCase

DEFAULT_CONCURRENCY = 20
MAX_CONCURRENCY = 1000  # The size of the client's pool of connections.
YIELD_EVERY = 256  # Cached and arithmetic scores never wait, and would otherwise shut out a cancellation.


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
    done: int = field(default=0, init=False)
    answers_used: int = field(default=0, init=False)
    answers_reused: int = field(default=0, init=False)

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

    @asynccontextmanager
    async def pool(self, cache_only: bool = False) -> AsyncIterator[JudgePool]:
        with open_answer_cache(self.workspace) as answers:
            pool = JudgePool(self.budget, answers, self.endpoint, cache_only)
            try:
                yield pool
            finally:
                await pool.close()

    async def run(self) -> Run:
        """The scored run. If `budget.stopped` is set afterwards, the cases not reached are unscored."""
        async with self.pool() as pool:
            judges = {metric.name: metric.judge_name(pool) for metric in self.metrics}
            tasks = [task for metric in self.metrics for task in await self._prepare(metric, pool)]
            # Case by case, so that a run that is cut short has whole cases to show.
            work = (
                (row, case, task)
                for row, case in enumerate(self.test_cases())
                for task in tasks
                if self.covers(task.metric, row)
            )
            workers = [asyncio.create_task(self._work(work, pool)) for _ in range(self.concurrency)]
            try:
                await asyncio.gather(*workers)
            finally:
                for worker in workers:
                    worker.cancel()
                await asyncio.wait(workers)
            self.answers_reused = pool.reused
        async with self.pool(cache_only=True) as pool:
            for metric in self.metrics:
                tasks += await self._other_question_if_cached(metric, pool)
        return scored_run(self.cases, self.metrics, tasks, judges, self.budget.stopped)

    async def _prepare(self, metric: MetricConfig, pool: JudgePool) -> list[ScoringTask]:
        client = metric.client(pool)
        try:
            scorer = await metric.scorer.prepared(client)
        except WorkspaceError:
            raise
        except Exception as error:
            failure = error_outcome(error, pool)
            return [replace(task, failure=failure) for task in tasks_of(metric, metric.scorer, self.repeats)]
        self.answers_used += len(client.keys)
        return tasks_of(metric, scorer, self.repeats)

    async def _work(self, work: Iterator[tuple[int, LLMTestCase, ScoringTask]], pool: JudgePool) -> None:
        for row, case, task in work:
            client = task.metric.client(pool, task.repeat)
            task.outcomes[row] = await task.outcome(case, client)
            self.done += 1
            self.answers_used += len(client.keys)
            if self.done % YIELD_EVERY == 0:
                await asyncio.sleep(0)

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
