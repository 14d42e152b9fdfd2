"""Tuning a gate of any form: its weights make one score per case, and the goal places a line on it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Protocol

import numpy as np

from evalcore.run import Bools, Floats, Rows
from evalcore.stats.certificate import Bound, FalsePassBound
from evalcore.stats.lowest_loss import ScoreLevels, assign_folds, choose_cut, cross_validate, losses
from evalcore.stats.scores import RankedLabels

FEWEST_BAD_TO_FIT_WEIGHTS = 90

Loss = Callable[[Floats, Bools], float]


class JointScore(Protocol):
    @property
    def top(self) -> float:
        """No threshold blocks a case with this joint score."""

    @property
    def fixed_weights(self) -> list[Floats]:
        """The choices that need no label."""

    def joint(self, weights: Floats, rows: Rows | slice = ...) -> Floats: ...

    def fit_weights(self, rows: Rows, good: Bools, loss: Loss) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Tuned:
    weights: Floats
    joint: Floats  # For every case.
    blocked: float | None  # The highest joint score that is blocked, or -inf. None if no line will do.
    labelled: Rows  # The cases that placed the line. Others may have been set aside to fit the weights.
    false_pass: float | None = None  # Both as expected on new answers, by cross-validation.
    false_block: float | None = None
    effect: float = 1.0  # The design effect that a certificate allows for.
    bound: Bound | None = None  # With the part of the risk that these weights were given.
    certified_passes: frozenset[int] = field(default_factory=frozenset)  # At each line that is certified.


def lowest_loss(score: JointScore, labels: Floats, groups: Rows | None, cost: float | None) -> Tuned:
    """The weights and the line are both fitted to the labels, and so both are cross-validated."""
    rows = np.flatnonzero(~np.isnan(labels))
    good = labels[rows] == 1

    @cache
    def levels_of(weights: tuple[float, ...]) -> ScoreLevels:
        return ScoreLevels.of(score.joint(np.array(weights)))

    def fit(train: Bools) -> tuple[Floats, float]:
        weights = score.fit_weights(rows[train], good[train], _least_loss(cost))
        levels = levels_of(tuple(weights))
        level = np.searchsorted(levels.values, score.joint(weights, rows[train]))
        cut = choose_cut(levels, level, good[train], cost)[0]
        return weights, float(levels.values[cut - 1]) if cut else -np.inf

    def passes(train: Bools) -> Bools:
        weights, blocked = fit(train)
        joint = score.joint(weights, rows)
        passed: Bools = joint > blocked
        return passed if passed.any() else joint == joint.max()  # Blocking everything is never handed over.

    weights, blocked = fit(np.ones(len(rows), dtype=bool))
    joint = score.joint(weights)
    expected = cross_validate(passes, joint[rows] > blocked, good, None if groups is None else groups[rows])
    return Tuned(weights, joint, None if blocked >= joint.max() else blocked, rows, *expected)


def _least_loss(cost: float | None) -> Loss:
    def loss(joint: Floats, good: Bools) -> float:
        level = np.unique(joint, return_inverse=True)[1]
        good_at, bad_at = (np.bincount(level, kind).astype(float) for kind in (good, ~good))
        return float(losses(good_at, bad_at, cost).min())

    return loss


def _blocked_near(limit: float) -> Loss:
    def loss(joint: Floats, good: Bools) -> float:
        lines = np.quantile(joint[~good], 1 - limit * np.linspace(0.5, 1, 6), method="higher")
        return float((joint[good, None] <= lines).mean())

    return loss


@dataclass(frozen=True, eq=False)
class _Try:
    weights: Floats
    values: Floats  # The run's distinct joint scores.
    labels: RankedLabels
    effect: float


def certify(score: JointScore, labels: Floats, groups: Rows | None, bound: Bound) -> Tuned:
    """The weights are fixed without the certifying labels. Where there are several, they share the risk."""
    choices, rows = _weights_to_certify(score, labels, groups, bound)
    bound = bound.with_risk(1 / len(choices))
    good = labels[rows] == 1
    groups = None if groups is None else groups[rows]
    tries = []
    for weights in choices:
        values, counts = np.unique(score.joint(weights), return_counts=True)
        ranked = RankedLabels(
            np.searchsorted(values, score.joint(weights, rows)), good, groups, counts.astype(float)
        )
        tries.append(_Try(weights, values, ranked, bound.design_effect(ranked)))

    def best(train: Bools) -> tuple[_Try, list[int]]:
        """A fold's labels count for as much as all of them, or it would be stricter than the result."""
        found = []
        for each in tries:
            cuts = bound.cuts(each.labels.take(train), each.effect * train.mean())
            cuts = [cut for cut in cuts if not cut or each.values[cut - 1] < score.top]
            kept = np.count_nonzero((each.labels.level >= cuts[-1])[train & good]) if cuts else -1
            unblockable = np.count_nonzero(each.values[each.labels.level[~good]] >= score.top)
            found.append((kept, -unblockable, each, cuts))
        return max(found, key=lambda option: option[:2])[2:]

    chosen, cuts = best(np.ones(len(rows), dtype=bool))
    joint = score.joint(chosen.weights)
    if not cuts:
        return Tuned(chosen.weights, joint, None, rows, effect=chosen.effect, bound=bound)
    passed = chosen.labels.level >= cuts[-1]

    def passes(train: Bools) -> Bools:
        other, found = best(train)
        return other.labels.level >= found[-1] if found else passed

    false_pass, false_block = cross_validate(passes, passed, good, groups)
    return Tuned(
        chosen.weights,
        joint,
        float(chosen.values[cuts[-1] - 1]) if cuts[-1] else -np.inf,
        rows,
        false_pass,
        false_block,
        chosen.effect,
        bound,
        frozenset(int(chosen.labels.counts[cut:].sum()) for cut in cuts),
    )


def _weights_to_certify(
    score: JointScore, labels: Floats, groups: Rows | None, bound: Bound
) -> tuple[list[Floats], Rows]:
    """With the labels that are left to certify. Where they are many, a third is set aside to fit weights."""
    rows = np.flatnonzero(~np.isnan(labels))
    good = labels[rows] == 1
    fixed = score.fixed_weights
    enough = (~good).sum() >= max(FEWEST_BAD_TO_FIT_WEIGHTS, 3 * bound.cases_needed())
    # A set that grows would steer new weights with every label, and give the watcher many tries.
    if bound.anytime or not enough or len(fixed[0]) == 1:
        return fixed, rows
    aside = assign_folds(good, None if groups is None else groups[rows], 3) == 0
    if (~good[~aside]).sum() < bound.cases_needed() or good[aside].all() or not good[aside].any():
        return fixed, rows
    loss = _blocked_near(bound.limit) if isinstance(bound, FalsePassBound) else _least_loss(None)
    return [score.fit_weights(rows[aside], good[aside], loss)], rows[~aside]
