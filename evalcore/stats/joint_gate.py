"""Several metrics as one score: a chain of ever stricter gates, along which the one-metric rules apply.

At step q of a chain, each metric blocks the lowest-scoring share q * weight of the run. Those of weight 0
wait until the others have blocked all they can. A case's joint score is the step that first blocks it.
Scores have a column per metric, with +inf where a metric does not apply.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evalcore.run import Bools, Floats, Rows
from evalcore.stats.certificate import FalsePassBound
from evalcore.stats.lowest_loss import (
    BestThreshold,
    ScoreLevels,
    assign_folds,
    choose_cut,
    cross_validate,
    losses,
)
from evalcore.stats.scores import just_above

WEIGHTS = (0.0, 0.25, 0.5, 1.0)
MOST_LABELS_TO_FIT = 3000
FEWEST_BAD_TO_FIT_WEIGHTS = 90
LATE = 1 / WEIGHTS[1]  # The step after which the metrics of weight 0 join in.
NEVER = LATE + 2  # Beyond every step: the joint score of a case that no threshold can block.


@dataclass(frozen=True, eq=False)
class Chain:
    scores: Floats
    shares: Floats  # For each score, the share of the run that a threshold just above it blocks.

    @classmethod
    def of(cls, scores: Floats) -> "Chain":
        shares = np.empty(scores.shape, order="F")
        for column, values in enumerate(scores.T):
            _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
            shares[:, column] = np.where(values >= 1, np.inf, (np.cumsum(counts) / len(values))[level])
        return cls(scores, shares)

    @property
    def even(self) -> Floats:
        return np.ones(self.scores.shape[1])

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
        weights = self.even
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


@dataclass(frozen=True, eq=False)
class GateCertificate:
    thresholds: list[float] | None
    certifying: Rows  # The labelled bad answers on which it rests.
    unblockable: Rows  # Those of them that no gate on the chain blocks.


def certify_gate(chain: Chain, labels: Floats, groups: Rows | None, bound: FalsePassBound) -> GateCertificate:
    """The chain is fixed without the certifying labels: by the scores alone, or by a third set aside."""
    rows = np.flatnonzero(~np.isnan(labels))
    good = labels[rows] == 1
    weights = chain.even
    # A set that grows would steer a new chain with every label, and give the watcher many tries.
    if not bound.anytime and (~good).sum() >= max(FEWEST_BAD_TO_FIT_WEIGHTS, 3 * bound.bad_needed()):
        aside = assign_folds(good, None if groups is None else groups[rows], 3) == 0
        if (~good[~aside]).sum() >= bound.bad_needed():
            weights = chain.fit_weights(rows[aside], good[aside], _blocked_near(bound.max_false_pass))
            rows = rows[~aside]
            good = good[~aside]
    bad = rows[~good]
    joint = chain.joint(weights, bad)
    allowed = bound.misses_allowed(len(bad))
    step = NEVER if allowed < 0 else float(np.sort(joint)[-1 - allowed])
    thresholds = None if step == NEVER else chain.thresholds(weights, step)
    return GateCertificate(thresholds, bad, bad[joint == NEVER])


def _blocked_near(limit: float) -> Callable[[Floats, Bools], float]:
    def loss(joint: Floats, good: Bools) -> float:
        steps = np.quantile(joint[~good], 1 - limit * np.linspace(0.5, 1, 6), method="higher")
        return float((joint[good, None] <= steps).mean())

    return loss


def best_gate(
    chain: Chain, labels: Floats, groups: Rows | None, cost: float | None
) -> tuple[list[float] | None, BestThreshold]:
    """The best gate's thresholds, None if it blocks everything, and the whole search cross-validated."""
    rows = np.flatnonzero(~np.isnan(labels))
    good = labels[rows] == 1

    def loss(joint: Floats, kinds: Bools) -> float:
        level = np.unique(joint, return_inverse=True)[1]
        good_at, bad_at = (np.bincount(level, kind).astype(float) for kind in (kinds, ~kinds))
        return float(losses(good_at, bad_at, cost).min())

    def fit(train: Bools) -> tuple[Floats, float]:
        weights = chain.fit_weights(rows[train], good[train], loss)
        joint = chain.joint(weights)
        levels = ScoreLevels.of(joint)
        cut = choose_cut(levels, np.searchsorted(levels.values, joint[rows[train]]), good[train], cost)[0]
        return weights, float(levels.values[cut - 1]) if cut else 0.0

    def passes(train: Bools) -> Bools:
        weights, step = fit(train)
        joint = chain.joint(weights, rows)
        passed: Bools = joint > step
        return passed if passed.any() else joint == joint.max()  # Blocking everything is never handed over.

    weights, step = fit(np.ones(len(rows), dtype=bool))
    chosen = chain.joint(weights, rows) > step
    false_pass, false_block = cross_validate(passes, chosen, good, None if groups is None else groups[rows])
    thresholds = None if step == NEVER else chain.thresholds(weights, step)
    return thresholds, BestThreshold(false_pass=false_pass, false_block=false_block)
