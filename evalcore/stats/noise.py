"""How many cases pass, when each has its own chance and they are independent."""

from math import ceil, sqrt

import numpy as np
from scipy.special import ndtr

from evalcore.run import Floats

MOST_EXACT_CASES = 200


def _shortfalls(chances: Floats) -> tuple[int, Floats]:
    """A count, and the chance that fewer pass than it, than one more, and so on: from 0 up to 1."""
    open_chances, certain = chances[(chances > 0) & (chances < 1)], int(np.count_nonzero(chances >= 1))
    if len(open_chances) > MOST_EXACT_CASES:
        mean, spread = open_chances.sum(), sqrt(open_chances @ (1 - open_chances))
        counts = np.arange(max(int(mean - 8 * spread), 0), min(ceil(mean + 8 * spread), len(open_chances)))
        return certain + int(counts[0]), np.concatenate([[0], ndtr((counts + 0.5 - mean) / spread), [1]])
    passes = np.ones(1)
    for chance in open_chances:
        passes = np.convolve(passes, [1 - chance, chance])
    return certain, np.concatenate([[0], passes.cumsum()[:-1], [1]])


def chance_of_fewer(chances: Floats, needed: int) -> float:
    first, fewer = _shortfalls(chances)
    return float(fewer[np.clip(needed - first, 0, len(fewer) - 1)])


def safe_count(chances: Floats, risk: float) -> int:
    """The most passes that one can ask for, and fall short with at most this chance."""
    first, fewer = _shortfalls(chances)
    return first + int(np.searchsorted(fewer, risk, side="right")) - 1
