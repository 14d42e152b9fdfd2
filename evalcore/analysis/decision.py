"""Turning the policy on a run into a decision that can be saved."""

from collections.abc import Sequence

from evalcore.analysis.gate import judge_gate
from evalcore.policy.decision import Basis, Decision, Record
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import apply_policy
from evalcore.run import Run


def decide(
    run: Run, policy: Policy, name: str = "", note: str = "", findings: Sequence[str] = ()
) -> Decision:
    """`findings` are sentences to keep with the counts, such as a recommendation's."""
    gate = judge_gate(run, policy, apply_policy(run, policy))
    sentences = dict.fromkeys([f"{gate.status.words}. {gate.reason}", *findings])
    record = Record(run.name, gate.counts.passed, gate.counts.failed, gate.counts.unscored, tuple(sentences))
    tuned_on = {
        metric: Basis.of(run.metrics[metric].info) for metric in policy.rules if metric in run.metrics
    }
    return Decision(policy, name, note, tuned_on, record)
