"""Whether labelled cases could be a random draw, going by their scores."""

from math import log, sqrt

import numpy as np

from evalcore.run import Floats

MOST_COMPARED = 20_000


def unlike(sample: Floats, rest: Floats, chance: float) -> bool:
    """Kolmogorov and Smirnov's test: a random split differs this much with at most about this chance."""
    if len(rest) > MOST_COMPARED:
        rest = np.random.default_rng(0).choice(rest, MOST_COMPARED)
    sample, rest = (np.sort(scores[~np.isnan(scores)]) for scores in (sample, rest))
    if not len(sample) or not len(rest):
        return False
    points = np.concatenate([sample, rest])
    ours, theirs = (np.searchsorted(scores, points, side="right") / len(scores) for scores in (sample, rest))
    return bool(np.abs(ours - theirs).max() > sqrt(log(2 / chance) / 2 * (1 / len(sample) + 1 / len(rest))))
