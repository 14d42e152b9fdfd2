"""DeepEval's stateful metric object, as a thin surface over a scorer."""

import asyncio
import sys
from collections.abc import Mapping, Sequence
from contextvars import copy_context
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, TypedDict

from evalcore.errors import InputError
from evalcore.judge.budget import metered, spending
from evalcore.judge.client import JudgeClient, JudgePool, Model, pool_for_measuring
from evalcore.judge.threads import run_sync
from evalcore.metrics.custom import AnyMetric, BaseConversationalMetric, BaseMetric
from evalcore.metrics.scorer import Scorer
from evalcore.outcome import Outcome
from evalcore.policy.rules import Rule
from evalcore.scale import Scale
from evalcore.test_case import Case, ConversationalTestCase, flattened
from evalcore.wording import encodable


@dataclass(frozen=True)
class MetricConfig:
    """A scorer as one metric of a run: its name, its judge, its questions and its starting rule."""

    name: str
    scorer: Scorer
    threshold: float | None
    strict: bool = False
    flaky: bool = False
    model: Model = None
    async_mode: bool = True
    ask_graded: bool = True
    ask_strict: bool = True
    skip_on_missing_params: bool = False
    scale: Scale = field(default_factory=Scale)  # On which the metric's own user sees scores and threshold.

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise InputError("A metric needs a name.")
        threshold = self.threshold
        if threshold is not None and (
            isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0 <= threshold <= 1
        ):
            raise InputError(
                f"The threshold of {self.name!r} must be from 0 to 1, or none; {threshold!r} is not."
            )

    @property
    def rule(self) -> Rule:
        return Rule(self.threshold, self.strict, self.flaky)

    def client(
        self, pool: JudgePool, repeat: int = 0, may_defer: bool = False, row: int | None = None
    ) -> JudgeClient:
        judge = pool.judge(self.model, self.async_mode) if self.scorer.asks_judge else None
        return JudgeClient(pool, judge, repeat, may_defer, row)

    def judge_name(self, pool: JudgePool) -> str:
        judge = self.client(pool).judge
        return judge.name if judge else self.scorer.local_judge


class MetricOptions(TypedDict, total=False):
    """The keywords of `Metric` that a subclass passes on as they are."""

    include_reason: bool
    async_mode: bool
    verbose_mode: bool
    flaky: bool


class BuiltInMetric(AnyMetric):
    """Subclasses name a `scorer_type`. One with settings takes them as arguments, and declares their types.

    Each setting can be read and assigned as an attribute.
    """

    scorer_type: ClassVar[type[Scorer]]
    model: Model
    _suffix = ""  # After the name in results, as DeepEval has it.
    claims: Sequence[Any]  # Each `Claim` of the last outcome. Faithfulness has their texts, as in DeepEval.

    def __init__(
        self,
        threshold: float | None = 0.5,
        model: Model = None,
        include_reason: bool = True,
        async_mode: bool = True,
        strict_mode: bool = False,
        verbose_mode: bool = False,
        flaky: bool = False,
        *,
        _settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.scorer = self.scorer_type(**(_settings or {}))
        self._prepared = self.scorer  # With the steps that `measure` made from criteria, to make them once.
        self.name = self.scorer.default_name
        self.threshold = threshold
        self.model = model
        self.include_reason = include_reason
        self.async_mode = async_mode
        self.strict_mode = strict_mode
        self.verbose_mode = verbose_mode
        self.flaky = flaky
        self._found: dict[str, Any] = {}
        self._clear_result()

    if not TYPE_CHECKING:  # A type checker would take these to allow any attribute, even a misspelled one.

        def __getattr__(self, name: str) -> Any:
            if name in self.scorer_type.model_fields:
                return getattr(self._prepared, name)
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")

        def __setattr__(self, name: str, value: Any) -> None:
            if name in self.scorer_type.model_fields:
                self.scorer = self._prepared = self.scorer_type(**dict(self.scorer) | {name: value})
            else:
                super().__setattr__(name, value)

    @property
    def __name__(self) -> str:
        return f"{self.name}{self._suffix}"

    @property
    def threshold(self) -> float | None:
        """1 in strict mode; leaving strict mode brings the earlier threshold back."""
        return self.config().rule.effective_threshold if self.strict_mode else self._threshold

    @threshold.setter
    def threshold(self, value: float | None) -> None:
        MetricConfig(self.name, self.scorer, value)  # Refuses one that is out of range.
        self._threshold = value

    @property
    def success(self) -> bool | None:
        """It follows the threshold, unless a subclass has given a verdict of its own."""
        if self._own_verdict is not None or (self.score is None and self.error is None):
            return self._own_verdict
        return self._meets_threshold()

    @success.setter
    def success(self, value: bool | None) -> None:
        self._own_verdict = value

    def is_successful(self) -> bool | None:
        """Arithmetic on the last score and the present threshold; it never asks the judge."""
        self._own_verdict = None
        return self._meets_threshold()

    def measure(self, test_case: Case, *_shown: Any, **_display: Any) -> float | None:
        """Score one case, and set `score`, `reason` and `success`. Only inside a run is the cache used.

        Args:
            test_case: The case to score.
            *_shown: DeepEval's options for its progress display, which are ignored.
            **_display: The same, by name.

        Returns:
            The score from 0 to 1, or None if the metric does not apply to the case.

        Raises:
            MissingTestCaseParamsError: The case lacks a field that the metric reads.
        """
        context = copy_context()  # It says which run, if any, has lent its judges.
        # A subclass's `a_measure` may call its own `measure`, which has called this one.
        measure = self.a_measure if type(self).measure is BuiltInMetric.measure else self._measure

        async def in_context() -> float | None:
            return await asyncio.create_task(measure(test_case), context=context)

        return run_sync(in_context())

    async def a_measure(self, test_case: Case, *_shown: Any, **_display: Any) -> float | None:
        """`measure` as a coroutine.

        Args:
            test_case: The case to score.
            *_shown: DeepEval's options for its progress display, which are ignored.
            **_display: The same, by name.
        """
        return await self._measure(test_case)

    async def _measure(self, test_case: Case) -> float | None:
        self._clear_result()
        with metered() as calls:
            outcome = await self._outcome(test_case)
        self.score = outcome.score
        self.claims = outcome.claims
        self.error = outcome.error or None
        if self.strict_mode and outcome.score is not None:
            self.score = 1 if self._meets_threshold() else 0
        self.reason = outcome.reason if self.include_reason else None
        self._found = self._prepared.attributes(outcome) | (spending(calls) if self.scorer.asks_judge else {})
        vars(self).update(self._found)
        if type(self).is_successful is not BuiltInMetric.is_successful:
            self.success = self.is_successful()
        if self.verbose_mode:
            text = f"{self.__name__}: {self.score}. {outcome.reason}"
            print(encodable(text, getattr(sys.stdout, "encoding", None)))
        return self.score

    async def _outcome(self, test_case: Case) -> Outcome:
        async with pool_for_measuring() as pool:
            try:
                self.scorer.require_settings()
                require_kind(self, test_case)
                case = flattened(test_case)
                self.scorer.require_fields(case)
                client = self.config().client(pool)
                self.evaluation_model = self.config().judge_name(pool) or None
                scorer = self._prepared = await self._prepared.prepared(client)
                return await ((self.strict_mode and scorer.strict_form()) or scorer).score(case, client)
            except Exception as error:
                self.error = pool.redact(str(error)) or type(error).__name__
                raise

    def config(self) -> MetricConfig:
        """For `evaluate`, which asks only the question that the verdict needs."""
        return MetricConfig(
            self.__name__,
            self.scorer,
            self._threshold,
            strict=self.strict_mode,
            flaky=self.flaky,
            model=self.model,
            async_mode=self.async_mode,
            ask_graded=not (self.strict_mode and self.scorer.strict_form()),
            ask_strict=self.strict_mode,
        )

    def _clear_result(self) -> None:
        vars(self).update(dict.fromkeys(self._found))
        self.score = self.reason = self.error = self.success = None
        self.claims = ()


class Metric(BuiltInMetric, BaseMetric):
    """A built-in metric of single-turn cases."""


def require_kind(metric: AnyMetric, case: Case) -> None:
    """Refuse a conversation for a single-turn metric, and the reverse. A function takes either."""
    if isinstance(metric, BuiltInMetric) and metric.scorer.type == "function":
        return
    if not isinstance(case, ConversationalTestCase):
        if not isinstance(metric, BaseMetric):
            raise InputError(
                f"{type(metric).__name__} scores conversations; give it a ConversationalTestCase."
            )
    elif not isinstance(metric, BaseConversationalMetric):
        raise InputError(
            f"{type(metric).__name__} cannot score a conversation; use ConversationalGEval, a function, or a "
            "subclass of BaseConversationalMetric."
        )
