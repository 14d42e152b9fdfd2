"""How well scores tell good answers from bad, and how far two sets of verdicts or of scores agree."""

from dataclasses import dataclass

import numpy as np

from evalcore.run import Bools, Floats, Rows
from evalcore.stats.intervals import design_effect, interval_end, normal_quantile

USEFUL_AUROC = 0.55
MOST_COMPARED = 20_000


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


def auroc(scores: Floats, good: Bools, groups: Rows | None = None, confidence: float = 0.95) -> Auroc:
    """With Newcombe's score interval, which stays wide when a few labels happen to separate perfectly."""
    goods = int(good.sum())
    bads = int((~good).sum())
    levels, level = np.unique(scores, return_inverse=True)
    good_at, bad_at = (np.bincount(level[kind], minlength=len(levels)) for kind in (good, ~good))
    beats = ((np.cumsum(bad_at) - bad_at / 2) / bads)[level]
    beaten = (1 - (np.cumsum(good_at) - good_at / 2) / goods)[level]
    value = float(beats[good].mean())
    influence = np.where(good, (beats - value) / goods, (beaten - value) / bads) * len(good)
    reach = normal_quantile(confidence) ** 2 * design_effect(influence, groups) / (goods * bads)

    def excess(area: float) -> float:
        shape = 1 + ((goods + bads) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
        return (area - value) ** 2 - reach * area * (1 - area) * shape

    inside = min(max(value, 1e-9), 1 - 1e-9)  # At 0 and 1 the excess is 0, though the interval goes on.
    return Auroc(value, interval_end(excess, inside, 0.0), interval_end(excess, inside, 1.0))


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
    from scipy.stats import ks_2samp  # Slow to import, and a run that is labelled throughout needs no test.

    return float(ks_2samp(sample, rest, method="asymp").pvalue)
