"""G-Eval: a judge follows your steps and grades the case."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from enum import Enum
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    WithJsonSchema,
    create_model,
    model_validator,
)

from evalcore.errors import InputError
from evalcore.judge.client import JudgeClient, Model
from evalcore.judge.question import JudgeQuestion, Reason, Reply
from evalcore.metrics.base import Metric
from evalcore.metrics.scorer import DATA_WARNING, Scorer, quoted
from evalcore.metrics.weighting import weighted_grade
from evalcore.outcome import Outcome
from evalcore.scale import DECIMALS
from evalcore.test_case import LLMTestCase, SingleTurnParams

__all__ = ["Example", "GEval", "Revision", "Rubric"]

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

STEPS_PROMPT = """A judge will grade cases that have these fields: {fields}.
Criteria: {criteria}

Write 3 or 4 short steps that the judge should follow to apply the criteria to any such case.
Reply in JSON with "steps", a list of strings."""

# What all cases share comes first and the question last, so that a server can reuse the prefix.
CASE_PROMPT = """Grade the case below by these steps:
{steps}
{warning}

{case}

{question}"""
EXAMPLES = """These examples are labelled already. "pass" deserves a high score, and "fail" a low one.

{examples}

The case to grade:
"""
GRADED = (
    '{rubric}How well does the case meet the steps? Reply in JSON with "score", a whole number from {low} '
    '(not at all) to {high} (fully), then "reason" in under 15 words.'
)
STRICT = (
    'Does the case fully meet every step? Reply in JSON with "score", 1 for yes or 0 for no, '
    'then "reason" in under 15 words.'
)
STEPS_TOKENS = 100
MAX_EXAMPLES = 20

# As in "a score from 0.0 to 1.0", "a 1-5 scale" or "a grade out of 100", but not "takes 1 to 5 days".
_RANGE = r"\b(?:[01](?:\.0+)?\s*(?:\([^)]*\)\s*)?(?:to|and|[-–])\s*|out of )(\d+)(?:\.0+)?\b(?!\.\d)"
NAMED_SCALE = re.compile(
    rf"\b(?:scor|grad|rate|rating|scale)[^.;\n]{{0,60}}?{_RANGE}|{_RANGE} scale", re.IGNORECASE
)


class Rubric(BaseModel):
    """What a band of G-Eval's grades stands for.

    Args:
        score_range: The lowest and the highest grade of the band, within 0 to 10.
        expected_outcome: What earns a grade in this band, as told to the judge.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    score_range: tuple[int, int]
    expected_outcome: Text

    @model_validator(mode="after")
    def _in_range(self) -> Self:
        if not 0 <= self.score_range[0] <= self.score_range[1] <= 10:
            raise ValueError("a score_range runs from low to high, within 0 to 10")
        return self


class Example(BaseModel):
    """A labelled case that G-Eval shows the judge before each case. Its label can no longer certify.

    Args:
        label: "pass" or "fail".
        note: Why it has that label.
        input: As in a case. Of this and the fields below, the judge sees those that the metric reads.
        actual_output: As in a case.
        expected_output: As in a case.
        context: As in a case.
        retrieval_context: As in a case.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    label: Literal["pass", "fail"]
    note: str = ""
    input: str | None = None
    actual_output: str | None = None
    expected_output: str | None = None
    context: list[str] | None = None
    retrieval_context: list[str] | None = None

    def fields(self, names: Sequence[str]) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name, None)) is not None}


class Revision(BaseModel):
    """What a rubric was revised on, so that those labels never certify it. The judge is not told.

    Args:
        seen: Digests of the questions whose labels were in sight, with spaces between them.
        tries: How many versions had been tried on the held-out labels when this one was taken up.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    seen: str = Field(pattern=r"^[0-9a-f]{10}( [0-9a-f]{10})*$")
    tries: int = Field(ge=1)


class Steps(Reply):
    steps: list[str] = Field(min_length=1)


class Grade(Reply):
    score: float
    reason: Reason = ""


@cache
def grade_reply_type(low: int, high: int, yes_or_no: bool = False) -> type[Grade]:
    """A whole number is asked for, and 7.5 is accepted. `true` is a grade only on a scale of 0 to 1."""

    def not_a_share(grade: float) -> float:
        # 0.9 is more likely a high grade on a scale of the judge's own than a low one on ours.
        if 0 < grade < 1 and (high > 1 or yes_or_no):
            raise ValueError(f"a whole number from {low} to {high} was asked for")
        return grade

    score = Annotated[
        float,
        Field(ge=low, le=high, allow_inf_nan=False),
        BeforeValidator(lambda given: str(given) if isinstance(given, bool) and high > 1 else given),
        AfterValidator(not_a_share),
        WithJsonSchema({"type": "integer", "minimum": low, "maximum": high}),
    ]
    return create_model("Grade", __base__=Grade, score=(score, ...))


class Grader(Scorer):
    """What G-Eval is for single cases and for conversations alike."""

    ratio = False
    asks_judge = True

    evaluation_params: tuple[Enum, ...]
    criteria: Text | None = None
    evaluation_steps: list[Text] | None = Field(default=None, min_length=1)
    rubric: list[Rubric] | None = Field(default=None, min_length=1)
    top_logprobs: int = Field(default=20, ge=0, le=20)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.evaluation_params:
            raise ValueError("evaluation_params must name at least one field to show the judge")
        if any(lower.score_range[1] >= upper.score_range[0] for lower, upper in pairwise(self._bands)):
            raise ValueError("The rubric's score ranges overlap")
        if self._bounds[0] == self._bounds[1]:
            raise ValueError("A rubric must span more than one grade")
        return self

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(param.value for param in self.evaluation_params)

    @property
    def definition(self) -> dict[str, Any]:
        unused = "criteria" if self.evaluation_steps else ""
        return {name: value for name, value in super().definition.items() if name != unused}

    @property
    def _bands(self) -> list[Rubric]:
        return sorted(self.rubric or [], key=lambda band: band.score_range)

    @property
    def _bounds(self) -> tuple[int, int]:
        return (self._bands[0].score_range[0], self._bands[-1].score_range[1]) if self.rubric else (0, 10)

    @property
    def doubts(self) -> list[str]:
        low, high = self._bounds
        texts = self.evaluation_steps or [self.criteria or ""]
        scales = [found for text in texts for found in NAMED_SCALE.finditer(text)]
        if not scales or any(int(found[1] or found[2]) == high for found in scales):
            return []
        return [
            f"Its steps name a scale of their own (“{scales[0][0]}”), but the judge grades from {low} to "
            f"{high}. Take the scale out of the steps, or give a rubric that has it."
        ]

    def require_settings(self) -> None:
        if not (self.evaluation_steps or self.criteria):
            raise InputError("G-Eval needs evaluation_steps, or criteria to make them from.")

    async def prepared(self, client: JudgeClient) -> Self:
        if self.evaluation_steps:
            return self
        prompt = STEPS_PROMPT.format(fields=", ".join(self.reads).replace("_", " "), criteria=self.criteria)
        answer = await client.ask(JudgeQuestion(prompt, Steps, reply_tokens=STEPS_TOKENS))
        return self.model_copy(update={"evaluation_steps": answer.reply.steps})

    async def score(self, case: LLMTestCase, client: JudgeClient) -> Outcome:
        low, high = self._bounds
        answer = await client.ask(self._graded_question(case))
        weighted = weighted_grade(answer.score_tokens, low, high) if answer.score_tokens else None
        grade = answer.reply.score if weighted is None else weighted
        score = round((grade - low) / (high - low), DECIMALS)
        return Outcome(score, answer.reply.reason, method="plain" if weighted is None else "weighted")

    def _graded_question(self, case: LLMTestCase) -> JudgeQuestion[Grade]:
        low, high = self._bounds
        rubric = "".join(
            f"Score {' to '.join(map(str, dict.fromkeys(band.score_range)))}: {band.expected_outcome}\n"
            for band in self._bands
        )
        prompt = self._prompt(case, GRADED.format(rubric=rubric, low=low, high=high))
        return JudgeQuestion(prompt, grade_reply_type(low, high), self.top_logprobs)

    def _prompt(self, case: LLMTestCase, question: str) -> str:
        return CASE_PROMPT.format(
            steps="\n".join(self._steps), warning=DATA_WARNING, case=self._shown(case), question=question
        )

    @property
    def _steps(self) -> list[str]:
        return [f"{number}. {step}" for number, step in enumerate(self.evaluation_steps or [], 1)]

    @abstractmethod
    def _shown(self, case: LLMTestCase) -> str:
        """The part of the prompt that holds the case."""

    def _log(self, outcome: Outcome) -> list[str]:
        criteria = [f"Criteria: {self.criteria}"] if self.criteria else []
        return [*criteria, "Steps:", *self._steps, *super()._log(outcome)]


class GradedEval(Grader):
    type = "geval"
    title = "G-Eval"
    summary = "A judge follows steps that you write, and grades the case from 0 to 10."

    evaluation_params: tuple[SingleTurnParams, ...]
    examples: list[Example] | None = Field(default=None, min_length=1, max_length=MAX_EXAMPLES)
    revision: Revision | None = None

    @model_validator(mode="after")
    def _examples_are_seen(self) -> Self:
        if not all(example.fields(self.reads) for example in self.examples or ()):
            raise ValueError("An example has none of the fields that the judge sees")
        return self

    def strict_form(self) -> Scorer:
        return StrictEval.model_construct(**dict(self))

    def _shown(self, case: LLMTestCase) -> str:
        examples = "\n\n".join(
            quoted(**each.fields(self.reads), label=each.label, **({"note": each.note} if each.note else {}))
            for each in self.examples or ()
        )
        return (examples and EXAMPLES.format(examples=examples)) + quoted(**self.fields_of(case))


class StrictEval(GradedEval):
    """All or nothing: a question of its own, whose answer can differ from "graded 10"."""

    async def score(self, case: LLMTestCase, client: JudgeClient) -> Outcome:
        answer = await client.ask(JudgeQuestion(self._prompt(case, STRICT), grade_reply_type(0, 1, True)))
        return Outcome(int(answer.reply.score), answer.reply.reason)


class GEval(Metric):
    """A judge follows your steps, and grades the case from 0 to 10. The score is that grade from 0 to 1.

    Args:
        name: The metric's name. Results show it with " [GEval]" after it.
        evaluation_params: The fields of a case that the judge sees.
        criteria: What a good case is like. If there are no steps, one judge call turns this into steps.
        evaluation_steps: What the judge should check, in order.
        rubric: Bands of grades that do not overlap. Their outer bounds become the scale.
        model: The judge: a model's name, or a `DeepEvalBaseLLM`. The default is the environment's.
        threshold: The lowest score that passes, from 0 to 1. None is score-only.
        top_logprobs: How many alternative grades to weight by probability, up to 20. 0 turns that off.
        async_mode: Whether a `DeepEvalBaseLLM` is asked through `a_generate`, if it has one.
        strict_mode: Ask whether the case fully meets every step, for a score of 1 or 0 and a threshold of 1.
        verbose_mode: Print the score and its reason after `measure`.
        flaky: Show this metric's verdict, but let it fail no case.
        examples: Up to 20 labelled cases that the judge is shown before each case.
        revision: Which labels the app's rubric editor had in sight. Copy it along with a revised metric.
    """

    scorer_type = GradedEval
    evaluation_params: Sequence[SingleTurnParams]
    criteria: str | None
    evaluation_steps: Sequence[str] | None
    rubric: Sequence[Rubric] | None
    top_logprobs: int
    examples: Sequence[Example] | None
    revision: Revision | None

    def __init__(
        self,
        name: str,
        evaluation_params: Sequence[SingleTurnParams] = (
            SingleTurnParams.INPUT,
            SingleTurnParams.ACTUAL_OUTPUT,
        ),
        criteria: str | None = None,
        evaluation_steps: Sequence[str] | None = None,
        rubric: Sequence[Rubric] | None = None,
        model: Model = None,
        threshold: float | None = 0.5,
        top_logprobs: int = 20,
        async_mode: bool = True,
        strict_mode: bool = False,
        verbose_mode: bool = False,
        *,
        flaky: bool = False,
        examples: Sequence[Example] | None = None,
        revision: Revision | None = None,
        _include_g_eval_suffix: bool = True,
    ) -> None:
        super().__init__(
            threshold,
            model,
            async_mode=async_mode,
            strict_mode=strict_mode,
            verbose_mode=verbose_mode,
            flaky=flaky,
            _settings={
                "evaluation_params": evaluation_params,
                "criteria": criteria,
                "evaluation_steps": evaluation_steps,
                "rubric": rubric,
                "top_logprobs": top_logprobs,
                "examples": examples,
                "revision": revision,
            },
        )
        self.name = name
        self._suffix = " [GEval]" if _include_g_eval_suffix else ""
