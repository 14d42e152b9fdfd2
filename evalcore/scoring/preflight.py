"""Before a job is paid for: an estimate of its cost, and small trials of a metric and a judge."""

import time
from dataclasses import dataclass, replace
from itertools import islice

from evalcore.errors import MissingTestCaseParamsError
from evalcore.judge.client import JudgeClient, JudgePool
from evalcore.judge.endpoint import Endpoint
from evalcore.judge.errors import CacheMiss
from evalcore.metrics.base import MetricConfig
from evalcore.metrics.g_eval import GradedEval
from evalcore.run import Run
from evalcore.scoring.job import Job
from evalcore.scoring.runs import cases_of, run_of
from evalcore.scoring.tasks import tasks_of
from evalcore.store.workspace import Workspace
from evalcore.test_case import LLMTestCase, SingleTurnParams

TRIAL_CASES = 3


@dataclass
class CostEstimate:
    """`needed` leaves out retries, and counts every step that follows a missing answer."""

    metric: str
    judge: str
    needed: int = 0
    cached: int = 0
    incomplete_cases: int = 0  # They lack a field that the metric reads.


async def estimate(job: Job) -> list[CostEstimate]:
    seen: set[str] = set()  # A question that two cases or metrics share is paid for once.
    async with job.pool(cache_only=True) as pool:
        estimates = [await _estimate_metric(job, metric, pool, seen) for metric in job.metrics]
    job.budget.check()  # What would stop the run, such as a missing extra, is said now.
    return estimates


async def _estimate_metric(job: Job, metric: MetricConfig, pool: JudgePool, seen: set[str]) -> CostEstimate:
    found = CostEstimate(metric.name, metric.judge_name(pool))

    def count(client: JudgeClient, missing: CacheMiss | None = None, calls: int = 1) -> None:
        found.cached += len(set(client.keys) - seen)
        seen.update(client.keys)
        if missing:
            found.needed += max(calls - len(client.keys), 1) - (missing.key in seen)
            seen.add(missing.key)

    client = metric.client(pool)
    scorer = metric.scorer
    ready = True
    try:
        scorer = await scorer.prepared(client)
        count(client)
    except CacheMiss as missing:
        count(client, missing)
        ready = False
    tasks = tasks_of(metric, scorer, job.repeats)
    for row, case in enumerate(job.test_cases()):
        if not job.covers(metric, row):
            continue
        try:
            scorer.require_fields(case)
        except MissingTestCaseParamsError:
            found.incomplete_cases += 1
            continue
        if not ready:
            found.needed += scorer.calls(case) * len(tasks)
        elif found.judge:
            for task in tasks:
                client = metric.client(pool, task.repeat)
                try:
                    await task.outcome(case, client)
                    count(client)
                except CacheMiss as missing:
                    count(client, missing, scorer.calls(case))
    return found


def trial_job(cases: Run, metric: MetricConfig, workspace: Workspace, endpoint: Endpoint | None) -> Job:
    """Its answers are cached, so the whole run does not pay for them again."""
    first = list(islice(cases_of(cases), TRIAL_CASES))
    graded = replace(metric, strict=False, ask_strict=False)
    return Job(run_of(first, cases.name), [graded], workspace, endpoint, given=first)


async def try_judge(endpoint: Endpoint) -> str:
    """Ask one easy question, past the cache, and say how it went."""
    scorer = GradedEval(
        evaluation_params=(SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT),
        evaluation_steps=["Check that the output is correct."],
    )
    pool = JudgePool(endpoint=endpoint)
    client = JudgeClient(pool, pool.judge(None))
    start = time.monotonic()
    try:
        outcome = await scorer.score(LLMTestCase(input="What is 2 + 2?", actual_output="4"), client)
    finally:
        await pool.close()
    grades = "weighted by its probabilities" if outcome.method == "weighted" else "whole numbers"
    adapted = f" It is asked with {' and '.join(sorted(client.fallbacks))}." if client.fallbacks else ""
    return (
        f"{endpoint.model} answered in {time.monotonic() - start:.1f} s, and gave “2 + 2 is 4” a score of "
        f"{outcome.score:.2f}. Its G-Eval grades are {grades}.{adapted}"
    )
