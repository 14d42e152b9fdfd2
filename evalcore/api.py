"""The functions on runs that `evalcore` itself offers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING

from evalcore import notebook
from evalcore.analysis.gate import Check
from evalcore.errors import InputError
from evalcore.importers import load
from evalcore.importers.scaling import on_policy_scales
from evalcore.policy.decision import Decision
from evalcore.policy.file import read_policy
from evalcore.policy.rules import Policy
from evalcore.run import Run

if TYPE_CHECKING:
    from evalcore.analysis.comparison import Comparison
    from evalcore.calibration.recommendation import Recommendation

__all__ = ["check", "compare", "load", "recommend"]

PolicyFile = str | PathLike[str] | None


def _read_under(policy: PolicyFile, *runs: Run) -> tuple[Decision | None, list[Run]]:
    if not all(isinstance(run, Run) for run in runs):
        raise InputError("This takes a run; read a file or a DataFrame with evalcore.load first.")
    if policy is None:
        return None, list(runs)
    decision = read_policy(policy).named_as_in(runs[0])
    return decision, [on_policy_scales(run, decision.scales) for run in runs]


def _adjusted(decision: Decision, run: Run, thresholds: Mapping[str, float | None] | None) -> Decision:
    rules = decision.policy
    for name, threshold in (thresholds or {}).items():
        rules = rules.with_rule(run.metric(name).info.name, threshold=threshold, strict=False)
    return replace(decision, policy=rules)


def check(
    run: Run,
    policy: PolicyFile = None,
    *,
    thresholds: Mapping[str, float | None] | None = None,
    min_pass_rate: float | None = None,
) -> Check:
    """Apply a policy file, or the run's own settings, as `evalcore check` does."""
    saved, (run,) = _read_under(policy, run)
    decision = _adjusted(saved or Decision(Policy.of(run)), run, thresholds)
    if min_pass_rate is not None:
        decision = replace(decision, policy=replace(decision.policy, min_pass_rate=min_pass_rate))
    return Check(run, decision)


def compare(
    base: Run, new: Run, policy: PolicyFile = None, *, thresholds: Mapping[str, float | None] | None = None
) -> "Comparison":
    """Pair the cases of two runs and apply one policy to both: by default, the base's own settings."""
    from evalcore.analysis.comparison import Side, compare_sides, shared_policy

    saved, (base, new) = _read_under(policy, base, new)
    sides = Side.whole(base), Side.whole(new)
    return compare_sides(*sides, _adjusted(saved or Decision(shared_policy(*sides)), base, thresholds).policy)


def recommend(
    run: Run,
    metric: str | Sequence[str] | None = None,
    *,
    max_false_pass: float | None = None,
    confidence: float = 0.95,
    cost: float | None = None,
) -> "Recommendation":
    """Recommend a threshold from the run's labels, as `evalcore tune` does."""
    from evalcore.calibration import recommendation

    advice = recommendation.recommend(
        run, metric, max_false_pass=max_false_pass, confidence=confidence, cost=cost
    )
    notebook.RUN_BEHIND[advice] = run
    return advice
