from statistics import fmean
from typing import Unpack

from pydantic import Field

from evalcore.judge.client import JudgeClient
from evalcore.judge.entailment import DEFAULT_MODEL, Entailment, check_entailment, sentences
from evalcore.metrics.base import MetricOptions
from evalcore.metrics.entailed import (
    DEFAULT_THRESHOLD,
    STABLE_DECIMALS,
    EntailmentMetric,
    EntailmentScorer,
    entailment_reason,
)
from evalcore.outcome import Claim, Outcome
from evalcore.test_case import LLMTestCase

MISSING_CREDIT = 0.1  # Leaving a fact out ranks a little above contradicting it.


class ExpectedFacts(EntailmentScorer):
    type = "expected_facts"
    title = "Expected Facts"
    summary = (
        "The output states each sentence of the expected output, by an entailment model that needs no key."
    )
    needs = ("actual_output", "expected_output")

    answer_separator: str | None = Field(
        default=None,
        min_length=1,
        description="What separates several accepted answers in the expected output.",
    )

    async def score(self, case: LLMTestCase, client: JudgeClient) -> Outcome:
        expected = str(case.expected_output)
        accepted = expected.split(self.answer_separator) if self.answer_separator else [expected]
        answers = [facts for answer in accepted if (facts := sentences(answer))]
        if not answers:
            return Outcome(reason="The expected output is blank.", applicable=False)
        facts = list(dict.fromkeys(fact for answer in answers for fact in answer))
        entailments = await check_entailment(
            client, self.entailment_model, [str(case.actual_output)], facts, case.input
        )
        found = dict(zip(facts, entailments, strict=True))

        def credit(answer: list[str]) -> float:
            return fmean(found[fact].entailed + MISSING_CREDIT * found[fact].neutral for fact in answer)

        best = max(answers, key=credit)
        claims = tuple(_claim(fact, found[fact]) for fact in best)
        nearest = f"Nearest of {len(answers)} accepted answers. " if len(answers) > 1 else ""
        return Outcome(
            round(credit(best), STABLE_DECIMALS),
            nearest + entailment_reason("Expected facts stated", claims),
            claims=claims,
        )


def _claim(fact: str, entailment: Entailment) -> Claim:
    verdict = (
        "stated"
        if entailment.is_entailed
        else "contradicted"
        if entailment.contradicted > entailment.neutral
        else "missing"
    )
    reason = (
        f"{entailment.entailed:.0%} likely to be stated, {entailment.contradicted:.0%} to be contradicted."
    )
    return Claim(fact, verdict, entailment.is_entailed, reason)


class ExpectedFactsMetric(EntailmentMetric):
    """How likely `actual_output` is to state each sentence of `expected_output`, by an entailment model.

    Args:
        threshold: The lowest score that passes, from 0 to 1. None is score-only.
        answer_separator: What separates several accepted answers in `expected_output`. The nearest counts.
        entailment_model: A name on Hugging Face, or a folder.
        strict_mode: Score 1 if every sentence is entailed and 0 otherwise, with a threshold of 1.
        model: Must be None, as this metric asks no chat model.
        **options: `include_reason`, `async_mode`, `verbose_mode` and `flaky`, as for other metrics.
    """

    scorer_type = ExpectedFacts
    answer_separator: str | None

    def __init__(
        self,
        threshold: float | None = DEFAULT_THRESHOLD,
        *,
        answer_separator: str | None = None,
        entailment_model: str = DEFAULT_MODEL,
        strict_mode: bool = False,
        model: None = None,
        **options: Unpack[MetricOptions],
    ) -> None:
        super().__init__(
            threshold, entailment_model=entailment_model, strict_mode=strict_mode, model=model, **options
        )
        self.answer_separator = answer_separator
