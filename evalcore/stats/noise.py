"""The chance that enough cases pass, when each has its own chance."""

from math import sqrt

import numpy as np
from scipy.special import ndtr

from evalcore.run import Floats

MOST_EXACT_CASES = 200


def chance_of_fewer(chances: Floats, needed: int) -> float:
    """That fewer than `needed` of these independent cases pass."""
    open_chances = chances[(chances > 0) & (chances < 1)]
    needed -= int(np.count_nonzero(chances >= 1))
    if needed <= 0 or needed > len(open_chances):
        return float(needed > 0)
    if len(open_chances) > MOST_EXACT_CASES:
        spread = sqrt(open_chances @ (1 - open_chances))
        return float(ndtr((needed - 0.5 - open_chances.sum()) / spread))
    passes = np.ones(1)
    for chance in open_chances:
        passes = np.convolve(passes, [1 - chance, chance])
    return float(passes[:needed].sum())
