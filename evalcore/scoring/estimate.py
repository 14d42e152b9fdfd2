"""What a job would cost: it is rehearsed against the cache, and nothing is sent."""

from dataclasses import dataclass

from evalcore.errors import MissingTestCaseParamsError
from evalcore.judge.panel import Asker, Panel, Unanswered
from evalcore.metrics.base import Assignment
from evalcore.scoring.job import Job
from evalcore.scoring.passes import passes_of


@dataclass
class Estimate:
    """`needed` leaves out retries, and counts every step that follows a missing answer."""

    metric: str
    judge: str
    needed: int = 0
    cached: int = 0
    incomplete_cases: int = 0  # They lack a field that the metric reads.


async def estimate(job: Job) -> list[Estimate]:
    seen: set[str] = set()  # A question that two cases or metrics share is paid for once.
    async with job.panel(rehearsal=True) as panel:
        estimates = [await _estimate_metric(job, metric, panel, seen) for metric in job.metrics]
    job.spending.check()  # What would stop the run, such as a missing extra, is said now.
    return estimates


async def _estimate_metric(job: Job, metric: Assignment, panel: Panel, seen: set[str]) -> Estimate:
    found = Estimate(metric.name, metric.judge_name(panel))

    def count(asker: Asker, missing: Unanswered | None = None, calls: int = 1) -> None:
        found.cached += len(set(asker.keys) - seen)
        seen.update(asker.keys)
        if missing:
            found.needed += max(calls - len(asker.keys), 1) - (missing.key in seen)
            seen.add(missing.key)

    asker, scorer, ready = metric.asker(panel), metric.scorer, True
    try:
        scorer = await scorer.prepared(asker)
        count(asker)
    except Unanswered as missing:
        count(asker, missing)
        ready = False
    passes = passes_of(metric, scorer, job.repeats)
    for row, case in enumerate(job.test_cases()):
        if not job.covers(metric, row):
            continue
        try:
            scorer.require_fields(case)
        except MissingTestCaseParamsError:
            found.incomplete_cases += 1
            continue
        if not ready:
            found.needed += scorer.calls(case) * len(passes)
        elif found.judge:
            for each in passes:
                asker = metric.asker(panel, each.repeat)
                try:
                    await each.outcome(case, asker)
                    count(asker)
                except Unanswered as missing:
                    count(asker, missing, scorer.calls(case))
    return found
