"""The gate: does a run meet the pass rates that a policy needs?"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from evalcore.policy.rules import Policy, Rule
from evalcore.policy.verdicts import Counts, Verdicts
from evalcore.run import MetricScores, Run
from evalcore.scale import meets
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
class Need:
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
    needs: tuple[Need, ...]
    warnings: tuple[str, ...]


def judge_gate(run: Run, policy: Policy, verdicts: Verdicts) -> Gate:
    needs = [Need("", policy.min_pass_rate, verdicts.counts)]
    for need in policy.tag_needs:
        rows = run.has_tag(need.tag, need.value) if need.tag in run.tags else np.zeros(len(run), dtype=bool)
        needs.append(Need(f"{need.tag} = {need.value}", need.min_pass_rate, Counts.of(verdicts.cases[rows])))
    statuses = {need.status for need in needs}
    status = Status.FAILS if Status.FAILS in statuses else max(statuses)
    reason = " ".join(need.sentence for need in needs if need.status is status)
    if missing := missing_metrics(run, policy):
        status, reason = Status.UNUSABLE, f"The policy needs {listed(missing)}, which this run does not have."
    elif not policy.gating:
        status = Status.UNUSABLE
        reason = "No metric gates: each is score-only or flaky. Give one a threshold."
    return Gate(status, reason, verdicts.counts, tuple(needs), tuple(_warnings(run, policy)))


def missing_metrics(run: Run, policy: Policy) -> list[str]:
    return [name for name in policy.gating if name not in run.metrics]


def _warnings(run: Run, policy: Policy) -> list[str]:
    warnings = []
    for name in policy.gating:
        rule = policy.rule(name)
        if rule.line == 0:
            warnings.append(f"{name} has a threshold of 0, which every score passes: it cannot fail a case.")
        if rule.strict and name in run.metrics and run.metrics[name].strict_kind == "estimate":
            warnings.append(f"Strict on {name} is an estimate: the top grade stands in for a strict answer.")
    if policy.min_pass_rate == 0 and not any(need.min_pass_rate for need in policy.tag_needs):
        warnings.append("The needed pass rate is 0, so this gate cannot fail.")
    return warnings


def summarize_metrics(run: Run, policy: Policy, verdicts: Verdicts) -> list[MetricSummary]:
    return [_summary(metric, policy.rule(name), verdicts) for name, metric in run.metrics.items()]


def _summary(metric: MetricScores, rule: Rule, verdicts: Verdicts) -> MetricSummary:
    name = metric.info.name
    gaps = np.isnan(metric.scores)
    scored = len(gaps) - int(np.count_nonzero(gaps))
    mean = round(float(np.sum(metric.scores, where=~gaps)) / scored, 9) if scored else None
    counts = Counts.of(verdicts.by_metric[name])
    if rule.line is None:
        errors = gaps if metric.not_applicable is None else gaps & ~metric.not_applicable
        counts = Counts(0, 0, int(np.count_nonzero(errors)))
    return MetricSummary(name, rule, counts, mean, scored, int(np.count_nonzero(verdicts.alone_blocks(name))))
