import re
from statistics import fmean

from evalcore.errors import MissingTestCaseParamsError
from evalcore.judge.client import JudgeClient
from evalcore.judge.entailment import Entailment, check_entailment, is_fragment, sentences
from evalcore.metrics.entailed import STABLE_DECIMALS, EntailmentMetric, EntailmentScorer, entailment_reason
from evalcore.outcome import Claim, Outcome
from evalcore.test_case import LLMTestCase

# This answers the question; to a model that sees only the context, "No," reads as a denial of it.
YES_OR_NO = re.compile(r"^(?:yes|no)[,.!:;] (?=\S+ \S+)", re.IGNORECASE)


class ContextSupport(EntailmentScorer):
    type = "context_support"
    title = "Context Support"
    summary = "The context supports each sentence of the output, by an entailment model that needs no key."
    needs = ("actual_output",)

    def require_fields(self, case: LLMTestCase) -> None:
        super().require_fields(case)
        if case.retrieval_context is None and case.context is None:
            raise MissingTestCaseParamsError(
                "The case has no retrieval_context or context, which this metric reads."
            )

    async def score(self, case: LLMTestCase, client: JudgeClient) -> Outcome:
        statements = [each for each in sentences(str(case.actual_output)) if not each.endswith("?")]
        if not statements:
            return Outcome(reason="The output states nothing.", applicable=False)
        passages = (case.context if case.retrieval_context is None else case.retrieval_context) or []
        if any(passage.strip() for passage in passages):
            question = case.input if is_fragment(statements[0]) else None
            bare = [YES_OR_NO.sub("", each) for each in statements]
            entailments = await check_entailment(client, self.entailment_model, passages, bare, question)
            claims = tuple(map(_claim, statements, entailments))
            score = round(fmean(entailment.entailed for entailment in entailments), STABLE_DECIMALS)
        else:
            claims = tuple(Claim(each, "unsupported", False, "The context is empty.") for each in statements)
            score = 0.0
        return Outcome(score, entailment_reason("Sentences supported by the context", claims), claims=claims)


def _claim(sentence: str, entailment: Entailment) -> Claim:
    if not entailment.is_entailed:
        return Claim(sentence, "unsupported", False, f"At best {entailment.entailed:.0%} supported.")
    source = "the passages together" if entailment.passage is None else f"passage {entailment.passage + 1}"
    return Claim(sentence, "supported", True, f"{entailment.entailed:.0%} supported by {source}.")


class ContextSupportMetric(EntailmentMetric):
    """How likely the context is to support each sentence of `actual_output`, by an entailment model.

    The context is `retrieval_context`, or `context` if the case has none.

    Args:
        threshold: The lowest score that passes, from 0 to 1. None is score-only.
        entailment_model: A name on Hugging Face, or a folder.
        strict_mode: Score 1 if every sentence is entailed and 0 otherwise, with a threshold of 1.
        model: Must be None, as this metric asks no chat model.
        **options: `include_reason`, `async_mode`, `verbose_mode` and `flaky`, as for other metrics.
    """

    scorer_type = ContextSupport
