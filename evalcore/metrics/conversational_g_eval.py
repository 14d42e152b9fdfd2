"""G-Eval for a whole conversation."""

from collections.abc import Sequence
from typing import Any

from pydantic import field_validator

from evalcore.errors import MissingTestCaseParamsError
from evalcore.judge.client import JudgeClient, Model
from evalcore.metrics.base import BuiltInMetric
from evalcore.metrics.custom import BaseConversationalMetric
from evalcore.metrics.g_eval import Grader, Rubric
from evalcore.metrics.scorer import Scorer, quote, quoted
from evalcore.outcome import Outcome
from evalcore.test_case import ConversationalTestCase, LLMTestCase, MultiTurnParams, unflattened

__all__ = ["ConversationalGEval"]

ALWAYS_SHOWN = (MultiTurnParams.ROLE, MultiTurnParams.CONTENT)
OF_A_TURN = ("role", "content", "retrieval_context", "tools_called")
TOP_GRADE = 10


class ConversationalEval(Grader):
    type = "conversational_g_eval"
    title = "Conversational G-Eval"
    summary = "A judge follows steps that you write, and grades a whole conversation from 0 to 10."

    evaluation_params: tuple[MultiTurnParams, ...] = ALWAYS_SHOWN

    @field_validator("evaluation_params")
    @classmethod
    def _with_the_messages(cls, params: tuple[MultiTurnParams, ...]) -> tuple[MultiTurnParams, ...]:
        return params and tuple(dict.fromkeys((*ALWAYS_SHOWN, *params)))

    @property
    def _bounds(self) -> tuple[int, int]:
        return 0, TOP_GRADE  # As in DeepEval, where only a single-turn rubric sets the scale.

    @property
    def doubts(self) -> list[str]:
        top = self._bands[-1].score_range[1] if self.rubric else TOP_GRADE
        short = f"Its rubric ends at {top}, but grades are out of {TOP_GRADE}. Extend it to {TOP_GRADE}."
        return super().doubts + [short] * (top < TOP_GRADE)

    def strict_form(self) -> Scorer:
        return StrictConversationalEval.model_construct(**dict(self))

    def require_fields(self, case: LLMTestCase) -> None:
        if missing := [name for name, value in self._setting(case).items() if value is None]:
            raise MissingTestCaseParamsError(
                f"The conversation has no {' or '.join(missing)}, which this metric reads."
            )

    def fields_of(self, case: LLMTestCase) -> dict[str, Any]:
        turns = [
            {
                name: value
                for name in OF_A_TURN
                if name in self.reads and (value := getattr(turn, name)) is not None
            }
            for turn in _conversation(case).turns
        ]
        return self._setting(case) | {"turns": turns}

    def _setting(self, case: LLMTestCase) -> dict[str, Any]:
        conversation = _conversation(case)
        return {name: getattr(conversation, name) for name in self.reads if name not in OF_A_TURN}

    def _shown(self, case: LLMTestCase) -> str:
        fields = self.fields_of(case)
        turns = [f"{number}. {quote(turn)}" for number, turn in enumerate(fields.pop("turns"), 1)]
        opening = "The case is this conversation. Grade the assistant's part in all of it."
        return "\n".join([quoted(**fields), opening, *turns]).strip()


class StrictConversationalEval(ConversationalEval):
    """The grade as the judge wrote it must be the top one. It is the same question, so it costs no call."""

    async def score(self, case: LLMTestCase, client: JudgeClient) -> Outcome:
        reply = (await client.ask(self._graded_question(case))).reply
        return Outcome(int(reply.score == TOP_GRADE), reply.reason)


def _conversation(case: LLMTestCase) -> ConversationalTestCase:
    if not isinstance(conversation := unflattened(case), ConversationalTestCase):
        raise MissingTestCaseParamsError("The case has no turns, which this metric reads.")
    return conversation


class ConversationalGEval(BuiltInMetric, BaseConversationalMetric):
    """A judge follows your steps, and grades a conversation from 0 to 10. The score is a tenth of that grade.

    Args:
        name: The metric's name. Results show it with " [Conversational GEval]" after it.
        evaluation_params: What the judge sees beside each turn's role and content.
        criteria: What a good conversation is like. Without steps, one judge call turns this into steps.
        evaluation_steps: What the judge should check, in order.
        model: The judge: a model's name, or a `DeepEvalBaseLLM`. The default is the environment's.
        threshold: The lowest score that passes, from 0 to 1. None is score-only.
        top_logprobs: How many alternative grades to weight by probability, up to 20. 0 turns that off.
        rubric: Bands of grades that do not overlap. The scale stays 0 to 10.
        async_mode: Whether a `DeepEvalBaseLLM` is asked through `a_generate`, if it has one.
        strict_mode: Make the score 1 if the judge writes 10 and 0 otherwise, and the threshold 1.
        verbose_mode: Print the score and its reason after `measure`.
        flaky: Show this metric's verdict, but let it fail no case.
    """

    scorer_type = ConversationalEval
    evaluation_params: Sequence[MultiTurnParams]
    criteria: str | None
    evaluation_steps: Sequence[str] | None
    top_logprobs: int
    rubric: Sequence[Rubric] | None

    def __init__(
        self,
        name: str,
        evaluation_params: Sequence[MultiTurnParams] | None = None,
        criteria: str | None = None,
        evaluation_steps: Sequence[str] | None = None,
        model: Model = None,
        threshold: float | None = 0.5,
        top_logprobs: int = 20,
        rubric: Sequence[Rubric] | None = None,
        async_mode: bool = True,
        strict_mode: bool = False,
        verbose_mode: bool = False,
        _include_g_eval_suffix: bool = True,
        flaky: bool = False,
    ) -> None:
        super().__init__(
            threshold,
            model,
            async_mode=async_mode,
            strict_mode=strict_mode,
            verbose_mode=verbose_mode,
            flaky=flaky,
            _settings={
                "evaluation_params": ALWAYS_SHOWN if evaluation_params is None else evaluation_params,
                "criteria": criteria,
                "evaluation_steps": evaluation_steps,
                "top_logprobs": top_logprobs,
                "rubric": rubric,
            },
        )
        self.name = name
        self._suffix = " [Conversational GEval]" if _include_g_eval_suffix else ""
