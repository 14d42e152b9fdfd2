"""A threshold that, with stated confidence, passes at most a given share of bad answers."""

from bisect import bisect_left
from dataclasses import dataclass
from math import log, log1p

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr

from evalcore.stats.scores import check_share, full_marks, just_above, round_scores, scores_and_labels

# The anytime test bets on true rates below the limit, given as shares of it. Any weights are valid; these
# lean to the low rates that tens of labels can show, and spend little on those that would take thousands.
BET_RATES = (np.arange(50) + 0.5) / 50
BET_WEIGHTS = (1 - BET_RATES) / (1 - BET_RATES).sum()


@dataclass(frozen=True)
class Certificate:
    threshold: float | None
    reason: str  # Why there is no threshold; empty if there is one.
    bad_labels: int  # The labelled bad answers with a score, on which it rests.
    bad_labels_needed: int  # The fewest with which this limit can be certified.


@dataclass(frozen=True)
class FalsePassBound:
    """With this confidence, at most this share of bad answers pass."""

    max_false_pass: float
    confidence: float = 0.95
    anytime: bool = False

    def __post_init__(self) -> None:
        check_share(self.max_false_pass, "The limit on false passes", 0.1)
        check_share(self.confidence, "The confidence", 0.95)

    def supported_by(self, misses: int, bad: int) -> bool:
        """Whether `misses` passes among `bad` labelled bad answers are few enough."""
        limit = self.max_false_pass
        if misses >= bad:
            return False
        if not self.anytime:
            return bool(bdtr(misses, bad, limit) <= 1 - self.confidence)
        # Ville's inequality: at a rate of `limit` or more, this ratio ever gets so high with chance 1 - c.
        ratios = misses * np.log(BET_RATES) + (bad - misses) * (np.log1p(-limit * BET_RATES) - log1p(-limit))
        return bool(np.logaddexp.reduce(ratios + np.log(BET_WEIGHTS)) >= -log(1 - self.confidence))

    def misses_allowed(self, bad: int) -> int:
        """-1 where even no misses would not do."""
        return bisect_left(range(bad), True, key=lambda misses: not self.supported_by(misses, bad)) - 1

    def bad_needed(self, misses: int = 0) -> int:
        return bisect_left(range(2**31 - 1), True, key=lambda bad: self.supported_by(misses, bad))


def tightest_limit(misses: int, bad: int, confidence: float, anytime: bool) -> float:
    """The lowest limit on false passes, in whole percent, that these counts support; 1 if there is none."""
    bounds = (FalsePassBound(percent / 100, confidence, anytime) for percent in range(1, 100))
    return next((bound.max_false_pass for bound in bounds if bound.supported_by(misses, bad)), 1.0)


def certify_threshold(
    scores: ArrayLike,
    labels: ArrayLike,
    max_false_pass: float = 0.2,
    confidence: float = 0.95,
    anytime: bool = False,
) -> Certificate:
    """The lowest threshold at which, with `confidence`, at most `max_false_pass` of bad answers pass.

    The labelled cases must be a random sample of the traffic that the gate will see.

    Args:
        scores: One per case, 1 best; NaN for no score.
        labels: One per score: 1 for good, 0 for bad and NaN for unlabelled.
        max_false_pass: The limit on the share of bad answers that pass.
        confidence: The chance that a set of labels leads to a threshold that keeps the limit.
        anytime: Stay valid for someone who watches the result while labelling and stops at will.

    Returns:
        The `.threshold`; or None there, with a `.reason`.
    """
    bound = FalsePassBound(max_false_pass, confidence, anytime)
    scores, labels = scores_and_labels(scores, labels)
    scores = round_scores(scores)
    bad = np.sort(scores[(labels == 0) & ~np.isnan(scores)])
    allowed = bound.misses_allowed(len(bad))
    needed = bound.bad_needed()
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
