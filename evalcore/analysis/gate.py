"""The gate: does a run meet the pass rates that a policy needs?"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from evalcore.analysis.cases import CaseResult, describe_cases, worst
from evalcore.analysis.warnings import run_warnings
from evalcore.policy.decision import Decision, Evidence, ScoringSetup
from evalcore.policy.rules import Policy, Rule, meets
from evalcore.policy.verdicts import Counts, Verdict, Verdicts, apply_policy
from evalcore.run import MetricScores, Rows, Run
from evalcore.wording import counted, exact_percent, listed, percent


class Status(IntEnum):
    """The values are `check`'s exit codes."""

    HOLDS = 0
    FAILS = 1
    UNUSABLE = 2

    @property
    def words(self) -> str:
        return ("The gate holds", "The gate fails", "The gate cannot decide")[self]


@dataclass(frozen=True)
class NeedResult:
    """One needed pass rate, and how the cases under it did."""

    scope: str  # "" for the whole run, else "tag = value".
    needed: float
    counts: Counts

    @property
    def status(self) -> Status:
        if not self.counts.total:
            return Status.UNUSABLE
        if meets(self.counts.passed / self.counts.total, self.needed):
            return Status.HOLDS
        at_best = (self.counts.passed + self.counts.unscored) / self.counts.total
        return Status.UNUSABLE if meets(at_best, self.needed) else Status.FAILS

    @property
    def sentence(self) -> str:
        counts = self.counts
        if counts.pass_rate is None:
            return f"The policy needs cases with {self.scope}, and the run has none."
        among = f" with {self.scope}" if self.scope else ""
        text = (
            f"{counts.passed:,} of {counted(counts.total, 'case')}{among} pass "
            f"({percent(counts.pass_rate, self.needed)}), and {exact_percent(self.needed)} must."
        )
        if self.status is Status.UNUSABLE:
            text += f" It depends on {counted(counts.unscored, 'unscored case')}."
        return text


@dataclass(frozen=True)
class MetricSummary:
    name: str
    rule: Rule
    counts: Counts  # A score-only metric passes and fails nothing.
    mean: float | None  # Of the graded scores, over the cases that have one.
    scored: int
    alone_blocks: int


@dataclass(frozen=True)
class Gate:
    status: Status
    reason: str
    counts: Counts
    needs: tuple[NeedResult, ...]
    warnings: tuple[str, ...]


def decide_gate(verdicts: Verdicts) -> Gate:
    run = verdicts.run
    policy = verdicts.policy
    needs = [NeedResult("", policy.min_pass_rate, verdicts.counts)]
    for need in policy.tag_needs:
        rows = run.has_tag(need.tag, need.value) if need.tag in run.tags else np.zeros(len(run), dtype=bool)
        needs.append(
            NeedResult(f"{need.tag} = {need.value}", need.min_pass_rate, Counts.of(verdicts.cases[rows]))
        )
    statuses = {need.status for need in needs}
    status = Status.FAILS if Status.FAILS in statuses else max(statuses)
    reason = " ".join(need.sentence for need in needs if need.status is status)
    if missing := verdicts.missing_metrics:
        status, reason = Status.UNUSABLE, f"The policy needs {listed(missing)}, which this run does not have."
    elif not policy.gating:
        status = Status.UNUSABLE
        reason = "No metric gates: each is score-only or flaky. Give one a threshold."
    return Gate(
        status,
        reason,
        verdicts.counts,
        tuple(needs),
        (*run_warnings(run, verdicts.gating_metrics), *_warnings(run, policy)),
    )


def _warnings(run: Run, policy: Policy) -> list[str]:
    warnings = []
    for name in policy.gating:
        rule = policy.rule(name)
        if rule.effective_threshold == 0:
            warnings.append(f"{name} has a threshold of 0, which every score passes: it cannot fail a case.")
        if rule.strict and name in run.metrics and run.metrics[name].strict_kind == "estimate":
            warnings.append(f"Strict on {name} is an estimate: the top grade stands in for a strict answer.")
    if policy.min_pass_rate == 0 and not any(need.min_pass_rate for need in policy.tag_needs):
        warnings.append("The needed pass rate is 0, so this gate cannot fail.")
    return warnings


def summarize_metrics(verdicts: Verdicts) -> list[MetricSummary]:
    return [_summary(got, verdicts.policy.rule(name), verdicts) for name, got in verdicts.run.metrics.items()]


def _summary(metric: MetricScores, rule: Rule, verdicts: Verdicts) -> MetricSummary:
    name = metric.info.name
    gaps = np.isnan(metric.scores)
    scored = len(gaps) - int(np.count_nonzero(gaps))
    mean = round(float(np.sum(metric.scores, where=~gaps)) / scored, 9) if scored else None
    counts = Counts.of(verdicts.by_metric[name])
    if rule.effective_threshold is None:
        errors = gaps if metric.not_applicable is None else gaps & ~metric.not_applicable
        counts = Counts(0, 0, int(np.count_nonzero(errors)))
    return MetricSummary(name, rule, counts, mean, scored, int(np.count_nonzero(verdicts.alone_blocks(name))))


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    verdicts: Verdicts
    fail_on_stale: bool = False

    @property
    def policy(self) -> Policy:
        return self.decision.policy

    @property
    def run(self) -> Run:
        return self.verdicts.run

    @property
    def decision(self) -> Decision:
        return self.verdicts.decision

    @cached_property
    def stale(self) -> list[str]:
        """What has changed about the judges and rubrics since the policy was tuned."""
        return self.decision.stale_on(self.run)

    @cached_property
    def gate(self) -> Gate:
        gate = decide_gate(self.verdicts)
        if self.stale and self.fail_on_stale:
            return replace(gate, status=Status.UNUSABLE, reason="The policy is stale; tune it again.")
        return gate

    @property
    def holds(self) -> bool:
        return self.gate.status is Status.HOLDS

    def __bool__(self) -> bool:
        """So that `assert evalcore.check(...)` can fail."""
        return self.holds

    @property
    def sentence(self) -> str:
        return f"{self.gate.status.words}. {self.gate.reason}"

    @property
    def warnings(self) -> list[str]:
        return [*(f"The policy is stale. {change}" for change in self.stale), *self.gate.warnings]

    @cached_property
    def metrics(self) -> list[MetricSummary]:
        return summarize_metrics(self.verdicts)

    def cases(self, rows: Rows) -> list[CaseResult]:
        return describe_cases(self.verdicts, rows)

    def worst_cases(self, most: int) -> list[CaseResult]:
        """Those furthest below a line, then some that are unscored."""
        unscored = np.flatnonzero(self.verdicts.cases == Verdict.UNSCORED.value)[: (most + 2) // 3]
        return self.cases(np.concatenate([worst(self.verdicts, most), unscored]))

    def to_dict(self) -> dict[str, Any]:
        """What `evalcore check --json` prints."""
        gate = self.gate
        return {
            "run": self.run.name,
            "gate": gate.status.name.lower(),
            "reason": gate.reason,
            **asdict(gate.counts),
            "total": gate.counts.total,
            "pass_rate": gate.counts.pass_rate,
            "min_pass_rate": self.policy.min_pass_rate,
            "metrics": {
                metric.name: {
                    **asdict(metric.counts),
                    "mean": metric.mean,
                    "scored": metric.scored,
                    "alone_blocks": metric.alone_blocks,
                    "threshold": metric.rule.effective_threshold,
                    "strict": metric.rule.strict,
                    "flaky": metric.rule.flaky,
                }
                for metric in self.metrics
            },
            "tag_needs": [
                {**asdict(wanted), **asdict(need.counts), "gate": need.status.name.lower()}
                for wanted, need in zip(self.policy.tag_needs, gate.needs[1:], strict=True)
            ],
            "stale": self.stale,
            "warnings": list(gate.warnings),
        }

    def __repr__(self) -> str:
        causes = [f"{case.id}: {case.cause}" for case in self.worst_cases(0 if self.holds else 5)]
        return "\n".join([self.sentence, *self.warnings, *causes])


def decide(
    run: Run, policy: Policy, name: str = "", note: str = "", findings: Sequence[str] = ()
) -> Decision:
    """A policy with the evidence of this run. `findings` are sentences to keep with the counts."""
    check = Check(apply_policy(run, policy))
    run = check.run
    # Without the scale of every metric, score-only ones too, the policy could not read this same file.
    scales = {metric: scale for metric, scale in check.policy.scales.items() if metric not in run.metrics}
    scales |= run.scales
    rules = {metric: check.policy.rule(metric) for metric in [*check.policy.rules, *run.scales]}
    tuned_on = {
        metric: ScoringSetup.of(run.metrics[metric].info) for metric in rules if metric in run.metrics
    }
    sentences = tuple(dict.fromkeys([check.sentence, *findings]))
    evidence = Evidence(run.name, **asdict(check.gate.counts), findings=sentences)
    return Decision(replace(check.policy, rules=rules, scales=scales), name, note, tuned_on, evidence)
