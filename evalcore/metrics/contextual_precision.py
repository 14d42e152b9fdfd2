from dataclasses import replace
from statistics import fmean

from evalcore.judge.client import JudgeClient
from evalcore.metrics.base import Metric
from evalcore.metrics.claims import VerdictOption, judge_items, share_of_good, tally
from evalcore.metrics.scorer import Scorer
from evalcore.outcome import Outcome
from evalcore.test_case import LLMTestCase

TASK = "Each item is a passage retrieved for the input. Is it of use in reaching the expected output?"
OPTIONS = {
    "yes": VerdictOption("it holds something that the expected output relies on", "relevant", True),
    "no": VerdictOption("it does not", "irrelevant", False),
}


class ContextualPrecision(Scorer):
    type = "contextual_precision"
    title = "Contextual Precision"
    summary = "Whether the useful retrieved passages are ranked above the others."
    needs = ("input", "expected_output", "retrieval_context")
    asks_judge = True

    async def score(self, case: LLMTestCase, client: JudgeClient) -> Outcome:
        shown = {"input": case.input, "expected_output": case.expected_output}
        claims = await judge_items(client, TASK, OPTIONS, case.retrieval_context or [], **shown)
        ranks = [rank for rank, claim in enumerate(claims, 1) if claim.good]
        if not ranks:
            return share_of_good(claims, "passages", if_none=0.0)
        # A passage below the last useful one pushes nothing down, so it costs no point.
        claims = [replace(claim, good=claim.good or rank > ranks[-1]) for rank, claim in enumerate(claims, 1)]
        reason = f"{tally(claims, 'passages')} Ranks of the relevant: {', '.join(map(str, ranks))}."
        return Outcome(
            fmean(found / rank for found, rank in enumerate(ranks, 1)), reason, claims=tuple(claims)
        )


class ContextualPrecisionMetric(Metric):
    scorer_type = ContextualPrecision
