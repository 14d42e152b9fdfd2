"""What the metrics of the entailment judge share: a choice of model, and a free strict answer."""

from dataclasses import replace
from textwrap import shorten
from typing import Annotated, Any, Unpack

from pydantic import Field, StringConstraints

from evalcore.errors import InputError
from evalcore.judge.client import JudgeClient
from evalcore.judge.entailment import DEFAULT_MODEL, judge_name
from evalcore.metrics.base import Metric, MetricOptions
from evalcore.metrics.scorer import Scorer
from evalcore.outcome import Claim, Outcome
from evalcore.test_case import LLMTestCase

# Above what one sentence of two earns, so that a half-right answer fails.
DEFAULT_THRESHOLD = 0.7
STABLE_DECIMALS = 4  # Further digits differ from one processor to the next.


class EntailmentScorer(Scorer):
    default_threshold = DEFAULT_THRESHOLD
    ratio = False  # A probability is never quite 1.

    entailment_model: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] = Field(
        default=DEFAULT_MODEL, description="A name on Hugging Face, or a folder."
    )

    @property
    def local_judge(self) -> str:
        return judge_name(self.entailment_model)

    @property
    def definition(self) -> dict[str, Any]:
        """Unlike a suite, a results file is passed around, and so names no folder."""
        named = super().definition
        return named | {"entailment_model": self.local_judge} if "entailment_model" in named else named

    def strict_form(self) -> Scorer:
        return EverySentence(graded=self)


class EverySentence(Scorer):
    """1 if every sentence holds. It is read off the graded answer, so the model is not asked again."""

    graded: EntailmentScorer

    @property
    def local_judge(self) -> str:
        return self.graded.local_judge

    def require_fields(self, case: LLMTestCase) -> None:
        self.graded.require_fields(case)

    async def score(self, case: LLMTestCase, client: JudgeClient) -> Outcome:
        outcome = await self.graded.score(case, client)
        if outcome.score is None:
            return outcome
        return replace(outcome, score=int(all(claim.good for claim in outcome.claims)))


def entailment_reason(what: str, claims: tuple[Claim, ...]) -> str:
    """A reason: the count, and the first sentence that cost a point."""
    lost = [claim for claim in claims if not claim.good]
    example = f" {lost[0].verdict.capitalize()}: “{shorten(lost[0].text, 200)}”" if lost else ""
    return f"{what}: {len(claims) - len(lost)} of {len(claims)}.{example}"


class EntailmentMetric(Metric):
    entailment_model: str

    def __init__(
        self,
        threshold: float | None = DEFAULT_THRESHOLD,
        *,
        entailment_model: str = DEFAULT_MODEL,
        strict_mode: bool = False,
        model: None = None,
        **options: Unpack[MetricOptions],
    ) -> None:
        if model is not None:
            raise InputError(
                f"{self.scorer_type.title} asks no chat model; name its model with entailment_model."
            )
        settings = {"entailment_model": entailment_model}
        super().__init__(threshold, strict_mode=strict_mode, _settings=settings, **options)
