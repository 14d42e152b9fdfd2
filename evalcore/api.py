"""The functions on runs that `evalcore` itself offers."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING

from evalcore.analysis.gate import Check
from evalcore.errors import InputError
from evalcore.importers import load
from evalcore.policy.decision import Decision, read_policy
from evalcore.policy.verdicts import Overrides, apply_policy
from evalcore.run import Run

if TYPE_CHECKING:
    from evalcore.analysis.comparison import Comparison
    from evalcore.calibration.recommendation import Recommendation

__all__ = ["check", "compare", "load", "recommend"]

PolicyFile = str | PathLike[str] | None


def _decision(policy: PolicyFile, *runs: Run) -> Decision | None:
    if not all(isinstance(run, Run) for run in runs):
        raise InputError("This takes a run; read a file or a DataFrame with evalcore.load first.")
    return None if policy is None else read_policy(policy)


def check(
    run: Run,
    policy: PolicyFile = None,
    *,
    thresholds: Mapping[str, float | None] | None = None,
    min_pass_rate: float | None = None,
) -> Check:
    """Apply a policy file, or the run's own settings, as `evalcore check` does."""
    overrides = Overrides(thresholds or {}, min_pass_rate=min_pass_rate)
    return Check(apply_policy(run, _decision(policy, run), overrides))


def compare(
    base: Run, new: Run, policy: PolicyFile = None, *, thresholds: Mapping[str, float | None] | None = None
) -> "Comparison":
    """Pair the cases of two runs and apply one policy to both: by default, the base's own settings."""
    from evalcore.analysis.comparison import Side, compare_sides

    decision = _decision(policy, base, new)
    return compare_sides(Side.whole(base), Side.whole(new), decision, Overrides(thresholds or {}))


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

    return recommendation.recommend(
        run, metric, max_false_pass=max_false_pass, confidence=confidence, cost=cost
    )
