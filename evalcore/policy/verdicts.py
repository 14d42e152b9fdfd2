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

States = NDArray[np.int8]


class State(IntEnum):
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
    def of(cls, states: States) -> "Counts":
        return cls(*(int(np.count_nonzero(states == state.value)) for state in tuple(State)[:3]))

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.unscored

    @property
    def pass_rate(self) -> float | None:
        return self.passed / self.total if self.total else None

    def __str__(self) -> str:
        return f"{self.passed:,} of {self.total:,} pass, {self.failed:,} fail, {self.unscored:,} unscored"


def ticks(values: Floats | float) -> Floats:
    """Scores or thresholds as whole billionths, the only form in which they are compared."""
    return np.rint(np.multiply(values, 10**DECIMALS))  # type: ignore[no-any-return]


def deciding_scores(metric: MetricScores, strict: bool) -> Floats:
    """The graded scores or, when strict, the 0s and 1s that take their place."""
    if not strict:
        return metric.scores
    answers = metric.scores if metric.strict_answers is None else metric.strict_answers
    return np.where(np.isnan(answers), np.nan, ticks(answers) >= ticks(1.0))


def metric_states(metric: MetricScores, rule: Rule) -> States:
    if rule.line is None:
        return np.full(len(metric.scores), State.NO_VERDICT, dtype=np.int8)
    scores = deciding_scores(metric, rule.strict)
    states: States = (ticks(scores) < ticks(rule.line)).view(np.int8)
    states[np.isnan(scores)] = State.UNSCORED
    if metric.not_applicable is not None:
        states[metric.not_applicable] = State.NO_VERDICT
    return states


@dataclass(frozen=True, eq=False)
class Verdicts:
    cases: States
    by_metric: Mapping[str, States]
    failures: NDArray[np.int16]  # How many gating metrics fail each case.
    gating: tuple[str, ...]

    @cached_property
    def counts(self) -> Counts:
        return Counts.of(self.cases)

    @property
    def passed(self) -> Bools:
        return np.equal(self.cases, State.PASS.value)

    def alone_blocks(self, metric: str) -> Bools:
        """The cases that this metric fails and no other gating metric does."""
        blocked: Bools = (self.by_metric[metric] == State.FAIL.value) & (self.failures == 1)
        return blocked & (metric in self.gating)


def apply_policy(run: Run, policy: Policy) -> Verdicts:
    """A case fails if a gating metric fails it. Else it is unscored if one has no score, or none applies."""
    by_metric = {name: metric_states(metric, policy.rule(name)) for name, metric in run.metrics.items()}
    failures = np.zeros(len(run), dtype=np.int16)
    gap = np.zeros(len(run), dtype=bool)
    vouched = np.zeros(len(run), dtype=bool)
    for name in policy.gating:
        if name not in by_metric:
            gap[:] = True
            continue
        failures += by_metric[name] == State.FAIL.value
        gap |= by_metric[name] == State.UNSCORED.value
        vouched |= by_metric[name] == State.PASS.value
    cases = (gap | ~vouched).view(np.int8) * np.int8(State.UNSCORED)
    cases[failures > 0] = State.FAIL
    return Verdicts(cases, by_metric, failures, tuple(policy.gating))
