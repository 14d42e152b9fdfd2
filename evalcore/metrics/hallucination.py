from evalcore.judge.client import JudgeClient
from evalcore.metrics.base import Metric
from evalcore.metrics.claims import VerdictOption, judge_items, share_of_good
from evalcore.metrics.scorer import Scorer
from evalcore.outcome import Outcome
from evalcore.test_case import LLMTestCase

TASK = "Each item is a piece of trusted context. Does the answer agree with it?"
OPTIONS = {
    "yes": VerdictOption(
        "the answer does not contradict it; leaving details out is fine", "agreed with", True
    ),
    "no": VerdictOption("the answer contradicts it", "contradicted", False),
}


class Hallucination(Scorer):
    type = "hallucination"
    title = "Hallucination"
    summary = "The share of the context items that the output agrees with. 1 is no hallucination."
    needs = ("actual_output", "context")
    asks_judge = True

    async def score(self, case: LLMTestCase, client: JudgeClient) -> Outcome:
        claims = await judge_items(client, TASK, OPTIONS, case.context or [], answer=case.actual_output)
        return share_of_good(claims, "context items", if_none=1.0)


class HallucinationMetric(Metric):
    scorer_type = Hallucination
