"""A weighted mean of metrics as one score, and the best single metric as the plainest such mean.

Scores have a column per metric, with NaN for a gap.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from evalcore.run import Bools, Floats, Rows
from evalcore.stats.lowest_loss import fit_logistic

# Prior standard deviations, in log odds per standard deviation of a score.
COMMON_PRIOR = 2.0  # Of the slope that all metrics share.
OWN_PRIORS = (0.03, 0.15, 0.7)  # Of each one's departure from it.
MOST_LABELS_TO_FIT = 20_000


def standard_weights(scores: Floats) -> Floats:
    """Weights that give each metric an equal say, whatever its spread. They need no label."""
    return round_weights(_per_spread(scores))


def _per_spread(scores: Floats) -> Floats:
    scored = (column[np.isfinite(column)] for column in scores.T)
    spreads = np.array([np.std(column) if len(column) else 0.0 for column in scored])
    varies = spreads > 1e-9
    return np.where(varies, 1 / np.maximum(spreads, 1e-9), float(not varies.any()))


def round_weights(weights: Floats) -> Floats:
    """In whole percent that add up to 100, by the largest remainders."""
    exact = weights / weights.sum() * 100
    whole = np.floor(exact)
    whole[np.argsort(whole - exact, kind="stable")[: 100 - int(whole.sum())]] += 1
    return np.asarray(whole / 100)


@dataclass(frozen=True, eq=False)
class Blend:
    scores: Floats  # With no gap.
    top: float = 1.0

    @cached_property
    def _per_spread(self) -> Floats:
        return _per_spread(self.scores)

    @property
    def fixed_weights(self) -> list[Floats]:
        return [round_weights(self._per_spread)]

    def joint(self, weights: Floats, rows: Rows | slice = slice(None)) -> Floats:
        # Coarser than a verdict's rounding, so that float noise cannot part two equal means.
        return np.round(self.scores[rows] @ weights, 7)

    def fit_weights(self, rows: Rows, good: Bools, loss: Callable[[Floats, Bools], float]) -> Floats:
        """Logistic regressions, shrunk towards an equal say, and averaged by how well each fits."""
        step = -(-len(rows) // MOST_LABELS_TO_FIT)
        standard = self.scores[rows[::step]] * self._per_spread
        standard -= standard.mean(axis=0)
        goods = good[::step].astype(float)
        used = self._per_spread > 0
        while used.sum() > 1:
            slopes = _slopes(standard[:, used], goods)
            if slopes.max() <= 0:
                return self.fixed_weights[0]
            if slopes.min() >= 0:
                weights = np.zeros(len(used))
                weights[used] = slopes
                return round_weights(weights * self._per_spread)
            used[used] = slopes > 0  # A better score must never count against an answer.
        return used.astype(float)


def _slopes(standard: Floats, goods: Floats) -> Floats:
    size, metrics = standard.shape
    common = np.full((metrics, 1), COMMON_PRIOR / metrics)
    slopes = []
    evidence = []
    for prior in OWN_PRIORS:
        mix = np.hstack([common, prior * np.eye(metrics)])
        fitted, fit = fit_logistic(
            np.hstack([np.full((size, 1), 10.0), standard @ mix]), goods, np.ones(size)
        )
        slopes.append(mix @ fitted[1:])
        evidence.append(fit)
    return np.asarray(softmax(evidence) @ np.array(slopes))


@dataclass(frozen=True, eq=False)
class OneMetric:
    """All the weight is on one metric."""

    scores: Floats  # +inf where a metric does not apply.
    top: float = 1.0

    @property
    def fixed_weights(self) -> list[Floats]:
        return list(np.eye(self.scores.shape[1]))

    def joint(self, weights: Floats, rows: Rows | slice = slice(None)) -> Floats:
        return np.minimum(self.scores[rows, int(weights.argmax())], self.top)

    def fit_weights(self, rows: Rows, good: Bools, loss: Callable[[Floats, Bools], float]) -> Floats:
        return min(self.fixed_weights, key=lambda weights: loss(self.joint(weights, rows), good))
