"""Small trials of a metric and of a judge, before a whole job is paid for."""

import time
from contextlib import aclosing
from dataclasses import replace
from itertools import islice

from evalcore.judge.chat_api import NO_LOGPROBS
from evalcore.judge.client import JudgeClient, JudgePool
from evalcore.judge.endpoint import Endpoint
from evalcore.metrics.base import MetricConfig
from evalcore.metrics.g_eval import GradedEval
from evalcore.run import Run
from evalcore.scoring.job import Job
from evalcore.scoring.runs import cases_of, run_of
from evalcore.store.workspace import Workspace
from evalcore.test_case import LLMTestCase, SingleTurnParams

TRIAL_CASES = 3


def trial_job(cases: Run, metric: MetricConfig, workspace: Workspace, endpoint: Endpoint | None) -> Job:
    """Its answers are cached, so the whole run does not pay for them again."""
    first = list(islice(cases_of(cases), TRIAL_CASES))
    graded = replace(metric, strict=False, ask_graded=True, ask_strict=False)
    return Job(run_of(first, cases.name), [graded], workspace, endpoint, given=first)


async def try_judge(endpoint: Endpoint) -> str:
    """Ask one easy question, past the cache, and say how it went."""
    scorer = GradedEval(
        evaluation_params=(SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT),
        evaluation_steps=["Check that the output is correct."],
    )
    async with aclosing(JudgePool(endpoint=endpoint)) as pool:
        client = JudgeClient(pool, pool.judge(None))
        start = time.monotonic()
        outcome = await scorer.score(LLMTestCase(input="What is 2 + 2?", actual_output="4"), client)
    grades = "weighted by its probabilities" if outcome.method == "weighted" else "whole numbers"
    fallbacks = sorted(client.fallbacks - {NO_LOGPROBS})
    adapted = f" It is asked with {' and '.join(fallbacks)}." if fallbacks else ""
    return (
        f"{endpoint.name} answered in {time.monotonic() - start:.1f} s, and gave “2 + 2 is 4” a score of "
        f"{outcome.score:.2f}. Its G-Eval grades are {grades}.{adapted}"
    )
