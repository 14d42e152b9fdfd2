"""promptfoo's assertions: the score and threshold of each, and which of them decide a test."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from pydantic import Field

from evalcore.importers.documents import Name, Shape
from evalcore.importers.promptfoo_csv import is_crash
from evalcore.outcome import Outcome

HUMAN = "human"
WEIGHTED_SCORE = "weighted score"

_OWN_UNITS = ("cost", "latency", "levenshtein", "perplexity")  # Their threshold is not on the score.
_DEFAULT_THRESHOLDS = {
    "similar": 0.75,
    "rouge-n": 0.75,
    "g-eval": 0.7,
    "classifier": 1.0,
    "tool-call-f1": 1.0,
}
_INVERTED_BY_NOT = ("similar", "rouge-n", "g-eval", "bleu", "gleu", "meteor", "classifier")
_JUDGED = re.compile(r"(not-)?(llm-rubric|g-eval|factuality|model-graded-.*|answer-relevance|context-.*)")


class Assertion(Shape):
    type: Name = "assert-set"
    metric: Name = ""
    value: Any = None
    threshold: float | None = None
    weight: float = 1
    provider: Any = None


class _GradingMetadata(Shape):
    grader_error: bool = False
    assertion_set: Assertion | None = None


class Grading(Shape):
    passed: bool | None = Field(None, alias="pass")
    score: float | None = None
    reason: str = ""
    assertion: Assertion | None = None
    component_results: list["Grading | None"] = Field(default_factory=list)
    metadata: _GradingMetadata = Field(default_factory=_GradingMetadata)


@dataclass(frozen=True)
class AssertionResult:
    name: str
    outcome: Outcome
    assertion: Assertion
    recorded: bool | None = None
    decides: bool = True  # False for a part of a weighted score or a set, and for weight 0.

    @property
    def threshold(self) -> float | None:
        """On the scale of the score; None if promptfoo applied none."""
        kind = self.assertion.type.removeprefix("not-")
        if kind in _OWN_UNITS:
            return None
        kind, _, measure = kind.partition(":")
        stated = self.assertion.threshold
        threshold = _DEFAULT_THRESHOLDS.get(kind) if stated is None else stated
        if threshold is not None and measure == "euclidean":
            threshold = 1 / (1 + abs(threshold))
        if threshold is not None and self.assertion.type.startswith("not-") and kind in _INVERTED_BY_NOT:
            return round(1 - threshold, 9)
        return threshold

    @property
    def judged(self) -> bool:
        return bool(_JUDGED.fullmatch(self.assertion.type))


def graded_results(grading: Grading, threshold: float | None) -> list[AssertionResult]:
    """A test with a threshold passes on its weighted score, whatever its single assertions say."""
    parts = [part for part in grading.component_results if part] or ([grading] if grading.assertion else [])
    results = list(_flattened(parts))
    if threshold is None:
        return results
    whole = _result(grading, Assertion(type=WEIGHTED_SCORE, threshold=threshold), results)
    return [whole, *(replace(result, decides=False) for result in results)]


def _flattened(parts: list[Grading]) -> Iterator[AssertionResult]:
    """promptfoo lists the members of a set inside it, and again after it."""
    copies: list[Grading] = []
    for part in parts:
        if copies and (copies[0].score, copies[0].reason) == (part.score, part.reason):
            copies.pop(0)
            continue
        copies = [member for member in part.component_results if member]
        assertion = part.assertion or part.metadata.assertion_set or Assertion()
        members = [_result(member, member.assertion, []) for member in copies if member.assertion]
        yield _result(part, assertion, members)
        yield from (replace(member, decides=False) for member in members)


def _result(grading: Grading, assertion: Assertion, members: list[AssertionResult]) -> AssertionResult:
    broke = grading.metadata.grader_error or (not grading.score and not members and is_crash(grading.reason))
    error = (grading.reason or "The grader failed.") if broke else ""
    failed_on_merit = assertion.threshold is None and any(
        m.recorded is False and not m.outcome.error for m in members
    )
    if members and not grading.passed and not failed_on_merit:
        error = next((member.outcome.error for member in members if member.outcome.error), "")
    outcome = Outcome(error=error) if error else Outcome(grading.score, grading.reason)
    if members and assertion.type == "assert-set" and assertion.threshold is None:
        assertion = assertion.model_copy(update={"threshold": 1.0 if _all_or_nothing(members) else None})
    return AssertionResult(
        assertion.metric or assertion.type, outcome, assertion, grading.passed, assertion.weight != 0
    )


def _all_or_nothing(members: list[AssertionResult]) -> bool:
    """Every member of a plain set has to pass, which for scores of 0 or 1 is a mean of 1."""
    return all(member.outcome.score in (0, 1, None) for member in members)
