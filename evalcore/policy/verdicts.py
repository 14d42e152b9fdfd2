"""Verdicts: arithmetic on scores and a policy. No Python outside this package compares the two."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from evalcore.cache import cache_per_object
from evalcore.errors import InputError
from evalcore.policy.blends import with_blends
from evalcore.policy.decision import Decision
from evalcore.policy.rules import Policy, Rule
from evalcore.run import OVERALL, Bools, Floats, MetricScores, Rows, Run, spelling_in
from evalcore.scale import DECIMALS, Scale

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
    def of(cls, verdicts: VerdictCodes) -> "Counts":
        return cls(*(int(np.count_nonzero(verdicts == verdict.value)) for verdict in tuple(Verdict)[:3]))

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
    verdicts: VerdictCodes = (billionths(scores) < billionths(rule.effective_threshold)).view(np.int8)
    verdicts[np.isnan(scores)] = Verdict.UNSCORED
    if metric.not_applicable is not None:
        verdicts[metric.not_applicable] = Verdict.NO_VERDICT
    return verdicts


@cache_per_object
def _sorted_billionths(metric: MetricScores) -> Floats:
    return np.sort(billionths(metric.scores[~np.isnan(metric.scores)]))


def passes_at(metric: MetricScores, thresholds: Floats) -> Rows:
    """How many cases the metric passes at each of these thresholds."""
    ordered = _sorted_billionths(metric)
    return len(ordered) - np.searchsorted(ordered, billionths(thresholds))


def first_failing_step(metric: MetricScores) -> Rows:
    """For each case, the first step of GRID at which the metric fails it; `len(GRID)` if there is none."""
    return np.searchsorted(billionths(GRID), billionths(metric.scores), side="right")


@cache_per_object
def only_scores(metric: MetricScores) -> tuple[float, ...] | None:
    """The scores that occur, if there are at most two: between them a threshold changes nothing."""
    ordered = _sorted_billionths(metric)
    if np.count_nonzero(np.diff(ordered)) > 1:
        return None
    return tuple((np.unique(ordered) / billionths(1.0)).tolist())


@dataclass(frozen=True, eq=False)
class Verdicts:
    """A policy in force on a run, as `apply_policy` gives it. Each part is worked out when first used."""

    run: Run  # On the policy's scales, and with its blends.
    decision: Decision  # With the run's spelling of each name, and with any overrides.
    overridden: bool = False  # The decision's evidence is then for other rules than these.

    @property
    def policy(self) -> Policy:
        return self.decision.policy

    @property
    def missing_metrics(self) -> list[str]:
        """Those that gate or are a part of a blend that does, and that the run lacks."""
        return [name for name in self.policy.gating_parts if name not in self.run.metrics]

    @property
    def gating_metrics(self) -> list[str]:
        """Those that gate, and that the run has."""
        return [name for name in self.policy.gating if name in self.run.metrics]

    @cached_property
    def by_metric(self) -> Mapping[str, VerdictCodes]:
        return {name: metric_verdicts(got, self.policy.rule(name)) for name, got in self.run.metrics.items()}

    @cached_property
    def _failures(self) -> NDArray[np.int16]:
        """How many gating metrics fail each case."""
        failures = np.zeros(len(self.run), dtype=np.int16)
        for name in self.gating_metrics:
            failures += self.by_metric[name] == Verdict.FAIL.value
        return failures

    @cached_property
    def cases(self) -> VerdictCodes:
        """A case fails if a gating metric fails it. Else it is unscored if one has a gap or none applies."""
        gap = np.full(len(self.run), bool(self.missing_metrics))
        any_pass = np.zeros(len(self.run), dtype=bool)
        for name in self.gating_metrics:
            gap |= self.by_metric[name] == Verdict.UNSCORED.value
            any_pass |= self.by_metric[name] == Verdict.PASS.value
        cases: VerdictCodes = (gap | ~any_pass).view(np.int8) * np.int8(Verdict.UNSCORED)
        cases[self._failures > 0] = Verdict.FAIL
        return cases

    @cached_property
    def counts(self) -> Counts:
        return Counts.of(self.cases)

    @property
    def checksum(self) -> int:
        """Of how many cases have each verdict and label. It tells a labelled run under a policy again."""
        labels = self.run.labels_for(OVERALL)
        kinds = 2 if labels is None else np.nan_to_num(labels.values, nan=2).astype(np.int8)
        return crc32(repr(np.bincount(self.cases * 3 + kinds, minlength=9).tolist()).encode())

    @property
    def passed(self) -> Bools:
        return np.equal(self.cases, Verdict.PASS.value)

    def alone_blocks(self, metric: str) -> Bools:
        """The cases that this metric fails and no other gating metric does."""
        blocked: Bools = (self.by_metric[metric] == Verdict.FAIL.value) & (self._failures == 1)
        return blocked & self.policy.rule(metric).gates

    @cached_property
    def margins(self) -> Floats:
        """How far each case is above the threshold of the gating metric that it does worst on.

        It is infinite for a case with no score.
        """
        margins = np.full(len(self.run), np.inf)
        for name in self.gating_metrics:
            rule = self.policy.rule(name)
            metric = self.run.metrics[name]
            threshold = rule.effective_threshold or 0.0
            verdicts = self.by_metric[name]
            # A strict answer of the judge's own is a yes or a no. Otherwise the grade shows a near miss.
            margin = effective_scores(metric, rule.strict and metric.strict_answers is not None) - threshold
            if threshold in (0, 1):  # Full marks are not a narrow pass, and nothing is near failing at 0.
                margin[verdicts == Verdict.PASS.value] = 1
            np.fmin(margins, margin, out=margins)
        return margins


@dataclass(frozen=True)
class Overrides:
    """Changes to a policy for one use, as a command's flags or a function's arguments give them."""

    thresholds: Mapping[str, float | None] = field(default_factory=dict)  # Each also ends strict mode.
    strict: Sequence[str] = ()  # Takes over from a threshold.
    min_pass_rate: float | None = None
    max_drop: float | None = None


def apply_policy(
    run: Run, policy: Policy | Decision | None = None, overrides: Overrides | None = None
) -> Verdicts:
    """Turn a run, a policy and overrides into what is enforced. Every front end and statistic starts here.

    Args:
        run: The scores. The result's `.run` has them on the policy's scales, where their file stated none.
        policy: A policy, or a decision that holds one. The default is the run's own settings.
        overrides: Changes to that policy. A name in them that the run lacks is an error.
    """
    if not isinstance(policy, Decision):
        policy = Decision(policy or Policy.of(run), sets_pass_rate=policy is not None)
    if overrides and overrides.min_pass_rate is not None:
        policy = replace(policy, sets_pass_rate=True)
    decision = _spelled_as_in(run, policy)
    if scales := _scales_to_apply(run, decision.policy):
        run = _rescaled(run, scales)
    run = with_blends(run, decision.policy)
    enforced = _overridden(run, decision.policy, overrides) if overrides else decision.policy
    # A run that has been through a policy brings its blends along.
    if brought := {name: weights for name, weights in run.blends.items() if name in enforced.rules}:
        enforced = replace(enforced, blends=brought | dict(enforced.blends))
        decision = replace(decision, policy=replace(decision.policy, blends=enforced.blends))
    return Verdicts(run, replace(decision, policy=enforced), enforced != decision.policy)


def _spellings(run: Run, named: Collection[str]) -> dict[str, str]:
    unclaimed = {name.casefold(): name for name in run.scored_metrics if name not in named}
    return {name: unclaimed.pop(name.casefold(), name) for name in named if name not in run.metrics}


def _spelled_as_in(run: Run, decision: Decision) -> Decision:
    """With the names of metrics and tags in the letter case that the run's file uses."""
    policy = decision.policy
    names = _spellings(run, [name for name in policy.rules if name not in policy.blends])

    def respelled(by_metric: Mapping[str, Any], names: Mapping[str, str] = names) -> dict[str, Any]:
        return {names.get(name, name): value for name, value in by_metric.items()}

    tags = list(run.tags.columns)
    needs = tuple(replace(need, tag=spelling_in(tags, need.tag) or need.tag) for need in policy.tag_needs)
    policy = replace(
        policy,
        rules=respelled(policy.rules),
        scales=respelled(policy.scales),
        tag_needs=needs,
        blends={name: respelled(parts, _spellings(run, parts)) for name, parts in policy.blends.items()},
    )
    return replace(decision, policy=policy, tuned_on=respelled(decision.tuned_on))


def _overridden(run: Run, policy: Policy, overrides: Overrides) -> Policy:
    for name, threshold in overrides.thresholds.items():
        policy = policy.with_rule(run.metric(name).info.name, threshold=threshold, strict=False)
    for name in overrides.strict:
        policy = policy.with_rule(run.metric(name).info.name, strict=True)
    if overrides.min_pass_rate is not None:
        policy = replace(policy, min_pass_rate=overrides.min_pass_rate)
    if overrides.max_drop is not None:
        policy = replace(policy, max_drop=overrides.max_drop)
    return policy


def _scales_to_apply(run: Run, policy: Policy) -> tuple[tuple[str, Scale], ...]:
    """What the policy adds to the scales that the run was read on."""
    scales = []
    for name, given in policy.scales.items():
        if run.has_open_direction(name):
            own = run.metrics[name].info.scale
            bounds = given if name in run.open_scales and (own.low, own.high) == (0, 1) else own
            scale = replace(bounds, lower_is_better=given.lower_is_better or own.lower_is_better)
            scales += [] if scale == own else [(name, scale)]
    return tuple(scales)


@cache_per_object
def _rescaled(run: Run, scales: tuple[tuple[str, Scale], ...]) -> Run:
    metrics = run.scored_metrics
    for name, scale in scales:
        metrics[name] = metrics[name].rescaled(scale)
        if metrics[name].outside_scale.any():
            raise InputError(f"{run.name} has scores for {name} outside the policy's scale of {scale}.")
    return with_blends(replace(run, metrics=metrics), Policy(blends=run.blends))
