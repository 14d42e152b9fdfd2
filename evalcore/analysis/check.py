"""A policy applied to a run, with all that `check` and the report say about it."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from evalcore.analysis.cases import Case, describe_cases, worst
from evalcore.analysis.gate import Gate, MetricSummary, Status, judge_gate, summarize_metrics
from evalcore.policy.decision import Decision
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import State, Verdicts, apply_policy
from evalcore.run import Rows, Run


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    run: Run
    decision: Decision
    fail_on_stale: bool = False

    @property
    def policy(self) -> Policy:
        return self.decision.policy

    @cached_property
    def verdicts(self) -> Verdicts:
        return apply_policy(self.run, self.policy)

    @cached_property
    def stale(self) -> list[str]:
        """What has changed about the judges and rubrics since the policy was tuned."""
        return self.decision.stale_on(self.run)

    @cached_property
    def gate(self) -> Gate:
        gate = judge_gate(self.run, self.policy, self.verdicts)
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
        return summarize_metrics(self.run, self.policy, self.verdicts)

    def cases(self, rows: Rows) -> list[Case]:
        return describe_cases(self.run, self.policy, self.verdicts, rows)

    def worst_cases(self, most: int) -> list[Case]:
        """Those furthest below a line, then some that are unscored."""
        unscored = np.flatnonzero(self.verdicts.cases == State.UNSCORED.value)[: (most + 2) // 3]
        return self.cases(np.concatenate([worst(self.run, self.policy, self.verdicts, most), unscored]))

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
                    "threshold": metric.rule.line,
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
