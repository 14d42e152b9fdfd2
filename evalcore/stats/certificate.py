"""A threshold that, with stated confidence, passes at most a given share of bad answers."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from dataclasses import dataclass, replace
from math import log, log1p
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc

from evalcore.groups import mean_design_effect
from evalcore.stats.scores import (
    RankedLabels,
    check_share,
    full_marks,
    group_codes,
    just_above,
    round_scores,
    scores_and_labels,
)

# The anytime test bets on true rates below the limit, given as shares of it. Any weights are valid; these
# lean to the low rates that tens of labels can show, and spend little on those that would take thousands.
BET_RATES = (np.arange(50) + 0.5) / 50
BET_WEIGHTS = (1 - BET_RATES) / (1 - BET_RATES).sum()
NEAR_THE_LIMIT = np.array([0.25, 0.5, 1, 1.5, 2])  # Multiples of it, at which the design effect is measured.


@dataclass(frozen=True)
class Certificate:
    threshold: float | None
    reason: str  # Why there is no threshold; empty if there is one.
    bad_labels: int  # The labelled bad answers with a score, on which it rests.
    bad_labels_needed: int  # The fewest with which this limit can be certified.


@dataclass(frozen=True)
class Bound(ABC):
    """With this confidence, some rate is at most this limit."""

    limit: float
    confidence: float = 0.95
    anytime: bool = False

    def __post_init__(self) -> None:
        check_share(self.confidence, "The confidence", 0.95)

    def with_risk(self, share: float) -> Self:
        """For one of several tries, which share the risk of a broken certificate."""
        return self if share == 1 else replace(self, confidence=1 - (1 - self.confidence) * share)

    def supported_by(self, misses: int, cases: int, effect: float = 1.0) -> bool:
        """Whether `misses` among `cases` are few enough, if `effect` cases are worth one independent one."""
        if misses >= cases:
            return False
        missed = misses / effect
        others = (cases - misses) / effect
        if not self.anytime:  # The binomial distribution function, for counts that need not be whole.
            return bool(betainc(others, missed + 1, 1 - self.limit) <= 1 - self.confidence)
        # Ville's inequality: at a rate of `limit` or more, this ratio ever gets so high with chance 1 - c.
        ratios = missed * np.log(BET_RATES) + others * (
            np.log1p(-self.limit * BET_RATES) - log1p(-self.limit)
        )
        return bool(np.logaddexp.reduce(ratios + np.log(BET_WEIGHTS)) >= -log(1 - self.confidence))

    def misses_allowed(self, cases: int, effect: float = 1.0) -> int:
        """-1 where even no misses would not do."""
        return (
            bisect_left(range(cases), True, key=lambda misses: not self.supported_by(misses, cases, effect))
            - 1
        )

    def cases_needed(self, misses: int = 0, effect: float = 1.0) -> int:
        return bisect_left(range(2**31 - 1), True, key=lambda cases: self.supported_by(misses, cases, effect))

    @abstractmethod
    def design_effect(self, labels: RankedLabels) -> float:
        """How many of the labels that it counts are worth one independent label."""

    @abstractmethod
    def cuts(self, labels: RankedLabels, effect: float) -> list[int]:
        """The certified numbers of levels to block, the loosest last. Empty if there is none."""


@dataclass(frozen=True)
class FalsePassBound(Bound):
    """At most this share of bad answers pass."""

    def __post_init__(self) -> None:
        check_share(self.limit, "The limit on false passes", 0.1)
        super().__post_init__()

    def design_effect(self, labels: RankedLabels) -> float:
        if labels.groups is None or labels.good.all():
            return 1.0
        bad = labels.level[~labels.good]
        lines = np.quantile(bad, 1 - np.minimum(self.limit * NEAR_THE_LIMIT, 0.5), method="higher")
        groups = labels.groups[~labels.good]
        return mean_design_effect((bad >= max(line, bad.min() + 1), groups) for line in lines)

    def cuts(self, labels: RankedLabels, effect: float) -> list[int]:
        bad = np.sort(labels.level[~labels.good])
        allowed = self.misses_allowed(len(bad), effect)
        return [int(bad[-1 - allowed]) + 1] if allowed >= 0 else []


def tightest_limit(bound: Bound, misses: int, cases: int, effect: float = 1.0) -> float:
    """The lowest limit, in whole percent, that these counts support; 1 if there is none."""
    bounds = (replace(bound, limit=percent / 100) for percent in range(1, 100))
    return next((other.limit for other in bounds if other.supported_by(misses, cases, effect)), 1.0)


def certify_threshold(
    scores: ArrayLike,
    labels: ArrayLike,
    max_false_pass: float = 0.2,
    confidence: float = 0.95,
    anytime: bool = False,
    groups: ArrayLike | None = None,
) -> Certificate:
    """The lowest threshold at which, with `confidence`, at most `max_false_pass` of bad answers pass.

    The labelled cases must be a random sample of the traffic that the gate will see.

    Args:
        scores: One per case, 1 best; NaN for no score.
        labels: One per score: 1 for good, 0 for bad and NaN for unlabelled.
        max_false_pass: The limit on the share of bad answers that pass.
        confidence: The chance that a set of labels leads to a threshold that keeps the limit.
        anytime: Stay valid for someone who watches the result while labelling and stops at will.
        groups: One per score, equal for cases that are not independent, such as answers to one question.

    Returns:
        The `.threshold`; or None there, with a `.reason`.
    """
    bound = FalsePassBound(max_false_pass, confidence, anytime)
    scores, labels = scores_and_labels(scores, labels)
    scores = round_scores(scores)
    rows = np.flatnonzero((labels == 0) & ~np.isnan(scores))
    bad = np.sort(scores[rows])
    codes = None if groups is None else group_codes(groups, len(scores))[rows]
    effect = bound.design_effect(RankedLabels.all_bad(scores[rows], codes))
    allowed = bound.misses_allowed(len(bad), effect)
    needed = bound.cases_needed(0, effect)
    if allowed < 0:
        reason = f"This limit takes {needed:,} labelled bad answers: {needed - len(bad):,} more."
        return Certificate(None, reason, len(bad), needed)
    blocked = float(bad[-1 - allowed])
    if blocked >= full_marks(scores):
        reason = (
            f"The judge gives full marks to {np.count_nonzero(bad == blocked):,} of the {len(bad):,} labelled"
            f" bad answers, and this limit lets {allowed:,} pass."
        )
        return Certificate(None, reason, len(bad), needed)
    return Certificate(just_above(blocked, scores), "", len(bad), needed)
