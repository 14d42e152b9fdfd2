"""The verdicts that another tool recorded, against those that the same thresholds give here."""

from dataclasses import dataclass

import numpy as np

from evalcore.policy.rules import Rule, show_score
from evalcore.policy.verdicts import Verdict, metric_verdicts
from evalcore.run import MetricScores, Rows
from evalcore.scale import show_number


@dataclass(frozen=True)
class Difference:
    recorded: str
    recomputed: str
    why: str


def differing_rows(metric: MetricScores) -> Rows:
    if metric.recorded is None:
        return np.empty(0, dtype=np.intp)
    states = metric_verdicts(metric, Rule.of(metric.info))
    theirs = np.where(metric.recorded == 1, Verdict.PASS, Verdict.FAIL)
    return np.flatnonzero(~np.isnan(metric.recorded) & (states != Verdict.NO_VERDICT) & (states != theirs))


def difference(metric: MetricScores, row: int) -> Difference:
    """Both verdicts and the cause, for a row that `differing_rows` gave."""
    rule = Rule.of(metric.info)
    assert metric.recorded is not None and rule.effective_threshold is not None
    state = Verdict(metric_verdicts(metric, rule)[row])
    why = _why(float(metric.scores[row]), rule.effective_threshold, state, metric.repeats is not None)
    return Difference("pass" if metric.recorded[row] else "fail", state.word, why)


def _why(score: float, line: float, state: Verdict, repeated: bool) -> str:
    if state is Verdict.UNSCORED:
        return "The check gave no score, which says nothing of the answer."
    shown, threshold = show_score(score, line), show_number(line)
    if repeated:
        return f"The mean of the repeats, {shown}, decides here. The file has a verdict on each repeat."
    if state is Verdict.PASS and 0 < line - score < 1e-9:
        return f"The score is {threshold} but for floating-point noise, which never decides here."
    side = "meets" if state is Verdict.PASS else "is under"
    return f"{shown} {side} {threshold}. The file went by the judge's flag or another threshold."
