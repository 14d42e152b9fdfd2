"""How well scores tell good answers from bad, and how far two sets of verdicts or of scores agree."""

from dataclasses import dataclass

import numpy as np
from scipy.special import kolmogorov, stdtr, stdtrit

from evalcore.groups import design_effect
from evalcore.run import Bools, Floats, Rows
from evalcore.stats.intervals import interval_end, normal_quantile
from evalcore.stats.paired import PairedDifference

USEFUL_AUROC = 0.55
MOST_COMPARED = 20_000
# Half a case that moves each way, as in Agresti and Min's interval. A yes turned to a no moves a case by 0.5.
UNSEEN_SPREAD = 0.25


@dataclass(frozen=True)
class Auroc:
    """The chance that a good answer outscores a bad one, a tie counting half."""

    value: float
    low: float
    high: float

    @property
    def beats_chance(self) -> bool:
        return self.low >= USEFUL_AUROC

    @property
    def backwards(self) -> bool:
        return self.high < 0.5


def _placements(scores: Floats, good: Bools) -> Floats:
    """For each case, the share of the other kind that it is ranked rightly against."""
    levels, level = np.unique(scores, return_inverse=True)
    good_at, bad_at = (np.bincount(level[kind], minlength=len(levels)) for kind in (good, ~good))
    beats = (np.cumsum(bad_at) - bad_at / 2) / bad_at.sum()
    beaten = 1 - (np.cumsum(good_at) - good_at / 2) / good_at.sum()
    placements: Floats = np.where(good, beats[level], beaten[level])
    return placements


def _influence(placements: Floats, good: Bools) -> Floats:
    """Each case's part in the error of the placements' mean."""
    influence: Floats = (placements - placements[good].mean()) / np.where(good, good.sum(), (~good).sum())
    return influence


def auroc(scores: Floats, good: Bools, groups: Rows | None = None, confidence: float = 0.95) -> Auroc:
    """With Newcombe's score interval, which stays wide when a few labels happen to separate perfectly."""
    goods = int(good.sum())
    bads = int((~good).sum())
    placements = _placements(scores, good)
    value = float(placements[good].mean())
    influence = _influence(placements, good) * len(good)
    reach = normal_quantile(confidence) ** 2 * design_effect(influence, groups) / (goods * bads)

    def excess(area: float) -> float:
        shape = 1 + ((goods + bads) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
        return (area - value) ** 2 - reach * area * (1 - area) * shape

    inside = min(max(value, 1e-9), 1 - 1e-9)  # At 0 and 1 the excess is 0, though the interval goes on.
    return Auroc(value, interval_end(excess, inside, 0.0), interval_end(excess, inside, 1.0))


def auroc_difference(
    base: Floats, new: Floats, good: Bools, groups: Rows | None = None, confidence: float = 0.95
) -> PairedDifference:
    """The new scores' AUROC minus the base's, on the cases that both scored.

    DeLong's paired variance, widened for groups and for few labels, with Welch's degrees of freedom.
    """
    scored = ~np.isnan(base) & ~np.isnan(new)
    good = good[scored]
    if good.all() or not good.any():
        return PairedDifference(0.0, -1.0, 1.0, 1.0)
    codes = np.arange(len(good)) if groups is None else groups[scored]
    moves = _placements(new[scored], good) - _placements(base[scored], good)
    estimate = float(moves[good].mean())
    independent = np.array([len(np.unique(codes[kind])) for kind in (good, ~good)])
    if independent.min() < 2:
        return PairedDifference(estimate, -1.0, 1.0, 1.0)
    sizes = np.array([good.sum(), (~good).sum()])
    spreads = np.array([moves[kind].var() for kind in (good, ~good)]) * sizes
    variances = (spreads + UNSEEN_SPREAD) / (sizes * (sizes - 1))
    freedom = variances.sum() ** 2 / (variances**2 / (independent - 1)).sum()
    error = float(np.sqrt(variances.sum() * design_effect(_influence(moves, good) * len(good), codes)))
    reach = float(stdtrit(freedom, (1 + confidence) / 2)) * error
    p_value = 2 * float(stdtr(freedom, -abs(estimate) / error))
    return PairedDifference(estimate, max(estimate - reach, -1.0), min(estimate + reach, 1.0), p_value)


def kappa(both_pass: int, only_first: int, only_second: int, both_fail: int) -> float | None:
    """Cohen's kappa: 0 is the agreement of chance, and 1 is full. None where only one verdict occurs."""
    first_passes = both_pass + only_first
    second_passes = both_pass + only_second
    room = first_passes * (only_first + both_fail) + second_passes * (only_second + both_fail)
    return 2 * (both_pass * both_fail - only_first * only_second) / room if room else None


def same_distribution_p_value(sample: Floats, rest: Floats) -> float:
    """By Kolmogorov and Smirnov's test, on the scores that are not NaN."""
    if len(rest) > MOST_COMPARED:
        rest = np.random.default_rng(0).choice(rest, MOST_COMPARED)
    sample, rest = (scores[~np.isnan(scores)] for scores in (sample, rest))
    if min(len(sample), len(rest)) < 2:
        return 1.0
    # Not scipy.stats, which takes longer to import than a recommendation takes.
    both = np.concatenate([sample, rest])
    first, second = (
        np.searchsorted(np.sort(part), both, side="right") / len(part) for part in (sample, rest)
    )
    return float(kolmogorov(np.abs(first - second).max() * np.sqrt(len(sample) * len(rest) / len(both))))
