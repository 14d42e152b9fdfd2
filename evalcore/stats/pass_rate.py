"""The share of good answers, from a few random labels and all the scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from evalcore.errors import InputError
from evalcore.groups import design_effect
from evalcore.run import Floats, Rows
from evalcore.stats.intervals import normal_quantile, wilson
from evalcore.stats.scores import check_share, scores_and_labels

FEWEST_OF_A_KIND = 5  # With fewer good or bad labels, a fitted line would claim more than it knows.


@dataclass(frozen=True)
class PassRate:
    estimate: float
    low: float
    high: float
    labels: int
    effective_labels: float  # How many labels alone would give an interval as narrow.


def estimate_pass_rate(scores: ArrayLike, labels: ArrayLike, confidence: float = 0.95) -> PassRate:
    """The share of answers that are truly good, which is not the share that the judge passes.

    The labelled cases must be a random sample of all the cases. A poor judge does no harm: the interval is
    then that of the labels alone.

    Args:
        scores: One per case, 1 best; NaN for no score.
        labels: One per score: 1 for good, 0 for bad and NaN for unlabelled.
        confidence: That of the interval.

    Returns:
        The `.estimate`, with its interval from `.low` to `.high`.
    """
    check_share(confidence, "The confidence", 0.95)
    scores, labels = scores_and_labels(scores, labels)
    if np.isnan(labels).all():
        raise InputError("No case has a label; label a random sample, with 1 for good and 0 for bad.")
    return regression_estimate(scores, labels, None, confidence)


def regression_estimate(scores: Floats, labels: Floats, groups: Rows | None, confidence: float) -> PassRate:
    """The labels' mean, corrected by how their scores differ from all scores, in a Wilson interval."""
    known = ~np.isnan(labels)
    good = labels[known]
    count = int(known.sum())
    estimate = float(good.mean())
    effective = float(count)
    residuals = good - estimate
    centred = np.zeros(len(scores)) if np.isnan(scores).all() else np.nan_to_num(scores - np.nanmean(scores))
    offsets = centred[known] - centred[known].mean()
    spread = float(offsets @ offsets)
    if count < len(labels) and min(good.sum(), count - good.sum()) >= FEWEST_OF_A_KIND and spread > 1e-12:
        slope = float(offsets @ good) / spread
        drift = float(centred[known].mean())
        residuals = residuals - slope * offsets
        estimate = float(np.clip(estimate - slope * drift, 0.5 / count, 1 - 0.5 / count))
        unexplained = _cautious_sum(float(residuals @ residuals)) / (count - 2)
        variance = unexplained * (1 / count + drift**2 / spread) + slope**2 * centred.var() / len(labels)
        variance *= (stdtrit(count - 2, (1 + confidence) / 2) / normal_quantile(confidence)) ** 2
        effective = float(min(estimate * (1 - estimate) / variance, len(labels)))
    if groups is not None:
        effective /= design_effect(residuals, groups[known])
    return PassRate(estimate, *wilson(estimate * effective, effective, confidence), count, effective)


def _cautious_sum(squared_errors: float) -> float:
    """A judge that made no mistake on the sample still makes some; the allowance fades as mistakes show."""
    return squared_errors + 2 / (1 + (squared_errors / 2) ** 2)
