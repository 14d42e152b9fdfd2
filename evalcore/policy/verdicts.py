"""Verdicts: arithmetic on scores and a policy. Every count that evalcore shows starts here."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evalcore.policy.rules import Policy, Rule
from evalcore.run import Bools, Floats, MetricScores, Run
from evalcore.scale import DECIMALS

VerdictCodes = NDArray[np.int8]
GRID = np.arange(101) / 100  # The steps of a slider.


class Verdict(IntEnum):
    PASS = 0
    FAIL = 1
    UNSCORED = 2
    NO_VERDICT = 3  # For a metric only: it is score-only, or does not apply to the case.

    @property
    def word(self) -> str:
        return ("pass", "fail", "unscored", "no verdict")[self]


@dataclass(frozen=True)
class Counts:
    passed: int
    failed: int
    unscored: int

    @classmethod
    def of(cls, states: VerdictCodes) -> "Counts":
        return cls(*(int(np.count_nonzero(states == state.value)) for state in tuple(Verdict)[:3]))

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.unscored

    @property
    def pass_rate(self) -> float | None:
        return self.passed / self.total if self.total else None

    def __str__(self) -> str:
        return f"{self.passed:,} of {self.total:,} pass, {self.failed:,} fail, {self.unscored:,} unscored"


def billionths(values: Floats | float) -> Floats:
    """Scores or thresholds as whole billionths, the only form in which they are compared."""
    return np.rint(np.multiply(values, 10**DECIMALS))  # type: ignore[no-any-return]


def effective_scores(metric: MetricScores, strict: bool) -> Floats:
    """The graded scores or, when strict, the 0s and 1s that take their place."""
    if not strict:
        return metric.scores
    answers = metric.scores if metric.strict_answers is None else metric.strict_answers
    return np.where(np.isnan(answers), np.nan, billionths(answers) >= billionths(1.0))


def metric_verdicts(metric: MetricScores, rule: Rule) -> VerdictCodes:
    if rule.effective_threshold is None:
        return np.full(len(metric.scores), Verdict.NO_VERDICT, dtype=np.int8)
    scores = effective_scores(metric, rule.strict)
    states: VerdictCodes = (billionths(scores) < billionths(rule.effective_threshold)).view(np.int8)
    states[np.isnan(scores)] = Verdict.UNSCORED
    if metric.not_applicable is not None:
        states[metric.not_applicable] = Verdict.NO_VERDICT
    return states


@dataclass(frozen=True, eq=False)
class Verdicts:
    cases: VerdictCodes
    by_metric: Mapping[str, VerdictCodes]
    failures: NDArray[np.int16]  # How many gating metrics fail each case.
    gating: tuple[str, ...]

    @cached_property
    def counts(self) -> Counts:
        return Counts.of(self.cases)

    @property
    def passed(self) -> Bools:
        return np.equal(self.cases, Verdict.PASS.value)

    def alone_blocks(self, metric: str) -> Bools:
        """The cases that this metric fails and no other gating metric does."""
        blocked: Bools = (self.by_metric[metric] == Verdict.FAIL.value) & (self.failures == 1)
        return blocked & (metric in self.gating)


def apply_policy(run: Run, policy: Policy) -> Verdicts:
    """A case fails if a gating metric fails it. Else it is unscored if one has no score, or none applies."""
    by_metric = {name: metric_verdicts(metric, policy.rule(name)) for name, metric in run.metrics.items()}
    failures = np.zeros(len(run), dtype=np.int16)
    gap = np.zeros(len(run), dtype=bool)
    vouched = np.zeros(len(run), dtype=bool)
    for name in policy.gating:
        if name not in by_metric:
            gap[:] = True
            continue
        failures += by_metric[name] == Verdict.FAIL.value
        gap |= by_metric[name] == Verdict.UNSCORED.value
        vouched |= by_metric[name] == Verdict.PASS.value
    cases = (gap | ~vouched).view(np.int8) * np.int8(Verdict.UNSCORED)
    cases[failures > 0] = Verdict.FAIL
    return Verdicts(cases, by_metric, failures, tuple(policy.gating))
