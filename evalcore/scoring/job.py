"""Scoring a set of cases: concurrent, cached, and safe to stop at any moment."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

from evalcore.errors import InputError, WorkspaceError
from evalcore.judge.endpoint import Endpoint
from evalcore.judge.panel import Panel, Unanswered
from evalcore.judge.spending import Spending
from evalcore.limits import MAX_METRICS, MAX_REPEATS
from evalcore.metrics.base import Assignment
from evalcore.run import CASE_FIELDS, Bools, Run
from evalcore.scoring.cases import cases_of, fields_in
from evalcore.scoring.passes import Pass, failed, passes_of
from evalcore.scoring.results import scored_run
from evalcore.store.answers import open_answers
from evalcore.store.workspace import Workspace
from evalcore.test_case import LLMTestCase

DEFAULT_CONCURRENCY = 20
MAX_CONCURRENCY = 1000  # The size of the client's pool of connections.
YIELD_EVERY = 256  # Cached and arithmetic scores never wait, and would otherwise shut out a cancellation.


@dataclass
class Job:
    """Another thread may read `done` and `spending` while it runs, and stop it through `spending`."""

    cases: Run
    metrics: Sequence[Assignment]
    workspace: Workspace = field(default_factory=Workspace)
    endpoint: Endpoint | None = None  # None is the environment's.
    concurrency: int = DEFAULT_CONCURRENCY
    repeats: int = 1
    spending: Spending = field(default_factory=Spending)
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
            rows.get(each.name, len(self.cases)) * len(passes_of(each, each.scorer, self.repeats))
            for each in self.metrics
        )

    def covers(self, metric: Assignment, row: int) -> bool:
        return metric.name not in self.only or bool(self.only[metric.name][row])

    @property
    def has_results(self) -> bool:
        """False if it was stopped before any answer, as by a bad key: that is no run to keep."""
        return bool(self.answers_used) or not self.spending.stopped

    def test_cases(self) -> Iterable[LLMTestCase]:
        return self.given or cases_of(self.cases)

    @asynccontextmanager
    async def panel(self, rehearsal: bool = False) -> AsyncIterator[Panel]:
        with open_answers(self.workspace) as answers:
            panel = Panel(self.spending, answers, self.endpoint, rehearsal)
            try:
                yield panel
            finally:
                await panel.close()

    async def run(self) -> Run:
        """The scored run. If `spending.stopped` is set afterwards, the cases not reached are unscored."""
        async with self.panel() as panel:
            judges = {metric.name: metric.judge_name(panel) for metric in self.metrics}
            passes = [each for metric in self.metrics for each in await self._prepare(metric, panel)]
            # Case by case, so that a run that is cut short has whole cases to show.
            tasks = (
                (row, case, each)
                for row, case in enumerate(self.test_cases())
                for each in passes
                if self.covers(each.metric, row)
            )
            workers = [asyncio.create_task(self._work(tasks, panel)) for _ in range(self.concurrency)]
            try:
                await asyncio.gather(*workers)
            finally:
                for worker in workers:
                    worker.cancel()
                await asyncio.wait(workers)
            self.answers_reused = panel.reused
        async with self.panel(rehearsal=True) as panel:
            for metric in self.metrics:
                passes += await self._other_question_if_cached(metric, panel)
        return scored_run(self.cases, self.metrics, passes, judges, self.spending.stopped)

    async def _prepare(self, metric: Assignment, panel: Panel) -> list[Pass]:
        asker = metric.asker(panel)
        try:
            scorer = await metric.scorer.prepared(asker)
        except WorkspaceError:
            raise
        except Exception as error:
            failure = failed(error, panel)
            return [replace(each, failure=failure) for each in passes_of(metric, metric.scorer, self.repeats)]
        self.answers_used += len(asker.keys)
        return passes_of(metric, scorer, self.repeats)

    async def _work(self, tasks: Iterator[tuple[int, LLMTestCase, Pass]], panel: Panel) -> None:
        for row, case, each in tasks:
            asker = each.metric.asker(panel, each.repeat)
            each.outcomes[row] = await each.outcome(case, asker)
            self.done += 1
            self.answers_used += len(asker.keys)
            if self.done % YIELD_EVERY == 0:
                await asyncio.sleep(0)

    async def _other_question_if_cached(self, metric: Assignment, panel: Panel) -> list[Pass]:
        """Where only the graded or only the strict question was asked, an earlier run may hold the other."""
        if not metric.scorer.strict_form() or (metric.ask_graded and metric.ask_strict):
            return []
        other = replace(metric, ask_graded=not metric.ask_graded, ask_strict=not metric.ask_strict)
        try:
            passes = passes_of(other, await metric.scorer.prepared(metric.asker(panel)), self.repeats)
            for row, case in enumerate(self.test_cases()):
                for each in passes:
                    each.outcomes[row] = await each.outcome(case, metric.asker(panel, each.repeat))
        except Unanswered:
            return []
        return passes
