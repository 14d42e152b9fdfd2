"""Several metrics as one score: a chain of ever stricter gates, along which the one-metric rules apply.

At step q of a chain, each metric blocks the lowest-scoring share q * weight of the run. Those of weight 0
wait until the others have blocked all they can. A case's joint score is the step that first blocks it.
Scores have a column per metric, with +inf where a metric does not apply.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evalcore.run import Bools, Floats, Rows
from evalcore.stats.lowest_loss import assign_folds
from evalcore.stats.scores import just_above

WEIGHTS = (0.0, 0.25, 0.5, 1.0)
MOST_LABELS_TO_FIT = 3000
LATE = 1 / WEIGHTS[1]  # The step after which the metrics of weight 0 join in.
NEVER = LATE + 2  # Beyond every step: the joint score of a case that no threshold can block.


@dataclass(frozen=True, eq=False)
class Chain:
    scores: Floats
    shares: Floats  # For each score, the share of the run that a threshold just above it blocks.
    top: float = NEVER

    @classmethod
    def of(cls, scores: Floats) -> "Chain":
        shares = np.empty(scores.shape, order="F")
        for column, values in enumerate(scores.T):
            _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
            shares[:, column] = np.where(values >= 1, np.inf, (np.cumsum(counts) / len(values))[level])
        return cls(scores, shares)

    @property
    def fixed_weights(self) -> list[Floats]:
        return [np.ones(self.scores.shape[1])]

    def joint(self, weights: Floats, rows: Rows | slice = slice(None)) -> Floats:
        return _joint(self.shares[rows], weights)

    def thresholds(self, weights: Floats, step: float) -> list[float]:
        """The gate that blocks the cases whose joint score is `step` or less."""
        found = []
        for values, shares, weight in zip(self.scores.T, self.shares.T, weights, strict=True):
            blocked = values[_steps(shares, weight) <= step]
            found.append(just_above(blocked.max(), values[np.isfinite(values)]) if len(blocked) else 0.0)
        return found

    def fit_weights(self, rows: Rows, good: Bools, loss: Callable[[Floats, Bools], float]) -> Floats:
        """Weights that suit these labels. One changes only for a gain of more than a label's worth."""
        keep = assign_folds(good, None, -(-len(rows) // MOST_LABELS_TO_FIT)) == 0
        shares = self.shares[rows[keep]]
        good = good[keep]
        weights = self.fixed_weights[0]
        if good.all() or not good.any():
            return weights
        least = loss(_joint(shares, weights), good)
        for column in [*range(len(weights))] * 2:
            others = _joint(np.delete(shares, column, axis=1), np.delete(weights, column))
            for weight in WEIGHTS:
                tried = loss(np.minimum(others, _steps(shares[:, column], weight)), good)
                if tried < least * (1 - 1 / len(good)):
                    least = tried
                    weights[column] = weight
        return weights


def _steps(shares: Floats, weight: float) -> Floats:
    return shares / weight if weight else shares + LATE


def _joint(shares: Floats, weights: Floats) -> Floats:
    joint = np.full(len(shares), NEVER)
    for column, weight in zip(shares.T, weights, strict=True):
        np.minimum(joint, _steps(column, weight), out=joint)
    return joint
