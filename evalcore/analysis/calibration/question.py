"""What a recommendation is asked for, and the scores and labels that can answer it."""

from dataclasses import dataclass, field

import numpy as np

from evalcore.analysis.calibration.labelled import random_values
from evalcore.run import Floats, Labels, Rows, Run
from evalcore.stats.best import BestThreshold
from evalcore.stats.certificate import Promise
from evalcore.stats.rounding import snapped


@dataclass(frozen=True)
class Question:
    metrics: tuple[str, ...]
    scope: str  # Of the labels.
    cost: float | None = None
    promise: Promise | None = None


@dataclass(frozen=True)
class Answer:
    """Thresholds or a refusal. It holds nothing that depends on the policy in force."""

    thresholds: dict[str, float] = field(default_factory=dict)
    best: BestThreshold = field(default_factory=BestThreshold)
    certifying: tuple[int, ...] = ()  # The rows of the bad answers that a certificate rests on.
    reason: str = ""
    way_forward: str = ""
    rows: tuple[int, ...] = ()  # The cases behind the reason.


@dataclass(frozen=True, eq=False)
class Candidates:
    """The cases that can pass: every metric scored them or does not apply, and at least one applies."""

    rows: Rows
    scores: Floats  # A column a metric, with +inf where it does not apply.

    def labels(self, labels: Labels, question: Question) -> Floats:
        return (random_values(labels) if question.promise else labels.values)[self.rows]

    def groups(self, run: Run) -> Rows | None:
        return None if run.group_codes is None else run.group_codes[self.rows]


def candidates(run: Run, metrics: tuple[str, ...]) -> Candidates:
    scores = np.empty((len(run), len(metrics)), order="F")
    for column, name in enumerate(metrics):
        metric = run.metric(name)
        scores[:, column] = snapped(metric.scores)
        if metric.not_applicable is not None:
            scores[metric.not_applicable, column] = np.inf
    rows = np.flatnonzero(np.isfinite(scores.min(axis=1)))
    return Candidates(rows, scores if len(rows) == len(run) else scores[rows])
