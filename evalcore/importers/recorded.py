"""The thresholds and verdicts that another tool recorded, beside the verdicts that evalcore gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evalcore.importers.preview import Preview, RawRun
from evalcore.policy.rules import Policy, Rule, meets, show_score
from evalcore.policy.verdicts import Verdict, apply_policy, metric_verdicts
from evalcore.run import Floats, MetricScores, Rows, Run
from evalcore.scale import show_number
from evalcore.wording import counted


def usual_threshold(
    stated: Floats | Sequence[float | None], metric: str, warnings: list[str]
) -> float | None:
    """The commonest of the stated thresholds, or None if there is none."""
    given = np.asarray(stated, dtype=float)
    values, counts = np.unique(given[~np.isnan(given)], return_counts=True)
    if len(values) == 0:
        return None
    usual = float(values[counts.argmax()])
    if len(values) > 1:
        warnings.append(
            f"The threshold of {metric} varies by case, from {values[0]:g} to {values[-1]:g}. "
            f"The commonest, {usual:g}, is used for all."
        )
    return usual


@dataclass(frozen=True)
class VerdictMismatch:
    recorded: str
    recomputed: str
    why: str


def mismatched_rows(metric: MetricScores) -> Rows:
    if metric.recorded is None:
        return np.empty(0, dtype=np.intp)
    states = metric_verdicts(metric, Rule.of(metric.info))
    theirs = np.where(metric.recorded == 1, Verdict.PASS, Verdict.FAIL)
    return np.flatnonzero(~np.isnan(metric.recorded) & (states != Verdict.NO_VERDICT) & (states != theirs))


def mismatch_at(metric: MetricScores, row: int) -> VerdictMismatch:
    """Both verdicts and the cause, for a row that `mismatched_rows` gave."""
    rule = Rule.of(metric.info)
    assert metric.recorded is not None and rule.effective_threshold is not None
    state = Verdict(metric_verdicts(metric, rule)[row])
    why = _why(float(metric.scores[row]), rule.effective_threshold, state, metric.repeats is not None)
    return VerdictMismatch("pass" if metric.recorded[row] else "fail", state.word, why)


def _why(score: float, threshold: float, state: Verdict, repeated: bool) -> str:
    if state is Verdict.UNSCORED:
        return "The check gave no score, which says nothing of the answer."
    shown = show_score(score, threshold)
    needed = show_number(threshold)
    if repeated:
        return f"The mean of the repeats, {shown}, decides here. The file has a verdict on each repeat."
    if state is Verdict.PASS and score != threshold and meets(threshold, score):
        return f"The score is {needed} but for floating-point noise, which never decides here."
    side = "meets" if state is Verdict.PASS else "is under"
    return f"{shown} {side} {needed}. The file went by the judge's flag or another threshold."


def mismatch_warnings(run: Run, raw: RawRun, preview: Preview) -> Iterator[str]:
    differing = sum(len(mismatched_rows(metric)) for metric in run.metrics.values())
    if raw.reported_passes is not None:
        counts = apply_policy(run, Policy.of(run)).counts
        if counts.passed != raw.reported_passes:
            yield (
                f"{run.source} passed {counted(raw.reported_passes, 'case')}; "
                f"its scores and thresholds pass {counts.passed:,}."
            )
    if differing:
        yield (
            f"The file's own verdict differs from evalcore's on {counted(differing, 'result')}: here "
            "only the score decides, and an error is not a fail. The Data screen lists them for the open run."
        )
