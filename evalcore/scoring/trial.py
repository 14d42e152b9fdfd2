"""Small trials before a whole run: of a metric on a few cases, and of a judge on one question."""

import time
from dataclasses import replace
from itertools import islice

from evalcore.judge.endpoint import Endpoint
from evalcore.judge.panel import Asker, Panel
from evalcore.metrics.base import Assignment
from evalcore.metrics.g_eval import GradedEval
from evalcore.run import Run
from evalcore.scoring.cases import cases_of, run_of
from evalcore.scoring.job import Job
from evalcore.store.workspace import Workspace
from evalcore.test_case import LLMTestCase, SingleTurnParams

TRIAL_CASES = 3


def trial_job(cases: Run, metric: Assignment, workspace: Workspace, endpoint: Endpoint | None) -> Job:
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
    panel = Panel(endpoint=endpoint)
    asker, start = Asker(panel, panel.judge(None)), time.monotonic()
    try:
        outcome = await scorer.score(LLMTestCase(input="What is 2 + 2?", actual_output="4"), asker)
    finally:
        await panel.close()
    grades = "weighted by its probabilities" if outcome.method == "weighted" else "whole numbers"
    adapted = f" It is asked with {' and '.join(sorted(asker.concessions))}." if asker.concessions else ""
    return (
        f"{endpoint.model} answered in {time.monotonic() - start:.1f} s, and gave “2 + 2 is 4” a score of "
        f"{outcome.score:.2f}. Its G-Eval grades are {grades}.{adapted}"
    )
