from pydantic import Field, PositiveInt

from evalcore.judge.client import JudgeClient
from evalcore.metrics.base import Metric
from evalcore.metrics.claims import VerdictOption, judge_items, list_items, share_of_good
from evalcore.metrics.scorer import Scorer
from evalcore.outcome import Outcome
from evalcore.test_case import LLMTestCase

CLAIMS = "List the factual claims that the answer makes, each complete enough to be checked alone."
TRUTHS = "List the {limit} most important facts that the context states, or all of them if there are fewer."
TASK = "Each item is a claim. Check it against the context alone, not against what you know."


class Faithfulness(Scorer):
    type = "faithfulness"
    title = "Faithfulness"
    summary = "The share of the output's claims that the retrieved context does not contradict."
    needs = ("actual_output", "retrieval_context")
    asks_judge = True

    penalize_ambiguous_claims: bool = Field(
        default=False, description="Count a claim that the context does not mention as a fault."
    )
    truths_extraction_limit: PositiveInt | None = Field(
        default=None, description="Check against this many facts drawn from the context, for one more call."
    )

    async def score(self, case: LLMTestCase, client: JudgeClient) -> Outcome:
        options = {
            "yes": VerdictOption("the context supports it", "supported", True),
            "borderline": VerdictOption(
                "the context does not say", "unverified", not self.penalize_ambiguous_claims
            ),
            "no": VerdictOption("the context contradicts it", "contradicted", False),
        }
        claims = await list_items(client, CLAIMS, "claims", answer=case.actual_output)
        context = case.retrieval_context
        if claims and (limit := self.truths_extraction_limit):
            context = (await list_items(client, TRUTHS.format(limit=limit), "truths", context=context))[
                :limit
            ]
        return share_of_good(
            await judge_items(client, TASK, options, claims, context=context), "claims", if_none=1.0
        )

    def calls(self, case: LLMTestCase) -> int:
        return 3 if self.truths_extraction_limit else 2


class FaithfulnessMetric(Metric):
    scorer_type = Faithfulness
