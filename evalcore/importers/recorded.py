"""The verdicts that another tool recorded, against those that the same thresholds give here."""

from dataclasses import dataclass

import numpy as np

from evalcore.policy.rules import Rule
from evalcore.policy.verdicts import State, metric_states
from evalcore.run import MetricScores, Rows
from evalcore.scale import show_number, show_score


@dataclass(frozen=True)
class Difference:
    score: float
    recorded: str
    recomputed: str
    why: str


def _own_rule(metric: MetricScores) -> Rule:
    return Rule(metric.info.threshold, metric.info.strict, metric.info.flaky)


def differing_rows(metric: MetricScores) -> Rows:
    if metric.recorded is None:
        return np.empty(0, dtype=np.intp)
    states = metric_states(metric, _own_rule(metric))
    theirs = np.where(metric.recorded == 1, State.PASS, State.FAIL)
    return np.flatnonzero(~np.isnan(metric.recorded) & (states != State.NO_VERDICT) & (states != theirs))


def differences(metric: MetricScores, rows: Rows) -> list[Difference]:
    """Both verdicts and the cause, for rows that `differing_rows` gave."""
    rule = _own_rule(metric)
    if metric.recorded is None or rule.line is None:
        return []
    states = metric_states(metric, rule)
    return [
        Difference(
            float(metric.scores[row]),
            "pass" if metric.recorded[row] else "fail",
            State(states[row]).word,
            _why(float(metric.scores[row]), rule.line, State(states[row]), metric.repeats is not None),
        )
        for row in rows
    ]


def _why(score: float, line: float, state: State, repeated: bool) -> str:
    if state is State.UNSCORED:
        return "The check broke or gave no score. That says nothing of the answer, so the case is unscored."
    shown, threshold = show_score(score, line), show_number(line)
    if repeated:
        return f"The mean of the repeats, {shown}, decides here. The file has a verdict on each repeat."
    if state is State.PASS and 0 < line - score < 1e-9:
        return f"The score is {threshold} but for floating-point noise, which never decides here."
    side = "meets" if state is State.PASS else "is under"
    return f"{shown} {side} {threshold}. The file went by the judge's own flag, or by another threshold."
